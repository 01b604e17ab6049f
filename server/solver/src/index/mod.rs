//! The distance index: exact distances with no search, by hierarchical cut labelling.
//!
//! A *region* is a connected set of open squares. It is cut by a strip that no move crosses, whose
//! squares are its *hubs*. What is left falls into smaller regions, which are cut in their turn. A
//! square's *label* is its distance to each hub of each region that holds it, outermost first. Each
//! distance is measured inside the hub's own region.
//!
//! Take a shortest route, and the smallest region that holds all of it. The route passes through one
//! of that region's hubs, or it would lie in a smaller region. So the distance between two squares
//! is the least sum of their entries for one hub, over the prefix that their labels share.
//!
//! | File | Its job |
//! |---|---|
//! | [`plan`] | the two stages of a build, and the memory that each takes |
//! | [`dissection`], [`strip`], [`flood`] | the first stage: cutting the board into regions |
//! | [`labelling`], [`multi_source`] | the second stage: filling the labels |
//! | [`block`] | how a label is stored, and the loop that compares two |
//! | [`graph`], [`range_min`], [`steps`] | adjacency lists, a sparse table, and work that can pause |

mod block;
mod dissection;
mod flood;
mod graph;
mod labelling;
mod multi_source;
mod plan;
mod range_min;
mod steps;
mod strip;

use self::{
    block::{BLOCK, Distances, Label, LabelPair, Offsets},
    dissection::{Dissection, MAX_CELL},
    graph::{BLOCKED, MoveGraph, Vertex, narrow},
    range_min::RangeMin,
    steps::Pace,
};
pub use self::{plan::Plan, steps::Steps};
use crate::board::{BoardSize, Case, Moves, Square};

/// The cases whose labels are fetched together. They must all stay in the fastest CPU cache.
const FETCHED_TOGETHER: usize = 32;

/// The label of every open square of one board, for one piece.
#[derive(Debug)]
pub struct DistanceIndex {
    size: BoardSize,
    /// For each square of the board, row by row, its [`Slot`] or [`BLOCKED`].
    slots: Vec<u32>,
    cells: Vec<CellLabels>,
    /// The entries that each cell shares with the one before. Cells are in pre-order, so any two
    /// share the least of these between them.
    shared: RangeMin,
    anchors: Vec<Distances>,
    offsets: Vec<Offsets>,
    /// No square is more moves than this from any of its hubs.
    deepest_search: u64,
}

/// Where the labels of a cell are.
#[derive(Debug)]
struct CellLabels {
    entries: usize,
    first_anchor_block: usize,
    first_offset_block: usize,
}

/// A square's cell, and its place among that cell's squares.
#[derive(Clone, Copy)]
struct Slot(u32);

impl DistanceIndex {
    /// The fewest moves between two squares of the board. Returns `None` if either is blocked, or if
    /// the moves are too many for the entries to tell: more than 32,752.
    #[inline]
    pub fn look_up(&self, ends: [Square; 2]) -> Option<Moves> {
        self.find_labels(ends)?.moves()
    }

    /// Gives `answer` the position of each case and the result of [`Self::look_up`] for it, in order.
    ///
    /// A look-up mostly waits for memory. Here the labels of several cases are fetched together before
    /// any is compared, so that their waits overlap.
    pub fn look_up_all(&self, cases: &[Case], mut answer: impl FnMut(usize, Option<Moves>)) {
        for (first, cases) in (0..).step_by(FETCHED_TOGETHER).zip(cases.chunks(FETCHED_TOGETHER)) {
            let mut pairs = [None; FETCHED_TOGETHER];
            for (pair, case) in pairs.iter_mut().zip(cases) {
                *pair = self.find_labels(case.ends());
            }
            pairs.iter().flatten().for_each(LabelPair::prefetch);
            for (at, pair) in (first..).zip(&pairs[..cases.len()]) {
                answer(at, pair.and_then(LabelPair::moves));
            }
        }
    }

