//! Builds a board square by square, and holds it to its size and to the limit.

use knight_client_core::{Board, Square};

use super::BoardFile;
use crate::{
    error::{InputError, Result},
    wording::count,
};

/// The bitmap of a larger board would not fit in a request.
pub const MAX_SQUARES: usize = 30_000_000;

/// Why a square cannot be added.
pub enum Fault {
    /// The rows do not make a rectangle of the right size.
    Shape(String),
    Other(String),
}

pub struct Bitmap {
    /// The width, once the frame, the caller or the first row has given it.
    width: Option<usize>,
    /// The height, if the frame or the caller gives it.
    height: Option<usize>,
    start: Option<Square>,
    target: Option<Square>,
    /// The column and the row of the next square.
    x: usize,
    y: usize,
    squares: usize,
    bits: Vec<u8>,
}

impl Bitmap {
    pub fn new(width: Option<usize>, height: Option<usize>) -> Result<Self> {
        if width.unwrap_or(1).saturating_mul(height.unwrap_or(1)) > MAX_SQUARES {
            return Err(InputError::new(over_the_limit()));
        }
        let bits = Vec::new();
        Ok(Self { width, height, start: None, target: None, x: 0, y: 0, squares: 0, bits })
    }

    pub fn is_row_full(&self) -> bool {
        Some(self.x) == self.width
    }

    pub fn is_full(&self) -> bool {
        Some(self.y) == self.height
    }

    pub fn rows(&self) -> usize {
        self.y
    }

    /// Makes the next square the start.
    pub fn mark_start(&mut self) -> Result<(), Fault> {
        let earlier = self.start.replace(self.next());
        earlier.map_or(Ok(()), |_| {
            Err(Fault::Other("found a second start, expected at most one".into()))
        })
    }

    /// Makes the next square the target.
    pub fn mark_target(&mut self) -> Result<(), Fault> {
        let earlier = self.target.replace(self.next());
        earlier.map_or(Ok(()), |_| {
            Err(Fault::Other("found a second target, expected at most one".into()))
        })
    }

    /// Adds the next square of the current row.
    #[inline]
    pub fn push(&mut self, is_blocked: bool) -> Result<(), Fault> {
        if self.is_row_full() {
            return Err(Fault::Shape(format!("the row is too long, expected {}", squares(self.x))));
        } else if self.is_full() {
            return Err(Fault::Shape(format!(
                "found another row, expected the {} of the board's size",
                self.y
            )));
        } else if self.squares == MAX_SQUARES {
            return Err(Fault::Other(over_the_limit()));
        }
        self.bits.resize(self.squares / 8 + 1, 0);
        self.bits[self.squares / 8] |= u8::from(is_blocked) << (self.squares % 8);
        self.squares += 1;
        self.x += 1;
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<(), Fault> {
        let found = std::mem::take(&mut self.x);
        let width = *self.width.get_or_insert(found);
        self.y += 1;
        if found < width {
            return Err(Fault::Shape(format!(
                "the row ends after {}, expected {width}",
                squares(found)
            )));
        }
        Ok(())
    }

    /// Ends a row whose last cells an exporter may have dropped because they were empty.
    pub fn end_row_with_open_squares(&mut self) -> Result<(), Fault> {
        while self.width.is_some_and(|width| self.x < width) {
            self.push(false)?;
        }
        self.end_row()
    }

    /// Adds the empty rows that an exporter may have dropped from the end.
    pub fn fill_with_open_rows(&mut self) -> Result<(), Fault> {
        while self.height.is_some_and(|height| self.y < height) {
            self.end_row_with_open_squares()?;
        }
        Ok(())
    }

    /// Refuses a board that is empty, or that has fewer rows than its size gives.
    pub fn finish(self) -> Result<BoardFile> {
        if let Some(height) = self.height.filter(|&height| self.y < height) {
            let found = count(self.y as u64, "row");
            let problem =
                format!("the board ends after {found}, expected the {height} of its size");
            return Err(InputError::new(problem));
        } else if self.squares == 0 {
            return Err(InputError::new("the board is empty, expected rows of . and #"));
        }
        let board = Board::with_bitmap(side(self.width.unwrap_or(0)), side(self.y), self.bits);
        Ok(BoardFile { start: self.start, target: self.target, ..board.into() })
    }

    fn next(&self) -> Square {
        Square { x: side(self.x), y: side(self.y) }
    }
}

pub fn over_the_limit() -> String {
    format!("the board is over the limit of {MAX_SQUARES} squares")
}

/// The limit on squares keeps every side within an `i32`.
fn side(length: usize) -> i32 {
    length.try_into().unwrap_or(i32::MAX)
}

fn squares(number: usize) -> String {
    count(number as u64, "square")
}
