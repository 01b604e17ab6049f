//! A table's header, and the checks that a row's cells are under the right names.

use std::ops::Range;

use super::{
    cell::{self, Expected},
    columns::{BadCell, Columns, RowCase},
};
use crate::{
    record::{Record, SPACES},
    wording::{count, quoted},
};

pub struct Header {
    /// The names of the columns. They are empty if the table has no header.
    pub names: Vec<String>,
    pub columns: Columns,
    pub delimiter: u8,
    /// The number of cells in a full row, less the empty one after a Markdown row's last bar.
    pub width: usize,
    /// How many records the header takes: none, one, or two with the axes in the second.
    pub records: usize,
    /// The characters that each name covers in its line, for a table that is aligned with spaces.
    pub places: Vec<Range<usize>>,
}

/// Why a row holds no case.
#[derive(Clone, Copy)]
pub enum Fault {
    Cell(BadCell),
    /// The row has too many or too few cells, so some may be in a neighbour's column.
    CellCount,
    /// The row is spaced unevenly, and a cell is not under its name.
    Misaligned,
    /// The row may be a comment, or may be a case whose first cell starts with `#`.
    MaybeComment,
    /// The row is labelled as a summary, but its numbers do not prove it.
    MaybeSummary,
}

impl Header {
    pub fn new(names: Vec<String>, columns: Columns, delimiter: u8, records: usize) -> Self {
        let width = names.len();
        let mut header = Self { names, columns, delimiter, width, records, places: Vec::new() };
        header.width -= usize::from(header.has_borders() && !header.columns.uses(width - 1));
        header
    }

    /// Whether each row starts and ends with a bar, as in Markdown.
    pub fn has_borders(&self) -> bool {
        self.delimiter == b'|'
            && self.records > 0
            && matches!(&self.names[..], [first, .., last] if first.is_empty() && last.is_empty())
    }

    #[inline(always)]
    pub fn read(&self, record: &Record) -> Result<RowCase, Fault> {
        if self.delimiter == SPACES {
            self.check_spaces(record)?;
        } else if record.text.starts_with(b"# ") {
            return Err(Fault::MaybeComment);
        } else if (self.width..record.cells.len())
            .any(|index| self.is_doubtful_surplus(record, index))
        {
            // A short row is not refused, because exporters drop the empty cells at its end.
            return Err(Fault::CellCount);
        }
        self.columns.read(record).map_err(Fault::Cell)
    }

    /// A cell past the last column is harmless if it is empty, or the rest of an unquoted note.
    fn is_doubtful_surplus(&self, record: &Record, index: usize) -> bool {
        let is_note = || self.columns.cannot_shift() && cell::square(record, index).is_err();
        !record.cell(index).is_empty() && !is_note()
    }

    /// Spaces cannot mark an empty cell, and a cell of two words would make up for the missing one.
    /// That leaves gaps of both one space and several, so such a row must align with the header.
    fn check_spaces(&self, record: &Record) -> Result<(), Fault> {
        let cells = record.cells;
        if cells.len() != self.width {
            return Err(Fault::CellCount);
        }
        let gaps = || cells.windows(2).map(|pair| pair[1].start - pair[0].end);
        let is_padded = cells[0].start > 0 || gaps().any(|gap| gap > 1);
        let may_be_shifted = is_padded && gaps().any(|gap| gap == 1);
        if !may_be_shifted || self.columns.used().count() == self.width {
            return Ok(());
        }
        let places = places(record);
        let is_under_its_name = |index: usize| {
            let cell = &places[index];
            self.places.get(index).is_none_or(|name| name.start < cell.end && cell.start < name.end)
        };
        if self.columns.used().all(is_under_its_name) { Ok(()) } else { Err(Fault::Misaligned) }
    }

    /// The problem for a message, and the same without any of the user's text.
    pub fn describe(&self, fault: Fault, record: &Record) -> (String, String) {
        let problem = match fault {
            Fault::Cell(cell) => return self.describe_cell(cell, record),
            Fault::CellCount => {
                let found = count(record.cells.len() as u64, "cell");
                let fix = "put quotes around a cell that is empty or has a separator in it";
                format!("found {found}, expected {}; {fix}", self.names.len())
            }
            Fault::Misaligned => {
                "found cells that are not under their names; separate them with commas".into()
            }
            Fault::MaybeComment => {
                "found a comment, which a table cannot have; delete the line or its #".into()
            }
            Fault::MaybeSummary => {
                "found a row that may be a summary or a case; delete the row or its label".into()
            }
        };
        (problem.clone(), problem)
    }

    fn describe_cell(&self, cell: BadCell, record: &Record) -> (String, String) {
        let BadCell { column, expected } = cell;
        let name = match &*self.names[column] {
            "" => String::new(),
            name => format!(" ({})", quoted(name)),
        };
        let found = match &*record.cell_text(column) {
            "" => "an empty cell".into(),
            text => quoted(text),
        };
        let is_size =
            Some(column) == self.columns.size && matches!(expected, Expected::WholeNumber);
        let hint = if is_size { "; if this is not the board's size, see --columns" } else { "" };
        let (number, expected) = (column + 1, expected.text());
        (
            format!("column {number}{name}: found {found}, expected {expected}{hint}"),
            format!("column {number}: expected {expected}"),
        )
    }
}

/// The characters that each cell covers in its line.
pub fn places(record: &Record) -> Vec<Range<usize>> {
    let (mut bytes, mut characters) = (0, 0);
    let mut characters_before = |offset: usize| {
        characters += String::from_utf8_lossy(&record.text[bytes..offset]).chars().count();
        bytes = offset;
        characters
    };
    record.cells.iter().map(|it| characters_before(it.start)..characters_before(it.end)).collect()
}
