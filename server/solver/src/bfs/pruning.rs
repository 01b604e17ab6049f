//! Pruning: drops the tiles or squares of a frontier that a short route cannot use.
//!
//! To add a way to prune, add a variant to [`Pruning`] and an arm to [`Pruning::prune`]. Then use
//! it in `bidirectional.rs`: `narrow_bounds` chooses the pruning of the exact searches,
//! `solve_pruned` decides which searches to run, and `search` must be told whether the variant
//! keeps every shortest route. One that does not, like the corridor, gives only an upper bound.
//! `tests/properties.rs` compares the answers with a textbook search.

use super::{frontier::Bfs, graph::Graph, landmarks::Bounds, stored_map::StoredMap};
use crate::board::{Leaper, Square};

/// How a search limits its frontiers.
#[derive(Clone, Copy)]
pub enum Pruning<'a> {
    /// The whole board is searched.
    None,
    /// Keeps every square that a route of at most this many moves could use. A square is dropped if
    /// a lower bound shows that the goal is too far from it: the landmarks' bound if there is one,
    /// and otherwise [`Leaper::may_reach`]. A longer route may still be found.
    Within(u32, Option<&'a Bounds<'a>>),
    /// Like `Within`, but judged by a distance map of the endpoint that the frontier is heading
    /// for.
    ByMap(u32, &'a StoredMap),
    /// Keeps a corridor between the endpoints. The result is only an upper bound.
    Corridor(Corridor),
}

impl Pruning<'_> {
    /// Prunes a frontier that has made `depth` moves on its way to `goal`.
    #[inline]
    pub fn prune(self, bfs: &mut Bfs, graph: Graph, side: usize, depth: u32, goal: Square) {
        let corner = |tile| graph.tiling.corner(tile);
        // A knight's frontier crosses a tile in about four moves, so a test of a tile's position
        // gains nothing by running more often.
        let is_geometry_due = graph.leaper.long_leg() > 2 || depth.is_multiple_of(4);
        match self {
            Self::Within(moves, Some(bounds)) => {
                bounds.prune(bfs, graph, side, moves.saturating_sub(depth));
            }
            Self::ByMap(moves, map) => {
                bfs.retain_tiles(side, |tile| {
                    map.may_reach(graph.slot(tile), moves.saturating_sub(depth))
                });
            }
            Self::Within(moves, None) if is_geometry_due => bfs.retain_tiles(side, |tile| {
                let Square { x, y } = corner(tile);
                let nearest = Square { x: goal.x.clamp(x, x + 7), y: goal.y.clamp(y, y + 7) };
                graph.leaper.may_reach(goal.gap(nearest), moves.saturating_sub(depth))
            }),
            Self::Corridor(corridor) if is_geometry_due => {
                bfs.retain_tiles(side, |tile| corridor.holds(corner(tile)));
            }
            Self::None | Self::Within(_, None) | Self::Corridor(_) => {}
        }
    }
}

/// A narrow rectangle around the straight line between two squares.
#[derive(Clone, Copy, Debug)]
pub struct Corridor {
    start: (i64, i64),
    line: (i64, i64),
    /// The limit on the cross and dot products in `holds`. Those are distances multiplied by the
    /// length of the line, so this is half the width multiplied by that length.
    max_product: i64,
}

impl Corridor {
    /// Returns `None` if the corridor would be so wide for its length that it saves little.
    pub fn between([start, target]: [Square; 2], leaper: Leaper) -> Option<Self> {
        let start = (i64::from(start.x), i64::from(start.y));
        let line = (i64::from(target.x) - start.0, i64::from(target.y) - start.1);
        let length = (line.0.pow(2) + line.1.pow(2)).isqrt();
        // A longer route needs more width to go round obstacles.
        let half_width = 4 + i64::from(leaper.long_leg()) + length / 128;
        (length >= 8 * half_width).then(|| Self { start, line, max_product: half_width * length })
    }

    /// Whether the corridor contains the centre of the tile at `corner`.
    fn holds(self, corner: Square) -> bool {
        let Self { start, line: (dx, dy), max_product } = self;
        let (x, y) = (i64::from(corner.x) + 4 - start.0, i64::from(corner.y) + 4 - start.1);
        let (across, along) = (x * dy - y * dx, x * dx + y * dy);
        across.abs() <= max_product
            && (-max_product..=dx * dx + dy * dy + max_product).contains(&along)
    }
}
