//! The shape of a table, and the reading of one row's case by that shape.

use super::{
    cell,
    columns::{Columns, Fault, RowCase},
    row::Row,
    spaces::Spacing,
};
use crate::{
    lexer, squares,
    wording::{count, quoted},
};

#[derive(Clone)]
pub struct Header {
    pub delimiter: u8,
    /// One name for each column. A name may be empty.
    pub names: Vec<String>,
    pub columns: Columns,
    /// Present if the delimiter is a space.
    pub spacing: Option<Spacing>,
}

/// A fault in words.
pub struct Description {
    pub problem: String,
    /// The problem without any of the user's text.
    pub brief: String,
}

impl Header {
    /// The fast path of [`Self::case`], for a row whose cells plainly match the columns.
    #[inline(always)]
    pub fn plain_case(&self, row: &Row) -> Option<RowCase> {
        let is_plain = match &self.spacing {
            Some(spacing) => spacing.has_one_reading(&self.columns, row),
            None => row.cells.len() == self.names.len(),
        };
        if is_plain { self.columns.read(row).ok() } else { None }
    }

    pub fn case(&self, row: &Row) -> Result<RowCase, Fault> {
        let by_spaces = self.spacing.as_ref().and_then(|spacing| spacing.read(&self.columns, row));
        let by_cells = match by_spaces {
            Some(reading) => reading,
            None if row.cells.len() != self.names.len() && self.may_be_shifted(row) => {
                Err(Fault::CellCount)
            }
            None => self.columns.read(row),
        };
        by_cells.or_else(|fault| self.by_words(row).ok_or(fault))
    }

    /// Whether every column that has a name is a part of the case.
    pub fn uses_all(&self) -> bool {
        self.columns.used().count() >= self.named_width()
    }

    pub fn has_index(&self) -> bool {
        self.spacing.as_ref().is_some_and(Spacing::has_index)
    }

    pub fn describe(&self, fault: Fault, row: &Row) -> Description {
        let problem = match fault {
            Fault::Cell { column, cell, expected } => {
                return self.describe_cell(column, &row.cell_text(cell), expected.text());
            }
            Fault::Rectangle { width, height } => {
                let column = self.columns.size[1];
                let expected =
                    format!("a square board; for a rectangle, add --size {width}x{height}");
                let problem = self.describe_cell(column, &height.to_string(), &expected).problem;
                let expected = "expected a square board, or else --size WxH";
                return Description {
                    problem,
                    brief: format!("column {}: {expected}", column + 1),
                };
            }
            Fault::CellCount => {
                let found = count(row.cells.len() as u64, "cell");
                format!("found {found}, expected {} as in the header", self.names.len())
            }
            Fault::Ambiguous if row.cells.len() == self.names.len() => {
                "found cells that are not under their names, expected no spaces in a cell".into()
            }
            Fault::Ambiguous => {
                "found spaces that can be read in two ways, expected an empty cell in quotes".into()
            }
        };
        Description { brief: problem.clone(), problem }
    }

    fn describe_cell(&self, column: usize, cell: &str, expected: &str) -> Description {
        let (number, name) = (column + 1, &self.names[column]);
        let name = if name.is_empty() { String::new() } else { format!(" ({})", quoted(name)) };
        let found = if cell.is_empty() { "an empty cell".into() } else { quoted(cell) };
        Description {
            problem: format!("column {number}{name}: found {found}, expected {expected}"),
            brief: format!("column {number}: expected {expected}"),
        }
    }

    /// The number of columns up to the last one that has a name.
    fn named_width(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(usize::MAX, |last| last + 1)
    }

    /// Whether the cells of a long or short row may have moved into their neighbours' columns.
    fn may_be_shifted(&self, row: &Row) -> bool {
        let (cells, last) = (row.cells.len(), self.columns.last());
        if cells > self.names.len() {
            let has_surplus = (self.names.len()..cells).any(|at| !row.cell_text(at).is_empty());
            return has_surplus || cell::number(row, last + 1).is_ok();
        }
        // A square that has moved leaves a cell that is no square, but numbers all look alike.
        self.columns.has_coordinates() && last < cells && cells < self.named_width()
    }

    /// Reads a row that is spelled as freely as a line of pairs, such as `(0,0),(7,0)` or `e2-e4`.
    /// That is safe only if the row has no empty cell and no other column.
    fn by_words(&self, row: &Row) -> Option<RowCase> {
        let (cells, used) = (row.cell_texts(), self.columns.used().count());
        let line = cells.join(" ");
        let words: Vec<&str> = lexer::words(&line).collect();
        // An empty cell beside `e2 e4` hides nothing.
        let has_numbers = words.iter().any(|word| !word.starts_with(char::is_alphabetic));
        let has_gap = has_numbers && cells.iter().take(used).any(String::is_empty);
        if has_gap || !(self.uses_all() || cells.len() == 1) {
            return None;
        }
        if words.len() == self.named_width() {
            return self.columns.read(&Row::of(words.join(" ").as_bytes(), b' ')).ok();
        }
        let one_end = || squares::one(&words).map(|square| [square; 2]);
        let endpoints =
            if self.columns.has_both_endpoints() { squares::two(&words) } else { one_end() }?;
        let is_plain = self.columns.size.is_empty() && self.columns.are_in_usual_order();
        is_plain.then_some(RowCase { side: None, endpoints, may_be_rounded: false })
    }
}
