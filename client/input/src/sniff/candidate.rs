//! Whether an opening line heads a table. It does if it names both ends of a case, unless the line
//! below shows it to be a title.

use super::{
    Flags, Given, NAME_THE_COLUMNS,
    line::{Line, starts_like_a_case},
    roles::{self, Meaning, Part, Subject, as_flag},
};
use crate::wording::quoted;
use crate::{
    error::{InputError, Result},
    lines::{Lines, Place},
    table::{Header, Row},
};

const SEPARATORS: [u8; 5] = [b',', b'\t', b';', b'|', b' '];

/// A line, cut at one separator and taken for the names of columns.
pub struct Heading {
    pub header: Header,
    /// Why the header cannot be used.
    pub fault: Option<String>,
    pub start: Place,
    pub end: Place,
    /// Its meanings are from `--columns`.
    pub is_chosen: bool,
    /// It is no header but a row, as may be when the columns are chosen by number.
    pub is_first_row: bool,
    meanings: Vec<Meaning>,
    is_comment: bool,
    /// As it came, except that a comment's `#` is a space.
    text: Vec<u8>,
}

impl Heading {
    /// Cut at the separator that makes most sense of it.
    pub fn of(lines: &mut Lines, line: &Line, flags: &Flags) -> Result<Option<Self>> {
        let cuts = SEPARATORS.iter().rev().map(|&mark| Self::cut(lines, line, mark, flags));
        let best = cuts.collect::<Result<Vec<_>, _>>()?.into_iter().max_by_key(|it| {
            (it.fault.is_none(), it.is_delimited(), it.meanings.len(), it.header.names.len())
        });
        Ok(best.filter(|it| !it.meanings.is_empty() || (it.is_chosen && it.filled() > 0)))
    }

    fn cut(lines: &mut Lines, line: &Line, mark: u8, flags: &Flags) -> Result<Self> {
        lines.go_to(line.start);
        let mut text = lines.line().unwrap_or_default().to_vec();
        // A column of ids is often called `#`.
        let is_comment =
            line.is_comment() && (mark == b' ' || Row::of(&text, mark).cell(0) != b"#");
        if is_comment {
            let lead = text.iter_mut().take_while(|byte| !byte.is_ascii_alphanumeric());
            lead.filter(|byte| **byte == b'#').for_each(|byte| *byte = b' ');
        } else {
            text = row_at(lines, line.start, mark)?;
        }
        let row = Row::of(&text, mark);
        let names = row.cell_texts();
        let (meanings, is_chosen, columns) = roles::meant(&names, flags);
        let fault = columns.as_ref().err().cloned();
        let columns = columns.unwrap_or_default();
        let is_aligned = mark == b' ' && line.text.contains("  ");
        let places = if is_aligned { row.cells } else { Vec::new() };
        let header = Header { separator: mark, names, columns, places };
        let (start, end) = (line.start, lines.place);
        let is_first_row = flags.numbers_columns() && is_chosen && is_row(&header, &text, line);
        Ok(Self { header, fault, start, end, is_chosen, is_first_row, meanings, is_comment, text })
    }

    /// Of several that cannot be used, the highest is the one that was meant.
    pub fn rank(&self) -> (usize, bool) {
        (self.meanings.len(), self.is_delimited())
    }

    /// A comment, a drawing, or a sentence that happens to have a `from` or a `to` in it.
    pub fn is_prose(&self) -> bool {
        let Header { separator, names, columns, .. } = &self.header;
        let is_all_names = match self.fault {
            None => columns.has_coordinates() || self.header.uses_all(),
            Some(_) => self.meanings.iter().any(|(_, name)| name.part != Part::Whole),
        };
        self.is_comment || names.contains(&"│".into()) || (*separator == b' ' && !is_all_names)
    }

    /// Whether it is meant as a header, to judge by the line `below` and the same line as a `row`.
    /// A `count` may stand above, or between the two.
    pub fn heads(&self, below: &Line, row: &Row, count: Option<&Line>, flags: &Flags) -> bool {
        let Header { names, columns, .. } = &self.header;
        let is_above_count = count.is_some_and(|count| count.start.line > self.start.line);
        let fits = self.header.case(row).is_ok();
        if self.is_chosen && self.fault.is_none() && flags.numbers_columns() {
            // An empty or a failed first row is the same in each cell.
            let is_alike = columns.used().all(|index| names[index] == names[columns.last()]);
            (fits || self.is_delimited()) && (!is_alike || columns.used().count() == 1)
        } else if self.is_chosen {
            true
        } else if self.fault.is_some() {
            // Skipping it is harmless if what it does name is where position would put it.
            let agrees = self.meanings.iter().all(|&(index, name)| name.suits(index));
            let is_harmless = below.is_case(flags) && (agrees || !below.is_numbers());
            let filled = self.filled();
            let has_its_cells = row.cells.len() == names.len() || below.words.len() == filled;
            let is_above_row = has_its_cells && filled > 1 && below.may_be_mistyped(false);
            is_above_row && !(self.is_prose() || is_above_count || is_harmless)
        } else if fits {
            // A remark on judge input must not hold its later cases to one line each.
            let is_judge = count.is_some() && below.words.len() == 5 && !columns.size.is_empty();
            !(is_judge && self.adds_nothing() && (self.is_comment || is_above_count))
        } else {
            let is_run = below.is_run() && !(2..2 * names.len()).contains(&row.cells.len());
            let is_pair = below.is_case(flags) && !columns.has_coordinates();
            let is_cut_alike = self.is_delimited() && row.cells.len() == names.len();
            let is_text = !(is_cut_alike || below.is_end() || below.may_be_mistyped(false));
            let is_above_title = is_text && columns.are_in_usual_order();
            !(self.is_prose() || is_above_count || is_above_title || is_run || is_pair)
        }
    }

