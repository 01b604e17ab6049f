//! Decides the layout of the input from its first lines, by five rules, in this order:
//!
//! 1. Set aside blank lines, comments and one count.
//! 2. The header is the first line, even a comment, that some delimiter splits into a complete set
//!    of columns, above a row that fits them.
//! 3. With no header, a line that names some column and is as wide as the data is a half-understood
//!    header. Refuse it, list its columns, and show the `--columns` to write.
//! 4. Otherwise the data starts at the first line that looks like a case, in the format that the
//!    options give.
//! 5. The lines above the header or the data are titles, and are skipped with a note.
//!
//! A set of columns is *complete* if it has a start and a target, or only one of them if the caller
//! supplies the other. Each is one column, or an x and a y. A size is optional, and no role may be
//! named twice. A row *fits* if those columns of it hold a case.
//!
//! The search for a header stops at the first line that is plainly data, or after [`MAX_LINES`] lines
//! with words. A header that is found may then grow in two ways:
//!
//! - The line above joins it if the two make one header, as `start,start` does above `x,y`.
//! - It gains an unnamed first column if the row below starts with pandas' index.
//!
//! Some files that released versions read correctly need more than these rules. Each such case is
//! one function in [`exceptions`], beside the input that needs it.

mod advice;
mod candidate;
mod exceptions;
mod headerless;
mod line;
mod names;
mod notes;
mod roles;
mod suggestion;

use std::cmp::Reverse;

pub use self::advice::Advice;
use self::{
    candidate::{Candidate, RowBelow, starts_longer_row},
    line::{Line, LineKind},
};
use crate::{
    error::{InputError, Result},
    judge::Judge,
    lines::{Lines, Position},
    options::{Format, Options},
    table::Table,
};

/// Twenty titles, a count and a header.
const MAX_LINES: usize = 22;

/// Each comment that could be a header makes the sniffer look ahead, so their number is bounded.
const MAX_COMMENTS_TRIED: usize = 100;

/// How .xlsx and .ods files begin, and how .xls files do.
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

/// How to read the input from the position at which the sniffer left it.
pub struct Layout {
    pub parser: Parser,
    /// A faulty count is reported only when the cases are read, so that a caller can first report
    /// an option that does not apply.
    pub count: Result<Option<u64>>,
    pub notes: Vec<String>,
    /// What to tell the user if not even the first case can be read.
    pub advice: Option<Advice>,
}

pub enum Parser {
    Judge(Judge),
    Pairs,
    Squares,
    Table(Box<Table>),
}

/// Waits for the first lines, and leaves `lines` at the start of the data.
pub fn layout(lines: &mut Lines, options: &Options) -> Result<Layout> {
    let top = lines.position;
    let mut sniffer = Sniffer { lines, options, top, seen: Seen::default() };
    if let Some((header, first_row)) = sniffer.find_header()? {
        return sniffer.table(header, &first_row);
    }
    sniffer.refuse_workbook()?;
    sniffer.refuse_unmatched_columns()?;
    sniffer.refuse_half_understood_header()?;
    Ok(sniffer.without_header())
}

struct Sniffer<'a> {
    lines: &'a mut Lines,
    options: &'a Options,
    top: Position,
    seen: Seen,
}

/// The lines that the search for a header has passed.
#[derive(Default)]
struct Seen {
    /// The lines with words, including the count and the first case.
    lines: Vec<Line>,
    /// The lines such as `-----`.
    horizontal_rules: Vec<Line>,
    count: Option<Line>,
    /// The number of comments that were tried as the header.
    comments_tried: usize,
    /// When a line has a complete set of columns but proves to be a title, this is the line number
    /// of the first row below it. A later candidate above the same row competes with that title.
    row_under_title: Option<u64>,
    /// Of the lines that name some column but not a complete set, the one that matches most of the
    /// caller's column map.
    closest_to_map: Option<Candidate>,
    /// Without a map, the titles that name some column but not a complete set.
    incomplete: Vec<Candidate>,
    /// The last comment that names some column but not a complete set.
    incomplete_comment: Option<Candidate>,
}

/// What rule 2 makes of a line.
enum Verdict {
    Header(Box<(Candidate, RowBelow)>),
    /// The line has a complete set of columns, but the row below shows that it is no header.
    Title,
    /// The line has no complete set of columns.
    Incomplete,
}

