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

#[cfg(test)]
mod tests {
    use std::sync::{Arc, atomic::Ordering::Relaxed};

    use super::*;
    use crate::{
        board::{BoardSize, Square},
        tests::Woken,
    };

    #[test]
    fn a_search_is_parked_during_a_build_and_takes_over_one_that_was_abandoned() {
        let size = BoardSize::new(8, 8).unwrap();
        let obstacles = Obstacles::new(size, vec![Square::default()], bytes::Bytes::new()).unwrap();
        let task = Arc::<Woken>::default();
        let lazy = LazyBitboard { parked: Some(Vec::new()).into(), ..LazyBitboard::default() };
        let build = BuildGuard(&lazy);
        assert_eq!(lazy.get(&obstacles, &task).err(), Some(Interrupted::Parked));
        assert!(!task.0.load(Relaxed));

        drop(build);
        assert!(task.0.load(Relaxed));
        assert_eq!(lazy.get(&obstacles, &task).unwrap().open(), obstacles.bitboard().open());
    }
}