    /// Returns `None` if a square is blocked.
    #[inline]
    fn find_labels(&self, ends: [Square; 2]) -> Option<LabelPair<'_>> {
        let slots = ends.map(|end| {
            let (x, y) = end.indices();
            Slot(self.slots[y * self.size.width() + x])
        });
        if slots.iter().any(|slot| slot.0 == BLOCKED) {
            return None;
        }
        let [a, b] = slots.map(Slot::cell);
        let shared = if a == b {
            self.cells[a].entries
        } else {
            self.shared.least(a.min(b) + 1..a.max(b) + 1) as usize
        };
        Some(LabelPair { labels: slots.map(|slot| self.label(slot)), shared })
    }

    /// Whether [`Self::look_up`] is sure to answer for any two open squares.
    pub fn is_complete(&self) -> bool {
        self.deepest_search <= block::MAX_SUM / 2
    }

    /// The memory of a table with a number for each square of the board.
    fn table_bytes(size: BoardSize) -> usize {
        size.width().saturating_mul(size.height()).saturating_mul(size_of::<u32>())
    }

    fn cell_bytes(cells: usize) -> usize {
        cells * size_of::<CellLabels>() + RangeMin::bytes(cells)
    }

    /// An index whose entries are all zero.
    async fn blank(
        graph: MoveGraph,
        dissection: &Dissection,
        slot_of: impl Fn(Vertex) -> Slot,
        pace: &mut Pace,
    ) -> Self {
        let mut slots = graph.vertices;
        let to_slot = |item: &mut u32| {
            if *item != BLOCKED {
                *item = slot_of(*item).0;
            }
        };
        pace.for_each(&mut slots, to_slot).await;

        let mut cells = Vec::with_capacity(dissection.cells.len());
        let mut anchors = Vec::with_capacity(dissection.anchor_blocks);
        // Writing the zeros spreads the page faults over the steps, and takes one a page, not two.
        let mut offsets = Vec::with_capacity(dissection.offset_blocks);
        for cell in &dissection.cells {
            let (entries, blocks) = (cell.entries, cell.entries.div_ceil(BLOCK));
            cells.push(CellLabels {
                entries,
                first_anchor_block: anchors.len(),
                first_offset_block: offsets.len(),
            });
            anchors.resize(anchors.len() + blocks, Distances::default());
            offsets.resize(offsets.len() + blocks * cell.squares, 0);
            pace.visited(blocks * cell.squares).await;
        }
        let shared = dissection.cells.iter().map(|cell| narrow(cell.shared_with_previous));
        let shared = RangeMin::new(shared.collect(), pace).await;
        Self { size: graph.size, slots, cells, shared, anchors, offsets, deepest_search: 0 }
    }

    #[inline]
    fn label(&self, slot: Slot) -> Label<'_> {
        let cell = &self.cells[slot.cell()];
        Label {
            anchor: &self.anchors[cell.first_anchor_block..],
            offsets: &self.offsets[cell.first_offset_block_of(slot)..],
        }
    }

    #[inline]
    fn anchor_mut(&mut self, slot: Slot) -> &mut [Distances] {
        &mut self.anchors[self.cells[slot.cell()].first_anchor_block..]
    }

    #[inline]
    fn offsets_mut(&mut self, slot: Slot) -> &mut [Offsets] {
        &mut self.offsets[self.cells[slot.cell()].first_offset_block_of(slot)..]
    }
}

impl CellLabels {
    #[inline]
    fn first_offset_block_of(&self, slot: Slot) -> usize {
        self.first_offset_block + slot.place() * self.entries.div_ceil(BLOCK)
    }
}

impl Slot {
    fn new(cell: usize, place: usize) -> Self {
        Self(narrow(cell * MAX_CELL + place))
    }

    #[inline]
    fn cell(self) -> usize {
        self.0 as usize / MAX_CELL
    }

    #[inline]
    fn place(self) -> usize {
        self.0 as usize % MAX_CELL
    }

    #[inline]
    fn is_anchor(self) -> bool {
        self.place() == 0
    }
}