impl Sniffer<'_> {
    /// Goes down the lines until it finds the header, or a line that is plainly data.
    fn find_header(&mut self) -> Result<Option<(Candidate, RowBelow)>> {
        while !self.seen.is_full() {
            let line = Line::read(self.lines)?;
            if line.kind == LineKind::End {
                break;
            }
            // Rule 1: set aside one count.
            if self.is_the_count(&line)? {
                self.seen.count = Some(line.clone());
                self.seen.push(line);
                continue;
            }
            // Rule 2: stop at the header.
            let may_be_data = match self.try_as_header(&line)? {
                Verdict::Header(found) => return Ok(Some(*found)),
                Verdict::Title => false,
                Verdict::Incomplete => line.kind == LineKind::Words,
            };
            // No header comes after the data. Only a header may stand between a count and its cases.
            let is_data =
                may_be_data && (line.is_plainly_data(self.options) || self.seen.count.is_some());
            // The line may be a title, for rule 5.
            self.seen.push(line);
            if is_data {
                break;
            }
        }
        Ok(None)
    }

    /// Rule 2. Unless the line is the header, this leaves the position after it.
    fn try_as_header(&mut self, line: &Line) -> Result<Verdict> {
        let mut candidate = match self.candidate(line)? {
            Some(candidate) if candidate.is_complete() => candidate,
            incomplete => {
                if let Some(candidate) = incomplete {
                    self.seen.keep_incomplete(candidate, line, self.options);
                }
                self.lines.seek(line.end);
                return Ok(Verdict::Incomplete);
            }
        };
        let below = candidate.look_below(self.lines, self.seen.count.as_ref(), self.options)?;
        if self.is_header(&candidate, &below)? {
            return Ok(Verdict::Header(Box::new((candidate, below))));
        }
        self.seen.row_under_title = Some(below.line.start.line);
        self.seen.comments_tried += usize::from(line.kind == LineKind::Comment);
        // Quotes around a name may hold line breaks, but those in a sentence do not.
        self.lines.seek(if exceptions::is_prose(&candidate) { line.end } else { candidate.end });
        Ok(Verdict::Title)
    }

    /// Rule 1.
    fn is_the_count(&mut self, line: &Line) -> Result<bool> {
        Ok(self.seen.count.is_none()
            && line.count().is_some()
            && !exceptions::is_numbered_row_with_only_an_id(line, self.options)
            && !starts_longer_row(self.lines, line)?)
    }

    /// The line as a header, if it names any column.
    fn candidate(&mut self, line: &Line) -> Result<Option<Candidate>> {
        let is_spent =
            line.kind == LineKind::Comment && self.seen.comments_tried >= MAX_COMMENTS_TRIED;
        let has_names = !line.is_numbers()
            || line.has_open_quote()
            || exceptions::map_applies_to_numbers(self.options, self.seen.count.is_some());
        // A row of a table does not end in a word processor's line break.
        if is_spent || !has_names || self.lines.is_after_soft_break() {
            return Ok(None);
        }
        Candidate::of(self.lines, line, self.options)
    }

    /// Whether the row below shows a line with a complete set of columns to be the header.
    fn is_header(&mut self, candidate: &Candidate, below: &RowBelow) -> Result<bool> {
        if candidate.is_first_row {
            return Ok(true);
        }
        let shares_row_with_title = self.seen.row_under_title == Some(below.line.start.line);
        if shares_row_with_title && exceptions::is_redundant_comment(candidate, below, self.options)
        {
            return Ok(false);
        }
        if below.case.is_some() {
            return Ok(!exceptions::is_title_despite_fit(candidate, below, self.options));
        }
        let next = Candidate::of(self.lines, &below.line, self.options)?;
        Ok(exceptions::is_header_above_bad_row(candidate, below, next.as_ref(), self.options))
    }

    /// Rule 5, for a table.
    fn table(mut self, mut candidate: Candidate, below: &RowBelow) -> Result<Layout> {
        if self.options.keep_text && candidate.row().bytes().contains(&0) {
            return Err(InputError::new("--append needs UTF-16 to have a byte order mark"));
        }
        if let Some(upper) = self.seen.lines.last()
            && candidate.join_upper_row(upper, self.options)?
        {
            self.seen.lines.pop();
        }
        let count_line = self.seen.count.as_ref().map(|count| count.start.line);
        let titles = self.seen.lines.iter().filter(|line| Some(line.start.line) != count_line);
        let mut notes = notes::titles(titles.chain(&self.seen.horizontal_rules));
        let table_note = notes::table(&candidate, below, self.options);

        let mut table = Table::new(candidate.header.clone(), self.options.keep_text);
        let count_below = below.count.as_ref().filter(|_| count_line.is_none());
        if candidate.is_first_row {
            table.header.names.fill(String::new());
            self.lines.seek(candidate.start);
        } else {
            notes.extend(table.take_header(&candidate.row(), candidate.start));
            notes.extend(count_below.map(notes::count_below_header));
            self.lines.seek(count_below.map_or(candidate.end, |count| count.end));
        }
        notes.extend(table_note);
        let count = Ok(below.count.as_ref().and_then(Line::count));
        Ok(Layout { parser: Parser::Table(Box::new(table)), count, notes, advice: None })
    }

    /// Rules 4 and 5, for input with no header.
    fn without_header(self) -> Layout {
        let seen = &self.seen.lines;
        let format = headerless::format(seen.last(), self.options);
        let (titles, data) = seen.split_at(headerless::start_of_data(seen, format));

        self.lines.seek(self.top);
        let advice = Advice::find(self.lines, seen, data, format, self.options);
        let mut count = Ok(None);
        let mut horizontal_rules = &[][..];
        if let Some(first) = data.first() {
            count = headerless::count(first, format);
            // The judge parser starts at the count, since cases may follow on the same line.
            let is_past_count = format != Format::Judge && !matches!(count, Ok(None));
            self.lines.seek(if is_past_count { first.end } else { first.start });
            let above = self
                .seen
                .horizontal_rules
                .partition_point(|line| line.start.line < first.start.line);
            horizontal_rules = &self.seen.horizontal_rules[..above];
        }
        let parser = match format {
            Format::Judge => Parser::Judge(Judge::default()),
            Format::Pairs => Parser::Pairs,
            Format::Squares => Parser::Squares,
        };
        let mut notes = notes::titles(titles.iter().chain(horizontal_rules));
        if let (Format::Pairs, Some(comment)) = (format, &self.seen.incomplete_comment) {
            notes.extend(data.last().and_then(|case| notes::contradicting_comment(comment, case)));
        }
        Layout { parser, count, notes, advice }
    }

    /// Rule 3. Of several such titles, the one that names most columns is refused.
    fn refuse_half_understood_header(&mut self) -> Result<()> {
        self.seen.incomplete.sort_by_key(|title| Reverse(title.rank()));
        for title in &mut self.seen.incomplete {
            let count_above =
                self.seen.count.as_ref().filter(|it| it.start.line < title.start.line);
            let below = title.look_below(self.lines, count_above, self.options)?;
            if title.is_as_wide_as(&below) && !exceptions::is_harmless(title, &below, self.options)
            {
                return Err(advice::refusal(title, &below.text, self.options));
            }
        }
        Ok(())
    }

    /// With a column map, a line that has only some of its columns is the user's header.
    fn refuse_unmatched_columns(&self) -> Result<()> {
        if let Some(Candidate { start, fault: Some(fault), .. }) = &self.seen.closest_to_map {
            Err(InputError::usage(format!("line {}: --columns {fault}", start.line)))
        } else if self.options.columns.is_required() && !self.seen.lines.is_empty() {
            Err(InputError::usage("--columns cannot apply: the input is no table"))
        } else {
            Ok(())
        }
    }

    fn refuse_workbook(&mut self) -> Result<()> {
        self.lines.seek(self.top);
        if WORKBOOK_SIGNATURES.iter().any(|signature| self.lines.unread().starts_with(signature)) {
            return Err(InputError::new("found a workbook, expected text: save it as CSV"));
        }
        Ok(())
    }
}

impl Seen {
    fn is_full(&self) -> bool {
        self.lines.len().max(self.horizontal_rules.len()) > MAX_LINES
    }

    /// Keeps a line, unless it is blank or a comment (rule 1).
    fn push(&mut self, line: Line) {
        match line.kind {
            LineKind::Words => self.lines.push(line),
            LineKind::HorizontalRule => self.horizontal_rules.push(line),
            LineKind::Blank | LineKind::Comment | LineKind::End => {}
        }
    }

    fn keep_incomplete(&mut self, candidate: Candidate, line: &Line, options: &Options) {
        if candidate.is_mapped {
            if self.closest_to_map.as_ref().is_none_or(|best| candidate.rank() > best.rank()) {
                self.closest_to_map = Some(candidate);
            }
        } else if candidate.is_comment {
            self.incomplete_comment = Some(candidate);
        } else if !line.is_plainly_data(options) {
            self.comments_tried += usize::from(line.kind == LineKind::Comment);
            self.incomplete.push(candidate);
        }
    }
}
