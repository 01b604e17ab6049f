//! A request's board and piece, with the solver's cache for them.

use std::sync::Arc;

use knight_server_runtime::{
    Account, Call, Priority, Reclaimable, Registration, Reservation, Reserved,
};
use knight_solver::internal::{BoardCache, BoardRules, MemoryPool};
use parking_lot::Mutex;
use tonic::Status;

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

    pub async fn prepare(self: &Arc<Self>, call: &Call) -> Result<PreparedBoard, Status> {
        let existing = self.cache.lock().as_ref().map(|registered| Arc::clone(&registered.cache));
        let cache = match existing {
            Some(cache) => cache,
            None => self.new_cache(call.reserve(self.rules.bitboard_bytes()).await?, call),
        };
        Ok(PreparedBoard { cache, _board: Arc::clone(self) })
    }

    fn new_cache(
        self: &Arc<Self>,
        for_bitboard: Reservation,
        call: &Call,
    ) -> Arc<Reserved<BoardCache>> {
        let budget = call.account().budget();
        let for_maps = Reservation::empty(&Account::for_cache(budget));
        let map_memory: Arc<dyn MemoryPool> = Arc::new(MapMemory(for_maps.into()));
        let cache = Arc::new(for_bitboard.attach(BoardCache::new(self.rules.clone(), &map_memory)));
        let mut slot = self.cache.lock();
        let registration = budget.register_cache(Arc::<Self>::downgrade(self));
        *slot = Some(RegisteredCache {
            cache: Arc::clone(&cache),
            map_memory,
            _reclaimable: registration,
        });
        cache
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
