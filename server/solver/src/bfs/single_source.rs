//! The distance from one square to every other.

use super::frontier::{Graph, Search};
use crate::{
    board::Square,
    task::{Interrupted, Task},
};

/// Gives `record` the column, row and distance of every square that can be reached.
pub fn trace(
    search: &mut Search,
    graph: Graph,
    from: Square,
    stop: &dyn Task,
    mut record: impl FnMut(usize, usize, u32),
) -> Result<(), Interrupted> {
    search.begin(graph, &[from]);
    let mut depth = 0;
    while !search.wave(0).is_empty() {
        stop.check_at_step(depth)?;
        for &patch in search.wave(0) {
            let squares = graph.tiling().squares(patch).map(Square::indices);
            squares.for_each(|(x, y)| record(x, y, depth));
        }
        search.advance(graph, 0);
        depth += 1;
    }
    Ok(())
}
