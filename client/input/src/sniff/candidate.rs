//! A header candidate: a line that is split at a delimiter and taken for the names of columns.

use super::{
    line::{Line, LineKind, looks_like_value},
    names::{Name, Subject},
    roles::{self, NamedColumn, Roles},
};
use crate::{
    error::{InputError, Result},
    lines::{Lines, Position},
    options::{Format, Options},
    table::{self, Columns, Header, Row, RowCase, Spacing},
};

/// In order of preference, for a line that makes as much sense at several of them.
pub const DELIMITERS: [u8; 5] = [b',', b'\t', b';', b'|', b' '];

pub struct Candidate {
    pub header: Header,
    /// Why the columns are not a complete set.
    pub fault: Option<String>,
    /// The columns whose names are understood, whether or not they are used.
    pub understood: Vec<NamedColumn>,
    /// Whether the roles come from the caller's column map rather than from the names.
    pub is_mapped: bool,
    /// Whether the line is no header but the first row, as it may be if columns are given by number.
    pub is_first_row: bool,
    pub is_comment: bool,
    /// The line above, if the two lines together are the header.
    pub upper_line: Option<u64>,
    pub start: Position,
    pub end: Position,
    /// The line's bytes, with spaces for the `#` of a comment.
    text: Vec<u8>,
}

/// The first row under a candidate, after blank lines, comments, horizontal rules and one
/// count.
pub struct RowBelow {
    /// The row's first line.
    pub line: Line,
    /// The whole row, which quotes may make longer than a line.
    pub text: Vec<u8>,
    /// The row's case, if it fits the candidate's columns.
    pub case: Option<RowCase>,
    /// The count, whether it stands above the candidate or between the candidate and this row.
    pub count: Option<Line>,
}

impl Candidate {
    /// Splits a line at the delimiter that makes most sense of it. `None` if it names no column.
    pub fn of(lines: &mut Lines, line: &Line, options: &Options) -> Result<Option<Self>> {
        let splits = DELIMITERS.iter().rev().map(|&it| Self::split(lines, line, it, options));
        let best = splits.collect::<Result<Vec<_>, _>>()?.into_iter().max_by_key(|it| {
            (it.is_complete(), it.is_delimited(), it.rank(), it.header.names.len())
        });
        Ok(best.filter(|it| !it.understood.is_empty() || (it.is_mapped && it.filled_names() > 0)))
    }

    fn split(lines: &mut Lines, line: &Line, delimiter: u8, options: &Options) -> Result<Self> {
        lines.seek(line.start);
        let mut text = lines.line().unwrap_or_default().to_vec();
        // A column of ids is often called `#`.
        let is_comment = line.kind == LineKind::Comment
            && (delimiter == b' ' || Row::of(&text, delimiter).cell(0) != b"#");
        if is_comment {
            let lead = text.iter_mut().take_while(|byte| !byte.is_ascii_alphanumeric());
            lead.filter(|byte| **byte == b'#').for_each(|byte| *byte = b' ');
        } else {
            text = read_row(lines, line.start, delimiter)?;
        }
        let row = Row::of(&text, delimiter);
        let spacing = (delimiter == b' ').then(|| Spacing::of(&row));
        let names = row.cell_texts();
        let mut candidate = Self {
            header: Header { delimiter, names, columns: Columns::default(), spacing },
            fault: None,
            understood: Vec::new(),
            is_mapped: false,
            is_first_row: false,
            is_comment,
            upper_line: None,
            start: line.start,
            end: lines.position,
            text,
        };
        candidate.set_roles(roles::assign(&candidate.header.names, options));
        candidate.is_first_row = options.columns.is_by_number() && candidate.holds_values(line);
        Ok(candidate)
    }

