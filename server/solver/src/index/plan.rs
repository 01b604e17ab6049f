//! The two stages of a build. The first cuts the board, and so learns what the second will cost.

use super::{
    DistanceIndex,
    block::BLOCK,
    dissection::Dissection,
    graph::MoveGraph,
    labelling,
    steps::{Pace, Steps},
};
use crate::board::{BoardSize, Leaper, Square};

/// More than the memory of either stage that does not grow with the board.
const FIXED_BYTES: usize = 8 << 10;

/// A board that has been cut, but has no labels yet.
#[derive(Debug)]
pub struct Plan {
    graph: MoveGraph,
    dissection: Dissection,
}

impl Plan {
    /// The most memory that [`Self::make`] takes, on a board with this many open squares.
    pub fn bytes_to_make(size: BoardSize, open: usize) -> usize {
        // The choice of a strip counts the squares of each column and row.
        let lines = (size.width() + size.height()).saturating_mul(size_of::<usize>());
        let per_vertex = MoveGraph::BYTES_PER_VERTEX + Dissection::BYTES_PER_VERTEX;
        (open.saturating_mul(per_vertex).saturating_add(lines + FIXED_BYTES))
            .saturating_add(DistanceIndex::table_bytes(size))
    }

    /// Cuts a board that has `open` squares for which `is_open` is true. The result is `None` if the
    /// build would take more than `max_bytes`.
    pub fn make(
        size: BoardSize,
        leaper: Leaper,
        open: usize,
        is_open: impl Fn(Square) -> bool + Send + Sync + 'static,
        max_bytes: usize,
    ) -> Steps<Option<Self>> {
        Steps::new(async move {
            let pace = &mut Pace::default();
            let graph = MoveGraph::new(size, leaper, open, is_open, pace).await;
            let dissection = Dissection::new(&graph, max_bytes, pace).await?;
            let plan = Self { graph, dissection };
            (plan.index_bytes().saturating_add(plan.scratch_bytes()) <= max_bytes).then_some(plan)
        })
    }

    /// The number of open squares.
    pub fn squares(&self) -> usize {
        self.graph.squares.len()
    }

    /// The number of entries in all the labels.
    pub fn entries(&self) -> u64 {
        self.dissection.offset_blocks as u64 * BLOCK as u64
    }

    /// The memory of the finished index.
    pub fn index_bytes(&self) -> usize {
        let cells = DistanceIndex::cell_bytes(self.dissection.cells.len());
        let tables = DistanceIndex::table_bytes(self.graph.size) + cells;
        self.dissection.label_bytes().saturating_add(tables)
    }

    /// The most memory that [`Self::build`] takes beside the index. It includes the plan's own.
    pub fn scratch_bytes(&self) -> usize {
        let per_vertex = MoveGraph::BYTES_PER_VERTEX + labelling::BYTES_PER_VERTEX;
        self.squares() * per_vertex + self.dissection.bytes() + FIXED_BYTES
    }

    pub fn build(self) -> Steps<DistanceIndex> {
        let Self { graph, dissection } = self;
        Steps::new(async { labelling::label(graph, dissection, &mut Pace::default()).await })
    }
}
