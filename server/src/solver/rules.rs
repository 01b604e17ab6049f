//! What the cases of one request share: the piece and the blocked squares.

use std::sync::OnceLock;

use bytes::Bytes;

use super::{Leaper, Size, Square, terrain::Terrain};

#[derive(Debug)]
pub struct Rules {
    pub leaper: Leaper,
    /// `None` on an open board. Otherwise every case must have the obstacles' size.
    pub obstacles: Option<Box<Obstacles>>,
}

impl Rules {
    /// The memory that these take once they have been searched.
    pub fn bytes(&self) -> usize {
        self.obstacles.as_deref().map_or(0, |Obstacles { size, list, bitmap, .. }| {
            size_of_val(&list[..]) + bitmap.len() + 8 * Terrain::tiles_for(*size)
        })
    }
}

/// The blocked squares of a board, as they were sent.
#[derive(Debug)]
pub struct Obstacles {
    size: Size,
    list: Vec<Square>,
    bitmap: Bytes,
    terrain: OnceLock<Terrain>,
}

impl Obstacles {
    /// `None` if nothing is blocked. The listed squares must be on the board.
    pub fn new(size: Size, list: Vec<Square>, bitmap: Bytes) -> Option<Box<Self>> {
        let any_blocked = !list.is_empty() || bitmap.iter().any(|&byte| byte != 0);
        any_blocked.then(|| Box::new(Self { size, list, bitmap, terrain: OnceLock::new() }))
    }

    /// Prepared by the first search that needs it, and shared with the rest.
    pub(super) fn terrain(&self) -> &Terrain {
        self.terrain.get_or_init(|| Terrain::with_blocked(self.size, &self.list, &self.bitmap))
    }
}
