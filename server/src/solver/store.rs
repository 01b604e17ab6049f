//! The floods of one board and piece: which are kept, which comes next, and their memory.

use std::{collections::VecDeque, sync::Arc};

use super::{
    BoardSize, Case, Square,
    demand::{Demand, SearchReport},
    flood::{Flood, Flooding},
    landmarks::{Landmarks, LooseLandmarks},
    terrain::Tiling,
};

/// The most floods of shared starts and targets. The oldest gives way to a new one.
const MOST_SHARED_ENDS: usize = 256;

/// The most memory for one board, however much there is to be had.
const MOST_BYTES: usize = 256 << 20;

/// Cases with sizes of their own may differ in size. This many in a row end the hold of the old one.
const MOST_STRAYS: u32 = 64;

/// Where floods get their memory. Dropping it gives all of it back.
pub trait MemoryLease: Send {
    /// Asks to have this much in all. Asking for less than before always succeeds.
    fn resize(&mut self, bytes: usize) -> bool;
}

pub struct FloodStore {
    lease: Box<dyn MemoryLease>,
    /// Tells a worker that comes back with a flood whether all was forgotten meanwhile.
    edition: u64,
    known: Knowledge,
}

#[derive(Default)]
struct Knowledge {
    /// The board that the rest is about.
    size: Option<BoardSize>,
    strays: u32,
    demand: Demand,
    shared_ends: VecDeque<(Square, Arc<Flood>)>,
    landmarks: Option<Arc<Landmarks>>,
    /// One flood is under way at a time. It is here unless a worker has it.
    task: Option<Box<FloodTask>>,
    /// The memory of that flood, or 0 if there is none.
    task_bytes: usize,
    finished_bytes: usize,
}

/// A flood that has been earned, for a worker to take further and hand back.
pub struct FloodTask {
    pub flooding: Flooding,
    /// The landmarks that it is to join. `None` for a shared end.
    joins: Option<LooseLandmarks>,
    edition: u64,
}

/// A task's flood, ready to be kept.
pub struct FinishedFlood {
    result: FloodUse,
    work: u64,
    edition: u64,
}

enum FloodUse {
    SharedEnd(Flood),
    Landmarks(Landmarks),
}

impl FloodTask {
    /// Takes a while on a large board, so it is done before the store is locked.
    pub fn finish(self, tiling: Tiling) -> FinishedFlood {
        let (work, flood) = (self.flooding.work(), self.flooding.finish());
        let result = match self.joins {
            Some(landmarks) => FloodUse::Landmarks(landmarks.with(flood, tiling)),
            None => FloodUse::SharedEnd(flood),
        };
        FinishedFlood { result, work, edition: self.edition }
    }
}

impl FloodStore {
    pub fn new(lease: Box<dyn MemoryLease>) -> Self {
        Self { lease, edition: 0, known: Knowledge::default() }
    }

    pub fn forget(&mut self) {
        (self.known, self.edition) = (Knowledge::default(), self.edition + 1);
        self.lease.resize(0);
    }

    /// Whether the store is about a board of this size, which it becomes if it has little to lose.
    pub fn turn_to(&mut self, size: BoardSize) -> bool {
        if self.known.size != Some(size) {
            self.known.strays += 1;
            let has_floods = self.known.finished_bytes + self.known.task_bytes > 0;
            if has_floods && self.known.strays < MOST_STRAYS {
                return false;
            }
            self.forget();
            (self.known.size, self.known.demand) = (Some(size), Demand::new(Tiling::of(size)));
        }
        self.known.strays = 0;
        true
    }

    pub fn flood_from_either(&mut self, ends: [Square; 2]) -> Option<Arc<Flood>> {
        let (_, flood) =
            self.known.shared_ends.iter().rfind(|(source, _)| ends.contains(source))?;
        self.known.demand.note_case(0);
        Some(Arc::clone(flood))
    }

    pub fn landmarks(&self) -> Option<Arc<Landmarks>> {
        self.known.landmarks.clone()
    }

    pub fn note_search(&mut self, report: SearchReport) {
        if self.known.size == Some(report.question.case.size) {
            let before = self.known.demand.bytes();
            self.known.demand.note_search(report);
            if self.known.demand.bytes() > before && !self.reserve() {
                self.forget();
            }
        }
    }

    /// The flood that is waiting for a worker, or a new one that has been earned, if there is
    /// memory for it.
    pub fn take_task(&mut self, case: Case) -> Option<Box<FloodTask>> {
        let task = match self.known.task_bytes {
            0 => self.earned_task(case)?,
            _ => self.known.task.take()?,
        };
        let (tiling, is_landmark) = (Tiling::of(case.size), task.joins.is_some());
        self.known.task_bytes = task.flooding.bytes_needed(tiling)
            + task.joins.as_ref().map_or(0, |landmarks| landmarks.bytes_to_add(tiling));
        // A shared end is worth more than the oldest one, and a landmark is not.
        while !self.reserve() {
            if is_landmark || !self.drop_oldest() {
                self.end_task();
                return None;
            }
        }
        Some(task)
    }

    pub fn hand_back(&mut self, task: Box<FloodTask>) {
        if task.edition == self.edition {
            self.known.task = Some(task);
        }
    }

    pub fn keep(&mut self, FinishedFlood { result, work, edition }: FinishedFlood) {
        if edition != self.edition {
            return;
        }
        let known = &mut self.known;
        known.demand.note_flood(work);
        match result {
            FloodUse::SharedEnd(flood) => {
                known.finished_bytes += flood.bytes();
                known.shared_ends.push_back((flood.source(), Arc::new(flood)));
            }
            FloodUse::Landmarks(landmarks) => {
                known.finished_bytes += landmarks.bytes();
                let before = known.landmarks.replace(Arc::new(landmarks));
                known.finished_bytes -= before.map_or(0, |landmarks| landmarks.bytes());
            }
        }
        if known.shared_ends.len() > MOST_SHARED_ENDS {
            self.drop_oldest();
        }
        self.end_task();
    }

    fn earned_task(&mut self, case: Case) -> Option<Box<FloodTask>> {
        let Knowledge { demand, landmarks, .. } = &mut self.known;
        let (source, joins) = if let Some(end) = demand.take_shared_end(case.ends()) {
            (end, None)
        } else {
            let source = demand.take_landmark()?;
            let joins = match landmarks {
                Some(landmarks) => landmarks.copy_to_extend()?,
                None => LooseLandmarks::default(),
            };
            (source, Some(joins))
        };
        Some(Box::new(FloodTask { flooding: Flooding::new(source), joins, edition: self.edition }))
    }

    fn drop_oldest(&mut self) -> bool {
        let oldest = self.known.shared_ends.pop_front();
        oldest.map(|(_, flood)| self.known.finished_bytes -= flood.bytes()).is_some()
    }

    fn end_task(&mut self) {
        self.known.task_bytes = 0;
        self.reserve();
    }

    /// Asks for the memory that all that is known needs.
    fn reserve(&mut self) -> bool {
        let bytes = self.known.finished_bytes + self.known.task_bytes + self.known.demand.bytes();
        bytes <= MOST_BYTES && self.lease.resize(bytes)
    }
}
