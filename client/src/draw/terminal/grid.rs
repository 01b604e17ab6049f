//! Part of a board as rows of text cells, with its columns and rows labelled.

use anstyle::Style;
use knight_client_core::Square;
use knight_input::notation::Notation;

use super::screen::Screen;
use crate::draw::region::{Region, cells};

/// A taller grid is scaled down, because nobody could take it in at a glance.
const MAX_ROWS: i32 = 128;

#[derive(Clone, Copy)]
pub struct Grid {
    pub region: Region,
    /// Each cell stands for this many squares each way.
    pub scale: i32,
    /// The length of the longest text in a cell.
    pub cell_width: usize,
    pub notation: Notation,
    pub board_height: i32,
}

impl Grid {
    /// The smallest scale at which the grid fits the width of the screen, and `MAX_ROWS`.
    pub fn scale_for(&self, screen: Screen) -> i32 {
        let available = screen.width.unsigned_abs() as usize - self.margin();
        let columns = i32::try_from(available / (self.cell_width + 1)).unwrap_or(1).max(1);
        cells(self.region.width(), columns).max(cells(self.region.height(), MAX_ROWS))
    }

    /// The top left square of the cell that a square is in.
    pub fn cell_of(&self, Square { x, y }: Square) -> Square {
        let first = self.region.first;
        Square { x: x - (x - first.x) % self.scale, y: y - (y - first.y) % self.scale }
    }

    /// Draws the grid. `cell` is given each cell's top left square, and returns its text and style.
    pub fn draw(&self, screen: Screen, cell: impl Fn(Square) -> (String, Style)) -> String {
        let Region { first, last } = self.region;
        let step = self.scale.unsigned_abs() as usize;
        let margin = self.margin();
        let width = self.cell_width + 1;
        let columns = (first.x..=last.x).step_by(step);
        let dim = Style::new().dimmed();

        let mut heading = String::new();
        for (index, x) in columns.clone().enumerate() {
            // A label ends over its column, and is left out where it would touch the one before.
            let label = self.notation.column(x);
            let gap = margin + (index + 1) * width - heading.len();
            if label.len() < gap {
                heading += &" ".repeat(gap - label.len());
                heading += &label;
            }
        }
        let mut picture = screen.paint(dim, &heading) + "\n";
        for y in (first.y..=last.y).step_by(step) {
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
        let [top, bottom] = [self.region.first.y, self.region.last.y]
            .map(|y| self.notation.row(y, self.board_height));
        top.max(bottom).to_string().len()
    }
}
