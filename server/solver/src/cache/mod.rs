//! What a solver keeps from one question to the next: distance maps, landmarks, and the distance
//! index, which replaces both for counts.
//!
//! Searches read the cache and report what they cost. [`admission`] turns those reports into a queue
//! of [`Item`]s that have been paid for, and [`build`] builds the first of them, a step at a time.
//! No search waits for a build: until an item is complete, cases are searched without it. A batch
//! that would gain by the item does a step of the build after each search.
//!
//! To cache something new, add a variant to [`Item`], admit it in `admission.rs`, give it a
//! [`Build`] and a [`Product`], and return it from [`Cache::find`].

pub mod admission;
mod build;
mod credit;
mod endpoint_costs;
mod forecast;
mod index_build;

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use arc_swap::{ArcSwapOption, Guard};
use foldhash::HashMap;
use parking_lot::Mutex;

pub use self::admission::SearchReport;
use self::{
    admission::{AdmissionPolicy, Item},
    build::{Build, Product, Step},
};
use crate::{
    bfs::{graph::Graph, landmarks::Landmarks, stored_map::StoredMap},
    board::{Case, Moves, Square},
    index::DistanceIndex,
    memory::{Lease, Leased, Memory},
};

pub struct Cache {
    memory: Box<dyn Memory>,
    /// This is never locked during a search or a step of a build. The first search fills it in.
    state: Mutex<Option<Box<State>>>,
    /// A look-up costs less than a lock that threads contend for. Only whoever has locked `state`
    /// changes this.
    index: ArcSwapOption<Leased<DistanceIndex>>,
    /// The build in progress. The thread that is doing a step has it locked.
    build: Mutex<Option<(Item, Build)>>,
    /// Whether the policy's queue has an item, to be read without a lock.
    has_build_due: AtomicBool,
}

struct State {
    policy: AdmissionPolicy,
    /// Each map by its source, with the number of the build that was the latest at its last use.
    maps: HashMap<Square, (Arc<StoredMap>, u64)>,
    landmarks: Option<Arc<Landmarks>>,
    /// The number of builds that have ended, with or without a product.
    builds: u64,
}

/// What the cache has for a case.
pub enum Cached {
    /// The answer, and the map of the endpoint that gave it.
    Map(Moves, Arc<StoredMap>),
    Landmarks(Arc<Landmarks>),
}

impl Cache {
    pub fn new(memory: Box<dyn Memory>) -> Self {
        Self {
            memory,
            state: Mutex::default(),
            index: ArcSwapOption::empty(),
            build: Mutex::default(),
            has_build_due: AtomicBool::new(false),
        }
    }

    #[inline]
    pub fn index(&self) -> Guard<Option<Arc<Leased<DistanceIndex>>>> {
        self.index.load()
    }

    /// The case's endpoints must be open.
    pub fn find(&self, graph: Graph, case: Case) -> Option<Cached> {
        let mut state = self.state.lock();
        let State { maps, landmarks, builds, .. } = &mut **state.as_mut()?;
        for end in case.ends() {
            if let Some((map, last_used)) = maps.get_mut(&end) {
                *last_used = *builds;
                let moves = map.moves_to(graph, case.other_end(end));
                return Some(Cached::Map(moves, Arc::clone(map)));
            }
        }
        landmarks.clone().map(Cached::Landmarks)
    }

    pub fn record_search(&self, graph: Graph, report: SearchReport) {
        self.update(graph, |state| {
            let landmarks = state.landmarks.as_ref().map_or(0, |landmarks| landmarks.len());
            state.policy.record_search(report, landmarks);
        });
    }

    pub fn record_sweep(&self, graph: Graph, source: Square, work: u64) {
        self.update(graph, |state| state.policy.record_sweep(source, work));
    }

    pub fn has_build_due(&self) -> bool {
        self.has_build_due.load(Relaxed)
    }

    /// See [`Solver::build_step`](crate::Solver::build_step).
    pub fn build_step(&self, graph: Graph) -> Option<bool> {
        self.step(&mut *self.build.try_lock()?, graph)
    }

    /// Does a step of the build if some cases, which are about to be searched, would gain by it.
    pub fn build_step_for(&self, graph: Graph, upcoming: &[Case]) -> Option<bool> {
        let is_worth_it = |state: &mut State| state.policy.is_worth_building_before(upcoming);
        self.update(graph, is_worth_it).then(|| self.build_step(graph))?
    }

    /// See [`Solver::build_index`](crate::Solver::build_index).
    pub fn build_index(&self, graph: Graph) -> bool {
        let mut in_progress = self.build.lock();
        if self.index().is_none() {
            self.update(graph, |state| state.policy.demand_index());
            while self.step(&mut in_progress, graph).is_some() && self.is_index_due(graph) {}
        }
        self.index().is_some()
    }

