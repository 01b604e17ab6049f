//! Moving every square of a tile at once, into the tiles of the other grid.

use super::bitboard::{COLUMN, Patch, Tiling};
use crate::board::Leaper;

/// The squares of a tile that a knight can be on in each grid, by [`Leaper::parity`].
const COLOURS: [u64; 2] = [0xaa55_aa55_aa55_aa55, 0x55aa_55aa_55aa_55aa];

/// Where a knight lands from `bits`, in the tiles of [`Tiling::around`], which are in `grid`.
///
/// The first of those begins four squares up and to the left, so a move is a shift by
/// `8 * (4 + dy) + 4 + dx`. A square that is shifted past the end of its row comes back a row lower,
/// on the other colour. That is how the squares of the tiles on the right are told apart.
#[inline]
pub fn knight(bits: u64, grid: usize) -> [u64; 4] {
    // One column to either side goes with two rows up or down, and two columns with one. So 19 is
    // the move (-1, -2), and `one` makes (1, -2) of it too.
    let (one, two) = (bits | bits << 2, bits | bits << 4);
    let above = one << 19 | one << 51 | two << 26 | two << 42;
    // What the same shifts push out of the word: (1, -2) is 21 to the left, so 43 to the right.
    let (one, two) = (bits | bits >> 2, bits | bits >> 4);
    let below = one >> 43 | one >> 11 | two >> 34 | two >> 18;
    [above, above >> 8 | below << 56, below, below >> 8].map(|bits| bits & COLOURS[grid])
}

/// Reports where any leaper lands from `from`: for each move, four tiles and the squares in each.
#[inline]
pub fn any(
    leaper: Leaper,
    from: Patch,
    tiling: Tiling,
    mut land: impl FnMut([usize; 4], [u64; 4]),
) {
    // Whole tiles first. The remainder splits the patch over two tiles along each axis.
    let split = |place: usize, by: i32| {
        let first = place.wrapping_add_signed(2 * ((by + 4) >> 3) as isize - 1);
        ([first, first.wrapping_add(2)], ((by + 4) & 7).cast_unsigned())
    };
    let (column, row) = tiling.place(from.tile);
    for (dx, dy) in leaper.moves() {
        let ((columns, right), (rows, down)) = (split(column, dx), split(row, dy));
        let bits = slide(from.bits, right).map(|bits| lower(bits, down));
        // What leaves the board is dropped, as no squares in the first tile of the border.
        let parts = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| {
            tiling.tile_at(columns[x], rows[y]).map_or((0, 0), |tile| (tile, bits[x][y]))
        });
        land(parts.map(|part| part.0), parts.map(|part| part.1));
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
