//! A board's open squares, as 8x8 tiles of one `u64` each.
//!
//! Bit `8 * row + column` of a tile is a square. A border of tiles with no open square surrounds
//! the board, so a knight's move needs no test for the edge. One border column serves as both the
//! right of one row and the left of the next.

use super::{Size, Square};

/// The leftmost column of a tile. Multiplying a row by it copies that row to all eight.
pub const COLUMN: u64 = 0x0101_0101_0101_0101;

/// Some squares of one tile.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patch {
    pub tile: usize,
    pub bits: u64,
}

#[derive(Debug, Default)]
pub struct Terrain {
    size: Option<Size>,
    /// Tiles in a row, with the border.
    stride: usize,
    open: Vec<u64>,
}

impl Terrain {
    /// How many tiles a board takes, with the border.
    pub fn tiles_for(size: Size) -> usize {
        (size.width().div_ceil(8) + 1) * (size.height().div_ceil(8) + 2) + 1
    }

    /// Becomes an open board of this size, in the same buffer.
    pub fn open_up(&mut self, size: Size) -> &Self {
        if self.size == Some(size) {
            return self;
        }
        let (width, height) = (size.width(), size.height());
        self.size = Some(size);
        self.stride = width.div_ceil(8) + 1;
        self.open.clear();
        self.open.resize(Self::tiles_for(size), 0);

        let last_columns = COLUMN * (0xff >> (width.wrapping_neg() % 8));
        let rows = self.open.chunks_exact_mut(self.stride).skip(1);
        for (row, top) in rows.zip((0..height).step_by(8)) {
            let lines = (height - top).min(8);
            row[1..].fill(u64::MAX >> (64 - 8 * lines));
            row[self.stride - 1] &= last_columns;
        }
        self
    }

    /// A board without the listed squares, which must be on it, or those set in a row-major bitmap.
    pub fn with_blocked(size: Size, list: &[Square], bitmap: &[u8]) -> Self {
        let mut terrain = Self::default();
        terrain.open_up(size);
        for &square in list {
            let Patch { tile, bits } = terrain.patch(square);
            terrain.open[tile] &= !bits;
        }
        if !bitmap.is_empty() {
            for y in 0..size.height() {
                let row = &mut terrain.open[(y / 8 + 1) * terrain.stride + 1..];
                // Bits past the end of a row fall on squares that are not open anyway.
                for (tile, x) in row.iter_mut().zip((0..size.width()).step_by(8)) {
                    *tile &= !(eight_bits(bitmap, y * size.width() + x) << (y % 8 * 8));
                }
            }
        }
        terrain
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    pub fn open(&self) -> &[u64] {
        &self.open
    }

    /// Where a square of the board is kept.
    pub fn patch(&self, square: Square) -> Patch {
        let (x, y) = square.indices();
        Patch { tile: (y / 8 + 1) * self.stride + x / 8 + 1, bits: 1 << (y % 8 * 8 + x % 8) }
    }

    /// Whether a square of the board can be landed on.
    pub fn is_open(&self, square: Square) -> bool {
        let Patch { tile, bits } = self.patch(square);
        self.open[tile] & bits != 0
    }

    /// The column and row of each square of a patch.
    pub fn squares(&self, Patch { tile, mut bits }: Patch) -> impl Iterator<Item = (usize, usize)> {
        let (left, top) = self.corner(tile);
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some((left + bit % 8, top + bit / 8))
        })
    }

    /// The top left square of a tile that is not in the border.
    pub fn corner(&self, tile: usize) -> (usize, usize) {
        ((tile % self.stride - 1) * 8, (tile / self.stride - 1) * 8)
    }
}

fn eight_bits(bitmap: &[u8], first: usize) -> u64 {
    let byte = |at: usize| u64::from(bitmap.get(at).copied().unwrap_or(0));
    (byte(first / 8) | byte(first / 8 + 1) << 8) >> (first % 8) & 0xff
}
