//! Whose turn is next: connections take turns, and so do the calls of each connection.

use std::{collections::VecDeque, num::NonZeroUsize, ops::Range, sync::Arc};

use prometheus_client::metrics::gauge::Gauge;

use super::{
    job::SearchJob,
    rotation::{Joining, Rotation},
};

/// The most searches that a worker takes at once. It hands back those that it has no time for.
const MOST_SEARCHES_TAKEN: usize = 1024;

#[derive(Clone, Copy)]
pub struct CallKey {
    pub connection: u64,
    pub call: u64,
}

/// Some searches of one job.
pub struct JobPart {
    pub owner: CallKey,
    pub job: Arc<dyn SearchJob>,
    pub searches: Range<usize>,
}

pub struct TurnQueue {
    connections: Rotation<Rotation<VecDeque<JobPart>>>,
    /// The searches that no worker has.
    depth: Gauge,
    workers: NonZeroUsize,
}

impl TurnQueue {
    pub fn new(workers: NonZeroUsize, depth: Gauge) -> Self {
        Self { connections: Rotation::default(), depth, workers }
    }

    pub fn is_empty(&self) -> bool {
        self.connections.is_empty()
    }

    pub fn push(&mut self, part: JobPart) {
        self.line_for(&part, Joining::AsNewcomer).push_back(part);
    }

    /// Takes back what a turn has left undone. It is first within its call.
    pub fn hand_back(&mut self, part: JobPart) {
        self.line_for(&part, Joining::AsRegular).push_front(part);
    }

    pub fn pop(&mut self) -> Option<JobPart> {
        let take = |parts: &mut VecDeque<JobPart>| take_share(parts, self.workers);
        let part = self
            .connections
            .serve(|calls| calls.serve(take, VecDeque::is_empty), Rotation::is_empty)?;
        self.depth.dec_by(gauged(&part));
        Some(part)
    }

    /// Returns the call's work, so that it can be dropped once the queue is unlocked.
    pub fn remove(&mut self, CallKey { connection, call }: CallKey) -> Option<VecDeque<JobPart>> {
        let calls = self.connections.get_mut(connection)?;
        let parts = calls.remove(call)?;
        if calls.is_empty() {
            self.connections.remove(connection);
        }
        self.depth.dec_by(parts.iter().map(gauged).sum());
        Some(parts)
    }

    fn line_for(&mut self, part: &JobPart, joining: Joining) -> &mut VecDeque<JobPart> {
        self.depth.inc_by(gauged(part));
        self.connections.join(part.owner.connection, joining).join(part.owner.call, joining)
    }
}

/// One worker's share of the first part.
fn take_share(parts: &mut VecDeque<JobPart>, workers: NonZeroUsize) -> Option<JobPart> {
    let JobPart { owner, job, searches: left } = parts.front_mut()?;
    let share = (left.len() / workers).clamp(1, MOST_SEARCHES_TAKEN);
    if share >= left.len() {
        return parts.pop_front();
    }
    let searches = left.start..left.start + share;
    left.start = searches.end;
    Some(JobPart { owner: *owner, job: Arc::clone(job), searches })
}

fn gauged(part: &JobPart) -> i64 {
    part.searches.len().try_into().unwrap_or(i64::MAX)
}
