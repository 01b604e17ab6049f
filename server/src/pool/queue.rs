//! Whose turn is next.
//!
//! Lanes take turns in rotation. A lane that has just got work waits in a line of its own, served
//! alternately with the rest, so its first turn comes soon however many lanes are busy.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
    sync::Arc,
};

use prometheus_client::metrics::gauge::Gauge;

use super::job::Job;

/// Some searches of one job, for one worker.
pub struct Turn {
    pub lane: u64,
    pub job: Arc<dyn Job>,
    pub searches: Range<usize>,
}

struct Waiting {
    job: Arc<dyn Job>,
    searches: Range<usize>,
    per_turn: usize,
}

pub struct Queue {
    /// The lanes that have work. Each is in one of the two lines.
    lanes: HashMap<u64, VecDeque<Waiting>>,
    newcomers: VecDeque<u64>,
    regulars: VecDeque<u64>,
    newcomer_went_last: bool,
    /// The searches that no worker has taken yet.
    depth: Gauge,
}

impl Queue {
    pub fn new(depth: Gauge) -> Self {
        Self {
            lanes: HashMap::new(),
            newcomers: VecDeque::new(),
            regulars: VecDeque::new(),
            newcomer_went_last: false,
            depth,
        }
    }

    pub fn push(&mut self, lane: u64, job: Arc<dyn Job>, count: usize, per_turn: usize) {
        let jobs = self.lanes.entry(lane).or_default();
        if jobs.is_empty() {
            self.newcomers.push_back(lane);
        }
        let searches = 0..count;
        self.depth.inc_by(gauged(&searches));
        jobs.push_back(Waiting { job, searches, per_turn });
    }

    pub fn pop(&mut self) -> Option<Turn> {
        self.newcomer_went_last =
            !self.newcomers.is_empty() && (self.regulars.is_empty() || !self.newcomer_went_last);
        let waiting =
            if self.newcomer_went_last { &mut self.newcomers } else { &mut self.regulars };
        let lane = waiting.pop_front()?;
        let jobs = self.lanes.get_mut(&lane)?;

        let Waiting { job, searches: left, per_turn } = jobs.front_mut()?;
        let searches = left.start..left.end.min(left.start + *per_turn);
        left.start = searches.end;
        let job = Arc::clone(job);
        if left.start == left.end {
            jobs.pop_front();
        }
        if jobs.is_empty() {
            self.lanes.remove(&lane);
        } else {
            self.regulars.push_back(lane);
        }
        self.depth.dec_by(gauged(&searches));
        Some(Turn { lane, job, searches })
    }

    pub fn remove(&mut self, lane: u64) {
        if let Some(jobs) = self.lanes.remove(&lane) {
            self.depth.dec_by(jobs.iter().map(|waiting| gauged(&waiting.searches)).sum());
            self.newcomers.retain(|&waiting| waiting != lane);
            self.regulars.retain(|&waiting| waiting != lane);
        }
    }
}

fn gauged(searches: &Range<usize>) -> i64 {
    searches.len().try_into().unwrap_or(i64::MAX)
}
