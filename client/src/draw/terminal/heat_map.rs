//! Distances as colours, at a terminal.

use anstyle::{Ansi256Color, RgbColor, Style};
use knight_client_core::{Board, Square};
use knight_input::notation::Notation;
use knight_proto::UNREACHABLE;

use super::{
    grid::{Grid, cells},
    screen::Screen,
};

const BLOCKED: RgbColor = RgbColor(24, 24, 24);
const OUT_OF_REACH: RgbColor = RgbColor(200, 200, 200);

/// Near to far, for when there is no colour.
const SHADES: [char; 9] = ['.', ':', '-', '=', '+', '*', 'o', '%', '@'];

/// The most rows of cells in a scaled picture.
const MAX_ROWS: i32 = 160;

/// The words under a scaled picture, even where they wrap.
const KEY_LINES: i32 = 4;

pub struct HeatMap {
    pub(super) board: Board,
    /// Row by row, for the whole board.
    distances: Vec<i32>,
    farthest: i32,
}

impl HeatMap {
    pub fn new(board: Board, distances: Vec<i32>) -> Self {
        let farthest = distances.iter().copied().max().unwrap_or(0);
        Self { board, distances, farthest }
    }

    /// With the numbers if they fit, and otherwise scaled down to colours alone.
    pub fn draw(&self, notation: Notation, screen: Screen) -> String {
        let has_unreachable = self.distances.contains(&UNREACHABLE);
        let grid = Grid {
            first: Square::default(),
            last: Square { x: self.board.width() - 1, y: self.board.height() - 1 },
            scale: 1,
            cell_width: self.farthest.to_string().len().max(if has_unreachable { 2 } else { 1 }),
            notation,
            board_height: self.board.height(),
        };
        if grid.scale_for(screen) > 1 {
            return self.draw_scaled(screen);
        }
        grid.draw(screen, |square| {
            let background @ RgbColor(red, green, blue) = self.colour(square);
            let is_light = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue) > 1280;
            let text = if self.board.is_blocked(square) {
                "#".into()
            } else {
                self.distance(square).to_string()
            };
            (text, Ansi256Color(if is_light { 16 } else { 231 }).on(xterm(background)))
        })
    }

    pub(super) fn colour(&self, square: Square) -> RgbColor {
        match self.distance(square) {
            ..0 if self.board.is_blocked(square) => BLOCKED,
            ..0 => OUT_OF_REACH,
            moves => {
                let colour = colorous::VIRIDIS
                    .eval_continuous(1.0 - f64::from(moves) / f64::from(self.farthest.max(1)));
                RgbColor(colour.r, colour.g, colour.b)
            }
        }
    }

    /// A character is twice as tall as it is wide, so each shows two cells, one above the other.
    fn draw_scaled(&self, screen: Screen) -> String {
        let (width, height) = (self.board.width(), self.board.height());
        let rows = MAX_ROWS.min((screen.height - KEY_LINES).saturating_mul(2));
        let scale = cells(width, screen.width).max(cells(height, rows));
        let mut picture = String::new();
        for row in (0..cells(height, scale)).step_by(2) {
            for column in 0..cells(width, scale) {
                let [upper, lower] =
                    [row, row + 1].map(|row| self.nearest_in(column * scale, row * scale, scale));
                let Some(upper) = upper else { continue };
                if screen.has_colour {
                    let style = Style::new().fg_color(Some(xterm(self.colour(upper)).into()));
                    picture += &screen.paint(
                        style.bg_color(lower.map(|lower| xterm(self.colour(lower)).into())),
                        "▀",
                    );
                } else {
                    picture.push(self.shade(upper));
                }
            }
            picture.push('\n');
        }
        let (near, far) = if screen.has_colour { ("yellow", "purple") } else { (".", "@") };
        let key = format!(
            "From {near} (0 moves) to {far} ({}). A character is {scale}x{} squares.",
            self.farthest,
            2 * scale
        );
        picture
            + &screen.wrap(&key)
            + &screen.wrap("Pipe the output for the numbers, or use --image.")
    }

    /// The square of a cell that is nearest the start, if the cell is on the board.
    fn nearest_in(&self, left: i32, top: i32, scale: i32) -> Option<Square> {
        let columns = left..self.board.width().min(left + scale);
        let squares = (top..self.board.height().min(top + scale))
            .flat_map(|y| columns.clone().map(move |x| Square { x, y }));
        // Unreachable, as an unsigned number, is farther than anything.
        squares.min_by_key(|&square| self.distance(square).cast_unsigned())
    }

    fn shade(&self, square: Square) -> char {
        let Ok(moves) = usize::try_from(self.distance(square)) else { return ' ' };
        SHADES[moves * (SHADES.len() - 1) / self.farthest.unsigned_abs().max(1) as usize]
    }

    fn distance(&self, Square { x, y }: Square) -> i32 {
        let [x, y, width] = [x, y, self.board.width()].map(|number| number.unsigned_abs() as usize);
        self.distances[y * width + x]
    }
}

/// More terminals have 256 colours than have millions.
fn xterm(colour: RgbColor) -> Ansi256Color {
    anstyle_lossy::rgb_to_xterm(colour)
}
