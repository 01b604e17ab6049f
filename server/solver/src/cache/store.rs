//! The floods of one board and piece: which are kept, and which comes next.

use std::{collections::VecDeque, sync::Arc};

use super::{
    admission::{AdmissionPolicy, SearchReport},
    distance_map::{CachedMap, MapBuilder},
    landmarks::{Landmarks, UnpackedLandmarks},
};
use crate::{
    bfs::{bitboard::Tiling, frontier::Graph},
    board::{BoardSize, Case, Leaper, Moves, Square},
    memory::{MemoryPool, Reservation, Reserved},
};

/// The most floods of shared starts and targets. The oldest gives way to a new one.
const MAX_ENDPOINT_MAPS: usize = 256;

/// The most memory for one board, however much there is to be had.
const MOST_BYTES: usize = 256 << 20;

/// Cases with sizes of their own may differ in size. This many in a row end the hold of the old one.
const MOST_STRAYS: u32 = 64;

pub struct MapStore {
    memory: Arc<dyn MemoryPool>,
    /// Tells a worker that comes back with a flood whether the size has changed meanwhile.
    edition: u64,
    /// The board that the rest is about.
    size: Option<BoardSize>,
    strays: u32,
    policy: Reserved<AdmissionPolicy>,
    endpoint_maps: VecDeque<(Square, Arc<Reserved<CachedMap>>)>,
    landmarks: Option<Arc<Landmarks>>,
    /// The source of the one flood that is under way. The job is here unless a worker has it.
    builder: Option<(Square, Option<Box<BuildJob>>)>,
    /// Whether the latest flood that was earned went without memory.
    is_starved: bool,
}

/// A flood that has been earned, for a worker to take further and hand back.
pub struct BuildJob {
    pub builder: Reserved<MapBuilder>,
    /// The landmarks that it is to join. `None` for a shared end.
    joins: Option<UnpackedLandmarks>,
    edition: u64,
}

/// A job's flood, ready to be kept.
pub struct BuiltMap {
    result: MapRole,
    work: u64,
    depth: u32,
    edition: u64,
}

enum MapRole {
    Endpoint(Reserved<CachedMap>),
    Landmarks(Landmarks),
}

impl BuildJob {
    /// Takes a while on a large board, so it is done before the store is locked.
    pub fn finish(self, tiling: Tiling) -> BuiltMap {
        let Reserved { value: builder, mut reservation } = self.builder;
        let (work, depth, map) = (builder.work(), builder.depth(), builder.finish());
        let result = match self.joins {
            Some(landmarks) => MapRole::Landmarks(landmarks.with(map, tiling, &mut reservation)),
            None => MapRole::Endpoint(reservation.split(map.bytes()).holding(map)),
        };
        BuiltMap { result, work, depth, edition: self.edition }
    }
}

impl MapStore {
    pub fn new(memory: &Arc<dyn MemoryPool>) -> Self {
        Self {
            memory: Arc::clone(memory),
            edition: 0,
            size: None,
            strays: 0,
            policy: Reservation::empty(memory).holding(AdmissionPolicy::default()),
            endpoint_maps: VecDeque::new(),
            landmarks: None,
            builder: None,
            is_starved: false,
        }
    }

    /// Whether the store is about a board of this size, which it becomes if it has little to lose.
    pub fn turn_to(&mut self, size: BoardSize, leaper: Leaper) -> bool {
        if self.size != Some(size) {
            self.strays += 1;
            let has_floods = !self.endpoint_maps.is_empty()
                || self.landmarks.is_some()
                || self.builder.is_some();
            if has_floods && self.strays < MOST_STRAYS {
                return false;
            }
            *self = Self { edition: self.edition + 1, size: Some(size), ..Self::new(&self.memory) };
            *self.policy = AdmissionPolicy::new(Tiling::of(size), leaper);
        }
        self.strays = 0;
        true
    }

