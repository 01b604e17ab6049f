//! How a label is stored: in blocks of 32 entries, at four bits an entry.
//!
//! Two squares that are `r` moves apart differ by at most `r` in their distance to anywhere. So
//! nearby squares are grouped into a *cell*, and only one of them, the *anchor*, has its distances
//! written out. Each square stores *offsets*: its own distances, less the anchor's, plus
//! [`CELL_RADIUS`].

use std::{array, hint};

use wide::{i16x8, u16x8};

use crate::board::Moves;

/// The most moves from a cell's anchor to its other squares. Offsets are then from 0 to 14.
pub const CELL_RADIUS: u16 = 7;

/// The entries in a block.
pub const BLOCK: usize = 32;

/// An anchor's distance of this many moves or more.
pub const FAR: i16 = i16::MAX;

/// The highest sum that [`least_sum`] can give.
pub const MAX_SUM: u64 = FAR as u64 - 1 - 2 * CELL_RADIUS as u64;

/// A block of an anchor's distances.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Distances(pub [i16; BLOCK]);

/// A block of a square's offsets, as eight groups of four hexadecimal digits. Entry `i` is digit
/// `i / 8` of group `i % 8`, so a shift and a mask of each group give eight entries in order.
pub type Offsets = u128;

/// A square's distances to the hubs of its regions. The slices may run on past the label's end.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub anchor: &'a [Distances],
    pub offsets: &'a [Offsets],
}

/// The labels of a case's two squares.
#[derive(Clone, Copy)]
pub struct LabelPair<'a> {
    pub labels: [Label<'a>; 2],
    /// How many entries they have for the same hubs, which come first.
    pub shared: usize,
}

impl LabelPair<'_> {
    /// The fewest moves between the squares, or `None` if they are over [`MAX_SUM`].
    #[inline]
    pub fn moves(self) -> Option<Moves> {
        // Squares with no region in common are in different parts of the board.
        if self.shared == 0 { Some(None) } else { least_sum(self.labels, self.shared).map(Some) }
    }

    /// Brings the ends of what [`Self::moves`] reads into the CPU's cache, and leaves the rest to the
    /// CPU's own prefetching. It reads them, since safe Rust has no prefetch instruction.
    #[inline]
    pub fn prefetch(&self) {
        let last = self.shared.saturating_sub(1) / BLOCK;
        for Label { anchor, offsets } in self.labels {
            hint::black_box([0, last].map(|block| (anchor[block].0[0], offsets[block])));
        }
    }
}

/// A number for each entry of a block.
type Vectors = [i16x8; BLOCK / 8];

/// The least sum of two labels' distances over their first `shared` entries, of which there must be
/// at least one. Returns `None` if that sum is over [`MAX_SUM`].
#[inline]
fn least_sum(labels: [Label; 2], shared: usize) -> Option<u32> {
    /// A window on these numbers raises the unshared entries of the last block to [`FAR`].
    static FLOORS: [[i16; BLOCK]; 2] = [[0; BLOCK], [FAR; BLOCK]];

    let last_block = (shared - 1) / BLOCK;
    let labels = labels.map(|label| label.first_blocks(last_block + 1));
    let least_of = |[a, b, c, d]: Vectors| a.min(b).min(c.min(d));

    let floors = vectors(&FLOORS.as_flattened()[(last_block + 1) * BLOCK - shared..]);
    let last_sums = sums(labels, last_block);
    let mut least = least_of(array::from_fn(|at| last_sums[at].max(floors[at])));
    for block in 0..last_block {
        least = least.min(least_of(sums(labels, block)));
    }
    let least = least.reduce_min();
    (least < FAR).then(|| (least.cast_unsigned() - 2 * CELL_RADIUS).into())
}

impl Label<'_> {
    /// Slices of one length share their bounds checks.
    #[inline]
    fn first_blocks(self, blocks: usize) -> Self {
        Self { anchor: &self.anchor[..blocks], offsets: &self.offsets[..blocks] }
    }
}

/// The sums of two labels' distances in one block, each too high by twice [`CELL_RADIUS`].
#[inline]
fn sums(labels: [Label; 2], block: usize) -> Vectors {
    let [a, b] = labels.map(|label| vectors(&label.anchor[block].0));
    let groups = labels.map(|label| {
        let bytes = label.offsets[block].to_le_bytes();
        u16x8::from_array(array::from_fn(|group| u16::from_le_bytes(bytes.as_chunks().0[group])))
    });
    array::from_fn(|digit| {
        let shift = [0_u32, 4, 8, 12][digit];
        let [first, second] = groups.map(|groups| (groups >> shift) & u16x8::splat(0xf));
        a[digit].saturating_add(b[digit]).saturating_add((first + second).cast_signed())
    })
}

/// The first [`BLOCK`] of some numbers.
#[inline]
fn vectors(numbers: &[i16]) -> Vectors {
    let chunks = numbers[..BLOCK].as_chunks().0;
    array::from_fn(|at| i16x8::from_array(chunks[at]))
}
