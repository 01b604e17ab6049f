//! A bitboard: a board's open squares, as 8x8 tiles of one `u64` each.
//!
//! Bit `8 * row + column` of a tile is a square. The board is tiled twice, and the second grid is
//! offset by half a tile in both directions. A frontier changes grid with every move, so a knight
//! lands in the four tiles that overlap its own, rather than in nine.
//!
//! A tile's *position* counts half tiles across and down: both even in one grid, both odd in the
//! other. A border of tiles with no open square surrounds the board, so a knight's move needs no
//! test for the edge. One border column serves as the right of one row and the left of the next.

use std::array;

use wide::{bytemuck, u8x16};

use super::slots::SparseSlots;
use crate::board::{BoardSize, Square};

/// The leftmost column of a tile. Multiplying a row by it copies that row to all eight.
pub const COLUMN: u64 = 0x0101_0101_0101_0101;

/// A set of squares within one tile.
#[derive(Clone, Copy, Debug, Default)]
pub struct TileMask {
    pub tile: usize,
    pub bits: u64,
}

/// How the tiles of a board are numbered.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    size: BoardSize,
    /// The positions in a row, border included. The number is odd, so in row-major order every
    /// second position is a tile.
    across: usize,
    down: usize,
}

impl Tiling {
    pub fn of(size: BoardSize) -> Self {
        Self {
            size,
            across: (size.width().div_ceil(4) + 2) | 1,
            down: size.height().div_ceil(4) + 3,
        }
    }

    pub fn size(self) -> BoardSize {
        self.size
    }

    pub fn tiles(self) -> usize {
        self.across * self.down / 2 + 1
    }

    /// The tile and the bit of a square of the board, in grid 0 or 1.
    #[inline]
    pub fn mask(self, square: Square, grid: usize) -> TileMask {
        let (x, y) = square.indices();
        let (x, y) = (x + 8 - 4 * grid, y + 8 - 4 * grid);
        TileMask {
            tile: self.tile(x / 8 * 2 + grid, y / 8 * 2 + grid),
            bits: 1 << (y % 8 * 8 + x % 8),
        }
    }

    /// The tiles that overlap one that is not in the border: the two above, then the two below.
    #[inline]
    pub fn around(self, tile: usize) -> [usize; 4] {
        let row = self.across / 2;
        [tile - row - 1, tile - row, tile + row, tile + row + 1]
    }

    #[inline]
    pub fn position(self, tile: usize) -> (usize, usize) {
        (2 * tile % self.across, 2 * tile / self.across)
    }

    /// The tile at a position, or `None` in the top or side border and beyond the board.
    #[inline]
    pub fn tile_at(self, column: usize, row: usize) -> Option<usize> {
        ((1..self.across).contains(&column) && (1..self.down).contains(&row))
            .then(|| self.tile(column, row))
    }

    /// The top left square of a tile, which may be off the board.
    #[inline]
    pub fn corner(self, tile: usize) -> Square {
        let edge = |position: usize| i32::try_from(4 * position).unwrap_or(i32::MAX) - 8;
        let (column, row) = self.position(tile);
        Square { x: edge(column), y: edge(row) }
    }

    /// The squares of a tile that are on the board.
    #[inline]
    pub fn on_board(self, tile: usize) -> u64 {
        let (Square { x, y }, (width, height)) = (self.corner(tile), self.size.sides());
        // Most tiles are wholly inside.
        if x.min(y).min(width - 8 - x).min(height - 8 - y) >= 0 {
            return u64::MAX;
        }
        let first = |lines: i32, bits_each: u32| {
            u64::MAX.unbounded_shr(64 - bits_each * lines.clamp(0, 8).cast_unsigned())
        };
        let columns = first(width - x, 1) & !first(-x, 1);
        (columns * COLUMN) & first(height - y, 8) & !first(-y, 8)
    }

    pub fn squares(self, TileMask { tile, mut bits }: TileMask) -> impl Iterator<Item = Square> {
        let Square { x, y } = self.corner(tile);
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros().cast_signed())?;
            bits &= bits - 1;
            Some(Square { x: x + (bit & 7), y: y + (bit >> 3) })
        })
    }

    #[inline]
    fn tile(self, column: usize, row: usize) -> usize {
        (row * self.across + column) >> 1
    }
}

/// The open squares of every tile, in both grids.
#[derive(Clone, Debug)]
pub struct Bitboard {
    tiling: Tiling,
    open: Vec<u64>,
    /// `Some` if most tiles have no open square.
    sparse: Option<SparseSlots>,
}

impl Bitboard {
    /// The most memory that the bitboard of a board takes.
    pub fn bytes(size: BoardSize) -> usize {
        let tiles = Tiling::of(size).tiles();
        tiles.saturating_mul(size_of::<u64>()).saturating_add(SparseSlots::bytes(tiles))
    }

