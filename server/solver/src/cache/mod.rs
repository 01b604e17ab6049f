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
    distance_map::Flood,
    landmarks::Landmarks,
    store::{FloodStore, FloodTask},
};
use crate::{
    bfs::{bitboard::Terrain, frontier::Graph},
    board::{BoardRules, Case, Moves, Square},
    memory::{MemoryPool, Reserved},
    task::{Interrupted, Task},
};

/// Any more searches from one square wait to see whether these earn it a flood. Otherwise each
/// worker would pay for a search before the first had shown what one costs.
const MOST_SEARCHES_FROM_ONE_END: usize = 2;

/// How long a worker waits for others before it looks for other work.
const WAIT: Duration = Duration::from_millis(5);

pub struct BoardCache {
    rules: BoardRules,
    terrain: OnceLock<Terrain>,
    state: Mutex<State>,
    /// A search or a flood has ended.
    progress: Condvar,
}

struct State {
    /// `None` once it has been forgotten.
    store: Option<FloodStore>,
    /// The ends of each search that is under way.
    searching: Vec<[Square; 2]>,
}

/// How to answer a case.
pub enum Advice<'a> {
    /// One of its ends is this flood's source.
    LookUp(Moves, Arc<Reserved<Flood>>),
    Search(Searching<'a>, Option<Arc<Landmarks>>),
    /// The time has gone to a flood instead, or to waiting for one.
    AskAgain {
        has_finished_flood: bool,
    },
}

/// A search that is under way, until this is dropped.
pub struct Searching<'a> {
    atlas: &'a BoardCache,
    ends: [Square; 2],
    pub report: Option<SearchReport<'a>>,
}

impl BoardCache {
    pub fn new(rules: BoardRules, memory: &Arc<dyn MemoryPool>) -> Self {
        let state = State { store: Some(FloodStore::new(memory)), searching: Vec::new() };
        Self { rules, terrain: OnceLock::new(), state: state.into(), progress: Condvar::new() }
    }

    pub fn rules(&self) -> &BoardRules {
        &self.rules
    }

    /// Gives up its floods for good. Those that workers are using go when they are done.
    pub fn close(&self) {
        self.state.lock().store = None;
    }

    /// Prepared by the first search that needs it. `None` on an open board.
    pub(crate) fn terrain(&self) -> Option<&Terrain> {
        let obstacles = self.rules.obstacles.as_ref()?;
        Some(self.terrain.get_or_init(|| obstacles.terrain()))
    }

    pub(crate) fn advise(
        &self,
        graph: Graph,
        case: Case,
        stop: &dyn Task,
    ) -> Result<Advice<'_>, Interrupted> {
        let (mut state, ends, mut landmarks) = (self.state.lock(), case.ends(), None);
        let State { store, searching } = &mut *state;
        if let Some(store) = store
            && store.turn_to(case.size, graph.leaper)
        {
            if let Some((moves, flood)) = store.look_up(graph, case) {
                return Ok(Advice::LookUp(moves, flood));
            }
            if let Some(task) = store.take_task(case) {
                drop(state);
                let has_finished_flood = self.spread(task, graph, stop)?;
                return Ok(Advice::AskAgain { has_finished_flood });
            }
            let is_crowded = |end: &Square| {
                searching.iter().filter(|it| it.contains(end)).count() >= MOST_SEARCHES_FROM_ONE_END
            };
            if store.is_flooding_from_either(ends)
                || (!store.is_starved() && ends.iter().any(is_crowded))
            {
                self.progress.wait_for(&mut state, WAIT);
                return Ok(Advice::AskAgain { has_finished_flood: false });
            }
            landmarks = store.landmarks();
        }
        searching.push(ends);
        Ok(Advice::Search(Searching { atlas: self, ends, report: None }, landmarks))
    }

    /// Takes a flood one stretch further, and says whether that has finished it.
    fn spread(
        &self,
        mut task: Box<FloodTask>,
        graph: Graph,
        stop: &dyn Task,
    ) -> Result<bool, Interrupted> {
        let is_finished = task.flooding.spread(graph, stop);
        if is_finished == Ok(true) {
            let flood = task.finish(graph.tiling());
            _ = self.store().map(|mut store| store.keep(flood));
            self.progress.notify_all();
        } else {
            _ = self.store().map(|mut store| store.hand_back(task));
        }
        is_finished
    }

    fn store(&self) -> Option<impl std::ops::DerefMut<Target = FloodStore>> {
        MutexGuard::try_map(self.state.lock(), |state| state.store.as_mut()).ok()
    }
}

impl Drop for Searching<'_> {
    fn drop(&mut self) {
        let State { store, searching } = &mut *self.atlas.state.lock();
        if let Some(at) = searching.iter().position(|&ends| ends == self.ends) {
            searching.swap_remove(at);
        }
        if let Some((store, report)) = store.as_mut().zip(self.report) {
            store.note_search(report);
        }
        self.atlas.progress.notify_one();
    }
}
