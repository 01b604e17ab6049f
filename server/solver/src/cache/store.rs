//! The cache's state for one board size: its maps, its one build, and the cases that wait for it.

use std::{
    collections::VecDeque,
    mem,
    sync::Arc,
    task::{Poll, Waker},
};

use super::{
    admission::{AdmissionPolicy, SearchReport},
    build::{BuildJob, BuiltMap, MapRole, Product},
    distance_map::{CachedMap, MapBuilder},
    landmarks::{Landmarks, UnpackedLandmarks},
    lru::{Cached, Lru, Tick},
};
use crate::{
    bfs::frontier::Graph,
    board::{BoardSize, Case, Moves, Query, Square},
    memory::{MemoryPool, Priority, Reservation, Reserved},
    task::Task,
};

/// Every look-up scans the endpoint maps, so their number is limited. The oldest is dropped first.
const MAX_ENDPOINT_MAPS: usize = 256;

/// Further searches from one square wait to see whether these lead to a map. Otherwise every worker
/// would pay for a search before the first had shown what one costs.
const MAX_SEARCHES_PER_ENDPOINT: usize = 2;

pub struct MapStore {
    /// Tells this store from one that replaces it while a worker is away.
    id: Tick,
    size: BoardSize,
    lru: Arc<Lru>,
    policy: Reserved<AdmissionPolicy>,
    endpoint_maps: VecDeque<(Square, Cached<Reserved<CachedMap>>)>,
    landmarks: Option<Cached<Landmarks>>,
    build: Build,
    /// The memory that a map turned out to need, if that was more than at its start.
    deep_map_bytes: usize,
    /// When this store last asked for speculative memory. It may evict maps unused since then.
    last_asked: Tick,
    /// Whether its latest request for memory was refused, so that waiting for a map is futile.
    lacks_memory: bool,
    /// The endpoints of each search in progress.
    searching: Vec<[Square; 2]>,
    /// The tasks that wait for a search or a build to end.
    parked: Vec<Waker>,
}

/// A store builds one map at a time.
enum Build {
    None,
    /// Admitted, but with no memory yet.
    Pending(Box<BuildJob>),
    /// Between steps. The case that did the last step has yielded, and will come back.
    Paused(Box<BuildJob>),
    /// A worker has the job, which has this source.
    Running(Square),
}

/// What to do about a case.
pub enum Plan {
    /// The answer is known. The map is given if it is still cached.
    Hit(Moves, Option<Arc<Reserved<CachedMap>>>),
    /// Do a step of this job, and then call [`MapStore::end_step`].
    Build(Box<BuildJob>),
    /// Search, and then call [`MapStore::end_search`].
    Search(Option<Arc<Landmarks>>),
    /// The task will be woken.
    Park,
}

impl MapStore {
    pub fn new(graph: Graph, lru: &Arc<Lru>, memory: &Arc<dyn MemoryPool>) -> Self {
        Self {
            id: lru.tick(),
            size: graph.tiling.size(),
            lru: Arc::clone(lru),
            policy: Reservation::empty(memory).holding(AdmissionPolicy::new(graph)),
            endpoint_maps: VecDeque::new(),
            landmarks: None,
            build: Build::None,
            deep_map_bytes: 0,
            last_asked: lru.tick(),
            lacks_memory: false,
            searching: Vec::new(),
            parked: Vec::new(),
        }
    }

    pub fn id(&self) -> Tick {
        self.id
    }

    pub fn size(&self) -> BoardSize {
        self.size
    }

    pub fn has_maps(&self) -> bool {
        !self.endpoint_maps.is_empty() || self.landmarks.is_some()
    }

    pub fn is_building(&self) -> bool {
        matches!(self.build, Build::Paused(_) | Build::Running(_))
    }

