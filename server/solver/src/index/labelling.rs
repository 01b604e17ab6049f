//! Filling the labels: each region is searched from its hubs, 64 at a time.
//!
//! Only an anchor's depths are kept whole. For the other squares the last hexadecimal digit is
//! enough, since an offset is less than 16. Those digits are kept sixteen to a word, so that
//! recording a visit takes a few instructions however many hubs arrive.

use std::{array, mem, ops::Range};

use super::{
    DistanceIndex, Slot,
    block::{BLOCK, CELL_RADIUS, FAR, Offsets},
    dissection::{Dissection, Region},
    graph::{MoveGraph, Vertex, narrow},
    multi_source::{Arrival, LANES, MultiSourceBfs},
    steps::Pace,
};

/// The lowest bit of each hexadecimal digit.
const ONES: u64 = 0x1111_1111_1111_1111;

/// A hexadecimal digit for each lane. That of lane `i` is digit `i / 4` of word `i % 4`.
type Digits = [u64; 4];

/// The memory for each vertex while the labels are being filled, apart from the plan and the index.
pub const BYTES_PER_VERTEX: usize =
    MultiSourceBfs::BYTES_PER_VERTEX + size_of::<(Digits, Slot, Vertex, bool)>();

/// Here a vertex is numbered by its place in [`Dissection::order`], so a region is a range of them.
struct Labelling {
    index: DistanceIndex,
    bfs: MultiSourceBfs,
    slots: Vec<Slot>,
    is_odd: Vec<bool>,
    /// The last digits of each vertex's depths in the current search.
    depths: Vec<Digits>,
}

/// Makes the index of a board that has been cut.
pub async fn label(graph: MoveGraph, dissection: Dissection, pace: &mut Pace) -> DistanceIndex {
    let mut labelling = Labelling::new(graph, &dissection, pace).await;
    for region in &dissection.regions {
        for first in region.entries.clone().step_by(LANES) {
            let entries = first..region.entries.end.min(first + LANES);
            labelling.search(region, entries.clone(), pace).await;
            labelling.store_offsets(region, entries, pace).await;
        }
    }
    labelling.index
}

impl Labelling {
    async fn new(graph: MoveGraph, dissection: &Dissection, pace: &mut Pace) -> Self {
        let (order, count) = (&dissection.order, dissection.order.len());
        let mut slots = Vec::with_capacity(count);
        for (number, cell) in dissection.cells.iter().enumerate() {
            pace.for_each(0..cell.squares, |place| slots.push(Slot::new(number, place))).await;
        }
        let mut places = vec![0; count];
        let invert = |(at, &vertex): (usize, &Vertex)| places[vertex as usize] = narrow(at);
        pace.for_each(order.iter().enumerate(), invert).await;
        let (mut neighbours, mut is_odd) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let renumber = |&vertex: &Vertex| {
            neighbours.push(graph.neighbours[vertex as usize].map(|to| places[to as usize]));
            is_odd.push(graph.leaper.parity(graph.squares[vertex as usize]) == 1);
        };
        pace.for_each(order, renumber).await;

        let slot_of = |vertex: Vertex| slots[places[vertex as usize] as usize];
        let index = DistanceIndex::blank(graph, dissection, slot_of, pace).await;
        let bfs = MultiSourceBfs::new(neighbours, pace).await;
        Self { index, bfs, slots, is_odd, depths: vec![Digits::default(); count] }
    }

