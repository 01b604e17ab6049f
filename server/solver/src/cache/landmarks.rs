//! ALT landmarks: distance maps that are kept to [bound](super::bounds) the searches of other
//! cases.
//!
//! Landmarks are added one at a time, each with a map of its own. A full set is then
//! [packed](super::packed_landmarks), if it fits.
//!
//! An *entry* is as in a cached map: the distance plus one, or 0 for "not reached". Here it is
//! capped at [`FAR`]. A cap can only narrow the difference of two entries, so lower bounds still
//! hold.

use std::sync::Arc;

use wide::{i16x16, u16x16};

use super::{
    distance_map::{CachedMap, Entries},
    packed_landmarks::{self, PackedLandmarks},
};
use crate::{
    bfs::frontier::Graph,
    board::Square,
    memory::{Reservation, Reserved},
};

/// The number of landmarks in a *group*, which one SIMD operation compares.
pub const GROUP: usize = 16;
pub const MAX_GROUPS: usize = 4;
const MAX_LANDMARKS: usize = GROUP * MAX_GROUPS;

/// The highest entry. It also stands for the distance to a square that was not reached.
pub const FAR: i16 = i16::MAX;

/// Packing is one step that cannot yield, so it is limited to boards of about 720x720.
const MAX_TILES_PACKED: usize = 1 << 14;

/// A board's landmarks. They are immutable, so searches read them without a lock.
#[derive(Debug)]
pub enum Landmarks {
    Unpacked(UnpackedLandmarks),
    /// The full set, where no distance is over 509.
    Packed(Reserved<PackedLandmarks>),
}

#[derive(Clone, Debug, Default)]
pub struct UnpackedLandmarks {
    pub sources: Vec<Square>,
    pub maps: Vec<Arc<Reserved<Vec<Entries>>>>,
    /// For each group, the ranges of each tile.
    pub ranges: Vec<Arc<Reserved<Vec<MoveRanges>>>>,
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
    /// The memory that the tables have reserved.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Packed(tiles) => tiles.reservation.bytes(),
            Self::Unpacked(UnpackedLandmarks { maps, ranges, .. }) => {
                let maps = maps.iter().map(|map| map.reservation.bytes());
                maps.chain(ranges.iter().map(|group| group.reservation.bytes())).sum()
            }
        }
    }

    pub fn is_full(&self) -> bool {
        !matches!(self, Self::Unpacked(unpacked) if unpacked.maps.len() < MAX_LANDMARKS)
    }

    /// A copy to add a landmark to, or `None` if the set is full.
    pub fn copy_to_extend(&self) -> Option<UnpackedLandmarks> {
        match self {
            Self::Unpacked(unpacked) if !self.is_full() => Some(unpacked.clone()),
            _ => None,
        }
    }
}

impl UnpackedLandmarks {
    /// The most memory that [`Self::with`] takes, apart from the new map's own.
    pub fn bytes_to_add(&self, graph: Graph) -> usize {
        let packing = if self.may_pack_next(graph) { PackedLandmarks::BYTES_PER_SLOT } else { 0 };
        graph.slots() * (size_of::<MoveRanges>() + packing)
    }

    /// Adds a landmark. Each new table takes its share of `reservation`.
    pub fn with(
        mut self,
        map: CachedMap,
        graph: Graph,
        reservation: &mut Reservation,
    ) -> Landmarks {
        self.sources.push(map.source());
        let may_pack = self.may_pack_next(graph);
        let (group, at) = (self.maps.len() / GROUP, self.maps.len() % GROUP);
        // Searches may be reading the group's table, so it is copied rather than changed.
        let mut ranges = match self.ranges.drain(group..).next() {
            Some(ranges) => ranges.value.clone(),
            None => vec![MoveRanges::default(); graph.slots()],
        };
        let map = map.into_capped(FAR.cast_unsigned());
        for (tile, &entries) in ranges.iter_mut().zip(&map) {
            let halves = entries.as_chunks().0;
            let [a, b] = [0, 1].map(|half| MoveRanges::of(u16x16::from_array(halves[half])));
            tile.lowest_moves.as_mut_array()[at] = a.lowest_moves.min(b.lowest_moves).reduce_min();
            tile.highest_entries.as_mut_array()[at] =
                a.highest_entries.max(b.highest_entries).reduce_max();
        }
        self.maps.push(Arc::new(reserved_table(map, reservation)));
        self.ranges.push(Arc::new(reserved_table(ranges, reservation)));

        let mut ranges = self.ranges.iter().flat_map(|group| group.iter());
        if may_pack
            && ranges.all(|tile| tile.highest_entries.reduce_max() <= packed_landmarks::MAX_ENTRY)
        {
            let packed = PackedLandmarks::new(&self, graph);
            Landmarks::Packed(reservation.split(packed.bytes()).holding(packed))
        } else {
            Landmarks::Unpacked(self)
        }
    }

    fn may_pack_next(&self, graph: Graph) -> bool {
        self.maps.len() == MAX_LANDMARKS - 1 && graph.slots() <= MAX_TILES_PACKED
    }
}

fn reserved_table<T>(table: Vec<T>, reservation: &mut Reservation) -> Reserved<Vec<T>> {
    reservation.split(size_of_val(&table[..])).holding(table)
}
