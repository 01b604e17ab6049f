//! Single-source search: the distance from one square to every other, or to some.

use foldhash::{HashMap, HashMapExt};

use super::{bitboard::TileMask, frontier::Bfs, graph::Graph};
use crate::{
    Error,
    board::{Moves, Square},
    cancel::Cancel,
};

/// Gives `record` every square within `max_moves` and its distance, nearest first.
pub fn trace(
    bfs: &mut Bfs,
    graph: Graph,
    from: Square,
    max_moves: u32,
    cancel: Cancel,
    mut record: impl FnMut(Square, u32),
) -> Result<(), Error> {
    bfs.begin(graph, &[from]);
    let mut depth = 0;
    while !bfs.frontier(0).is_empty() {
        cancel.check_at_level(depth)?;
        for &mask in bfs.frontier(0) {
            graph.tiling.squares(mask).for_each(|square| record(square, depth));
        }
        if depth == max_moves {
            break;
        }
        bfs.expand(graph, 0);
        depth += 1;
    }
    Ok(())
}

/// When [`find`] stops, if it has not run out of squares.
#[derive(Clone, Copy)]
pub enum Until {
    /// At the first level that holds a target.
    First,
    /// At the last target, or once it has done more than this much work.
    Last { max_work: u64 },
}

/// The targets that [`find`] has reached.
pub struct Found {
    /// Each target's distance, by its tile and its bit.
    depths: HashMap<(usize, u64), u32>,
    /// Whether the search ran out of squares, so that no other target can be reached.
    is_complete: bool,
}

impl Found {
    /// The answer for one of the targets, or `None` if the search stopped before it knew.
    pub fn moves_to(&self, graph: Graph, target: Square) -> Option<Moves> {
        let TileMask { tile, bits } = graph.mask(target);
        let depth = self.depths.get(&(tile, bits)).copied();
        (depth.is_some() || self.is_complete).then_some(depth)
    }
}

/// Searches for some open squares.
pub fn find(
    bfs: &mut Bfs,
    graph: Graph,
    from: Square,
    targets: impl Iterator<Item = Square>,
    until: Until,
    cancel: Cancel,
) -> Result<Found, Error> {
    bfs.begin(graph, &[from]);
    let goals = targets.filter(|&target| bfs.add_goal(graph.mask(target))).count();
    let (wanted, max_work) = match until {
        Until::First => (goals.min(1), u64::MAX),
        Until::Last { max_work } => (goals, max_work),
    };
    let mut depths = HashMap::with_capacity(wanted);
    let work_limit = bfs.work().saturating_add(max_work);
    let (mut depth, mut may_hold_targets) = (0, true);
    while !bfs.frontier(0).is_empty() {
        cancel.check_at_level(depth)?;
        if may_hold_targets {
            for &mask in bfs.frontier(0) {
                let TileMask { tile, mut bits } = bfs.visited_part(1, mask);
                while bits != 0 {
                    let lowest = bits & bits.wrapping_neg();
                    depths.insert((tile, lowest), depth);
                    bits ^= lowest;
                }
            }
        }
        if depths.len() >= wanted || bfs.work() > work_limit {
            return Ok(Found { depths, is_complete: false });
        }
        may_hold_targets = bfs.expand(graph, 0);
        depth += 1;
    }
    Ok(Found { depths, is_complete: true })
}
