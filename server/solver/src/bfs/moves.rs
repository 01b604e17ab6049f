//! Move generation: moves every square of a tile at once, into the tiles of the other grid.

use super::bitboard::{COLUMN, TileMask, Tiling};
use crate::board::Leaper;

/// The squares of a tile that a knight can be on in each grid, by [`Leaper::parity`].
const COLOURS: [u64; 2] = [0xaa55_aa55_aa55_aa55, 0x55aa_55aa_55aa_55aa];

/// Where a knight lands from `bits`, in the tiles of [`Tiling::around`], which are in `grid`.
///
/// The first of those tiles begins four squares up and four to the left, so the move (dx, dy) is a
/// left shift by `8 * (4 + dy) + 4 + dx`. A square that is shifted past the end of its row comes
/// back a row lower, on the other colour. Masking by colour therefore separates the left tiles from
/// the right ones.
#[inline]
pub fn knight(bits: u64, grid: usize) -> [u64; 4] {
    // A move of one column goes with two rows, and a move of two columns with one row. A shift by
    // 19 is the move (-1, -2), and `one` adds (1, -2) to it.
    let (one, two) = (bits | bits << 2, bits | bits << 4);
    let above = one << 19 | one << 51 | two << 26 | two << 42;
    // The bits that those shifts push out of the word belong to the tiles below: (1, -2) is a left
    // shift by 21, so its overflow is a right shift by 43.
    let (one, two) = (bits | bits >> 2, bits | bits >> 4);
    let below = one >> 43 | one >> 11 | two >> 34 | two >> 18;
    [above, above >> 8 | below << 56, below, below >> 8].map(|bits| bits & COLOURS[grid])
}

/// Reports where any leaper lands from `from`: for each move, four tiles and the squares in each.
#[inline]
pub fn any(
    leaper: Leaper,
    from: TileMask,
    tiling: Tiling,
    mut land: impl FnMut([usize; 4], [u64; 4]),
) {
    // A move is some whole tiles and a remainder, which splits the mask over two tiles along each
    // axis.
    let split = |position: usize, by: i32| {
        let first = position.wrapping_add_signed(2 * ((by + 4) >> 3) as isize - 1);
        ([first, first.wrapping_add(2)], ((by + 4) & 7).cast_unsigned())
    };
    let (column, row) = tiling.position(from.tile);
    for (dx, dy) in leaper.moves() {
        let ((columns, right), (rows, down)) = (split(column, dx), split(row, dy));
        let bits = slide(from.bits, right).map(|bits| lower(bits, down));
        // Squares that leave the board become an empty mask in tile 0, which is in the border.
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
