//! A piece on a board, which is what every search is given.

use super::{
    bitboard::{Bitboard, TileMask, Tiling},
    slots::SparseSlots,
};
use crate::board::{BoardSize, Leaper, Square};

/// The graph to search: a piece on a board.
#[derive(Clone, Copy, Debug)]
pub struct Graph<'a> {
    pub tiling: Tiling,
    /// An open board can do without, and use [`Tiling::on_board`] instead.
    pub(super) bitboard: Option<&'a Bitboard>,
    pub leaper: Leaper,
}

impl<'a> Graph<'a> {
    /// The bitboard, if there is one, must be of this size.
    pub fn new(size: BoardSize, bitboard: Option<&'a Bitboard>, leaper: Leaper) -> Self {
        Self { tiling: Tiling::of(size), bitboard, leaper }
    }

    /// The number of tiles that a distance map has entries for.
    pub fn slots(self) -> usize {
        self.sparse_slots().map_or(self.tiling.tiles(), SparseSlots::count)
    }

    /// About how much work a search of the whole board takes. A knight's frontier passes each tile two
    /// or three times, and longer legs scatter it more.
    pub fn map_work(self) -> u64 {
        u64::from(self.leaper.long_leg().clamp(2, 16)) * self.slots() as u64
    }

    /// Where a distance map keeps the entries of a tile that has an open square.
    #[inline]
    pub fn slot(self, tile: usize) -> usize {
        self.sparse_slots().map_or(tile, |slots| slots.slot(tile))
    }

    #[inline]
    fn sparse_slots(self) -> Option<&'a SparseSlots> {
        self.bitboard?.sparse_slots()
    }

    /// Whether a square of the board can be landed on.
    #[inline]
    pub fn is_open(self, square: Square) -> bool {
        let TileMask { tile, bits } = self.mask(square);
        self.bitboard.is_none_or(|bitboard| bitboard.open()[tile] & bits != 0)
    }

    /// Returns false only if no route leads from an open square to another square of the board,
    /// which is blocked or which the piece's colour rules out.
    #[inline]
    pub fn may_join(self, start: Square, target: Square) -> bool {
        self.is_open(target) && self.leaper.min_moves(start.gap(target)).is_some()
    }

    /// Counts the open squares, in time proportional to the tiles.
    pub fn open_squares(self) -> usize {
        let size = self.tiling.size();
        self.bitboard.map_or(size.width() * size.height(), |bitboard| {
            // Each square is in both grids.
            bitboard.open().iter().map(|tile| tile.count_ones() as usize).sum::<usize>() / 2
        })
    }

    /// [`Self::is_open`], with a copy of the bitboard of its own.
    pub fn to_predicate(self) -> impl Fn(Square) -> bool + use<> {
        let (bitboard, tiling, leaper) = (self.bitboard.cloned(), self.tiling, self.leaper);
        move |square| Graph { tiling, bitboard: bitboard.as_ref(), leaper }.is_open(square)
    }

    pub fn bitboard_bytes(self) -> usize {
        self.bitboard.map_or(0, |bitboard| Bitboard::bytes(bitboard.size()))
    }

    /// A square's tile and bit, in the grid of its parity.
    #[inline]
    pub fn mask(self, square: Square) -> TileMask {
        self.tiling.mask(square, self.leaper.parity(square))
    }
}