    /// Waits for the first row under the candidate. If that row has pandas' index, the candidate
    /// gains a column for it.
    pub fn look_below(
        &mut self,
        lines: &mut Lines,
        count_above: Option<&Line>,
        options: &Options,
    ) -> Result<RowBelow> {
        let mut count = count_above.cloned();
        lines.seek(if self.is_first_row { self.start } else { self.end });
        loop {
            let line = Line::read(lines)?;
            let text = read_row(lines, line.start, self.header.delimiter)?;
            let is_count =
                count.is_none() && self.is_count(&line) && !starts_longer_row(lines, &line)?;
            let is_row = matches!(line.kind, LineKind::Words | LineKind::End) && !is_count;
            // A line that looks like a count or a comment is still a row if it holds a case, since
            // a `#` may be in a column that is not used.
            let may_hold_case = self.is_complete() && !line.text.starts_with("# ");
            let with_index = self.with_index(&text, options).filter(|_| may_hold_case);
            let header = with_index.as_ref().map_or(&self.header, |(header, _)| header);
            let case = table::case_in(header, &text).filter(|_| may_hold_case);
            if is_row || case.is_some() || self.is_first_row {
                if let Some((header, roles)) = with_index {
                    self.header = header;
                    self.set_roles(roles);
                }
                return Ok(RowBelow { line, text, case, count });
            }
            lines.seek(line.end);
            if is_count {
                count = Some(line);
            }
        }
    }

    /// Completes this header from the line directly above it, as with `size,start,start` above
    /// `,x,y`. Returns whether the line above was a part of the header.
    pub fn join_upper_row(&mut self, upper: &Line, options: &Options) -> Result<bool> {
        let Header { delimiter, names, columns, .. } = &self.header;
        let upper_names = Row::of(upper.text.as_bytes(), *delimiter).cell_texts();
        let is_unqualified = |&(_, name): &NamedColumn| name.subject == Subject::EitherEndpoint;
        let has_unqualified_names = self.used_names().any(|column| is_unqualified(&column));
        let is_upper_row = upper.end.line == self.start.line
            && upper_names.len() == names.len()
            && upper_names.iter().filter(|name| !name.is_empty()).count() > 1
            && (has_unqualified_names || *delimiter != b' ')
            && !self.is_mapped
            && !self.is_comment;
        if !is_upper_row {
            return Ok(false);
        }
        let roles = roles::assign(&joined_names(&upper_names, names), options);
        match &roles.columns {
            Ok(joined) if joined == columns => Ok(false),
            Ok(_) => {
                self.set_roles(roles);
                self.upper_line = Some(upper.start.line);
                Ok(true)
            }
            Err(fault) if has_unqualified_names && columns.has_both_endpoints() => {
                let advice = "keep one header row, or give the columns by number with --columns";
                Err(InputError::at(upper.start.line, format!("the header {fault}; {advice}")))
            }
            Err(_) => Ok(false),
        }
    }

    pub fn is_complete(&self) -> bool {
        self.fault.is_none()
    }

    /// Whether a delimiter other than a space splits the line into several names.
    pub fn is_delimited(&self) -> bool {
        self.header.delimiter != b' ' && self.filled_names() > 1
    }

    /// Whether the row below is data, with a cell or a word for each of this line's names.
    pub fn is_as_wide_as(&self, below: &RowBelow) -> bool {
        let names = self.filled_names();
        let is_as_wide =
            self.cells_in(below) == self.header.names.len() || below.line.words.len() == names;
        is_as_wide && names > 1 && below.line.contains_coordinates(Format::Pairs)
    }

    pub fn cells_in(&self, below: &RowBelow) -> usize {
        Row::of(&below.text, self.header.delimiter).cells.len()
    }

    /// Whether position alone would give each column the same role.
    pub fn adds_nothing(&self) -> bool {
        self.header.uses_all() && self.header.columns.are_in_usual_order()
    }

    /// Of several candidates, the one with the highest rank is most likely meant as the header.
    pub fn rank(&self) -> (usize, bool) {
        let understood =
            if self.is_complete() { self.used_names().count() } else { self.understood.len() };
        (understood, self.is_delimited())
    }

    pub fn used_names(&self) -> impl Iterator<Item = NamedColumn> {
        self.understood.iter().copied().filter(|&(index, _)| self.header.columns.uses(index))
    }

