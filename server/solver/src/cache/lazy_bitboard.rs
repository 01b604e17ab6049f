//! A board's bitboard, which its first search builds while the others are parked.

use std::{sync::OnceLock, task::Waker};

use parking_lot::Mutex;

use crate::{
    bfs::bitboard::Bitboard,
    board::Obstacles,
    task::{Interrupted, Task},
};

#[derive(Default)]
pub struct LazyBitboard {
    bitboard: OnceLock<Bitboard>,
    /// The parked tasks. `Some` while a worker is building the bitboard.
    parked: Mutex<Option<Vec<Waker>>>,
}

/// Wakes the parked tasks when it is dropped, even by a panic.
struct BuildGuard<'a>(&'a LazyBitboard);

impl LazyBitboard {
    pub fn get(&self, obstacles: &Obstacles, task: &dyn Task) -> Result<&Bitboard, Interrupted> {
        if let Some(bitboard) = self.bitboard.get() {
            return Ok(bitboard);
        }
        match &mut *self.parked.lock() {
            Some(parked) => {
                task.park_in(parked);
                return Err(Interrupted::Parked);
            }
            nobody_is_building => *nobody_is_building = Some(Vec::new()),
        }
        let _guard = BuildGuard(self);
        Ok(self.bitboard.get_or_init(|| obstacles.bitboard()))
    }
}

impl Drop for BuildGuard<'_> {
    fn drop(&mut self) {
        let parked = self.0.parked.lock().take();
        parked.into_iter().flatten().for_each(Waker::wake);
    }
}