    fn is_index_due(&self, graph: Graph) -> bool {
        matches!(self.update(graph, |state| state.policy.first_due()), Some(Item::Index { .. }))
    }

    fn step(&self, in_progress: &mut Option<(Item, Build)>, graph: Graph) -> Option<bool> {
        let paused = in_progress.take();
        let (item, landmarks) = self.update(graph, State::next_item)?;
        let memory = MemoryFor { item, cache: self };
        // A build that began before the cache was cleared is no longer the first in the queue.
        let step = match paused.filter(|(paused_item, _)| *paused_item == item) {
            Some((_, build)) => build.step(graph, &memory),
            None => Build::start(item, landmarks.as_deref(), graph, &memory),
        };

        self.update(graph, |state| {
            let is_finished = matches!(step, Step::Finished(_));
            match step {
                _ if state.policy.first_due() != Some(item) => return Some(false),
                Step::Paused(build) => {
                    *in_progress = Some((item, build));
                    return Some(false);
                }
                Step::Finished(product) => self.keep(product, state),
                Step::Abandoned => state.policy.record_refusal(),
                Step::IndexUnpaid { cost } => state.policy.record_index_cost(Some(cost)),
                Step::IndexTooLarge => state.policy.record_index_cost(None),
            }
            state.builds += 1;
            Some(is_finished)
        })
    }

    fn keep(&self, product: Product, state: &mut State) {
        match product {
            Product::Map(map, work) => {
                state.policy.record_map(work);
                state.maps.insert(map.source(), (map.into(), state.builds + 1));
            }
            Product::Landmarks(landmarks, work) => {
                state.policy.record_map(work);
                state.landmarks = Some(landmarks.into());
            }
            Product::Index(index) => {
                state.policy.record_index();
                if !state.policy.has_routes() {
                    (state.maps, state.landmarks) = Default::default();
                }
                self.index.store(Some(index.into()));
            }
        }
    }

    pub fn clear(&self) {
        let mut locked = self.state.lock();
        // A swap must look at every thread's readers, so it is slow even when there is no index.
        let index = self.index().is_some().then(|| self.index.swap(None));
        let state = locked.take();
        drop(locked);
        // A build that a thread is working on is dropped by that thread, at the end of its step.
        let build = self.build.try_lock().and_then(|mut build| build.take());
        drop((state, index, build));
    }

    fn update<T>(&self, graph: Graph, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let state = state.get_or_insert_with(|| State::new(graph).into());
        let result = change(state);
        self.has_build_due.store(state.policy.first_due().is_some(), Relaxed);
        result
    }
}

impl State {
    fn new(graph: Graph) -> Self {
        let policy = AdmissionPolicy::new(graph);
        Self { policy, maps: HashMap::default(), landmarks: None, builds: 0 }
    }

    /// The item to build, and the landmarks that a new landmark would join.
    fn next_item(&mut self) -> Option<(Item, Option<Arc<Landmarks>>)> {
        let item = self.policy.first_due()?;
        Some((item, self.landmarks.clone().filter(|_| matches!(item, Item::Landmark(_)))))
    }

    /// Removes something for the sake of `item`, and returns it to be dropped.
    ///
    /// A map goes only if it has been unused since the last build ended, so that busy maps do not
    /// take turns to evict each other. Landmarks only shorten searches, so they make way for a map.
    /// Everything makes way for the index.
    fn evict_for(&mut self, item: Item) -> Option<Arc<dyn Send + Sync>> {
        let by_age = self.maps.iter().map(|(&source, &(_, last_used))| (last_used, source));
        match by_age.min_by_key(|&(last_used, source)| (last_used, source.y, source.x)) {
            Some((last_used, source))
                if last_used < self.builds || matches!(item, Item::Index { .. }) =>
            {
                Some(self.maps.remove(&source)?.0)
            }
            _ if matches!(item, Item::Landmark(_)) => None,
            _ => Some(mem::take(&mut self.landmarks)?),
        }
    }
}

/// The cache's memory as one item's build sees it: if a request is refused, room is made for it.
struct MemoryFor<'a> {
    item: Item,
    cache: &'a Cache,
}

impl Memory for MemoryFor<'_> {
    fn lease(&self, bytes: usize) -> Option<Lease> {
        loop {
            if let Some(lease) = self.cache.memory.lease(bytes) {
                return Some(lease);
            }
            let evicted = self.cache.state.lock().as_mut()?.evict_for(self.item)?;
            drop(evicted);
        }
    }

    fn limit(&self) -> usize {
        self.cache.memory.limit()
    }
}
