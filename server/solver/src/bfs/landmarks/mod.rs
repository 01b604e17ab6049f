//! ALT landmarks: distance maps that are kept to [bound](Bounds) the searches of other
//! cases.
//!
//! Landmarks are added one at a time, each with a map of its own. A full set is then
//! [packed](packed_landmarks), if it fits.
//!
//! An *entry* is as in a stored map: the distance plus one, or 0 for "not reached". Here it is
//! capped at [`FAR`]. A cap can only narrow the difference of two entries, so lower bounds still
//! hold.

mod bounds;
mod packed_landmarks;

use std::sync::Arc;

use wide::{i16x16, u16x16};

pub use self::bounds::Bounds;
use self::packed_landmarks::PackedLandmarks;
use super::{
    graph::Graph,
    stored_map::{StoredMap, Table},
};
use crate::{
    board::Square,
    memory::{Leased, Memory},
};

/// The number of landmarks in a *group*, which one SIMD operation compares.
pub const GROUP: usize = 16;
pub const MAX_GROUPS: usize = 4;
pub const MAX_LANDMARKS: usize = GROUP * MAX_GROUPS;

/// The highest entry. It also stands for the distance to a square that was not reached.
pub const FAR: i16 = i16::MAX;

/// The slots that one step of a [`LandmarkJoin`] handles, in a fraction of a millisecond.
const SLOTS_PER_STEP: usize = 1 << 12;

/// Packing is a single step, so it is limited to boards of about 720x720.
const MAX_TILES_PACKED: usize = 1 << 14;

/// A board's landmarks. They are immutable, so searches read them without a lock.
#[derive(Debug)]
pub enum Landmarks {
    Unpacked(UnpackedLandmarks),
    /// The full set, where no distance is over 509.
    Packed(Leased<PackedLandmarks>),
}

#[derive(Clone, Debug, Default)]
pub struct UnpackedLandmarks {
    pub sources: Vec<Square>,
    pub maps: Vec<Arc<Table>>,
    /// For each group, the ranges of each tile.
    pub ranges: Vec<Arc<Leased<Vec<MoveRanges>>>>,
}

/// The nearest and the farthest of some squares, for each landmark of a group. The two fields have
/// different units, so that an unreached square widens neither: it is [`FAR`] moves, but entry 0.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct MoveRanges {
    pub lowest_moves: i16x16,
    pub highest_entries: i16x16,
}

impl MoveRanges {
    /// Ranges that each hold one entry.
    #[inline]
    pub fn of(entries: u16x16) -> Self {
        let entries = entries.cast_signed();
        Self { lowest_moves: (entries - 1) & i16x16::splat(FAR), highest_entries: entries }
    }

    #[inline]
    pub fn unreached(&self) -> i16x16 {
        self.highest_entries.simd_eq(i16x16::ZERO)
    }

    /// Each landmark's lower bound on the moves to a square. It is at most 0 for one that does not
    /// reach that square.
    #[inline]
    pub fn gaps(&self, square: &Self) -> i16x16 {
        (self.lowest_moves - square.lowest_moves).max(square.highest_entries - self.highest_entries)
    }
}

impl Landmarks {
    pub fn len(&self) -> usize {
        match self {
            Self::Unpacked(unpacked) => unpacked.maps.len(),
            Self::Packed(_) => MAX_LANDMARKS,
        }
    }
}

/// Makes a new set of landmarks from an old one and one more map, a step at a time.
pub struct LandmarkJoin {
    others: UnpackedLandmarks,
    /// The ranges of the new landmark's group, so far. Searches may be reading the group's old
    /// table, so it is copied rather than changed.
    ranges: Leased<Vec<MoveRanges>>,
}

impl LandmarkJoin {
    /// Returns `None` if the set is full, or there is no memory to add to it.
    pub fn new(others: Option<&Landmarks>, graph: Graph, memory: &dyn Memory) -> Option<Self> {
        let others = match others {
            None => UnpackedLandmarks::default(),
            Some(Landmarks::Unpacked(others)) if others.maps.len() < MAX_LANDMARKS => {
                others.clone()
            }
            Some(_) => return None,
        };
        let bytes = graph.slots().saturating_mul(size_of::<MoveRanges>());
        let ranges = Leased::new(memory, bytes, || Vec::with_capacity(graph.slots()))?;
        Some(Self { others, ranges })
    }

    /// Does one step of work, and returns whether [`Self::finish`] is next.
    pub fn step(&mut self, map: &mut StoredMap, graph: Graph) -> bool {
        let (group, at) = (self.others.maps.len() / GROUP, self.others.maps.len() % GROUP);
        let old_ranges = self.others.ranges.get(group);
        for slot in (self.ranges.len()..graph.slots()).take(SLOTS_PER_STEP) {
            let entries = map.cap(slot, FAR.cast_unsigned());
            let halves = entries.as_chunks().0;
            let [a, b] = [0, 1].map(|half| MoveRanges::of(u16x16::from_array(halves[half])));
            self.ranges.push(old_ranges.map_or_else(MoveRanges::default, |ranges| ranges[slot]));
            let tile = &mut self.ranges[slot];
            tile.lowest_moves.as_mut_array()[at] = a.lowest_moves.min(b.lowest_moves).reduce_min();
            tile.highest_entries.as_mut_array()[at] =
                a.highest_entries.max(b.highest_entries).reduce_max();
        }
        self.ranges.len() == graph.slots()
    }

    pub fn finish(self, map: StoredMap, graph: Graph, memory: &dyn Memory) -> Landmarks {
        let mut all = self.others;
        all.ranges.truncate(all.maps.len() / GROUP);
        all.ranges.push(self.ranges.into());
        all.sources.push(map.source());
        all.maps.push(map.into_low_bits().into());

        let mut ranges = all.ranges.iter().flat_map(|group| group.iter());
        let may_pack = all.maps.len() == MAX_LANDMARKS
            && graph.slots() <= MAX_TILES_PACKED
            && ranges.all(|tile| tile.highest_entries.reduce_max() <= packed_landmarks::MAX_ENTRY);
        let bytes = graph.slots().saturating_mul(PackedLandmarks::BYTES_PER_SLOT);
        let pack = || Leased::new(memory, bytes, || PackedLandmarks::new(&all, graph));
        may_pack.then(pack).flatten().map_or(Landmarks::Unpacked(all), Landmarks::Packed)
    }
}
