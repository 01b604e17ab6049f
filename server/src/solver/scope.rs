//! How much of a board a search may use. Less is faster.

use super::{Leaper, Square};

#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// All of it.
    Board,
    /// What a route of at most this many moves could use. No such route is missed.
    Within(u32),
    /// A strip from one end to the other. The result may be too high, but is never too low.
    Strip(Strip),
}

impl Scope {
    pub fn most_moves(self) -> u32 {
        if let Self::Within(moves) = self { moves } else { u32::MAX }
    }

    /// Whether a wave should go on from the tile at `corner`, `depth` moves on its way to `goal`.
    #[inline]
    pub fn keeps(self, corner: (usize, usize), depth: u32, goal: Square, leaper: Leaper) -> bool {
        match self {
            Self::Board => true,
            Self::Within(moves) => {
                let ((left, top), (x, y)) = (corner, goal.indices());
                let gap = (x.abs_diff(x.clamp(left, left + 7)), y.abs_diff(y.clamp(top, top + 7)));
                leaper.may_cover(gap, moves - depth)
            }
            Self::Strip(strip) => strip.holds(corner),
        }
    }
}

/// A narrow rectangle around the straight line between two squares.
#[derive(Clone, Copy, Debug)]
pub struct Strip {
    start: (i64, i64),
    line: (i64, i64),
    /// Half the width, times the length of the line, which spares `holds` a division.
    reach: i64,
}

impl Strip {
    pub fn between(start: Square, target: Square) -> Self {
        let start = (i64::from(start.x), i64::from(start.y));
        let line = (i64::from(target.x) - start.0, i64::from(target.y) - start.1);
        let length = (line.0.pow(2) + line.1.pow(2)).isqrt();
        // A longer route needs more room to go round what is in its way.
        Self { start, line, reach: (6 + length / 128) * length }
    }

    /// Whether it holds the middle of the tile at `corner`.
    fn holds(self, (left, top): (usize, usize)) -> bool {
        let Self { start, line: (dx, dy), reach } = self;
        let middle = |edge: usize| i64::try_from(edge + 4).unwrap_or(0);
        let (x, y) = (middle(left) - start.0, middle(top) - start.1);
        let (across, along) = (x * dy - y * dx, x * dx + y * dy);
        across.abs() <= reach && (-reach..=dx * dx + dy * dy + reach).contains(&along)
    }
}
