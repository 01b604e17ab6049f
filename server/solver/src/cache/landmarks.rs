//! Floods that are kept to [bound](super::bounds) the searches of other cases.
//!
//! Loose ones bound a tile at a time. Packed ones bound each square, which makes waves thinner.
//!
//! An *entry* is as in a flood: the moves plus one, or 0 for "not reached". Here it is capped at
//! [`FAR`], which can only narrow the gap between two, so lower bounds still hold.

use std::{array, sync::Arc};

use wide::{i16x16, u8x64, u16x8, u16x16};

use super::distance_map::{Entries, Flood, SQUARES_PER_TILE};
use crate::{
    bfs::bitboard::Tiling,
    memory::{Reservation, Reserved},
};

/// Landmarks come in groups, whose distances are compared all at once.
pub const GROUP: usize = 16;
pub const MOST_GROUPS: usize = 4;
const MOST_LANDMARKS: usize = GROUP * MOST_GROUPS;

/// The highest entry. It is also the moves to a square that was not reached.
pub const FAR: i16 = i16::MAX;

/// On a larger board, packed entries do not stay in the cache, and ranges are quicker.
const MOST_TILES_PACKED: usize = 1 << 10;

/// Never changed once it is made, so searches read it with no lock.
#[derive(Debug)]
pub enum Landmarks {
    Loose(LooseLandmarks),
    /// All of them, on a small board where every entry fits in a byte.
    Packed(Reserved<Vec<PackedEntries>>),
}

#[derive(Clone, Debug, Default)]
pub struct LooseLandmarks {
    pub floods: Vec<Arc<Reserved<Vec<Entries>>>>,
    /// For each group, the ranges of each tile.
    pub ranges: Vec<Arc<Reserved<Vec<MoveRanges>>>>,
}

/// For each square of a tile, the entries of every landmark, in one cache line.
pub type PackedEntries = [u8x64; SQUARES_PER_TILE];

/// How near and how far some squares are, for each landmark of a group. The two ends have different
/// units, so that a square that was not reached widens neither: it is [`FAR`] moves, and entry 0.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct MoveRanges {
    pub least_moves: i16x16,
    pub highest_entries: i16x16,
}

impl MoveRanges {
    /// Ranges that each hold one entry.
    #[inline]
    pub fn of(entries: u16x16) -> Self {
        let entries = entries.cast_signed();
        Self { least_moves: (entries - 1) & i16x16::splat(FAR), highest_entries: entries }
    }

    #[inline]
    pub fn unreached(&self) -> i16x16 {
        self.highest_entries.simd_eq(i16x16::ZERO)
    }

    /// Each landmark's lower bound on the moves to a square. It is at most 0 for one that does not
    /// reach that square.
    #[inline]
    pub fn gaps(&self, square: &Self) -> i16x16 {
        (self.least_moves - square.least_moves).max(square.highest_entries - self.highest_entries)
    }
}

impl Landmarks {
    /// `None` if there is no room for another.
    pub fn copy_to_extend(&self) -> Option<LooseLandmarks> {
        match self {
            Self::Loose(loose) if loose.floods.len() < MOST_LANDMARKS => Some(loose.clone()),
            _ => None,
        }
    }
}

impl LooseLandmarks {
    /// The most memory that [`Self::with`] takes, apart from the flood's own.
    pub fn bytes_to_add(&self, tiling: Tiling) -> usize {
        let packing = if self.may_pack_next(tiling) { size_of::<PackedEntries>() } else { 0 };
        tiling.tiles() * (size_of::<MoveRanges>() + packing)
    }

    /// These and one more. Each new table takes its part of `room` with it.
    pub fn with(mut self, flood: Flood, tiling: Tiling, room: &mut Reservation) -> Landmarks {
        let may_pack = self.may_pack_next(tiling);
        let (group, at) = (self.floods.len() / GROUP, self.floods.len() % GROUP);
        // Searches may be reading the group's table, so a copy takes its place.
        let mut ranges = match self.ranges.drain(group..).next() {
            Some(ranges) => ranges.value.clone(),
            None => vec![MoveRanges::default(); tiling.tiles()],
        };
        let flood = flood.into_capped(FAR.cast_unsigned());
        for (tile, &entries) in ranges.iter_mut().zip(&flood) {
            let halves = entries.as_chunks().0;
            let [a, b] = [0, 1].map(|half| MoveRanges::of(u16x16::from_array(halves[half])));
            tile.least_moves.as_mut_array()[at] = a.least_moves.min(b.least_moves).reduce_min();
            tile.highest_entries.as_mut_array()[at] =
                a.highest_entries.max(b.highest_entries).reduce_max();
        }
        self.floods.push(Arc::new(held(flood, room)));
        self.ranges.push(Arc::new(held(ranges, room)));

        let mut ranges = self.ranges.iter().flat_map(|group| group.iter());
        if may_pack && ranges.all(|tile| tile.highest_entries.reduce_max() <= u8::MAX.into()) {
            Landmarks::Packed(held(
                (0..tiling.tiles()).map(|tile| self.packed(tile)).collect(),
                room,
            ))
        } else {
            Landmarks::Loose(self)
        }
    }

    fn may_pack_next(&self, tiling: Tiling) -> bool {
        self.floods.len() == MOST_LANDMARKS - 1 && tiling.tiles() <= MOST_TILES_PACKED
    }

    /// Transposes in blocks of eight squares by eight pairs of landmarks, a pair to a lane.
    fn packed(&self, tile: usize) -> PackedEntries {
        let mut squares = [[[0; GROUP]; MOST_GROUPS]; SQUARES_PER_TILE];
        for (group, floods) in self.floods.as_chunks::<GROUP>().0.iter().enumerate() {
            let floods = floods.each_ref().map(|flood| flood[tile].as_chunks::<8>().0);
            for (block, squares) in squares.as_chunks_mut::<8>().0.iter_mut().enumerate() {
                let eight = |landmark: usize| u16x8::from_array(floods[landmark][block]);
                let pairs = array::from_fn(|pair| eight(2 * pair) | eight(2 * pair + 1) << 8);
                for (square, pairs) in squares.iter_mut().zip(u16x8::transpose(pairs)) {
                    square[group] = pairs.to_ne_bytes();
                }
            }
        }
        squares.map(|groups| u8x64::from_array(array::from_fn(|at| groups.as_flattened()[at])))
    }
}

fn held<T>(table: Vec<T>, room: &mut Reservation) -> Reserved<Vec<T>> {
    room.split(size_of_val(&table[..])).holding(table)
}
