//! The rows of a table. None vanishes: each is a case, a bad row, or is named in a note. Only blank
//! lines, the rule under the header and empty rows at the end pass in silence.

#![expect(clippy::inline_always, reason = "a result in memory costs more than reading its row")]

mod header;
mod row;
mod slots;

pub use self::{
    header::{Columns, Header},
    row::Row,
    slots::{SlotKind, TableText},
};
use self::{
    header::{Fault, RowCase},
    row::MAX_ROW_BYTES,
};
use super::{
    collector::Reading,
    error::{InputError, Result},
    lexer,
    lines::{Lines, Place},
};
use crate::{notation::WrittenSquare, wording::quoted};

const RULE: &str = "rule";
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "all"];

type Case = Result<RowCase, Fault>;

/// A row that should be a case, and cannot be read as one.
pub struct BadRow {
    pub line: u64,
    /// Among all the cases, from 1.
    pub number: u64,
    pub problem: String,
    /// The problem with no word of the user's own.
    pub brief: String,
}

pub struct Table {
    pub header: Header,
    /// `None` unless the table is to be written back.
    pub copy: Option<TableText>,
    /// Of the numbers of the cases so far, by which a row of totals is known.
    sums: Option<[i64; 5]>,
    /// The first of the empty rows since the last that was not.
    empty_since: Option<u64>,
}

impl Table {
    pub fn new(header: Header, keeps_text: bool) -> Self {
        let copy = keeps_text.then(|| TableText::new(&header.names, header.separator));
        Self { header, copy, sums: None, empty_since: None }
    }

    /// Returns a note if its quotes swallow a row.
    pub fn take_header(&mut self, row: &Row, place: Place) -> Option<String> {
        self.add_slot(SlotKind::Header, row, place);
        self.swallowed_rows(row, place.line)
    }

    /// Reads the rows that have arrived.
    pub fn read(&mut self, lines: &mut Lines, reading: &mut Reading) -> Result<()> {
        let (separator, mut cells) = (self.header.separator, Vec::new());
        while !lines.unread().is_empty()
            && let Some(mut row) = Row::split(lines.unread(), separator, lines.has_ended, cells)
        {
            let place = lines.place;
            if row.spans_lines {
                row = self.settle_quote(row, place.line, &mut reading.parsed.notes);
            }
            if row.length > MAX_ROW_BYTES {
                return Err(InputError::at(place.line, "the row is over the limit of 1 MiB"));
            }
            self.take(&row, place, reading)?;
            let (bytes, line_ends) = row.extent();
            cells = row.cells;
            lines.advance(bytes, line_ends);
        }
        Ok(())
    }