    /// The answer by a flood from one of the case's ends, with that flood.
    pub fn look_up(
        &mut self,
        graph: Graph,
        case: Case,
    ) -> Option<(Moves, Arc<Reserved<CachedMap>>)> {
        let (source, map) = self.endpoint_maps.iter().rfind(|it| case.ends().contains(&it.0))?;
        let other = if *source == case.start { case.target } else { case.start };
        let moves = map.moves_to(graph.mask(other));
        self.policy.record_case(0, moves);
        Some((moves, Arc::clone(map)))
    }

    pub fn is_building_from_either(&self, ends: [Square; 2]) -> bool {
        self.builder.as_ref().is_some_and(|(source, _)| ends.contains(source))
    }

    pub fn is_starved(&self) -> bool {
        self.is_starved
    }

    pub fn landmarks(&self) -> Option<Arc<Landmarks>> {
        self.landmarks.clone()
    }

    pub fn record_search(&mut self, report: SearchReport) {
        if self.size == Some(report.query.case.size) {
            let Reserved { value: policy, reservation } = &mut self.policy;
            policy.record_search(report);
            if !reservation.try_resize(policy.bytes()) {
                policy.clear_endpoints();
                reservation.shrink_to(0);
                self.is_starved = true;
            }
        }
    }

    /// The flood that is waiting for a worker, or a new one that has been earned, if there is
    /// memory for it.
    pub fn take_job(&mut self, case: Case) -> Option<Box<BuildJob>> {
        let mut job = match &mut self.builder {
            Some((_, job)) => job.take()?,
            None => self.admitted_job(case)?,
        };
        let tiling = Tiling::of(case.size);
        let bytes = job.builder.bytes_needed(tiling)
            + job.joins.as_ref().map_or(0, |landmarks| landmarks.bytes_to_add(tiling));
        let reservation = &mut job.builder.reservation;
        while (self.memory.reserved() - reservation.bytes()).saturating_add(bytes) > MOST_BYTES
            || !reservation.try_resize(bytes)
        {
            // A shared end is worth more than the oldest one, and a landmark is not.
            if job.joins.is_some() || self.endpoint_maps.pop_front().is_none() {
                (self.builder, self.is_starved) = (None, true);
                return None;
            }
        }
        (self.builder, self.is_starved) = (Some((job.builder.source(), None)), false);
        Some(job)
    }

    pub fn hand_back(&mut self, job: Box<BuildJob>) {
        if job.edition == self.edition {
            self.builder = Some((job.builder.source(), Some(job)));
        }
    }

    pub fn keep(&mut self, BuiltMap { result, work, depth, edition }: BuiltMap) {
        if edition != self.edition {
            return;
        }
        self.builder = None;
        self.policy.record_map(work, depth);
        match result {
            MapRole::Endpoint(map) => {
                self.endpoint_maps.push_back((map.source(), map.into()));
            }
            MapRole::Landmarks(landmarks) => self.landmarks = Some(landmarks.into()),
        }
        if self.endpoint_maps.len() > MAX_ENDPOINT_MAPS {
            self.endpoint_maps.pop_front();
        }
    }

    fn admitted_job(&mut self, case: Case) -> Option<Box<BuildJob>> {
        let (source, joins) = if let Some(end) = self.policy.take_endpoint(case.ends()) {
            // Another worker may have found it popular while it was being flooded.
            self.endpoint_maps.iter().all(|it| it.0 != end).then_some((end, None))?
        } else {
            let source = self.policy.take_landmark()?;
            let joins = match &self.landmarks {
                Some(landmarks) => landmarks.copy_to_extend()?,
                None => UnpackedLandmarks::default(),
            };
            (source, Some(joins))
        };
        let builder = Reservation::empty(&self.memory).holding(MapBuilder::new(source));
        Some(Box::new(BuildJob { builder, joins, edition: self.edition }))
    }
}
