//! The columns that make up a case, and the reading of a case from their cells.

use super::{
    cell::{self, Expected},
    row::Row,
};
use crate::notation::WrittenSquare;

/// The column indices of each part of a case. A part has no column, one for the whole of it, or two
/// for x and y (or width and height).
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Columns {
    pub size: Vec<usize>,
    pub start: Vec<usize>,
    pub target: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RowCase {
    pub side: Option<i32>,
    /// The start and the target. If the table has only one endpoint, both hold that endpoint.
    pub endpoints: [WrittenSquare; 2],
    /// One of its numbers may have lost digits to scientific notation.
    pub may_be_rounded: bool,
}

/// Why a row holds no case.
#[derive(Clone, Copy)]
pub enum Fault {
    /// The cell at index `cell` of the row, which belongs to `column`, cannot be read.
    Cell { column: usize, cell: usize, expected: Expected },
    /// The width and the height of the board differ.
    Rectangle { width: i32, height: i32 },
    /// The row has too many or too few cells, so some may be in a neighbour's column.
    CellCount,
    /// The row's spaces can be read in two ways, which disagree.
    Ambiguous,
}

impl Columns {
    /// The indices of the columns that are used, in the order of judge input.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.size.iter().chain(&self.start).chain(&self.target).copied()
    }

    pub fn uses(&self, column: usize) -> bool {
        self.used().any(|used| used == column)
    }

    /// The index of the rightmost column that is used.
    pub fn last(&self) -> usize {
        self.used().max().unwrap_or(0)
    }

    pub fn has_coordinates(&self) -> bool {
        self.start.len() == 2 || self.target.len() == 2
    }

    pub fn has_both_endpoints(&self) -> bool {
        !self.start.is_empty() && !self.target.is_empty()
    }

    pub fn is_row_first(&self) -> bool {
        [&self.start, &self.target].iter().any(|end| matches!(end[..], [x, y] if y < x))
    }

    /// Whether the used columns come first, in the order of judge input or pairs.
    pub fn are_in_usual_order(&self) -> bool {
        self.used().enumerate().all(|(position, index)| position == index)
    }

    /// Reads the case of a row whose nth cell belongs to the nth column.
    #[inline(always)]
    pub fn read(&self, row: &Row) -> Result<RowCase, Fault> {
        self.read_mapped(row, |column| column)
    }

    /// Reads the case of a row. `cell_of` gives the index of a column's cell, and an index past the
    /// end of the row stands for an empty cell.
    #[inline(always)]
    pub fn read_mapped(
        &self,
        row: &Row,
        cell_of: impl Fn(usize) -> usize,
    ) -> Result<RowCase, Fault> {
        let mut cells = Cells { row, cell_of, may_be_rounded: false, fault: Fault::CellCount };
        cells.case(self).ok_or(cells.fault)
    }
}

/// The cells of one row, looked up by column.
///
/// The methods return `None` and leave the reason in `fault`. With a `Result`, a square would share
/// memory with a fault, and the loads of its parts would stall.
struct Cells<'a, F> {
    row: &'a Row<'a>,
    cell_of: F,
    may_be_rounded: bool,
    fault: Fault,
}

impl<F: Fn(usize) -> usize> Cells<'_, F> {
    #[inline(always)]
    fn case(&mut self, Columns { size, start, target }: &Columns) -> Option<RowCase> {
        let side = match size[..] {
            [] => None,
            [side] => Some(self.number(side)?),
            [width, height, ..] => match (self.number(width)?, self.number(height)?) {
                (width, height) if width == height => Some(width),
                (width, height) => return self.fail(Fault::Rectangle { width, height }),
            },
        };
        let first = self.square(if start.is_empty() { target } else { start })?;
        let second = if target.is_empty() { first } else { self.square(target)? };
        Some(RowCase { side, endpoints: [first, second], may_be_rounded: self.may_be_rounded })
    }

    #[inline(always)]
    fn number(&mut self, column: usize) -> Option<i32> {
        let cell = (self.cell_of)(column);
        match cell::number(self.row, cell) {
            Ok(number) => {
                self.may_be_rounded |= number.may_be_rounded;
                Some(number.value)
            }
            Err(expected) => self.fail(Fault::Cell { column, cell, expected }),
        }
    }

    #[inline(always)]
    fn square(&mut self, columns: &[usize]) -> Option<WrittenSquare> {
        match *columns {
            [x, y] => Some(WrittenSquare::Numbers { x: self.number(x)?, y: self.number(y)? }),
            [column] => {
                let cell = (self.cell_of)(column);
                let fault = Fault::Cell { column, cell, expected: Expected::Square };
                cell::square(self.row, cell).or_else(|| self.fail(fault))
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn fail<T>(&mut self, fault: Fault) -> Option<T> {
        self.fault = fault;
        None
    }
}
