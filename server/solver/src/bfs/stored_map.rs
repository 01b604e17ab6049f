//! A stored distance map: the moves from one square to all others, at two bytes a square.

use std::array;

use wide::u16x8;

use super::{bitboard::TileMask, frontier::Bfs, graph::Graph, route};
use crate::{
    board::{Case, Moves, Route, Square},
    memory::{Leased, Memory},
};

/// The work that a build does in one step: a fraction of a millisecond.
const WORK_PER_STEP: u32 = 1 << 13;

/// Of two adjacent squares, only one has the parity of a tile's grid.
pub const SQUARES_PER_TILE: usize = 32;

/// Sixteen bits of the entry of each square of a tile.
pub type Entries = [u16; SQUARES_PER_TILE];

/// The entries of every slot.
pub type Table = Leased<Vec<Entries>>;

/// What it takes to keep a table, beside its entries.
const TABLE_OVERHEAD: usize = 256;

/// Each square's *entry* is its distance plus one, so that zeroed memory means "not reached".
#[derive(Debug)]
pub struct StoredMap {
    source: Square,
    low_bits: Table,
    /// `None` unless some square is too far for the low bits alone.
    high_bits: Option<Table>,
}

impl StoredMap {
    pub fn source(&self) -> Square {
        self.source
    }

    /// The moves between the source and an open square.
    #[inline]
    pub fn moves_to(&self, graph: Graph, square: Square) -> Moves {
        let index = entry_index(graph, square);
        let high = self.high_bits.as_ref().map_or(0, |high_bits| high_bits.as_flattened()[index]);
        (u32::from(high) << 16 | u32::from(self.low_bits.as_flattened()[index])).checked_sub(1)
    }

    /// Lowers the entries of a slot to at most `cap`, and returns them. The map is then good only for
    /// [`Self::into_low_bits`].
    #[inline]
    pub fn cap(&mut self, slot: usize, cap: u16) -> Entries {
        let entries = &mut self.low_bits[slot];
        if let Some(high_bits) = &self.high_bits {
            let pairs = entries.iter_mut().zip(high_bits[slot]);
            pairs.filter(|&(_, high)| high > 0).for_each(|(low, _)| *low = cap);
        }
        *entries = entries.map(|entry| entry.min(cap));
        *entries
    }

    pub fn into_low_bits(self) -> Table {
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
    pub fn route(&self, graph: Graph, case: Case, moves: u32) -> Route {
        route::walk_back(case.target, case.size, graph.leaper, moves, |square, left| {
            graph.is_open(square) && self.moves_to(graph, square) == Some(left)
        })
    }
}

/// A map that is being built. It has its own search buffers, so any thread can continue it.
#[derive(Debug)]
pub struct MapBuilder {
    map: StoredMap,
    bfs: Leased<Bfs>,
    depth: u32,
}

impl MapBuilder {
    /// Returns `None` if there is no memory for the map.
    pub fn new(source: Square, graph: Graph, memory: &dyn Memory) -> Option<Self> {
        let search_bytes = graph.tiling.tiles().saturating_mul(Bfs::BYTES_PER_TILE);
        let mut bfs = Leased::new(memory, search_bytes, Bfs::default)?;
        let map = StoredMap { source, low_bits: new_table(graph, memory)?, high_bits: None };
        bfs.begin(graph, &[source]);
        Some(Self { map, bfs, depth: 0 })
    }

    /// Does one step of work, and returns whether the map is complete. Returns `None` if the
    /// distances have outgrown 16 bits, and there is no memory for more.
    pub fn step(&mut self, graph: Graph, memory: &dyn Memory) -> Option<bool> {
        let Self { map: StoredMap { low_bits, high_bits, .. }, bfs, depth } = self;
        let step_end = bfs.work() + u64::from(WORK_PER_STEP);
        while !bfs.frontier(0).is_empty() && bfs.work() < step_end {
            *depth += 1;
            let [a, b, c, d] = depth.to_le_bytes();
            record(low_bits, graph, bfs.frontier(0), u16::from_le_bytes([a, b]));
            if *depth == 1 << 16 {
                *high_bits = Some(new_table(graph, memory)?);
            }
            if let Some(high_bits) = high_bits {
                record(high_bits, graph, bfs.frontier(0), u16::from_le_bytes([c, d]));
            }
            bfs.expand(graph, 0);
        }
        Some(bfs.frontier(0).is_empty())
    }

    pub fn work(&self) -> u64 {
        self.bfs.work()
    }

    pub fn finish(self) -> StoredMap {
        self.map
    }
}

fn new_table(graph: Graph, memory: &dyn Memory) -> Option<Table> {
    let bytes = graph.slots().saturating_mul(size_of::<Entries>()).saturating_add(TABLE_OVERHEAD);
    Leased::new(memory, bytes, || vec![Entries::default(); graph.slots()])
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
