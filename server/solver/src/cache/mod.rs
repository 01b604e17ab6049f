//! The cache of distance maps, which lets the cases of one board and piece share their searches.
//!
//! - [`distance_map`] is the distance from one square to all. The map of a start or a target
//!   answers every case with that endpoint.
//! - [`landmarks`] are maps from other squares, which give [`bounds`] to the remaining searches.
//! - [`admission`] decides which maps are worth their cost, and [`build`] builds one.
//! - [`store`] keeps one board size's maps, and decides whether a case hits, builds, searches or
//!   parks.
//! - [`lru`] shares memory between all boards.
//!
//! Many workers may use one [`BoardCache`] at once. Its lock is never held during a search or a
//! step of a build, and no worker waits for another: a case that needs another's result is parked.

pub mod admission;
pub mod bounds;
mod build;
pub mod distance_map;
pub mod landmarks;
mod lazy_bitboard;
pub mod lru;
mod packed_landmarks;
mod store;

use std::{mem, sync::Arc};

use parking_lot::Mutex;

use self::{
    admission::SearchReport,
    build::BuildJob,
    distance_map::CachedMap,
    landmarks::Landmarks,
    lazy_bitboard::LazyBitboard,
    lru::{Lru, Tick},
    store::{MapStore, Plan},
};
use crate::{
    bfs::{bitboard::Bitboard, frontier::Graph},
    board::{BoardRules, Case, Moves, Query},
    memory::{MemoryPool, Reserved},
    task::{Interrupted, Task},
};

/// With no obstacles, each case may have a board size of its own. This many sizes have a store.
const MAX_SIZES: usize = 8;

/// The bitboard and the cached distance maps of one board and piece.
pub struct BoardCache {
    rules: BoardRules,
    bitboard: LazyBitboard,
    memory: Arc<dyn MemoryPool>,
    /// The most recently used store is last.
    stores: Mutex<Vec<MapStore>>,
}

/// What the cache had for a case.
pub enum Lookup<'a> {
    /// The answer, and the map that gave it if that is still cached.
    Hit(Moves, Option<Arc<Reserved<CachedMap>>>),
    /// The case needs a search, which these landmarks can prune.
    Miss(SearchGuard<'a>, Option<Arc<Landmarks>>),
    /// The time went to a step of a build instead, so the case must be asked again.
    BuildStep { is_last: bool },
}

/// Marks a search as in progress until it is dropped, and then gives its report to the cache.
pub struct SearchGuard<'a> {
    cache: &'a BoardCache,
    store: Option<Tick>,
    case: Case,
    pub report: Option<SearchReport<'a>>,
}

/// Ends a step of a build when it is dropped, so that even a panic leaves no case parked for ever.
struct StepGuard<'a> {
    cache: &'a BoardCache,
    store: Option<Tick>,
    unfinished: Option<Box<BuildJob>>,
}

impl BoardCache {
    /// An empty cache, whose maps take their memory from `memory`.
    pub fn new(rules: BoardRules, memory: &Arc<dyn MemoryPool>) -> Self {
        Self {
            rules,
            bitboard: LazyBitboard::default(),
            memory: Arc::clone(memory),
            stores: Mutex::default(),
        }
    }

    /// The board and piece.
    pub fn rules(&self) -> &BoardRules {
        &self.rules
    }

    /// Drops the maps and any build, to free their memory. One that a worker is using goes when
    /// that worker has finished its step or its search. Later cases may build maps again.
    pub fn clear(&self) {
        let stores = mem::take(&mut *self.stores.lock());
        drop(stores);
    }

    /// The first search builds the bitboard. An open board has none.
    pub(crate) fn bitboard(&self, task: &dyn Task) -> Result<Option<&Bitboard>, Interrupted> {
        self.rules
            .obstacles
            .as_ref()
            .map(|obstacles| self.bitboard.get(obstacles, task))
            .transpose()
    }

    pub(crate) fn look_up(
        &self,
        lru: &Arc<Lru>,
        graph: Graph,
        query: Query,
        task: &dyn Task,
    ) -> Result<Lookup<'_>, Interrupted> {
        let mut stores = self.stores.lock();
        let store = self.store_for(&mut stores, lru, graph);
        let id = store.as_deref().map(MapStore::id);
        let plan = store.map_or(Plan::Search(None), |store| store.plan(graph, query, task));
        drop(stores);
        match plan {
            Plan::Hit(moves, map) => Ok(Lookup::Hit(moves, map)),
            Plan::Search(landmarks) => {
                let guard = SearchGuard { cache: self, store: id, case: query.case, report: None };
                Ok(Lookup::Miss(guard, landmarks))
            }
            Plan::Build(job) => Ok(Lookup::BuildStep { is_last: self.step(id, job, graph, task)? }),
            Plan::Park => Err(Interrupted::Parked),
        }
    }

    /// Finds or makes the store for a graph's size. A new one replaces the least recently used
    /// that has no maps, or failing that, no build.
    fn store_for<'a>(
        &self,
        stores: &'a mut Vec<MapStore>,
        lru: &Arc<Lru>,
        graph: Graph,
    ) -> Option<&'a mut MapStore> {
        if let Some(index) = stores.iter().rposition(|store| store.size() == graph.tiling.size()) {
            stores[index..].rotate_left(1);
        } else {
            if stores.len() == MAX_SIZES {
                let replaceable = stores.iter().enumerate().filter(|(_, it)| !it.is_building());
                let (index, _) = replaceable.min_by_key(|(_, store)| store.has_maps())?;
                stores.remove(index);
            }
            stores.reserve_exact(1);
            stores.push(MapStore::new(graph, lru, &self.memory));
        }
        stores.last_mut()
    }

    /// Does one step of a build, and returns whether that has finished the map.
    fn step(
        &self,
        store: Option<Tick>,
        mut job: Box<BuildJob>,
        graph: Graph,
        task: &dyn Task,
    ) -> Result<bool, Interrupted> {
        let mut guard = StepGuard { cache: self, store, unfinished: None };
        let is_finished = job.builder.build_step(graph, task)?;
        if is_finished {
            let built = job.finish(graph);
            self.with_store(store, |store| store.insert(built));
        } else {
            guard.unfinished = Some(job);
        }
        Ok(is_finished)
    }

    /// Does nothing if the store has been dropped meanwhile.
    fn with_store(&self, id: Option<Tick>, update: impl FnOnce(&mut MapStore)) {
        let mut stores = self.stores.lock();
        if let Some(store) = stores.iter_mut().rfind(|store| Some(store.id()) == id) {
            update(store);
        }
    }
}

impl Drop for SearchGuard<'_> {
    fn drop(&mut self) {
        let Self { cache, store, case, report } = *self;
        cache.with_store(store, |store| store.end_search(case.ends(), report));
    }
}

impl Drop for StepGuard<'_> {
    fn drop(&mut self) {
        self.cache.with_store(self.store, |store| store.end_step(self.unfinished.take()));
    }
}