    pub fn plan(&mut self, graph: Graph, query: Query, task: &dyn Task) -> Plan {
        if let Some((moves, map)) = self.find_answer(graph, query) {
            self.policy.record_case(0, moves);
            return Plan::Hit(moves, map);
        }
        if let Some(job) = self.take_job(graph, query.case, task) {
            return Plan::Build(job);
        }
        let ends = query.case.ends();
        if ends.iter().any(|&end| self.should_wait_for(end)) {
            task.park_in(&mut self.parked);
            return Plan::Park;
        }
        self.searching.push(ends);
        let landmarks = self.landmarks.as_ref().and_then(Cached::get);
        self.policy.set_landmarks_full(landmarks.as_deref().is_some_and(Landmarks::is_full));
        Plan::Search(landmarks)
    }

    /// The report is `None` if the search was cancelled or failed.
    pub fn end_search(&mut self, ends: [Square; 2], report: Option<SearchReport>) {
        if let Some(index) = self.searching.iter().position(|&other| other == ends) {
            self.searching.swap_remove(index);
        }
        if let Some(report) = report {
            let Reserved { value: policy, reservation } = &mut self.policy;
            policy.record_search(report);
            if !self.lru.try_resize(reservation, policy.bytes(), self.last_asked) {
                policy.clear_endpoints();
                reservation.shrink_to(0);
                self.last_asked = self.lru.tick();
                self.lacks_memory = true;
            }
        }
        self.wake_parked();
    }

    /// Takes back a job that has more steps to go. With `None`, the build is over.
    pub fn end_step(&mut self, unfinished: Option<Box<BuildJob>>) {
        self.build = unfinished.map_or(Build::None, Build::Paused);
        if matches!(self.build, Build::None) {
            self.wake_parked();
        }
    }

    pub fn insert(&mut self, built: BuiltMap) {
        self.policy.record_map(built.work, built.depth);
        match built.product {
            Product::Endpoint(map) => {
                self.endpoint_maps.retain(|(_, map)| !map.is_evicted());
                if self.endpoint_maps.len() == MAX_ENDPOINT_MAPS {
                    self.endpoint_maps.pop_front();
                }
                let (source, bytes) = (map.source(), map.bytes());
                self.endpoint_maps.push_back((source, self.lru.insert(map, bytes)));
            }
            Product::Landmarks(landmarks) => {
                let bytes = landmarks.bytes();
                self.landmarks = Some(self.lru.insert(landmarks, bytes));
            }
        }
        // The next build is woken only now that it can evict this map.
        drop(built.permit);
    }

    fn find_answer(
        &self,
        graph: Graph,
        query: Query,
    ) -> Option<(Moves, Option<Arc<Reserved<CachedMap>>>)> {
        // The map is looked for first, so that it counts as used while a batch's answers are read.
        let map = query.case.ends().into_iter().find_map(|end| self.endpoint_map(end));
        // The batch's answers are read in order, where each read of a map would miss the CPU cache.
        let from_batch = query.batch.and_then(|(batch, index)| batch.answer(index));
        let moves = from_batch.or_else(|| Some(map.as_ref()?.moves_for(graph, query.case)))?;
        Some((moves, map))
    }

    fn endpoint_map(&self, end: Square) -> Option<Arc<Reserved<CachedMap>>> {
        self.endpoint_maps.iter().rfind(|(source, _)| *source == end)?.1.get()
    }

    /// Whether a map of this square is on its way, or may be once some searches have ended.
    fn should_wait_for(&self, end: Square) -> bool {
        let source = match &self.build {
            Build::None => None,
            Build::Pending(job) | Build::Paused(job) => Some(job.source()),
            Build::Running(source) => Some(*source),
        };
        let searches = self.searching.iter().filter(|ends| ends.contains(&end)).count();
        // A pending job that is not in the queue may never be polled again, so nothing may wait
        // behind it.
        let will_end = match &self.build {
            Build::None => false,
            Build::Pending(job) => job.permit.is_queued(),
            Build::Paused(_) | Build::Running(_) => true,
        };
        let is_in_line = will_end && self.policy.is_popular(end);
        source == Some(end)
            || is_in_line
            || (searches >= MAX_SEARCHES_PER_ENDPOINT && !self.lacks_memory)
    }

