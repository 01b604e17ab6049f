//! What has been learned of one board and piece, for all the cases that share them.
//!
//! Every worker that has one of those cases consults it. The lock is never held over a flood or a
//! search, so while one worker floods, the others go on with the cases that it will not answer.

pub mod admission;
pub mod bounds;
pub mod distance_map;
pub mod landmarks;
mod store;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use self::{
    admission::SearchReport,
    distance_map::CachedMap,
    landmarks::Landmarks,
    store::{BuildJob, MapStore},
};
use crate::{
    bfs::{bitboard::Bitboard, frontier::Graph},
    board::{BoardRules, Case, Moves, Square},
    memory::{MemoryPool, Reserved},
    task::{Interrupted, Task},
};

/// Any more searches from one square wait to see whether these earn it a flood. Otherwise each
/// worker would pay for a search before the first had shown what one costs.
const MAX_SEARCHES_PER_ENDPOINT: usize = 2;

/// How long a worker waits for others before it looks for other work.
const WAIT: Duration = Duration::from_millis(5);

/// The bitboard and the cached distance maps of one board and piece.
pub struct BoardCache {
    rules: BoardRules,
    bitboard: OnceLock<Bitboard>,
    state: Mutex<State>,
    /// A search or a flood has ended.
    progress: Condvar,
}

struct State {
    /// `None` once it has been forgotten.
    store: Option<MapStore>,
    /// The ends of each search that is under way.
    searching: Vec<[Square; 2]>,
}

/// How to answer a case.
pub enum Lookup<'a> {
    /// One of its ends is this flood's source.
    Hit(Moves, Arc<Reserved<CachedMap>>),
    Miss(Searching<'a>, Option<Arc<Landmarks>>),
    /// The time has gone to a flood instead, or to waiting for one.
    AskAgain {
        has_built_map: bool,
    },
}

/// A search that is under way, until this is dropped.
pub struct Searching<'a> {
    cache: &'a BoardCache,
    ends: [Square; 2],
    pub report: Option<SearchReport<'a>>,
}

impl BoardCache {
    /// An empty cache, whose maps take their memory from `memory`.
    pub fn new(rules: BoardRules, memory: &Arc<dyn MemoryPool>) -> Self {
        let state = State { store: Some(MapStore::new(memory)), searching: Vec::new() };
        Self { rules, bitboard: OnceLock::new(), state: state.into(), progress: Condvar::new() }
    }

    /// The board and piece.
    pub fn rules(&self) -> &BoardRules {
        &self.rules
    }

    /// Gives up its floods for good. Those that workers are using go when they are done.
    pub fn close(&self) {
        self.state.lock().store = None;
    }

    /// Prepared by the first search that needs it. `None` on an open board.
    pub(crate) fn bitboard(&self) -> Option<&Bitboard> {
        let obstacles = self.rules.obstacles.as_ref()?;
        Some(self.bitboard.get_or_init(|| obstacles.bitboard()))
    }

    pub(crate) fn look_up(
        &self,
        graph: Graph,
        case: Case,
        task: &dyn Task,
    ) -> Result<Lookup<'_>, Interrupted> {
        let (mut state, ends, mut landmarks) = (self.state.lock(), case.ends(), None);
        let State { store, searching } = &mut *state;
        if let Some(store) = store
            && store.turn_to(case.size, graph.leaper)
        {
            if let Some((moves, map)) = store.look_up(graph, case) {
                return Ok(Lookup::Hit(moves, map));
            }
            if let Some(job) = store.take_job(case) {
                drop(state);
                let has_built_map = self.build_step(job, graph, task)?;
                return Ok(Lookup::AskAgain { has_built_map });
            }
            let is_crowded = |end: &Square| {
                searching.iter().filter(|it| it.contains(end)).count() >= MAX_SEARCHES_PER_ENDPOINT
            };
            if store.is_building_from_either(ends)
                || (!store.is_starved() && ends.iter().any(is_crowded))
            {
                self.progress.wait_for(&mut state, WAIT);
                return Ok(Lookup::AskAgain { has_built_map: false });
            }
            landmarks = store.landmarks();
        }
        searching.push(ends);
        Ok(Lookup::Miss(Searching { cache: self, ends, report: None }, landmarks))
    }

    /// Takes a flood one stretch further, and says whether that has finished it.
    fn build_step(
        &self,
        mut job: Box<BuildJob>,
        graph: Graph,
        task: &dyn Task,
    ) -> Result<bool, Interrupted> {
        let is_finished = job.builder.build_step(graph, task);
        if is_finished == Ok(true) {
            let map = job.finish(graph.tiling());
            _ = self.store().map(|mut store| store.keep(map));
            self.progress.notify_all();
        } else {
            _ = self.store().map(|mut store| store.hand_back(job));
        }
        is_finished
    }

    fn store(&self) -> Option<impl std::ops::DerefMut<Target = MapStore>> {
        MutexGuard::try_map(self.state.lock(), |state| state.store.as_mut()).ok()
    }
}

impl Drop for Searching<'_> {
    fn drop(&mut self) {
        let State { store, searching } = &mut *self.cache.state.lock();
        if let Some(at) = searching.iter().position(|&ends| ends == self.ends) {
            searching.swap_remove(at);
        }
        if let Some((store, report)) = store.as_mut().zip(self.report) {
            store.record_search(report);
        }
        self.cache.progress.notify_one();
    }
}
