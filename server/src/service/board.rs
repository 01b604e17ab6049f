//! A request's board and piece, with the solver's cache for them.

use std::sync::{
    Arc, Weak,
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

#[derive(Clone)]
struct RegisteredCache {
    /// Its reservation is for the bitboard. The distance maps are reserved from `map_memory`.
    cache: Arc<Reserved<BoardCache>>,
    map_memory: Arc<MapMemory>,
}

/// What a job needs in order to search a board. It lives as long as the job.
pub struct PreparedBoard {
    pub cache: Arc<Reserved<BoardCache>>,
    /// This is dropped after `cache`, when the job no longer keeps the bitboard from being reclaimed.
    _register: RegisterOnDrop,
    _board: Arc<SharedBoard>,
}

struct RegisterOnDrop(Arc<MapMemory>);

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
        let registered = if let Some(registered) = &*slot {
            registered
        } else {
            let for_bitboard = memory.reserve(self.rules.bitboard_bytes(), task)?;
            self.has_cache.store(true, Relaxed);
            slot.insert(self.new_cache(for_bitboard, memory.call()))
        };
        registered.map_memory.register();
        Ok(PreparedBoard {
            cache: Arc::clone(&registered.cache),
            _register: RegisterOnDrop(Arc::clone(&registered.map_memory)),
            _board: Arc::clone(self),
        })
    }

    fn new_cache(self: &Arc<Self>, for_bitboard: Reservation, call: &Call) -> RegisteredCache {
        let budget = call.account().budget();
        let for_maps = Reservation::empty(&Account::for_cache(budget));
        let map_memory = Arc::new(MapMemory {
            budget: Arc::clone(budget),
            reservation: for_maps.into(),
            board: Arc::downgrade(self),
            registration: Mutex::default(),
        });
        let pool: Arc<dyn MemoryPool> = map_memory.clone();
        let cache = BoardCache::new(self.rules.clone(), &pool);
        RegisteredCache { cache: Arc::new(for_bitboard.attach(cache)), map_memory }
    }
}

impl Drop for RegisterOnDrop {
    fn drop(&mut self) {
        self.0.register();
    }
}

impl Reclaimable for SharedBoard {
    /// Drops the maps, and the bitboard too unless a job is using it. Such a job keeps its cache, so
    /// it can build maps again once the shortage is over.
    fn reclaim(&self) -> usize {
        if !self.has_cache.swap(false, Relaxed) {
            return 0;
        }
        let mut slot = self.cache.lock();
        let Some(RegisteredCache { cache, map_memory }) = slot.clone() else { return 0 };
        // The slot and the line above hold one reference each.
        if Arc::strong_count(&cache) > 2 {
            self.has_cache.store(true, Relaxed);
        } else {
            *slot = None;
        }
        drop(slot);
        cache.clear();
        map_memory.reserved()
    }
}

/// The part of the budget that one board's distance maps hold.
struct MapMemory {
    budget: Arc<Budget>,
    reservation: Mutex<Reservation>,
    board: Weak<SharedBoard>,
    registration: Mutex<Option<Registration>>,
}

impl MapMemory {
    /// Puts the board last among the caches to reclaim. Reclaiming a board takes it off that queue,
    /// so this is called whenever the board is used or may have more to give back.
    fn register(&self) {
        *self.registration.lock() = Some(self.budget.register_cache(self.board.clone()));
    }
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
        if !is_reserved {
            return Err(self.budget.shortfall(bytes, priority));
        }
        self.register();
        Ok(())
    }

    fn release(&self, bytes: usize) {
        drop(self.reservation.lock().split(bytes));
    }

    fn reserved(&self) -> usize {
        self.reservation.lock().bytes()
    }
}