    /// The paused job or a newly admitted one, if it has the memory for its next step.
    fn take_job(&mut self, graph: Graph, case: Case, task: &dyn Task) -> Option<Box<BuildJob>> {
        let (mut job, has_started) = match mem::replace(&mut self.build, Build::None) {
            Build::None => (self.admit(case)?, false),
            Build::Pending(job) => (job, false),
            Build::Paused(job) => (job, true),
            running @ Build::Running(_) => {
                self.build = running;
                return None;
            }
        };
        let has_memory = if has_started {
            Poll::Ready(self.reserve_next_step(&mut job, graph))
        } else {
            self.reserve_first_step(&mut job, graph, case, task)
        };
        self.lacks_memory = has_memory == Poll::Ready(false);
        match has_memory {
            Poll::Ready(true) => {
                self.build = Build::Running(job.source());
                return Some(job);
            }
            Poll::Ready(false) => self.wake_parked(),
            Poll::Pending => self.build = Build::Pending(job),
        }
        None
    }

    /// A job for the map that the policy wants next, if there is one.
    fn admit(&mut self, case: Case) -> Option<Box<BuildJob>> {
        let (source, role) = if let Some((end, need)) = self.policy.take_endpoint(case.ends()) {
            // A search that ended during the last build may have asked for the same map.
            self.endpoint_map(end).is_none().then_some((end, MapRole::Endpoint(need)))?
        } else {
            let source = self.policy.take_landmark()?;
            let others = match self.landmarks.as_ref().and_then(Cached::get) {
                Some(landmarks) => landmarks.copy_to_extend()?,
                None => UnpackedLandmarks::default(),
            };
            (source, MapRole::Landmark(others))
        };
        let builder = self.policy.reservation.split(0).holding(MapBuilder::new(source));
        Some(Box::new(BuildJob { builder, role, permit: self.lru.permit() }))
    }

    fn reserve_first_step(
        &mut self,
        job: &mut BuildJob,
        graph: Graph,
        case: Case,
        task: &dyn Task,
    ) -> Poll<bool> {
        let bytes = job.bytes_needed(graph).max(self.deep_map_bytes);
        // Only a case that is about to park may join the queue. Any other might be the last of its
        // batch, and then nothing would come back to take the turn.
        let waker = case.ends().contains(&job.source()).then(|| task.waker());
        let BuildJob { builder: Reserved { reservation, .. }, role, permit } = job;
        match role {
            MapRole::Endpoint(Some(need)) if need.is_unmet() => {
                permit.poll_acquire(reservation, bytes, waker.as_ref())
            }
            MapRole::Endpoint(Some(_)) => Poll::Ready(false),
            MapRole::Endpoint(None) | MapRole::Landmark(_) => {
                let idle_since = mem::replace(&mut self.last_asked, self.lru.tick());
                Poll::Ready(permit.try_acquire(reservation, bytes, idle_since))
            }
        }
    }

    /// A map grows if its distances outgrow 16 bits. A build that holds memory must not wait for
    /// more, so if none is free it is abandoned, and the next asks for all of it from the start.
    fn reserve_next_step(&mut self, job: &mut BuildJob, graph: Graph) -> bool {
        let bytes = job.bytes_needed(graph);
        if bytes <= job.builder.reservation.bytes() {
            return true;
        }
        self.deep_map_bytes = bytes;
        job.builder.reservation.try_resize(bytes, Priority::Speculative).is_ok()
    }

    fn wake_parked(&mut self) {
        self.parked.drain(..).for_each(Waker::wake);
    }
}

impl Drop for MapStore {
    fn drop(&mut self) {
        self.wake_parked();
    }
}
