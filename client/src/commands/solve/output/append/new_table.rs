//! Writes cases that came in any format but a table as a new CSV table, with their answers.

use std::io::{self, Write};

use knight_input::notation::Notation;

use super::cells::{Cells, NewColumns};
use crate::commands::{numbers, solve::output::format::Case};

pub struct NewTable {
    /// How numeric squares are written.
    numbers: Notation,
    /// The first case decides this. It is `None` until the header has been written.
    squares: Option<SquareColumns>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SquareColumns {
    /// One column for each square, for chess notation.
    Whole,
    Coordinates,
}

impl NewTable {
    pub fn new(numbers: Notation) -> Self {
        Self { numbers, squares: None }
    }

    pub fn row(
        &mut self,
        out: &mut Vec<u8>,
        columns: &NewColumns,
        case: &Case,
        cells: Cells,
    ) -> io::Result<()> {
        let written = case.written;
        let is_chess = written.notation == Notation::Chess;
        let has_size = case.board.is_none();
        let squares = *self.squares.get_or_insert_with(|| {
            let squares = if is_chess { SquareColumns::Whole } else { SquareColumns::Coordinates };
            write_header(out, columns, has_size, squares);
            squares
        });
        if has_size {
            numbers::write(out, &[written.side], b',');
        }
        for square in [written.start, written.target] {
            let name = written.notation.name(square, case.height());
            match squares {
                SquareColumns::Whole if is_chess => write!(out, "{name},")?,
                // With no brackets, a spreadsheet would take `-1,0` for a formula.
                SquareColumns::Whole => write!(out, "\"({name})\",")?,
                SquareColumns::Coordinates => {
                    let origin = self.numbers.origin();
                    numbers::write(
                        out,
                        &[square.x, square.y].map(|it| it.saturating_add(origin)),
                        b',',
                    );
                }
            }
        }
        out.pop();
        columns.write(out, b',', cells);
        out.push(b'\n');
        Ok(())
    }

    /// Writes the header of judge input if there has been no row.
    pub fn finish(&self, out: &mut Vec<u8>, columns: &NewColumns) {
        if self.squares.is_none() {
            write_header(out, columns, true, SquareColumns::Coordinates);
        }
    }
}

fn write_header(out: &mut Vec<u8>, columns: &NewColumns, has_size: bool, squares: SquareColumns) {
    if has_size {
        out.extend_from_slice(b"size,");
    }
    out.extend_from_slice(match squares {
        SquareColumns::Whole => b"start,target",
        SquareColumns::Coordinates => b"start_x,start_y,target_x,target_y",
    });
    columns.write(out, b',', Cells::Names);
    out.push(b'\n');
}
