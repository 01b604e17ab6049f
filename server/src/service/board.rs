//! A request's board and piece, with the solver's cache for them.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use knight_server_runtime::{
    Account, Budget, Call, Priority, Reclaimable, Registration, Reservation, Reserved,
};
use knight_solver::internal::{self, BoardCache, BoardRules, Interrupted, MemoryPool, Task};
use parking_lot::Mutex;
use tonic::Status;

use super::job_memory::JobMemory;

/// Consecutive requests of a stream that have the same board and piece share one of these, so they
/// share its memory and its cached distance maps.
pub struct SharedBoard {
    pub rules: Reserved<BoardRules>,
    /// Made for the first search, and dropped if the budget needs its memory.
    cache: Mutex<Option<RegisteredCache>>,
    /// Lets `reclaim` skip the lock of an empty `cache`, whose holder may itself be reclaiming.
    has_cache: AtomicBool,
}

struct RegisteredCache {
    /// Its reservation is for the bitboard. The distance maps are reserved from `map_memory`.
    cache: Arc<Reserved<BoardCache>>,
    map_memory: Arc<dyn MemoryPool>,
    registration: Registration,
}

/// What a job needs in order to search a board. It lives as long as the job.
pub struct PreparedBoard {
    pub cache: Arc<Reserved<BoardCache>>,
    _board: Arc<SharedBoard>,
}

impl SharedBoard {
    pub fn new(rules: BoardRules, call: &Call) -> Result<Arc<Self>, Status> {
        let rules = call.reserve_now(rules.bytes())?.attach(rules);
        Ok(Arc::new(Self { rules, cache: Mutex::default(), has_cache: false.into() }))
    }

    /// Runs on a worker, so that a job that is still queued holds no memory for a bitboard.
    pub fn prepare(
        self: &Arc<Self>,
        memory: &JobMemory,
        task: &dyn Task,
    ) -> Result<PreparedBoard, Interrupted> {
        // The lock is held while reserving, or every worker would reserve a bitboard of its own.
        let mut slot = self.cache.lock();
        let registered = if let Some(registered) = &mut *slot {
            // Registering again makes the least recently used board the first to be reclaimed.
            registered.registration = self.register(memory.call());
            registered
        } else {
            let for_bitboard = memory.reserve(self.rules.bitboard_bytes(), task)?;
            self.has_cache.store(true, Relaxed);
            slot.insert(self.new_cache(for_bitboard, memory.call()))
        };
        Ok(PreparedBoard { cache: Arc::clone(&registered.cache), _board: Arc::clone(self) })
    }

    fn new_cache(self: &Arc<Self>, for_bitboard: Reservation, call: &Call) -> RegisteredCache {
        let budget = call.account().budget();
        let for_maps = Reservation::empty(&Account::for_cache(budget));
        let map_memory: Arc<dyn MemoryPool> =
            Arc::new(MapMemory { budget: Arc::clone(budget), reservation: for_maps.into() });
        RegisteredCache {
            cache: Arc::new(for_bitboard.attach(BoardCache::new(self.rules.clone(), &map_memory))),
            map_memory,
            registration: self.register(call),
        }
    }

    fn register(self: &Arc<Self>, call: &Call) -> Registration {
        call.account().budget().register_cache(Arc::<Self>::downgrade(self))
    }
}

impl Reclaimable for SharedBoard {
    fn reclaim(&self) -> usize {
        let taken = self.has_cache.swap(false, Relaxed).then(|| self.cache.lock().take()).flatten();
        let Some(RegisteredCache { cache, map_memory, .. }) = taken else { return 0 };
        cache.close();
        map_memory.reserved()
    }
}

/// The part of the budget that one board's distance maps hold.
struct MapMemory {
    budget: Arc<Budget>,
    reservation: Mutex<Reservation>,
}

impl MemoryPool for MapMemory {
    fn try_reserve(&self, bytes: usize, priority: internal::Priority) -> Result<(), usize> {
        let priority = match priority {
            internal::Priority::Speculative => Priority::BestEffort,
            // A burst of large requests can fill half of the budget alone, and needs maps the most.
            internal::Priority::Needed => Priority::Elevated,
        };
        let reservation = &mut *self.reservation.lock();
        let is_reserved =
            reservation.try_resize(reservation.bytes().saturating_add(bytes), priority);
        if is_reserved { Ok(()) } else { Err(self.budget.shortfall(bytes, priority)) }
    }

    fn release(&self, bytes: usize) {
        drop(self.reservation.lock().split(bytes));
    }

    fn reserved(&self) -> usize {
        self.reservation.lock().bytes()
    }
}
