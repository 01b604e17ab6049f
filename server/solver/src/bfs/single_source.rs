//! Single-source search: the distance from one square to every other.

use super::frontier::{Bfs, Graph};
use crate::{
    board::Square,
    task::{Interrupted, Task},
};

/// Gives `record` the column, row and distance of every square that can be reached.
pub fn trace(
    bfs: &mut Bfs,
    graph: Graph,
    from: Square,
    task: &dyn Task,
    mut record: impl FnMut(usize, usize, u32),
) -> Result<(), Interrupted> {
    bfs.begin(graph, &[from]);
    let mut depth = 0;
    while !bfs.frontier(0).is_empty() {
        task.check_at_step(depth)?;
        for &mask in bfs.frontier(0) {
            let squares = graph.tiling.squares(mask).map(Square::indices);
            squares.for_each(|(x, y)| record(x, y, depth));
        }
        bfs.expand(graph, 0);
        depth += 1;
    }
    Ok(())
}
