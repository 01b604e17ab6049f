//! The full set of landmarks at one byte an entry, laid out so that a search misses the CPU cache
//! less often: a square's entries share one cache line, and a tile's ranges two.
//!
//! A byte holds *half* an entry, rounded up. That loses nothing, because the parity of a distance
//! follows from the parities of the square and the landmark.

use std::{array, hint};

use wide::{u8x16, u16x8, u16x16};

use super::{GROUP, MAX_GROUPS, MoveRanges, UnpackedLandmarks};
use crate::{
    bfs::{
        frontier::Bfs,
        graph::Graph,
        stored_map::{self, SQUARES_PER_TILE},
    },
    board::Square,
};

/// The highest entry whose half fits in a byte.
pub const MAX_ENTRY: i16 = 2 * u8::MAX as i16;

/// On a board of more tiles (about 170x170), the squares do not stay in the CPU cache. Checking
/// them one by one then costs more than the thinner frontier saves.
const MAX_TILES_TO_CHECK_SQUARES: usize = 1 << 10;

/// A byte for each landmark.
type Halves = [u8x16; MAX_GROUPS];

#[derive(Debug)]
pub struct PackedLandmarks {
    squares: Vec<TileSquares>,
    tiles: Vec<HalfRanges>,
    /// The parity of each landmark's square.
    parities: Halves,
}

#[derive(Debug)]
#[repr(align(64))]
struct TileSquares([Halves; SQUARES_PER_TILE]);

/// What the landmarks know of a case's start or target.
#[derive(Debug)]
pub struct PackedEndpoint {
    halves: Halves,
    /// For each landmark, 1 if the distance to it is odd.
    parities: Halves,
}

/// For each landmark, the lowest of some halves and the complement of the highest. With the
/// complement, a smaller byte means a wider range at both ends.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct HalfRanges([Halves; 2]);

impl PackedLandmarks {
    pub const BYTES_PER_SLOT: usize = size_of::<TileSquares>() + size_of::<HalfRanges>();

    /// The set must be full, with no entry over [`MAX_ENTRY`].
    pub fn new(unpacked: &UnpackedLandmarks, graph: Graph) -> Self {
        let transposed = (0..graph.slots()).map(|slot| transpose(unpacked, slot));
        let (tiles, squares) =
            transposed.map(|squares| (HalfRanges::of(&squares), squares)).unzip();
        let parity =
            |landmark: usize| u8::from(graph.leaper.parity(unpacked.sources[landmark]) == 1);
        Self {
            squares,
            tiles,
            parities: array::from_fn(|group| {
                array::from_fn(|at| parity(group * GROUP + at)).into()
            }),
        }
    }

    #[inline]
    pub fn endpoint(&self, graph: Graph, square: Square) -> PackedEndpoint {
        let parity = u8x16::splat((graph.leaper.parity(square) == 1).into());
        let index = stored_map::entry_index(graph, square);
        PackedEndpoint {
            halves: self.squares[index / SQUARES_PER_TILE].0[index % SQUARES_PER_TILE],
            parities: self.parities.map(|of_landmarks| of_landmarks ^ parity),
        }
    }

    /// Drops from one side's frontier whatever must be more than `left` moves from `goal`.
    #[inline]
    pub fn prune(
        &self,
        bfs: &mut Bfs,
        graph: Graph,
        side: usize,
        goal: &PackedEndpoint,
        left: u32,
    ) {
        let limits = goal.within(left);
        if self.tiles.len() <= MAX_TILES_TO_CHECK_SQUARES {
            let HalfRanges([highest, not_lowest]) = limits;
            let lowest = not_lowest.map(|half| !half);
            let span = array::from_fn(|group| highest[group] - lowest[group]);
            bfs.retain_squares(side, |mask| {
                self.squares_within(graph.slot(mask.tile), mask.bits, lowest, span)
            });
        } else {
            bfs.retain_tiles(side, |tile| self.overlaps(graph.slot(tile), &limits));
        }
    }

