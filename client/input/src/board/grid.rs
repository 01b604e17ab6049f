//! A board that is saved as a table, with one cell for each square.
//!
//! Whether an empty cell is an open square, and whether the first column is an index, depend on the
//! whole file. So the cells are collected first, at one byte each.

use super::{
    bitmap::{Bitmap, MAX_SQUARES, Size, error_at, over_the_limit},
    cell::{self, Cell, filled},
    frame::{Edges, Frame, Sequence},
    mark::{ACCEPTED, Digit, Mark},
};
use crate::{
    error::{InputError, Result},
    wording::quoted,
};

/// Enough for the largest board with an index, and with an empty cell at the end of each row.
const MAX_CELLS: usize = 3 * MAX_SQUARES + 3;

/// The lines of a grid, as they are collected.
#[derive(Default)]
pub struct GridLines {
    cells: Vec<Cell>,
    rows: Vec<GridRow>,
    size: Option<Size>,
    column_numbers: Sequence,
    row_numbers: Sequence,
    /// The error for a label in the first line, in case that line is a row of squares.
    first_line_error: Option<InputError>,
    /// The error for a label in the first column, in case that column is no index.
    first_column_error: Option<InputError>,
}

struct GridRow {
    line: u64,
    /// The index in `cells` after the row's last cell.
    end: usize,
}

/// A whole grid, whose frame is known.
pub struct Grid {
    lines: GridLines,
    frame: Frame,
}

