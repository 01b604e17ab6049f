//! The distance from one square to every square, and the colour that stands for each distance.

use anstyle::RgbColor;
use knight_client_core::{Board, Square};

use super::region::Region;

pub const BLOCKED: RgbColor = RgbColor(24, 24, 24);
pub const UNREACHABLE: RgbColor = RgbColor(200, 200, 200);

pub struct HeatMap {
    pub(super) board: Board,
    /// The moves to each square, row by row. A blocked or unreachable square has -1.
    distances: Vec<i32>,
    /// The greatest of `distances`.
    pub(super) farthest: i32,
}

impl HeatMap {
    pub fn new(board: Board, distances: Vec<i32>) -> Self {
        let farthest = distances.iter().copied().max().unwrap_or(0);
        Self { board, distances, farthest }
    }

    pub(super) fn distance(&self, Square { x, y }: Square) -> i32 {
        let [x, y, width] = [x, y, self.board.width()].map(|number| number.unsigned_abs() as usize);
        self.distances[y * width + x]
    }

    pub(super) fn colour(&self, square: Square) -> RgbColor {
        match self.distance(square) {
            ..0 if self.board.is_blocked(square) => BLOCKED,
            ..0 => UNREACHABLE,
            moves => self.colour_of_distance(moves),
        }
    }

    /// Yellow for the start, through green and blue, to purple for the farthest square.
    pub(super) fn colour_of_distance(&self, moves: i32) -> RgbColor {
        let nearness = 1.0 - f64::from(moves) / f64::from(self.farthest.max(1));
        let colour = colorous::VIRIDIS.eval_continuous(nearness);
        RgbColor(colour.r, colour.g, colour.b)
    }

    /// The square that stands for a cell of a scaled picture: the one nearest the start.
    pub(super) fn nearest_in(&self, cell: Region) -> Square {
        // As an unsigned number, -1 is farther than any distance.
        let nearest = cell.squares().min_by_key(|&square| self.distance(square).cast_unsigned());
        nearest.unwrap_or(cell.first)
    }
}

/// Whether black text is easier to read on this colour than white text.
pub fn is_light(RgbColor(red, green, blue): RgbColor) -> bool {
    3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue) > 1280
}
