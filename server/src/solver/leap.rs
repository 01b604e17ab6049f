//! Moving every square of a tile at once.

use super::{
    Leaper,
    terrain::{COLUMN, Patch},
};

/// Where a knight lands from `bits`, in the 3x3 tiles around its own, row by row.
#[inline]
pub fn knight(bits: u64) -> [[u64; 3]; 3] {
    let across = |by: u32| {
        let ([stays_right, right], [left, stays_left]) = (slide(bits, by), slide(bits, 8 - by));
        [left, stays_left | stays_right, right]
    };
    let (one, two) = (across(1), across(2));
    // One column across goes with two rows (16 bits) up or down, and two columns with one.
    [
        [0, 1, 2].map(|at| one[at] << 48 | two[at] << 56),
        [0, 1, 2].map(|at| one[at] << 16 | one[at] >> 16 | two[at] << 8 | two[at] >> 8),
        [0, 1, 2].map(|at| one[at] >> 48 | two[at] >> 56),
    ]
}

/// Reports where any leaper lands from `from`, in the tiles `0..tiles`.
#[inline]
pub fn any(leaper: Leaper, from: Patch, stride: usize, tiles: usize, mut land: impl FnMut(Patch)) {
    let (column, row) = (from.tile % stride, from.tile / stride);
    for (dx, dy) in leaper.moves() {
        // Whole tiles first. The remainder splits the patch over as many as four.
        let left = column.wrapping_add_signed((dx >> 3) as isize);
        let top = row.wrapping_add_signed((dy >> 3) as isize);
        for (right, bits) in slide(from.bits, (dx & 7).cast_unsigned()).into_iter().enumerate() {
            for (below, bits) in lower(bits, (dy & 7).cast_unsigned()).into_iter().enumerate() {
                let (x, y) = (left.wrapping_add(right), top.wrapping_add(below));
                let tile = y.saturating_mul(stride).saturating_add(x);
                if x < stride && tile < tiles {
                    land(Patch { tile, bits });
                }
            }
        }
    }
}

/// Moves squares 0 to 7 columns right: those that stay in the tile, and those in the next.
#[inline]
fn slide(bits: u64, by: u32) -> [u64; 2] {
    let staying = COLUMN * (0xff >> by);
    [(bits & staying) << by, (bits & !staying) >> (8 - by)]
}

/// Moves squares 0 to 7 rows down: those that stay in the tile, and those in the one below.
#[inline]
fn lower(bits: u64, by: u32) -> [u64; 2] {
    [bits << (8 * by), bits.unbounded_shr(64 - 8 * by)]
}
