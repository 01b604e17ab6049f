//! The distances from one square to all.

use std::array;

use wide::u16x8;

use crate::{
    bfs::{
        bitboard::{Patch, Tiling},
        frontier::{Graph, Search},
        route,
    },
    board::{BadCase, Case, Moves, Route, Square},
    task::{Interrupted, Task},
};

/// The patches that a flood moves before it lets others have a turn: a fraction of a millisecond.
const WORK_PER_STRETCH: u32 = 1 << 13;

/// Of two squares side by side, only one is in a tile's grid.
pub const SQUARES_PER_TILE: usize = 32;

/// Sixteen bits for each square of a tile.
pub type Entries = [u16; SQUARES_PER_TILE];

/// Holds each square's moves plus one, so that fresh memory means "not reached".
#[derive(Debug)]
pub struct Flood {
    source: Square,
    low_bits: Vec<Entries>,
    /// Empty unless some square is too far for the low bits alone.
    high_bits: Vec<Entries>,
}

impl Flood {
    pub fn source(&self) -> Square {
        self.source
    }

    pub fn bytes(&self) -> usize {
        (self.low_bits.len() + self.high_bits.len()) * size_of::<Entries>()
    }

    /// The moves between the source and one square.
    #[inline]
    pub fn moves_to(&self, square: Patch) -> Moves {
        let index = entry_index(square);
        let high = self.high_bits.as_flattened().get(index).copied().unwrap_or(0);
        (u32::from(high) << 16 | u32::from(self.low_bits.as_flattened()[index])).checked_sub(1)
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

    /// False if no square of a tile is within `most` moves of the source.
    #[inline]
    pub fn may_cover(&self, tile: usize, most: u32) -> bool {
        // Leaving out the high bits only makes a square seem nearer.
        let moves = self.low_bits[tile].iter().map(|entry| entry.wrapping_sub(1));
        u32::from(moves.fold(u16::MAX, u16::min)) <= most
    }

    /// The route of a case that starts at the source, and takes this many moves.
    pub fn route(&self, graph: Graph, case: Case, moves: u32) -> Result<Route, BadCase> {
        let mut route = route::with_room(moves)?;
        route.push(case.target);
        route::walk(&mut route, case.size, graph.leaper, moves, |square, left| {
            self.moves_to(graph.patch(square)) == Some(left)
        });
        route.reverse();
        Ok(route)
    }
}

/// A flood under way. It has buffers of its own, so any worker can take it further.
#[derive(Debug)]
pub struct Flooding {
    flood: Flood,
    search: Search,
    depth: u32,
}

impl Flooding {
    /// Takes no memory until it first spreads.
    pub fn new(source: Square) -> Self {
        let flood = Flood { source, low_bits: Vec::new(), high_bits: Vec::new() };
        Self { flood, search: Search::default(), depth: 0 }
    }

    /// The most memory that it can have after its next stretch.
    pub fn bytes_needed(&self, tiling: Tiling) -> usize {
        let halves = if self.depth + WORK_PER_STRETCH < u16::MAX.into() { 1 } else { 2 };
        tiling.tiles() * (Search::BYTES_PER_TILE + halves * size_of::<Entries>())
    }

    /// Spreads for one stretch, and says whether it has now reached all that it can.
    pub fn spread(&mut self, graph: Graph, stop: &dyn Task) -> Result<bool, Interrupted> {
        let Self { flood: Flood { source, low_bits, high_bits }, search, depth } = self;
        let tiles = graph.tiling().tiles();
        if low_bits.is_empty() {
            *low_bits = vec![Entries::default(); tiles];
            search.begin(graph, &[*source]);
        }
        stop.check()?;
        let stretch_end = search.work() + u64::from(WORK_PER_STRETCH);
        while !search.wave(0).is_empty() && search.work() < stretch_end {
            *depth += 1;
            let [a, b, c, d] = depth.to_le_bytes();
            record(low_bits, search.wave(0), u16::from_le_bytes([a, b]));
            if *depth > u16::MAX.into() {
                high_bits.resize(tiles, Entries::default());
                record(high_bits, search.wave(0), u16::from_le_bytes([c, d]));
            }
            search.advance(graph, 0);
        }
        Ok(search.wave(0).is_empty())
    }

    pub fn source(&self) -> Square {
        self.flood.source
    }

    pub fn depth(&self) -> u32 {
        self.depth
    }

    pub fn work(&self) -> u64 {
        self.search.work()
    }

    pub fn finish(self) -> Flood {
        self.flood
    }
}

/// Where a square comes among the entries of all tiles.
#[inline]
pub fn entry_index(Patch { tile, bits }: Patch) -> usize {
    tile * SQUARES_PER_TILE + bits.trailing_zeros() as usize / 2
}

/// Gives a value to the entries of a wave's squares, which have none yet. Writing whole rows is
/// quicker than a loop over squares, whose end cannot be predicted.
fn record(tiles: &mut [Entries], wave: &[Patch], value: u16) {
    let bits_of_entries = u16x8::from_array(array::from_fn(|entry| 0b11 << (2 * entry)));
    for &Patch { tile, bits } in wave {
        let rows = bits.to_le_bytes();
        for (entries, &rows) in tiles[tile].as_chunks_mut().0.iter_mut().zip(rows.as_chunks().0) {
            let own_bits = u16x8::splat(u16::from_le_bytes(rows)) & bits_of_entries;
            let added = !own_bits.simd_eq(u16x8::ZERO) & u16x8::splat(value);
            *entries = (u16x8::from_array(*entries) | added).to_array();
        }
    }
}
