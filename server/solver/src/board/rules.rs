//! The piece and the blocked squares, which many cases share.

use std::sync::Arc;

use bytes::Bytes;

use super::{BoardSize, Leaper, Square};
use crate::bfs::bitboard::Bitboard;

/// A piece and the squares that it may not land on. Clones share the obstacles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardRules {
    /// The piece.
    pub leaper: Leaper,
    /// `None` on an open board. Otherwise every case must have the obstacles' size.
    pub obstacles: Option<Arc<Obstacles>>,
}

impl BoardRules {
    /// A knight on an open board.
    pub const PLAIN: Self = Self { leaper: Leaper::KNIGHT, obstacles: None };

    /// The memory that the obstacles take, in the form that they were given.
    pub fn bytes(&self) -> usize {
        self.obstacles.as_ref().map_or(0, |it| size_of_val(&it.list[..]) + it.bitmap.len())
    }

    /// The memory of the bitboard that the first search builds from the obstacles.
    pub fn bitboard_bytes(&self) -> usize {
        self.obstacles.as_ref().map_or(0, |obstacles| Bitboard::bytes(obstacles.size))
    }
}

/// The blocked squares of a board, as a list, a bitmap or both.
#[derive(Debug, PartialEq, Eq)]
pub struct Obstacles {
    size: BoardSize,
    list: Vec<Square>,
    bitmap: Bytes,
}

impl Obstacles {
    /// Returns `None` if nothing is blocked. The listed squares must be on the board. The bitmap
    /// must be empty, or have a bit for every square, row by row and least significant bit first.
    pub fn new(size: BoardSize, list: Vec<Square>, bitmap: Bytes) -> Option<Arc<Self>> {
        let any_blocked = !list.is_empty() || bitmap.iter().any(|&byte| byte != 0);
        any_blocked.then(|| Arc::new(Self { size, list, bitmap }))
    }

    pub(crate) fn bitboard(&self) -> Bitboard {
        Bitboard::with_blocked(self.size, &self.list, &self.bitmap)
    }
}
