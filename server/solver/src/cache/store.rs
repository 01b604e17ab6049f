//! The floods of one board and piece: which are kept, and which comes next.

use std::{collections::VecDeque, sync::Arc};

use super::{
    admission::{Demand, SearchReport},
    distance_map::{Flood, Flooding},
    landmarks::{Landmarks, LooseLandmarks},
};
use crate::{
    bfs::{bitboard::Tiling, frontier::Graph},
    board::{BoardSize, Case, Leaper, Moves, Square},
    memory::{MemoryPool, Reservation, Reserved},
};

/// The most floods of shared starts and targets. The oldest gives way to a new one.
const MOST_SHARED_ENDS: usize = 256;

/// The most memory for one board, however much there is to be had.
const MOST_BYTES: usize = 256 << 20;

/// Cases with sizes of their own may differ in size. This many in a row end the hold of the old one.
const MOST_STRAYS: u32 = 64;

pub struct FloodStore {
    account: Arc<dyn MemoryPool>,
    /// Tells a worker that comes back with a flood whether the size has changed meanwhile.
    edition: u64,
    /// The board that the rest is about.
    size: Option<BoardSize>,
    strays: u32,
    demand: Reserved<Demand>,
    shared_ends: VecDeque<(Square, Arc<Reserved<Flood>>)>,
    landmarks: Option<Arc<Landmarks>>,
    /// The source of the one flood that is under way. The task is here unless a worker has it.
    flooding: Option<(Square, Option<Box<FloodTask>>)>,
    /// Whether the latest flood that was earned went without memory.
    is_starved: bool,
}

/// A flood that has been earned, for a worker to take further and hand back.
pub struct FloodTask {
    pub flooding: Reserved<Flooding>,
    /// The landmarks that it is to join. `None` for a shared end.
    joins: Option<LooseLandmarks>,
    edition: u64,
}

/// A task's flood, ready to be kept.
pub struct FinishedFlood {
    result: FloodUse,
    work: u64,
    depth: u32,
    edition: u64,
}

enum FloodUse {
    SharedEnd(Reserved<Flood>),
    Landmarks(Landmarks),
}

impl FloodTask {
    /// Takes a while on a large board, so it is done before the store is locked.
    pub fn finish(self, tiling: Tiling) -> FinishedFlood {
        let Reserved { value: flooding, mut room } = self.flooding;
        let (work, depth, flood) = (flooding.work(), flooding.depth(), flooding.finish());
        let result = match self.joins {
            Some(landmarks) => FloodUse::Landmarks(landmarks.with(flood, tiling, &mut room)),
            None => FloodUse::SharedEnd(room.split(flood.bytes()).holding(flood)),
        };
        FinishedFlood { result, work, depth, edition: self.edition }
    }
}

impl FloodStore {
    pub fn new(account: &Arc<dyn MemoryPool>) -> Self {
        Self {
            account: Arc::clone(account),
            edition: 0,
            size: None,
            strays: 0,
            demand: Reservation::empty(account).holding(Demand::default()),
            shared_ends: VecDeque::new(),
            landmarks: None,
            flooding: None,
            is_starved: false,
        }
    }

    /// Whether the store is about a board of this size, which it becomes if it has little to lose.
    pub fn turn_to(&mut self, size: BoardSize, leaper: Leaper) -> bool {
        if self.size != Some(size) {
            self.strays += 1;
            let has_floods =
                !self.shared_ends.is_empty() || self.landmarks.is_some() || self.flooding.is_some();
            if has_floods && self.strays < MOST_STRAYS {
                return false;
            }
            *self =
                Self { edition: self.edition + 1, size: Some(size), ..Self::new(&self.account) };
            *self.demand = Demand::new(Tiling::of(size), leaper);
        }
        self.strays = 0;
        true
    }

    /// The answer by a flood from one of the case's ends, with that flood.
    pub fn look_up(&mut self, graph: Graph, case: Case) -> Option<(Moves, Arc<Reserved<Flood>>)> {
        let (source, flood) = self.shared_ends.iter().rfind(|it| case.ends().contains(&it.0))?;
        let other = if *source == case.start { case.target } else { case.start };
        let moves = flood.moves_to(graph.patch(other));
        self.demand.note_case(0, moves);
        Some((moves, Arc::clone(flood)))
    }

    pub fn is_flooding_from_either(&self, ends: [Square; 2]) -> bool {
        self.flooding.as_ref().is_some_and(|(source, _)| ends.contains(source))
    }

    pub fn is_starved(&self) -> bool {
        self.is_starved
    }

    pub fn landmarks(&self) -> Option<Arc<Landmarks>> {
        self.landmarks.clone()
    }

    pub fn note_search(&mut self, report: SearchReport) {
        if self.size == Some(report.question.case.size) {
            let Reserved { value: demand, room } = &mut self.demand;
            demand.note_search(report);
            if !room.try_resize(demand.bytes()) {
                demand.forget_ends();
                room.shrink_to(0);
                self.is_starved = true;
            }
        }
    }

    /// The flood that is waiting for a worker, or a new one that has been earned, if there is
    /// memory for it.
    pub fn take_task(&mut self, case: Case) -> Option<Box<FloodTask>> {
        let mut task = match &mut self.flooding {
            Some((_, task)) => task.take()?,
            None => self.earned_task(case)?,
        };
        let tiling = Tiling::of(case.size);
        let bytes = task.flooding.bytes_needed(tiling)
            + task.joins.as_ref().map_or(0, |landmarks| landmarks.bytes_to_add(tiling));
        let room = &mut task.flooding.room;
        while (self.account.reserved() - room.bytes()).saturating_add(bytes) > MOST_BYTES
            || !room.try_resize(bytes)
        {
            // A shared end is worth more than the oldest one, and a landmark is not.
            if task.joins.is_some() || self.shared_ends.pop_front().is_none() {
                (self.flooding, self.is_starved) = (None, true);
                return None;
            }
        }
        (self.flooding, self.is_starved) = (Some((task.flooding.source(), None)), false);
        Some(task)
    }

    pub fn hand_back(&mut self, task: Box<FloodTask>) {
        if task.edition == self.edition {
            self.flooding = Some((task.flooding.source(), Some(task)));
        }
    }

    pub fn keep(&mut self, FinishedFlood { result, work, depth, edition }: FinishedFlood) {
        if edition != self.edition {
            return;
        }
        self.flooding = None;
        self.demand.note_flood(work, depth);
        match result {
            FloodUse::SharedEnd(flood) => {
                self.shared_ends.push_back((flood.source(), flood.into()));
            }
            FloodUse::Landmarks(landmarks) => self.landmarks = Some(landmarks.into()),
        }
        if self.shared_ends.len() > MOST_SHARED_ENDS {
            self.shared_ends.pop_front();
        }
    }

    fn earned_task(&mut self, case: Case) -> Option<Box<FloodTask>> {
        let (source, joins) = if let Some(end) = self.demand.take_shared_end(case.ends()) {
            // Another worker may have found it popular while it was being flooded.
            self.shared_ends.iter().all(|it| it.0 != end).then_some((end, None))?
        } else {
            let source = self.demand.take_landmark()?;
            let joins = match &self.landmarks {
                Some(landmarks) => landmarks.copy_to_extend()?,
                None => LooseLandmarks::default(),
            };
            (source, Some(joins))
        };
        let flooding = Reservation::empty(&self.account).holding(Flooding::new(source));
        Some(Box::new(FloodTask { flooding, joins, edition: self.edition }))
    }
}