    /// The bitboard of an open board, in the buffer of an old one.
    pub fn open_board(size: BoardSize, old: Option<Self>) -> Self {
        let (tiling, mut open) = (Tiling::of(size), old.map(|old| old.open).unwrap_or_default());
        open.clear();
        open.resize(tiling.tiles(), 0);
        let mut bitboard = Self { tiling, open, sparse: None };
        bitboard.fill_first_grid(size);
        bitboard.copy_to_second_grid();
        bitboard
    }

    /// A board without the listed squares, which must be on it, or those set in a row-major bitmap.
    pub fn with_blocked(size: BoardSize, list: &[Square], bitmap: &[u8]) -> Self {
        let tiling = Tiling::of(size);
        let mut bitboard = Self { tiling, open: vec![0; tiling.tiles()], sparse: None };
        bitboard.fill_first_grid(size);
        for &square in list {
            let TileMask { tile, bits } = bitboard.tiling.mask(square, 0);
            bitboard.open[tile] &= !bits;
        }
        if !bitmap.is_empty() {
            for top in (0..size.height()).step_by(8) {
                for (tiles, left) in bitboard.row(size, top).chunks_mut(8).zip((0..).step_by(64)) {
                    // Bits past the end of a row or of the board fall on squares that are not open.
                    let lines =
                        array::from_fn(|y| bits_at(bitmap, (top + y) * size.width() + left));
                    for (tile, blocked) in tiles.iter_mut().zip(transpose_bytes(lines)) {
                        *tile &= !blocked;
                    }
                }
            }
        }
        bitboard.copy_to_second_grid();
        bitboard.sparse = SparseSlots::of(&bitboard.open);
        bitboard
    }

    /// Blocks or opens a square of the board. That may renumber the slots.
    pub fn set_blocked(&mut self, square: Square, is_blocked: bool) {
        for grid in [0, 1] {
            let TileMask { tile, bits } = self.tiling.mask(square, grid);
            self.open[tile] =
                if is_blocked { self.open[tile] & !bits } else { self.open[tile] | bits };
            // Making room for one more slot would take time in proportion to the board.
            self.sparse.take_if(|slots| !slots.has_slot(tile));
        }
    }

    pub fn size(&self) -> BoardSize {
        self.tiling.size
    }

    pub fn sparse_slots(&self) -> Option<&SparseSlots> {
        self.sparse.as_ref()
    }

    pub fn open(&self) -> &[u64] {
        &self.open
    }

    fn fill_first_grid(&mut self, size: BoardSize) {
        let last_columns = COLUMN * (0xff >> (size.width().wrapping_neg() % 8));
        for top in (0..size.height()).step_by(8) {
            let (row, lines) = (self.row(size, top), (size.height() - top).min(8));
            row.fill(u64::MAX >> (64 - 8 * lines));
            row[row.len() - 1] &= last_columns;
        }
    }

    /// The tiles of the first grid that hold one row of squares.
    fn row(&mut self, size: BoardSize, y: usize) -> &mut [u64] {
        &mut self.open[self.tiling.tile(2, y / 8 * 2 + 2)..][..size.width().div_ceil(8)]
    }

    /// Each tile of the second grid is a quarter of each of the four around it.
    fn copy_to_second_grid(&mut self) {
        const LEFT: u64 = COLUMN * 0x0f;
        let between = |&[left, right]: &[u64; 2]| (left & !LEFT) >> 4 | (right & LEFT) << 4;
        let length = self.tiling.across / 2;
        for row in (1..self.tiling.down - 1).step_by(2) {
            let (above, rest) = self.open[self.tiling.tile(0, row - 1)..].split_at_mut(length + 1);
            let (tiles, below) = rest.split_at_mut(length);
            let pairs = above.array_windows().zip(below.array_windows());
            for (tile, (above, below)) in tiles.iter_mut().zip(pairs) {
                *tile = between(above) >> 32 | between(below) << 32;
            }
        }
    }
}

/// The 64 bits of a bitmap from this one on, with zeros past its end.
#[inline]
#[expect(clippy::cast_possible_truncation, reason = "only the low half is wanted")]
fn bits_at(bitmap: &[u8], first: usize) -> u64 {
    let rest = bitmap.get(first / 8..).unwrap_or_default();
    let bits = match rest.first_chunk() {
        Some(&bytes) => u128::from_le_bytes(bytes),
        None => rest.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)),
    };
    (bits >> (first % 8)) as u64
}

/// Turns eight lines of 64 squares into eight tiles, by interleaving their bytes three times.
#[inline]
fn transpose_bytes(lines: [u64; 8]) -> [u64; 8] {
    let mut pairs: [u8x16; 4] = bytemuck::cast(lines.map(u64::to_le));
    for _ in 0..3 {
        let [a, b, c, d] = pairs;
        pairs =
            [a.interleave_low(c), a.interleave_high(c), b.interleave_low(d), b.interleave_high(d)];
    }
    bytemuck::cast::<_, [u64; 8]>(pairs).map(u64::from_le)
}
