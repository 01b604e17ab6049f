//! Nested dissection: cuts the open squares into a tree of regions, which fixes the index's size.

use std::{iter, mem, ops::Range};

use super::{
    block::{BLOCK, CELL_RADIUS, Distances, Offsets},
    flood::Flood,
    graph::{MoveGraph, Vertex, narrow},
    steps::Pace,
    strip,
};

/// A region of at most this many squares is not cut, and all of them are its hubs. Cutting further
/// would save fewer entries than the smaller cells would add in anchors.
const MAX_UNCUT: usize = 100;

/// The most squares in a cell. With [`MAX_CELLS`], it lets 32 bits name a square of any cell.
pub const MAX_CELL: usize = 1 << 8;
const MAX_CELLS: usize = (1 << 24) - 1;

/// The regions and cells of a board, in pre-order: a region comes before those inside it.
#[derive(Debug)]
pub struct Dissection {
    /// Every vertex, cell by cell. A cell begins with its anchor.
    pub order: Vec<Vertex>,
    pub regions: Vec<Region>,
    pub cells: Vec<Cell>,
    /// The blocks of offsets in all the labels.
    pub offset_blocks: usize,
    /// The blocks of distances in the anchors' labels.
    pub anchor_blocks: usize,
}

/// A connected set of squares. Taking out its hubs leaves the regions that are inside it.
#[derive(Debug)]
pub struct Region {
    /// Its part of [`Dissection::order`], which begins with its hubs.
    pub vertices: Range<usize>,
    /// The entries that are for its hubs, in the label of each of its squares.
    pub entries: Range<usize>,
}

/// Some hubs of one region, all within [`CELL_RADIUS`] moves of the first.
#[derive(Debug)]
pub struct Cell {
    pub squares: usize,
    /// The entries in each of its labels.
    pub entries: usize,
    /// How many of those are for the same hubs as in the cell before.
    pub shared_with_previous: usize,
}

/// A region whose hubs are out, or the whole board.
struct Parent {
    /// Its vertices, of which those that have not been removed are in regions that are yet to be cut.
    vertices: Vec<Vertex>,
    /// The entries that all its labels begin with.
    entries: usize,
}

impl Dissection {
    /// The most memory for each vertex while the board is being cut. At worst each is a region and a
    /// cell. The other tables are of 32-bit numbers, and each parent is at most four fifths of the
    /// one before.
    pub const BYTES_PER_VERTEX: usize = size_of::<Region>() + size_of::<Cell>() + 16 * 4;

    /// Returns `None` as soon as the labels are sure to take more than `max_bytes`.
    pub async fn new(graph: &MoveGraph, max_bytes: usize, pace: &mut Pace) -> Option<Self> {
        let count = graph.squares.len();
        let mut this = Self {
            order: Vec::with_capacity(count),
            regions: Vec::with_capacity(count),
            cells: Vec::with_capacity(count),
            offset_blocks: 0,
            anchor_blocks: 0,
        };
        let mut flood = Flood::new(graph);
        let mut needs_cell = vec![false; count];
        let mut entries_left = (max_bytes / size_of::<Offsets>()).saturating_mul(BLOCK);
        let mut parents = vec![Parent { vertices: (0..narrow(count)).collect(), entries: 0 }];

        while let Some(parent) = parents.last_mut() {
            // The last vertex is at a far end of the parent, from where the levels make good cuts.
            let Some(start) =
                iter::from_fn(|| parent.vertices.pop()).find(|&it| !flood.is_removed(it))
            else {
                parents.pop();
                continue;
            };
            let region = flood.search(start, usize::MAX, pace).await;
            let squares = region.vertices.len();
            let strip =
                if squares > MAX_UNCUT { strip::best(graph, &region, pace).await } else { None };
            let hubs = strip.as_ref().unwrap_or(&region.vertices);
            entries_left = entries_left.checked_sub(hubs.len().checked_mul(squares)?)?;

            let (first, entries) = (this.order.len(), parent.entries..parent.entries + hubs.len());
            this.regions
                .push(Region { vertices: first..first + squares, entries: entries.clone() });
            this.add_cells(hubs, entries.clone(), &mut needs_cell, &mut flood, pace).await;
            for &hub in hubs {
                flood.remove(hub);
            }
            parents.push(Parent { vertices: region.vertices, entries: entries.end });
        }
        this.regions.shrink_to_fit();
        this.cells.shrink_to_fit();
        (this.cells.len() <= MAX_CELLS).then_some(this)
    }

    /// The memory that the labels will take.
    pub fn label_bytes(&self) -> usize {
        let offsets = self.offset_blocks.saturating_mul(size_of::<Offsets>());
        offsets.saturating_add(self.anchor_blocks.saturating_mul(size_of::<Distances>()))
    }

    /// The memory that the dissection itself takes.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.order[..]) + size_of_val(&self.regions[..]) + size_of_val(&self.cells[..])
    }

    /// Groups a region's hubs into cells, greedily. The routes from an anchor to its squares stay
    /// inside the region, so they bound the offsets for its hubs and for all those above it.
    async fn add_cells(
        &mut self,
        hubs: &[Vertex],
        entries: Range<usize>,
        needs_cell: &mut [bool],
        flood: &mut Flood<'_>,
        pace: &mut Pace,
    ) {
        for &hub in hubs {
            needs_cell[hub as usize] = true;
        }
        let (blocks, mut shared_with_previous) = (entries.end.div_ceil(BLOCK), entries.start);
        for &anchor in hubs {
            if !needs_cell[anchor as usize] {
                continue;
            }
            let near = flood.search(anchor, CELL_RADIUS.into(), pace).await.vertices;
            let members = near.into_iter().filter(|&it| mem::take(&mut needs_cell[it as usize]));
            let first = self.order.len();
            self.order.extend(members.take(MAX_CELL));

            let squares = self.order.len() - first;
            self.cells.push(Cell { squares, entries: entries.end, shared_with_previous });
            self.offset_blocks += blocks * squares;
            self.anchor_blocks += blocks;
            shared_with_previous = entries.end;
        }
    }
}