    /// Searches a region from the hubs of some entries. It stores the anchors' distances, and leaves
    /// the digits of every square in `self.depths`.
    ///
    /// The hubs of odd parity set out one level late. Each frontier then has one parity, so a square
    /// is expanded half as often. Offsets are differences, which the delay does not change.
    async fn search(&mut self, region: &Region, entries: Range<usize>, pace: &mut Pace) {
        let Self { index, bfs, slots, is_odd, depths } = self;
        // The hub, the entry and the delay of each lane.
        let mut sources = [None; LANES];
        for entry in entries.clone() {
            let hub = region.vertices.start + entry - region.entries.start;
            sources[lane(entry)] = Some((hub, entry, u64::from(is_odd[hub])));
        }
        bfs.begin(region.vertices.clone(), lanes(entries), pace).await;

        for depth in 0.. {
            if depth < 2 {
                for &(hub, entry, _) in sources.iter().flatten().filter(|source| source.2 == depth)
                {
                    bfs.add_source(hub, lane(entry));
                }
            } else if bfs.frontier().len() == 0 {
                index.deepest_search = index.deepest_search.max(depth);
                break;
            }
            for Arrival { vertex, mut lanes } in bfs.frontier() {
                for (word, added) in depths[vertex].iter_mut().zip(digits(lanes, depth % 16)) {
                    *word |= added;
                }
                if slots[vertex].is_anchor() {
                    let blocks = index.anchor_mut(slots[vertex]);
                    while let Some(&Some((_, entry, delay))) =
                        sources.get(lanes.trailing_zeros() as usize)
                    {
                        blocks[entry / BLOCK].0[entry % BLOCK] =
                            (depth - delay).try_into().unwrap_or(FAR);
                        lanes &= lanes - 1;
                    }
                }
            }
            pace.visited(bfs.frontier().len()).await;
            bfs.expand();
        }
    }

    /// Turns the digits that a search has left into offsets, and clears them.
    async fn store_offsets(&mut self, region: &Region, entries: Range<usize>, pace: &mut Pace) {
        // The entries may begin and end part of the way through a block.
        let first_block = entries.start / BLOCK;
        let masks: Vec<Digits> = (first_block..entries.end.div_ceil(BLOCK))
            .map(|block| entries.start.max(block * BLOCK)..entries.end.min((block + 1) * BLOCK))
            .map(|entries| digits(lanes(entries), 0xf))
            .collect();
        let mut base = Digits::default();
        let store = |vertex: usize| {
            let (slot, depths) = (self.slots[vertex], mem::take(&mut self.depths[vertex]));
            if slot.is_anchor() {
                base = subtract(depths, digits(u64::MAX, CELL_RADIUS.into()));
            }
            let offsets = subtract(depths, base);
            for (block, mask) in self.index.offsets_mut(slot)[first_block..].iter_mut().zip(&masks)
            {
                let [a, b, c, d] = array::from_fn(|word| offsets[word] & mask[word]);
                *block |= Offsets::from(a | c) | Offsets::from(b | d) << 64;
            }
        };
        pace.for_each(region.vertices.clone(), store).await;
    }
}

/// The lane of an entry's hub. It is chosen so that two words of [`Digits`] are a block of
/// [`Offsets`]: the first two for an even block, and the last two for an odd one.
fn lane(entry: usize) -> usize {
    let (block, digit, group) = (entry / BLOCK, entry % BLOCK / 8, entry % 8);
    let word = block % 2 * 2 + group / 4;
    let digit_of_word = group % 4 * 4 + digit;
    digit_of_word * 4 + word
}

fn lanes(entries: Range<usize>) -> u64 {
    entries.fold(0, |lanes, entry| lanes | 1 << lane(entry))
}

/// `digit` in some lanes, and 0 in the others.
#[inline]
fn digits(lanes: u64, digit: u64) -> Digits {
    array::from_fn(|word| (lanes >> word & ONES) * digit)
}

/// Subtracts digit by digit, modulo 16.
#[inline]
fn subtract(a: Digits, b: Digits) -> Digits {
    // With its top bit set, no digit borrows from the next. The top bits are corrected afterwards.
    const TOPS: u64 = 8 * ONES;
    array::from_fn(|word| ((a[word] | TOPS) - (b[word] & !TOPS)) ^ ((a[word] ^ !b[word]) & TOPS))
}