    /// The squares of a mask whose half for every landmark is from `lowest` to `lowest + span`.
    #[inline]
    fn squares_within(&self, slot: usize, mut bits: u64, lowest: Halves, span: Halves) -> u64 {
        let TileSquares(squares) = &self.squares[slot];
        let mut kept = 0;
        while bits != 0 {
            let (halves, rest) = (&squares[bits.trailing_zeros() as usize / 2], bits & (bits - 1));
            // A half that is too low wraps round to one that is too high.
            let [a, b, c, d] =
                array::from_fn(|at| (halves[at] - lowest[at]).saturating_sub(span[at]));
            kept |= hint::select_unpredictable((a | b | c | d) == u8x16::ZERO, bits ^ rest, 0);
            bits = rest;
        }
        kept
    }

    /// Whether a tile's ranges overlap those of [`PackedEndpoint::within`], for every landmark.
    #[inline]
    fn overlaps(&self, slot: usize, limits: &HalfRanges) -> bool {
        let ends = self.tiles[slot].0.as_flattened().iter().zip(limits.0.as_flattened());
        let excess = ends.fold(u8x16::ZERO, |all, (end, &limit)| all | end.saturating_sub(limit));
        excess == u8x16::ZERO
    }
}

impl PackedEndpoint {
    /// The square's whole entries, as ranges.
    #[inline]
    pub fn ranges(&self) -> [MoveRanges; MAX_GROUPS] {
        array::from_fn(|group| {
            let is_even = u16x16::from(self.parities[group] ^ u8x16::splat(1));
            MoveRanges::of((u16x16::from(self.halves[group]) << 1_u32).saturating_sub(is_even))
        })
    }

    /// The halves that a square can have if it is at most `moves` away: the highest, and the
    /// complement of the lowest. A landmark that does not reach this square allows any.
    #[inline]
    fn within(&self, moves: u32) -> HalfRanges {
        let splat = |half: u32| u8x16::splat(half.try_into().unwrap_or(u8::MAX));
        let (odd, up, down) = (splat(moves % 2), splat(moves / 2), splat(moves.div_ceil(2)));
        let mut limits = HalfRanges(Default::default());
        for (group, (half, parity)) in self.halves.into_iter().zip(self.parities).enumerate() {
            // An odd distance and an odd number of moves add up to one more half.
            let centre = half.saturating_add(parity & odd);
            let is_unreached = half.simd_eq(u8x16::ZERO);
            limits.0[0][group] = centre.saturating_add(up) | is_unreached;
            limits.0[1][group] = (!centre).saturating_add(down);
        }
        limits
    }
}

impl HalfRanges {
    /// The ranges of a tile's reached squares.
    fn of(TileSquares(squares): &TileSquares) -> Self {
        let one = u8x16::splat(1);
        let mut lowest = [u8x16::splat(u8::MAX); MAX_GROUPS];
        let mut highest = Halves::default();
        for square in squares {
            // Subtracting one wraps an unreached square round, so that it is never the lowest.
            lowest = array::from_fn(|group| lowest[group].min(square[group] - one));
            highest = array::from_fn(|group| highest[group].max(square[group]));
        }
        Self([lowest.map(|half| half.saturating_add(one)), highest.map(|half| !half)])
    }
}

/// Gathers a tile's halves by square, in blocks of eight squares by eight pairs of landmarks.
fn transpose(unpacked: &UnpackedLandmarks, slot: usize) -> TileSquares {
    let mut squares = [Halves::default(); SQUARES_PER_TILE];
    for (group, maps) in unpacked.maps.as_chunks::<GROUP>().0.iter().enumerate() {
        let maps = maps.each_ref().map(|map| map[slot].as_chunks::<8>().0);
        for (block, squares) in squares.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let halves = |landmark: usize| (u16x8::from_array(maps[landmark][block]) + 1) >> 1_u32;
            let pairs = array::from_fn(|pair| halves(2 * pair) | halves(2 * pair + 1) << 8);
            for (square, pairs) in squares.iter_mut().zip(u16x8::transpose(pairs)) {
                square[group] = u8x16::from_array(pairs.to_ne_bytes());
            }
        }
    }
    TileSquares(squares)
}
