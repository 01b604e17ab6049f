//! A request's board and piece, with the solver's cache for them.

use std::sync::{Arc, Weak};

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
    /// Finds the prepared board, which lives for as long as `retained` or any job refers to it.
    current: Mutex<Weak<PreparedBoard>>,
    /// Keeps the prepared board between jobs, until the budget needs its memory. This has a lock of
    /// its own, because a worker may reclaim memory while it has `current` locked.
    retained: Mutex<Option<Arc<PreparedBoard>>>,
}

/// What a job needs in order to search a board.
pub struct PreparedBoard {
    /// Its reservation is for the bitboard. The distance maps are reserved from `map_memory`.
    pub cache: Reserved<BoardCache>,
    map_memory: Arc<MapMemory>,
    board: Weak<SharedBoard>,
}

impl SharedBoard {
    pub fn new(rules: BoardRules, call: &Call) -> Result<Arc<Self>, Status> {
        let rules = call.reserve_now(rules.bytes())?.attach(rules);
        Ok(Arc::new(Self { rules, current: Mutex::default(), retained: Mutex::default() }))
    }

    /// Runs on a worker, so that a job that is still queued holds no memory for a bitboard.
    pub fn prepare(
        self: &Arc<Self>,
        memory: &JobMemory,
        task: &dyn Task,
    ) -> Result<Arc<PreparedBoard>, Interrupted> {
        // The lock is held while reserving, or every worker would reserve a bitboard of its own.
        let mut current = self.current.lock();
        let prepared = if let Some(prepared) = current.upgrade() {
            prepared
        } else {
            let for_bitboard = memory.reserve(self.rules.bitboard_bytes(), task)?;
            let prepared = PreparedBoard::new(self, for_bitboard, memory.call());
            *current = Arc::downgrade(&prepared);
            prepared
        };
        // The board is retained before it is queued for reclaiming. Otherwise it could be reclaimed
        // between the two steps, and then be retained with nothing left to reclaim it.
        self.retained.lock().get_or_insert_with(|| Arc::clone(&prepared));
        prepared.map_memory.mark_used();
        Ok(prepared)
    }
}

impl PreparedBoard {
    fn new(board: &Arc<SharedBoard>, for_bitboard: Reservation, call: &Call) -> Arc<Self> {
        let budget = call.account().budget();
        Arc::new_cyclic(|this| {
            let map_memory = Arc::new(MapMemory {
                budget: Arc::clone(budget),
                reservation: Reservation::empty(&Account::for_cache(budget)).into(),
                owner: this.clone(),
                registration: Mutex::default(),
            });
            let pool: Arc<dyn MemoryPool> = map_memory.clone();
            let cache = for_bitboard.attach(BoardCache::new(board.rules.clone(), &pool));
            Self { cache, map_memory, board: Arc::downgrade(board) }
        })
    }
}

impl Reclaimable for PreparedBoard {
    /// Drops the maps now, and the bitboard when no job is using it. A job that is using it can build
    /// maps again once the shortage is over.
    fn reclaim(&self) -> usize {
        if let Some(board) = self.board.upgrade() {
            *board.retained.lock() = None;
        }
        self.cache.clear();
        self.map_memory.reserved()
    }
}

/// The part of the budget that one board's distance maps hold.
struct MapMemory {
    budget: Arc<Budget>,
    reservation: Mutex<Reservation>,
    owner: Weak<PreparedBoard>,
    registration: Mutex<Option<Registration>>,
}

impl MapMemory {
    /// Puts the board last among the caches to reclaim. Reclaiming a board takes it off that queue,
    /// so this is called whenever the board is used or has more to give back.
    fn mark_used(&self) {
        let mut registration = self.registration.lock();
        if !registration.as_ref().is_some_and(Registration::is_newest) {
            *registration = Some(self.budget.register_cache(self.owner.clone()));
        }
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
        self.mark_used();
        Ok(())
    }

    fn release(&self, bytes: usize) {
        drop(self.reservation.lock().split(bytes));
    }

    fn reserved(&self) -> usize {
        self.reservation.lock().bytes()
    }
}
