//! A cached distance map: the moves from one square to all others, at two bytes a square.

use std::array;

use wide::u16x8;

use crate::{
    bfs::{
        bitboard::TileMask,
        frontier::{Bfs, Graph},
        route,
    },
    board::{BadCase, Case, Moves, Route, Square},
    task::{Interrupted, Task},
};

/// The work that a build does before it yields: a fraction of a millisecond.
const WORK_PER_STEP: u32 = 1 << 13;

/// Of two adjacent squares, only one has the parity of a tile's grid.
pub const SQUARES_PER_TILE: usize = 32;

/// Sixteen bits of the entry of each square of a tile.
pub type Entries = [u16; SQUARES_PER_TILE];

/// Each square's *entry* is its distance plus one, so that zeroed memory means "not reached".
#[derive(Debug)]
pub struct CachedMap {
    source: Square,
    low_bits: Vec<Entries>,
    /// Empty unless some square is too far for the low bits alone.
    high_bits: Vec<Entries>,
}

impl CachedMap {
    pub fn source(&self) -> Square {
        self.source
    }

    pub fn bytes(&self) -> usize {
        (self.low_bits.len() + self.high_bits.len()) * size_of::<Entries>()
    }

    /// The moves between the source and an open square.
    #[inline]
    pub fn moves_to(&self, graph: Graph, square: Square) -> Moves {
        let index = entry_index(graph, square);
        let high = self.high_bits.as_flattened().get(index).copied().unwrap_or(0);
        (u32::from(high) << 16 | u32::from(self.low_bits.as_flattened()[index])).checked_sub(1)
    }

    /// The answer to a case that has the source as one endpoint, and an open square as the other.
    #[inline]
    pub fn moves_for(&self, graph: Graph, case: Case) -> Moves {
        self.moves_to(graph, if case.start == self.source { case.target } else { case.start })
    }

    /// Each square's entry, or `cap` if that is less.
    pub fn into_capped(mut self, cap: u16) -> Vec<Entries> {
        let entries = self.low_bits.as_flattened_mut();
        let pairs = entries.iter_mut().zip(self.high_bits.as_flattened());
        pairs.filter(|(_, high)| **high > 0).for_each(|(low, _)| *low = cap);
        for entry in entries {
            *entry = cap.min(*entry);
        }
        self.low_bits
    }

    /// Returns false only if no square of a slot's tile is within `most` moves of the source.
    #[inline]
    pub fn may_reach(&self, slot: usize, most: u32) -> bool {
        // Leaving out the high bits only makes a square seem nearer.
        let moves = self.low_bits[slot].iter().map(|entry| entry.wrapping_sub(1));
        u32::from(moves.fold(u16::MAX, u16::min)) <= most
    }

    /// The route of a case that starts at the source and is known to take `moves`.
    pub fn route(&self, graph: Graph, case: Case, moves: u32) -> Result<Route, BadCase> {
        let mut route = route::with_capacity(moves)?;
        route.push(case.target);
        route::walk(&mut route, case.size, graph.leaper, moves, |square, left| {
            graph.is_open(square) && self.moves_to(graph, square) == Some(left)
        });
        route.reverse();
        Ok(route)
    }
}

/// A map that is being built. It has its own search buffers, so any worker can continue it.
#[derive(Debug)]
pub struct MapBuilder {
    map: CachedMap,
    bfs: Bfs,
    depth: u32,
}

impl MapBuilder {
    /// Allocates nothing until the first step.
    pub fn new(source: Square) -> Self {
        let map = CachedMap { source, low_bits: Vec::new(), high_bits: Vec::new() };
        Self { map, bfs: Bfs::default(), depth: 0 }
    }

    /// The most memory that the builder can hold after its next step.
    pub fn bytes_needed(&self, graph: Graph) -> usize {
        let halves = if self.depth + WORK_PER_STEP < u16::MAX.into() { 1 } else { 2 };
        let for_search = graph.tiling.tiles().saturating_mul(Bfs::BYTES_PER_TILE);
        for_search.saturating_add(graph.slots().saturating_mul(halves * size_of::<Entries>()))
    }

    /// Does one step of work, and returns whether the map is complete.
    pub fn build_step(&mut self, graph: Graph, task: &dyn Task) -> Result<bool, Interrupted> {
        let Self { map: CachedMap { source, low_bits, high_bits }, bfs, depth } = self;
        let slots = graph.slots();
        if low_bits.is_empty() {
            *low_bits = vec![Entries::default(); slots];
            bfs.begin(graph, &[*source]);
        }
        task.check()?;
        let step_end = bfs.work() + u64::from(WORK_PER_STEP);
        while !bfs.frontier(0).is_empty() && bfs.work() < step_end {
            *depth += 1;
            let [a, b, c, d] = depth.to_le_bytes();
            record(low_bits, graph, bfs.frontier(0), u16::from_le_bytes([a, b]));
            if *depth > u16::MAX.into() {
                high_bits.resize(slots, Entries::default());
                record(high_bits, graph, bfs.frontier(0), u16::from_le_bytes([c, d]));
            }
            bfs.expand(graph, 0);
        }
        Ok(bfs.frontier(0).is_empty())
    }

    pub fn source(&self) -> Square {
        self.map.source
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn work(&self) -> u64 {
        self.bfs.work()
    }

    pub fn finish(self) -> CachedMap {
        self.map
    }
}

/// The index of an open square's entry among those of all slots.
#[inline]
pub fn entry_index(graph: Graph, square: Square) -> usize {
    let TileMask { tile, bits } = graph.mask(square);
    graph.slot(tile) * SQUARES_PER_TILE + bits.trailing_zeros() as usize / 2
}

/// Sets the entries of a frontier's squares, which must still be zero. Writing whole rows is
/// quicker than a loop over squares, whose end cannot be predicted.
fn record(slots: &mut [Entries], graph: Graph, frontier: &[TileMask], value: u16) {
    let bits_of_entries = u16x8::from_array(array::from_fn(|entry| 0b11 << (2 * entry)));
    for &TileMask { tile, bits } in frontier {
        let rows = bits.to_le_bytes();
        for (entries, &rows) in
            slots[graph.slot(tile)].as_chunks_mut().0.iter_mut().zip(rows.as_chunks().0)
        {
            let own_bits = u16x8::splat(u16::from_le_bytes(rows)) & bits_of_entries;
            let added = !own_bits.simd_eq(u16x8::ZERO) & u16x8::splat(value);
            *entries = (u16x8::from_array(*entries) | added).to_array();
        }
    }
}
