//! A board's open squares, as 8x8 tiles of one `u64` each.
//!
//! Bit `8 * row + column` of a tile is a square. The board is tiled twice, and the second grid is
//! half a tile off the first in both directions. A wave changes grid with every move, so a knight
//! lands in the four tiles that overlap its own, and not in nine.
//!
//! A tile's *place* counts half tiles across and down: both even in one grid, both odd in the
//! other. A border of tiles with no open square surrounds the board, so a knight's move needs no
//! test for the edge. One border column serves as the right of one row and the left of the next.

use crate::board::{BoardSize, Square};

/// The leftmost column of a tile. Multiplying a row by it copies that row to all eight.
pub const COLUMN: u64 = 0x0101_0101_0101_0101;

/// Some squares of one tile.
#[derive(Clone, Copy, Debug, Default)]
pub struct Patch {
    pub tile: usize,
    pub bits: u64,
}

/// How the tiles of a board are numbered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tiling {
    /// Places in a row, with the border. It is odd, so tiles are every other place throughout.
    across: usize,
    down: usize,
}

impl Tiling {
    pub fn of(size: BoardSize) -> Self {
        Self { across: (size.width().div_ceil(4) + 2) | 1, down: size.height().div_ceil(4) + 3 }
    }

    pub fn tiles(self) -> usize {
        self.across * self.down / 2 + 1
    }

    /// Where a square of the board is kept in grid 0 or 1.
    #[inline]
    pub fn patch(self, square: Square, grid: usize) -> Patch {
        let (x, y) = square.indices();
        let (x, y) = (x + 8 - 4 * grid, y + 8 - 4 * grid);
        Patch {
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
    pub fn place(self, tile: usize) -> (usize, usize) {
        (2 * tile % self.across, 2 * tile / self.across)
    }

    /// `None` in the top or side border, and beyond the board.
    #[inline]
    pub fn tile_at(self, column: usize, row: usize) -> Option<usize> {
        ((1..self.across).contains(&column) && (1..self.down).contains(&row))
            .then(|| self.tile(column, row))
    }

    /// The top left square of a tile, which may be off the board.
    #[inline]
    pub fn corner(self, tile: usize) -> Square {
        let edge = |place: usize| i32::try_from(4 * place).unwrap_or(i32::MAX) - 8;
        let (column, row) = self.place(tile);
        Square { x: edge(column), y: edge(row) }
    }

    pub fn squares(self, Patch { tile, mut bits }: Patch) -> impl Iterator<Item = Square> {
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

#[derive(Debug, Default)]
pub struct Terrain {
    size: Option<BoardSize>,
    tiling: Tiling,
    open: Vec<u64>,
}

impl Terrain {
    /// Becomes an open board of this size, in the same buffer.
    pub fn open_up(&mut self, size: BoardSize) -> &Self {
        if self.size != Some(size) {
            self.fill_first_grid(size);
            self.copy_to_second_grid();
        }
        self
    }

    /// A board without the listed squares, which must be on it, or those set in a row-major bitmap.
    pub fn with_blocked(size: BoardSize, list: &[Square], bitmap: &[u8]) -> Self {
        let mut terrain = Self::default();
        terrain.fill_first_grid(size);
        for &square in list {
            let Patch { tile, bits } = terrain.tiling.patch(square, 0);
            terrain.open[tile] &= !bits;
        }
        if !bitmap.is_empty() {
            for y in 0..size.height() {
                let first = y * size.width();
                let (bytes, mut row) = (&bitmap[first / 8..], terrain.row(size, y).iter_mut());
                // Bits past the end of a row fall on squares that are not open anyway.
                let block = |tile: &mut u64, pair: [u8; 2]| {
                    let line = u16::from_le_bytes(pair) >> (first % 8) & 0xff;
                    *tile &= !(u64::from(line) << (y % 8 * 8));
                };
                bytes.array_windows().zip(&mut row).for_each(|(&pair, tile)| block(tile, pair));
                row.zip(bytes.last()).for_each(|(tile, &last)| block(tile, [last, 0]));
            }
        }
        terrain.copy_to_second_grid();
        terrain
    }

    pub fn tiling(&self) -> Tiling {
        self.tiling
    }

    pub fn open(&self) -> &[u64] {
        &self.open
    }

    /// Whether a square of the board can be landed on.
    pub fn is_open(&self, square: Square) -> bool {
        let Patch { tile, bits } = self.tiling.patch(square, 0);
        self.open[tile] & bits != 0
    }

    fn fill_first_grid(&mut self, size: BoardSize) {
        (self.size, self.tiling) = (Some(size), Tiling::of(size));
        self.open.clear();
        self.open.resize(self.tiling.tiles(), 0);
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