impl GridLines {
    pub fn line(&mut self, text: &str, line: u64) -> Result<()> {
        let (start, is_first_line) = (self.cells.len(), self.rows.is_empty());
        let mut error = None;
        cell::for_each(text, |text| {
            let (column, cell) = (self.cells.len() - start, Cell::of(text));
            self.cells.push(cell);
            if is_first_line && cell != Cell::Empty {
                self.column_numbers.push(text);
            }
            if column == 0 {
                self.row_numbers.push(text);
            }
            if cell == Cell::Label {
                let first_error = match column {
                    _ if is_first_line => &mut self.first_line_error,
                    0 => &mut self.first_column_error,
                    _ => &mut error,
                };
                first_error.get_or_insert_with(|| {
                    error_at(
                        line,
                        column + 1,
                        &format!("found {}, expected {ACCEPTED}", quoted(text)),
                    )
                });
            }
        });
        if self.cells.len() > MAX_CELLS || self.rows.len() > MAX_SQUARES {
            return Err(InputError::at(line, over_the_limit()));
        }
        if self.cells.len() > start {
            if is_first_line {
                self.size = Size::read(text).ok();
            }
            self.rows.push(GridRow { line, end: self.cells.len() });
        }
        match error {
            // If the first line is faulty too, it is the likelier cause: a title, for example.
            Some(error) if self.frame().lines_above() == 0 => {
                Err(self.first_line_error.take().unwrap_or(error))
            }
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    pub fn finish(self) -> Grid {
        Grid { frame: self.frame(), lines: self }
    }

    fn frame(&self) -> Frame {
        Frame::of(&Edges {
            first_line: self.row(0),
            second_line: self.row(1),
            lines: self.rows.len(),
            size: self.size,
            column_numbers: self.column_numbers,
            row_numbers: self.row_numbers,
        })
    }

    fn row(&self, index: usize) -> &[Cell] {
        let Some(row) = self.rows.get(index) else { return &[] };
        let start = index.checked_sub(1).map_or(0, |above| self.rows[above].end);
        &self.cells[start..row.end]
    }
}

impl Grid {
    pub fn has_digits(&self) -> bool {
        self.squares().any(|cell| matches!(cell, Cell::Digit(_)))
    }

    pub fn has_empty_cells(&self) -> bool {
        self.squares().any(|cell| cell == Cell::Empty)
    }

    /// For a file that is also a valid drawing: whether its empty cells are meant as open squares.
    /// They are not if they only surround a solid block of marks that has a start or a target.
    pub fn has_open_cells(&self) -> bool {
        let mut margins: Vec<Option<usize>> = self.rows().map(|(_, row)| margin(row)).collect();
        margins.dedup();
        let is_solid = margins.iter().flatten().count() <= 1
            && self.rows().all(|(_, row)| !filled(row).contains(&Cell::Empty));
        let has_end = self.squares().any(|it| matches!(it, Cell::Mark(Mark::Start | Mark::Target)));
        let has_label = self.squares().any(|cell| cell == Cell::Label);
        self.has_empty_cells() && !has_label && !(is_solid && has_end)
    }

    /// The board, and a note on the guesses that its reading rests on.
    pub fn into_bitmap(mut self, blocked: Option<Digit>) -> Result<(Bitmap, Option<String>)> {
        let Frame { has_header, has_index, header_width, .. } = self.frame;
        let in_line = self.lines.first_line_error.take().filter(|_| self.frame.lines_above() == 0);
        let in_column = self.lines.first_column_error.take().filter(|_| !has_index);
        if let Some(error) = in_line.or(in_column) {
            return Err(error);
        }

        let mark_of = |cell| match cell {
            Cell::Digit(digit) if digit == blocked.unwrap_or(Digit::One) => Some(Mark::Blocked),
            Cell::Digit(_) => Some(Mark::Open),
            Cell::Mark(mark) => Some(mark),
            Cell::Empty | Cell::Label => None,
        };
        // If the file has a way to write an open square, an empty cell is a margin or a mistake.
        let is_empty_open = self.squares().all(|cell| mark_of(cell) != Some(Mark::Open));
        let bitmap = if is_empty_open {
            self.fill(0, <[Cell]>::len, |cell| mark_of(cell).or(Some(Mark::Open)))
        } else {
            // An empty column under a name is no margin.
            let margins = self.rows().filter_map(|(_, row)| margin(row)).filter(|_| !has_header);
            let right_of = |row: &[Cell]| {
                margin(row).map_or(0, |left| header_width.max(left + filled(row).len()))
            };
            self.fill(margins.min().unwrap_or(0), right_of, mark_of)
        }?;

        let guesses = [
            has_header.then_some("the first line is a header"),
            has_index.then_some("the first column is an index"),
            (is_empty_open && self.has_empty_cells()).then_some("empty cells are open"),
            (blocked.is_none() && self.has_digits())
                .then_some("1 is blocked (if 0 is, add --blocked 0)"),
        ];
        let guesses: Vec<&str> = guesses.into_iter().flatten().collect();
        let note = format!("read a board of {}: {}", bitmap.size(), guesses.join("; "));
        Ok((bitmap, (!guesses.is_empty()).then_some(note)))
    }

    /// Builds the board from the cells of each row between `left` and `right_of` that row.
    fn fill(
        &self,
        left: usize,
        right_of: impl Fn(&[Cell]) -> usize,
        mark_of: impl Fn(Cell) -> Option<Mark>,
    ) -> Result<Bitmap> {
        let mut bitmap = self.frame.size.map(Bitmap::with_size).unwrap_or_default();
        let first_column = 1 + usize::from(self.frame.has_index);
        for (line, row) in self.rows() {
            let right = right_of(row);
            if right == 0 {
                continue;
            }
            for (index, &cell) in row.iter().enumerate().take(right).skip(left) {
                let pushed = match mark_of(cell) {
                    Some(mark) => bitmap.push(mark),
                    None => {
                        Err("found an empty cell, expected a value as in the other cells".into())
                    }
                };
                pushed.map_err(|problem| error_at(line, first_column + index, &problem))?;
            }
            bitmap.end_row().map_err(|problem| error_at(line, first_column + right, &problem))?;
        }
        bitmap.finish()
    }

    /// The line and the cells of each row of the board.
    fn rows(&self) -> impl Iterator<Item = (u64, &[Cell])> {
        let index = usize::from(self.frame.has_index);
        let rows = self.lines.rows.iter().enumerate().skip(self.frame.lines_above());
        rows.map(move |(at, row)| (row.line, &self.lines.row(at)[index..]))
    }

    fn squares(&self) -> impl Iterator<Item = Cell> {
        self.rows().flat_map(|(_, cells)| cells).copied()
    }
}

/// The number of empty cells before the first that is filled. `None` for an empty row.
fn margin(row: &[Cell]) -> Option<usize> {
    row.iter().position(|&cell| cell != Cell::Empty)
}
