//! Pruning: drops the tiles or squares of a frontier that a short route cannot use.
//!
//! To add a way to prune, add a variant to [`Pruning`] and an arm to [`Pruning::prune`], and choose
//! it in `BidirectionalSearch::solve_pruned`. It must either keep every square of every route
//! within its limit, or, like the corridor, be trusted only for an upper bound.
//! `tests/properties.rs` compares the answers with a textbook search.

use super::frontier::{Bfs, Graph};
use crate::{
    board::{Leaper, Square},
    cache::{bounds::Bounds, distance_map::CachedMap},
};

/// How a search limits its frontiers.
#[derive(Clone, Copy)]
pub enum Pruning<'a> {
    /// The whole board is searched.
    None,
    /// Keeps the squares that a route of at most this many moves could use, judged by the
    /// landmarks' bounds or else by the length of a move. No such route is missed, but a longer one
    /// may be found.
    Within(u32, Option<&'a Bounds<'a>>),
    /// Like `Within`, but judged by a distance map of the endpoint that the frontier is heading
    /// for.
    ByMap(u32, &'a CachedMap),
    /// Keeps a corridor between the endpoints. The result is only an upper bound.
    Corridor(Corridor),
}

impl Pruning<'_> {
    /// Prunes a frontier that has made `depth` moves on its way to `goal`.
    #[inline]
    pub fn prune(self, bfs: &mut Bfs, graph: Graph, side: usize, depth: u32, goal: Square) {
        let corner = |tile| graph.tiling.corner(tile);
        match self {
            Self::Within(moves, Some(bounds)) => {
                bounds.prune(bfs, graph, side, moves.saturating_sub(depth));
            }
            Self::ByMap(moves, map) => {
                bfs.retain_tiles(side, |tile| {
                    map.may_cover(graph.slot(tile), moves.saturating_sub(depth))
                });
            }
            // A knight's frontier crosses a tile in about four moves, so pruning it more often
            // gains nothing.
            _ if graph.leaper.long_leg() <= 2 && !depth.is_multiple_of(4) => {}
            Self::None => {}
            Self::Within(moves, _) => bfs.retain_tiles(side, |tile| {
                let Square { x, y } = corner(tile);
                let nearest = Square { x: goal.x.clamp(x, x + 7), y: goal.y.clamp(y, y + 7) };
                graph.leaper.may_cover(goal.gap(nearest), moves.saturating_sub(depth))
            }),
            Self::Corridor(corridor) => bfs.retain_tiles(side, |tile| corridor.holds(corner(tile))),
        }
    }
}

/// A narrow rectangle around the straight line between two squares.
#[derive(Clone, Copy, Debug)]
pub struct Corridor {
    start: (i64, i64),
    line: (i64, i64),
    /// Half the width times the length of the line, which saves a division in `holds`.
    reach: i64,
}

impl Corridor {
    /// Returns `None` if the corridor would be so wide for its length that it saves little.
    pub fn between([start, target]: [Square; 2], leaper: Leaper) -> Option<Self> {
        let start = (i64::from(start.x), i64::from(start.y));
        let line = (i64::from(target.x) - start.0, i64::from(target.y) - start.1);
        let length = (line.0.pow(2) + line.1.pow(2)).isqrt();
        // A longer route needs more width to go round obstacles.
        let half_width = 4 + i64::from(leaper.long_leg()) + length / 128;
        (length >= 8 * half_width).then(|| Self { start, line, reach: half_width * length })
    }

    /// Whether the corridor contains the centre of the tile at `corner`.
    fn holds(self, corner: Square) -> bool {
        let Self { start, line: (dx, dy), reach } = self;
        let (x, y) = (i64::from(corner.x) + 4 - start.0, i64::from(corner.y) + 4 - start.1);
        let (across, along) = (x * dy - y * dx, x * dx + y * dy);
        across.abs() <= reach && (-reach..=dx * dx + dy * dy + reach).contains(&along)
    }
}