    /// For a row with a line break in quotes. Programs that quote nothing write those too, when two
    /// rows have a `"` for a note.
    fn settle_quote<'a>(&self, row: Row<'a>, line: u64, notes: &mut Vec<String>) -> Row<'a> {
        let first_line = row.first_line(self.header.separator);
        // A comment has no quotes. With no other column, it may follow the case.
        let has_no_other = self.header.columns.used().count() == self.header.names.len();
        if first_line.bytes().contains(&b'#') && (has_no_other || self.is_comment(&first_line)) {
            return first_line;
        }
        let swallowed = self.swallowed_rows(&row, line);
        if swallowed.is_some() && first_line.has_lone_quote() {
            notes.push(format!("line {line}: read a lone quote as text, since rows follow it"));
            return first_line;
        }
        notes.extend(swallowed);
        row
    }

    /// A note that names the lines inside a row's quotes that would themselves be rows.
    fn swallowed_rows(&self, row: &Row, line: u64) -> Option<String> {
        let Header { separator, names, columns, .. } = &self.header;
        let is_case = |row: &Row| row.cells.len() > columns.last() && self.header.case(row).is_ok();
        // Prose may have as many commas as a row, but hardly as many tabs or bars.
        let is_full = |row: &Row| {
            row.cells.len() == names.len() && (b"\t|".contains(separator) || row.has_lone_quote())
        };
        let later = row.lines().skip(1).map(|text| Row::of(text, *separator));
        let rows = later.filter(|row| is_case(row) || is_full(row)).count();
        // The row's own case may be to the right of the quotes.
        let own = usize::from(is_case(row) && !is_case(&row.first_line(*separator)));
        let inside = lines_named(line + 1, line + row.extent().1 - 1);
        (rows > own).then(|| format!("{inside}: not answered, being in quotes from line {line} on"))
    }

    fn take(&mut self, row: &Row, place: Place, reading: &mut Reading) -> Result<()> {
        let (case, line) = (self.header.case(row), place.line);
        let is_void = |mark| lexer::is_separator(mark) || mark == '|';
        if case.is_err() && lexer::text(row.bytes()).chars().all(is_void) {
            if row.cells.len() > 1 || row.bytes().contains(&b'"') {
                self.empty_since.get_or_insert(line);
            }
            return Ok(());
        }
        if let Some(first) = self.empty_since.take() {
            let rows = lines_named(first, line - 1);
            reading.parsed.notes.push(format!("{rows}: skipped as empty"));
        }
        match self.filler(&case, row) {
            Some(RULE) if reading.read == 0 => self.add_slot(SlotKind::Rule, row, place),
            Some(filler) => {
                let text = quoted(&lexer::text(row.bytes()));
                reading.parsed.notes.push(format!("line {line}: skipped the {filler} {text}"));
            }
            None if reading.room() == 0 => return Err(reading.left_over(line, &row.cell_text(0))),
            None => self.take_case(case, row, place, reading),
        }
        Ok(())
    }

    fn take_case(&mut self, case: Case, row: &Row, place: Place, reading: &mut Reading) {
        self.add_slot(if case.is_ok() { SlotKind::Case } else { SlotKind::BadRow }, row, place);
        match case {
            Ok(case) => {
                let sums = self.sums.get_or_insert_default();
                for (sum, number) in sums.iter_mut().zip(numbers(&case)) {
                    *sum = sum.wrapping_add(number);
                }
                reading.push(reading.shared.case(case.side, case.ends, place.line));
            }
            Err(fault) => {
                reading.read += 1;
                let ((problem, brief), number) = (self.header.describe(fault, row), reading.read);
                reading.parsed.bad_rows.push(BadRow { line: place.line, number, problem, brief });
            }
        }
    }

    fn add_slot(&mut self, kind: SlotKind, row: &Row, place: Place) {
        if let Some(copy) = &mut self.copy {
            copy.add_slot(kind, place.offset, row);
        }
    }

    /// What a row is, if it is not meant to be a case.
    fn filler(&self, case: &Case, row: &Row) -> Option<&'static str> {
        if let (Ok(case), false) = (case, row.text.starts_with(b"# ")) {
            // It takes both the sums and a label: either alone may belong to a case.
            let is_label = |cell: &String| TOTALS.contains(&&*cell.to_lowercase().replace(':', ""));
            let is_sum = self.sums.is_some_and(|sums| sums.into_iter().eq(numbers(case)));
            let is_totals =
                is_sum && case.ends[0].is_numeric() && row.cell_texts().iter().any(is_label);
            return is_totals.then_some("totals");
        }
        match &row.cell_texts()[..] {
            _ if self.is_comment(row) => Some("comment"),
            cells if cells.iter().all(|cell| lexer::is_rule(cell)) => Some(RULE),
            cells if cells == self.header.names => Some("repeated header"),
            [psql] if psql.ends_with(" rows)") || psql == "(1 row)" => Some("footer"),
            _ => None,
        }
    }

    /// In a column that is ignored, `#17` is no comment.
    fn is_comment(&self, row: &Row) -> bool {
        let line = lexer::text(row.bytes());
        let line = line.trim_start_matches([' ', '"']);
        let columns = &self.header.columns;
        lexer::comment_start(line) == Some(0)
            && (line.starts_with("# ")
                || columns.used().any(|index| index == 0)
                || columns.used().all(|index| row.cell_text(index).is_empty()))
    }
}

fn numbers(RowCase { side, ends }: &RowCase) -> [i64; 5] {
    let [[a, b], [c, d]] = ends.map(|square| match square {
        WrittenSquare::Numbers { x, y } | WrittenSquare::Chess { x, rank: y } => [x, y],
    });
    [side.unwrap_or(0), a, b, c, d].map(i64::from)
}

fn lines_named(first: u64, last: u64) -> String {
    if first == last { format!("line {first}") } else { format!("lines {first} to {last}") }
}
