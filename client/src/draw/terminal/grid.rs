//! Part of a board as rows of text cells, with its columns and rows labelled.

use anstyle::Style;
use knight_client_core::Square;
use knight_input::notation::Notation;

use super::screen::Screen;

/// More rows than this are no picture any more.
const MAX_ROWS: i32 = 128;

#[derive(Clone, Copy)]
pub struct Grid {
    /// The top left square that is shown, and the bottom right.
    pub first: Square,
    pub last: Square,
    /// Each cell stands for this many squares each way.
    pub scale: i32,
    /// The longest text in a cell.
    pub cell_width: usize,
    pub notation: Notation,
    pub board_height: i32,
}

impl Grid {
    /// The smallest scale at which it fits.
    pub fn scale_for(&self, screen: Screen) -> i32 {
        let room = screen.width.unsigned_abs() as usize - self.margin();
        let columns = i32::try_from(room / (self.cell_width + 1)).unwrap_or(1).max(1);
        cells(self.last.x - self.first.x + 1, columns)
            .max(cells(self.last.y - self.first.y + 1, MAX_ROWS))
    }

    /// The top left square of the cell that a square is in.
    pub fn cell_of(&self, Square { x, y }: Square) -> Square {
        Square { x: x - (x - self.first.x) % self.scale, y: y - (y - self.first.y) % self.scale }
    }

    /// `cell` gives the text and style for the top left square of each cell.
    pub fn draw(&self, screen: Screen, cell: impl Fn(Square) -> (String, Style)) -> String {
        let (step, margin, width) =
            (self.scale.unsigned_abs() as usize, self.margin(), self.cell_width + 1);
        let columns = (self.first.x..=self.last.x).step_by(step);
        let dim = Style::new().dimmed();

        let mut heading = String::new();
        for (index, x) in columns.clone().enumerate() {
            // A label ends over its column, and is left out where it would touch the one before.
            let (label, room) =
                (self.notation.column(x), margin + (index + 1) * width - heading.len());
            if label.len() < room {
                heading += &" ".repeat(room - label.len());
                heading += &label;
            }
        }
        let mut picture = screen.paint(dim, &heading) + "\n";
        for y in (self.first.y..=self.last.y).step_by(step) {
            picture += &screen
                .paint(dim, &format!("{:>margin$}", self.notation.row(y, self.board_height)));
            for x in columns.clone() {
                let (text, style) = cell(Square { x, y });
                picture += &screen.paint(style, &format!("{text:>width$}"));
            }
            picture.push('\n');
        }
        picture
    }

    /// The width of the row labels.
    fn margin(&self) -> usize {
        let [top, bottom] =
            [self.first.y, self.last.y].map(|y| self.notation.row(y, self.board_height));
        top.max(bottom).to_string().len()
    }
}

/// How many cells of `scale` squares cover `squares`.
pub fn cells(squares: i32, scale: i32) -> i32 {
    (squares - 1) / scale + 1
}
