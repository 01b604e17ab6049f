//! What the cases of one request share: the piece and the blocked squares.

use std::sync::Arc;

use bytes::Bytes;

use super::{BoardSize, Leaper, Square};
use crate::bfs::bitboard::{Terrain, Tiling};

/// Clones share their obstacles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardRules {
    pub leaper: Leaper,
    /// `None` on an open board. Otherwise every case must have the obstacles' size.
    pub obstacles: Option<Arc<Obstacles>>,
}

impl BoardRules {
    /// A knight on an open board.
    pub const PLAIN: Self = Self { leaper: Leaper::KNIGHT, obstacles: None };

    /// The memory that these take.
    pub fn bytes(&self) -> usize {
        self.obstacles.as_ref().map_or(0, |it| size_of_val(&it.list[..]) + it.bitmap.len())
    }

    /// The memory that they take besides, once they have been searched.
    pub fn bitboard_bytes(&self) -> usize {
        let tiles = self.obstacles.as_ref().map_or(0, |it| Tiling::of(it.size).tiles());
        tiles.saturating_mul(size_of::<u64>())
    }
}

/// The blocked squares of a board, as they were sent.
#[derive(Debug, PartialEq, Eq)]
pub struct Obstacles {
    size: BoardSize,
    list: Vec<Square>,
    bitmap: Bytes,
}

impl Obstacles {
    /// `None` if nothing is blocked. The listed squares must be on the board.
    pub fn new(size: BoardSize, list: Vec<Square>, bitmap: Bytes) -> Option<Arc<Self>> {
        let any_blocked = !list.is_empty() || bitmap.iter().any(|&byte| byte != 0);
        any_blocked.then(|| Arc::new(Self { size, list, bitmap }))
    }

    pub(crate) fn terrain(&self) -> Terrain {
        Terrain::with_blocked(self.size, &self.list, &self.bitmap)
    }
}