    pub fn row(&self) -> Row<'_> {
        Row::of(&self.text, self.header.delimiter)
    }

    /// Whether no name that is understood contradicts the order `x y x y`.
    pub fn suits_pairs(&self) -> bool {
        self.understood.iter().all(|&(index, name)| name.suits_column_of_pairs(index))
    }

    pub fn filled_names(&self) -> usize {
        self.header.names.iter().filter(|name| !name.is_empty()).count()
    }

    fn set_roles(&mut self, Roles { understood, is_mapped, columns }: Roles) {
        self.understood = understood;
        self.is_mapped = is_mapped;
        self.fault = columns.as_ref().err().cloned();
        self.header.columns = columns.unwrap_or_default();
    }

    /// Whether a line under the candidate is a count. `1,,` is a row that has only its id, unless
    /// the table has no column that an id could be in.
    fn is_count(&self, line: &Line) -> bool {
        let may_have_id_column = self.is_complete() && (self.is_mapped || !self.adds_nothing());
        line.count().is_some() && !(may_have_id_column && line.has_delimiter())
    }

    /// Whether the line is a case, or is no sentence and has a value in a mapped column.
    fn holds_values(&self, line: &Line) -> bool {
        let Header { delimiter, names, columns, .. } = &self.header;
        let has_value = columns.used().any(|index| looks_like_value(&names[index]));
        let is_cells = *delimiter != b' ' || line.is_numbers();
        self.is_mapped && ((has_value && is_cells) || self.header.case(&self.row()).is_ok())
    }

    /// The header with an unnamed first column, if the row has a cell under the header's indent.
    fn with_index(&self, row: &[u8], options: &Options) -> Option<(Header, Roles)> {
        let spacing =
            self.header.spacing.as_ref().filter(|_| self.is_complete() && !self.is_comment)?;
        if !spacing.shows_index(&self.header.columns, &Row::of(row, b' ')) {
            return None;
        }
        let mut header = self.header.clone();
        header.names.insert(0, String::new());
        header.spacing.as_mut()?.add_index();
        let roles = roles::assign(&header.names, options);
        header.columns = roles.columns.clone().ok()?;
        Some((header, roles))
    }
}

/// Each column's two names as one. A merged cell has its text only in its first column.
fn joined_names(upper: &[String], lower: &[String]) -> Vec<String> {
    let mut group = "";
    let mut joined = Vec::new();
    for (upper, lower) in upper.iter().zip(lower) {
        group = if upper.is_empty() && !lower.is_empty() { group } else { upper };
        let both = format!("{group} {lower}");
        joined.push(match Name::read(lower) {
            _ if Name::read(&both).is_some() => both,
            None if !upper.is_empty() => upper.clone(),
            _ => lower.clone(),
        });
    }
    joined
}

/// Whether a line is only the beginning of a row of several cells, as `"1` is of `"1`, a line
/// break, and `High St",a1,h8`. Leaves `lines` after the line.
pub fn starts_longer_row(lines: &mut Lines, line: &Line) -> Result<bool> {
    let mut is_longer = false;
    for delimiter in DELIMITERS.into_iter().filter(|_| line.has_open_quote()) {
        let text = read_row(lines, line.start, delimiter)?;
        let row = Row::of(&text, delimiter);
        is_longer |= row.spans_lines && row.cells.len() > 1;
    }
    lines.seek(line.end);
    Ok(is_longer)
}

/// Waits for the row that starts at a position, and leaves `lines` after it.
fn read_row(lines: &mut Lines, start: Position, delimiter: u8) -> Result<Vec<u8>> {
    lines.seek(start);
    while Row::split(lines.unread(), delimiter, false, Vec::new()).is_none() && lines.fill()? {}
    let row = Row::of(lines.unread(), delimiter);
    let text = row.bytes().to_vec();
    lines.advance(row.length_with_line_end(), row.line_count());
    Ok(text)
}