    /// Whether it can be used, and the rows could not be read without it.
    pub fn is_needed(&self) -> bool {
        self.fault.is_none() && (self.is_chosen || !self.adds_nothing())
    }

    /// Whether position alone would say the same.
    fn adds_nothing(&self) -> bool {
        self.header.uses_all() && self.header.columns.are_in_usual_order()
    }

    /// pandas prints an index under the indent of its header, and aligns cells on the right.
    pub fn make_room_for_index(&mut self, row: &Row, flags: &Flags) {
        let (mut names, last) = (self.row().cells, self.header.columns.last());
        let has_room = self.fault.is_none() && !self.is_comment && row.cells.len() > last + 1;
        if has_room && row.cells[0].end < names[0].start {
            self.header.names.insert(0, String::new());
            let (meanings, _, columns) = roles::meant(&self.header.names, flags);
            (self.meanings, self.header.columns) = (meanings, columns.unwrap_or_default());
            names.insert(0, 0..0);
            self.header.places = names;
        }
    }

    /// What the reading rests on, beyond plain names and flags.
    pub fn note(&self, row: &Row, flags: &Flags) -> Option<String> {
        let Header { names, columns, places, .. } = &self.header;
        let mut guesses: Vec<String> = Vec::new();
        for (index, name) in self.meanings.iter().filter(|(_, name)| !name.is_sure) {
            let role = match name.subject {
                Subject::Board => "the size of the board",
                Subject::EitherEnd if columns.has_both_ends() => "of the end shown",
                _ => continue,
            };
            guesses.push(format!("{} is {role}", quoted(&names[*index])));
        }
        let first = self.header.case(row);
        let is_numeric =
            first.as_ref().map_or(columns.has_coordinates(), |it| it.ends[0].is_numeric());
        let has_no_board = columns.size.is_empty() && flags.board == Given::No;
        let is_needed = !(flags.is_pairs && self.adds_nothing());
        let others = [
            (self.is_comment && is_needed, "this comment is the header"),
            (first.is_err() && row.length > 0, "this header is right and its first row bad"),
            (is_numeric && has_no_board, "the board is 8x8 (see --size)"),
        ];
        guesses.extend(others.iter().filter(|it| it.0 && !self.is_chosen).map(|it| it.1.into()));
        guesses.extend(places.contains(&(0..0)).then(|| "the first column has no name".into()));
        let mut ending = format!("; read as {}, which --columns overrides", as_flag(&self.header));
        if self.is_chosen && flags.numbers_columns() {
            let kind = if self.is_first_row { "a row, not a header" } else { "the header" };
            guesses.push(format!("this line is {kind}"));
            ending = ", since --columns gives no name".into();
        }
        let (line, guesses) = (self.start.line, guesses.join(", and that "));
        (!guesses.is_empty()).then(|| format!("line {line}: guessed that {guesses}{ending}"))
    }

    pub fn refusal(&self) -> InputError {
        let (line, fault) = (self.start.line, self.fault.as_deref().unwrap_or_default());
        if self.is_chosen {
            return InputError::usage(format!("line {line}: --columns {fault}"));
        }
        InputError::at(line, format!("the header {fault}{NAME_THE_COLUMNS}"))
    }

    pub fn row(&self) -> Row<'_> {
        Row::of(&self.text, self.header.separator)
    }

    fn filled(&self) -> usize {
        self.header.names.iter().filter(|name| !name.is_empty()).count()
    }

    fn is_delimited(&self) -> bool {
        self.header.separator != b' ' && self.filled() > 1
    }
}

/// Whether a line is a case, or has a value in a chosen column and is no sentence.
fn is_row(header: &Header, text: &[u8], line: &Line) -> bool {
    let has_value = header.columns.used().any(|index| starts_like_a_case(&header.names[index]));
    (has_value && (header.separator != b' ' || line.is_numbers()))
        || header.case(&Row::of(text, header.separator)).is_ok()
}

/// Waits for the row that starts at a place, and leaves the lines after it.
pub fn row_at(lines: &mut Lines, place: Place, separator: u8) -> Result<Vec<u8>> {
    lines.go_to(place);
    while Row::split(lines.unread(), separator, false, Vec::new()).is_none() && lines.fill()? {}
    let row = Row::of(lines.unread(), separator);
    let (text, (bytes, line_ends)) = (row.bytes().to_vec(), row.extent());
    lines.advance(bytes, line_ends);
    Ok(text)
}
