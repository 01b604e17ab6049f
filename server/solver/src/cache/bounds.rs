//! Bounds from landmarks, which know of walls as the open plane does not.
//!
//! For a flood from L, |d(L, s) - d(L, t)| <= d(s, t) <= d(L, s) + d(L, t). The first is tight when
//! L lies behind one end, and the second when L lies on the way.

use std::{array, hint};

use wide::{i16x16, u8x16, u8x64};

use super::{
    distance_map,
    landmarks::{FAR, GROUP, Landmarks, MOST_GROUPS, MoveRanges, PackedEntries},
};
use crate::{
    bfs::{
        bitboard::Patch,
        frontier::{Graph, Search},
    },
    board::Case,
};

/// What the landmarks tell of one case.
#[derive(Debug)]
pub struct Bounds<'a> {
    /// Whether a landmark reaches just one of its ends, so that no route joins them.
    pub are_apart: bool,
    /// Whether there is less than one group of them.
    pub are_few: bool,
    pub least: u32,
    /// There is a route of this many moves. `None` if the landmarks know of none.
    pub most: Option<u32>,
    sieve: Sieve<'a>,
}

/// What a wave is checked against: the board's distances, and those of the start and the target.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one at a time, on the stack")]
enum Sieve<'a> {
    Squares(&'a [PackedEntries], [u8x64; 2]),
    /// A missing group reaches neither end, so it prunes nothing, and any table can stand in for it.
    Tiles([&'a [MoveRanges]; MOST_GROUPS], [[MoveRanges; MOST_GROUPS]; 2]),
}

impl<'a> Bounds<'a> {
    pub fn new(landmarks: &'a Landmarks, graph: Graph, case: Case) -> Self {
        let ends = case.ends().map(|end| distance_map::entry_index(graph.patch(end)));
        match landmarks {
            Landmarks::Packed(tiles) => {
                let ends = ends.map(|end| tiles.as_flattened()[end]);
                let ranges = ends.map(|end| groups_of(end).map(|it| MoveRanges::of(it.into())));
                Self::between(&ranges, Sieve::Squares(tiles, ends))
            }
            Landmarks::Loose(loose) => {
                // Fetching comes first and alone, so that the loads overlap.
                let mut entries = [[[0; GROUP]; MOST_GROUPS]; 2];
                let [start, target] = entries.each_mut().map(|end| end.as_flattened_mut());
                for (flood, pair) in loose.floods.iter().zip(start.iter_mut().zip(target)) {
                    [*pair.0, *pair.1] = ends.map(|end| flood.as_flattened()[end]);
                }
                let ranges = entries.map(|end| end.map(|it| MoveRanges::of(it.into())));
                let groups =
                    array::from_fn(|at| &loose.ranges.get(at).unwrap_or(&loose.ranges[0])[..]);
                let are_few = loose.floods.len() < GROUP;
                Self { are_few, ..Self::between(&ranges, Sieve::Tiles(groups, ranges)) }
            }
        }
    }

    #[inline]
    fn between([start, target]: &[[MoveRanges; MOST_GROUPS]; 2], sieve: Sieve<'a>) -> Self {
        let [mut apart, mut least, mut most] = [0, 0, FAR].map(i16x16::splat);
        for (start, target) in start.iter().zip(target) {
            apart |= start.unreached() ^ target.unreached();
            least = least.max(start.gaps(target));
            most = most.min(start.least_moves.saturating_add(target.least_moves));
        }
        let most = most.reduce_min();
        Self {
            are_apart: apart.any(),
            are_few: false,
            least: least.reduce_max().cast_unsigned().into(),
            // A capped entry stands for more moves than it shows.
            most: (most < FAR - 1).then(|| most.cast_unsigned().into()),
            sieve,
        }
    }

    /// Drops from one side's wave what is surely more than `left` moves from the other end.
    #[inline]
    pub fn prune(&self, search: &mut Search, side: usize, left: u32) {
        match &self.sieve {
            Sieve::Squares(tiles, ends) => {
                let (goal, left) = (ends[1 - side], u8x64::splat(left.try_into().unwrap_or(255)));
                let lowest = goal.saturating_sub(left);
                let span = goal.saturating_add(left) - lowest;
                search.keep_squares(side, |patch| squares_within(lowest, span, tiles, patch));
            }
            Sieve::Tiles(groups, ends) => {
                let (goal, left) = (&ends[1 - side], i16x16::splat(left.try_into().unwrap_or(FAR)));
                search.keep_tiles(side, |tile| {
                    let [a, b, c, d] = array::from_fn(|at| groups[at][tile].gaps(&goal[at]));
                    a.max(b).max(c.max(d)).simd_gt(left).none()
                });
            }
        }
    }
}

/// The squares of a patch that have the entry of every landmark from `lowest` to `span` more.
#[inline]
fn squares_within(lowest: u8x64, span: u8x64, tiles: &[PackedEntries], patch: Patch) -> u64 {
    let (tile, mut bits, mut kept) = (&tiles[patch.tile], patch.bits, 0);
    while bits != 0 {
        let (entries, rest) = (tile[bits.trailing_zeros() as usize / 2], bits & (bits - 1));
        // An entry that is too low wraps round to one that is too high.
        let [a, b, c, d] = groups_of((entries - lowest).saturating_sub(span));
        kept |= hint::select_unpredictable((a | b | c | d) == u8x16::ZERO, bits ^ rest, 0);
        bits = rest;
    }
    kept
}

#[inline]
fn groups_of(entries: u8x64) -> [u8x16; MOST_GROUPS] {
    array::from_fn(|at| u8x16::from_array(entries.as_array().as_chunks().0[at]))
}
