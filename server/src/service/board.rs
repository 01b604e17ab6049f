//! A request's board and piece, with the solver's cache for them.

use std::sync::Arc;

use knight_server_runtime::{
    Account, Call, Priority, Reclaimable, Registration, Reservation, Reserved,
};
use knight_solver::internal::{BoardCache, BoardRules, Interrupted, MemoryPool, Task};
use parking_lot::Mutex;
use tonic::Status;

use super::job_memory::JobMemory;

/// Consecutive requests of a stream that have the same board and piece share one of these, so they
/// share its memory and its cached distance maps.
pub struct SharedBoard {
    pub rules: Reserved<BoardRules>,
    /// Made for the first search, and dropped if the budget needs its memory.
    cache: Mutex<Option<RegisteredCache>>,
}

struct RegisteredCache {
    /// Its reservation is for the bitboard. The distance maps are reserved from `map_memory`.
    cache: Arc<Reserved<BoardCache>>,
    map_memory: Arc<dyn MemoryPool>,
    _reclaimable: Registration,
}

/// What a job needs in order to search a board. It lives as long as the job.
pub struct PreparedBoard {
    pub cache: Arc<Reserved<BoardCache>>,
    _board: Arc<SharedBoard>,
}

impl SharedBoard {
    pub fn new(rules: BoardRules, call: &Call) -> Result<Arc<Self>, Status> {
        let rules = call.reserve_now(rules.bytes())?.attach(rules);
        Ok(Arc::new(Self { rules, cache: Mutex::default() }))
    }

    /// Runs on a worker, so that a job that is still queued holds no memory for a bitboard.
    pub fn prepare(
        self: &Arc<Self>,
        memory: &JobMemory,
        task: &dyn Task,
    ) -> Result<PreparedBoard, Interrupted> {
        // The lock is held while reserving, or every worker would reserve a bitboard of its own.
        let mut slot = self.cache.lock();
        let registered = if let Some(registered) = &*slot {
            registered
        } else {
            let for_bitboard = memory.reserve(self.rules.bitboard_bytes(), task)?;
            slot.insert(self.new_cache(for_bitboard, memory.call()))
        };
        Ok(PreparedBoard { cache: Arc::clone(&registered.cache), _board: Arc::clone(self) })
    }

    fn new_cache(self: &Arc<Self>, for_bitboard: Reservation, call: &Call) -> RegisteredCache {
        let budget = call.account().budget();
        let for_maps = Reservation::empty(&Account::for_cache(budget));
        let map_memory: Arc<dyn MemoryPool> = Arc::new(MapMemory(for_maps.into()));
        RegisteredCache {
            cache: Arc::new(for_bitboard.attach(BoardCache::new(self.rules.clone(), &map_memory))),
            map_memory,
            _reclaimable: budget.register_cache(Arc::<Self>::downgrade(self)),
        }
    }
}

impl Reclaimable for SharedBoard {
    fn reclaim(&self) -> usize {
        let Some(RegisteredCache { cache, map_memory, .. }) = self.cache.lock().take() else {
            return 0;
        };
        cache.close();
        map_memory.reserved()
    }
}

/// The part of the budget that one board's distance maps hold.
struct MapMemory(Mutex<Reservation>);

impl MemoryPool for MapMemory {
    fn try_reserve(&self, bytes: usize) -> bool {
        let reservation = &mut *self.0.lock();
        reservation.try_resize(reservation.bytes().saturating_add(bytes), Priority::BestEffort)
    }

    fn release(&self, bytes: usize) {
        drop(self.0.lock().split(bytes));
    }

    fn reserved(&self) -> usize {
        self.0.lock().bytes()
    }
}
