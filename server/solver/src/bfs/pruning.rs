//! How much of a board a search may use. Less is faster.

use super::frontier::{Graph, Search};
use crate::{
    board::{Leaper, Square},
    cache::{bounds::Bounds, distance_map::Flood},
};

#[derive(Clone, Copy)]
pub enum SearchScope<'a> {
    /// All of it.
    Board,
    /// What a route of at most this many moves could use, by the landmarks' bounds or else by the
    /// length of a move. No such route is missed, and a longer one may be found.
    Within(u32, Option<&'a Bounds<'a>>),
    /// The same, by a flood from the end that the wave is heading for.
    Flooded(u32, &'a Flood),
    /// A strip from one end to the other. The result may be too high, but is never too low.
    Strip(Strip),
}

impl SearchScope<'_> {
    /// Drops what is out of scope from a wave that is `depth` moves on its way to `goal`.
    #[inline]
    pub fn prune(self, search: &mut Search, graph: Graph, side: usize, depth: u32, goal: Square) {
        let corner = |tile| graph.tiling().corner(tile);
        match self {
            Self::Within(moves, Some(bounds)) => {
                bounds.prune(search, side, moves.saturating_sub(depth));
            }
            Self::Flooded(moves, flood) => {
                search.keep_tiles(side, |tile| flood.may_cover(tile, moves.saturating_sub(depth)));
            }
            // A knight's wave crosses a tile in about four steps, so a closer watch gains nothing.
            _ if graph.leaper.long_leg() <= 2 && !depth.is_multiple_of(4) => {}
            Self::Board => {}
            Self::Within(moves, _) => search.keep_tiles(side, |tile| {
                let Square { x, y } = corner(tile);
                let nearest = Square { x: goal.x.clamp(x, x + 7), y: goal.y.clamp(y, y + 7) };
                graph.leaper.may_cover(goal.gap(nearest), moves.saturating_sub(depth))
            }),
            Self::Strip(strip) => search.keep_tiles(side, |tile| strip.holds(corner(tile))),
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
    /// `None` if it would be so stout as to cost a good part of a search of the whole board.
    pub fn between([start, target]: [Square; 2], leaper: Leaper) -> Option<Self> {
        let start = (i64::from(start.x), i64::from(start.y));
        let line = (i64::from(target.x) - start.0, i64::from(target.y) - start.1);
        let length = (line.0.pow(2) + line.1.pow(2)).isqrt();
        // A longer route needs more room to go round what is in its way.
        let half_width = 4 + i64::from(leaper.long_leg()) + length / 128;
        (length >= 8 * half_width).then(|| Self { start, line, reach: half_width * length })
    }

    /// Whether it holds the middle of the tile at `corner`.
    fn holds(self, corner: Square) -> bool {
        let Self { start, line: (dx, dy), reach } = self;
        let (x, y) = (i64::from(corner.x) + 4 - start.0, i64::from(corner.y) + 4 - start.1);
        let (across, along) = (x * dy - y * dx, x * dx + y * dy);
        across.abs() <= reach && (-reach..=dx * dx + dy * dy + reach).contains(&along)
    }
}
