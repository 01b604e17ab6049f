//! Decides which searches a free worker runs next.
//!
//! Connections share the workers by time, and so do the calls of each connection. A call's own jobs
//! run in the order in which they came. The scheduler has no threads and no clock, so a simulation
//! can test it.

use std::{collections::VecDeque, mem, num::NonZeroUsize, ops::Range, time::Duration};

use super::fair_queue::{self, Backlog, FairQueue};

/// The most searches that a worker takes at once. It hands back those that it has no time for.
const MAX_SEARCHES_PER_SLICE: usize = 1024;

/// The connection of the jobs that belong to no call. They build the maps that searches have already
/// paid for, and every search that runs before a map is ready costs more than it need have.
pub const BACKGROUND: u64 = u64::MAX;

/// The background weighs this many times as much as all the other connections together.
const BACKGROUND_WEIGHT: u32 = 3;

#[derive(Clone, Copy)]
pub struct CallId {
    pub connection: u64,
    pub call: u64,
}

/// Some of the searches of a job, by their indices.
pub struct JobPart<J> {
    pub job: J,
    pub searches: Range<usize>,
}

/// A time slice that a worker has been given. It is handed back to [`Scheduler::finish`].
pub struct Slice {
    of_connection: fair_queue::Slice,
    of_call: fair_queue::Slice,
}

pub struct Scheduler<J> {
    connections: FairQueue<FairQueue<VecDeque<JobPart<J>>>>,
    workers: NonZeroUsize,
    waiting_searches: usize,
}

impl<J: Clone> Scheduler<J> {
    pub fn new(workers: NonZeroUsize) -> Self {
        Self { connections: FairQueue::default(), workers, waiting_searches: 0 }
    }

    /// Whether [`Self::start`] would find work.
    pub fn has_ready_work(&self) -> bool {
        !self.connections.is_empty()
    }

    /// The number of searches that are queued.
    pub fn waiting_searches(&self) -> usize {
        self.waiting_searches
    }

    pub fn push(&mut self, id: CallId, part: JobPart<J>) {
        self.waiting_searches += part.searches.len();
        self.update_queue(id, |queue| queue.push_back(part));
    }

    pub fn start(&mut self) -> Option<(Slice, JobPart<J>)> {
        let take = |queue: &mut VecDeque<_>| take_share(queue, self.workers);
        let (of_connection, (of_call, part)) = self.connections.start(|calls| calls.start(take))?;
        self.waiting_searches -= part.searches.len();
        Some((Slice { of_connection, of_call }, part))
    }

    /// Charges a slice to its call and its connection. What is `unfinished` goes first in its call.
    pub fn finish(&mut self, slice: &Slice, elapsed: Duration, unfinished: Option<JobPart<J>>) {
        self.waiting_searches += unfinished.as_ref().map_or(0, |part| part.searches.len());
        let put_back = |queue: &mut VecDeque<_>| {
            if let Some(part) = unfinished {
                queue.push_front(part);
            }
        };
        let finish_call = |calls: &mut FairQueue<_>| calls.finish(slice.of_call, elapsed, put_back);
        let is_background = slice.of_connection.flow == BACKGROUND;
        let others = self.connections.active().max(2) - 1;
        let weight = if is_background { BACKGROUND_WEIGHT * others } else { 1 };
        self.connections.finish(slice.of_connection, elapsed / weight, finish_call);
    }

    /// Removes all of a call's work. The connection is still charged for the time that it used.
    pub fn remove(&mut self, id: CallId) -> VecDeque<JobPart<J>> {
        let parts = self.update_queue(id, mem::take);
        self.waiting_searches -= parts.iter().map(|part| part.searches.len()).sum::<usize>();
        parts
    }

    fn update_queue<R>(
        &mut self,
        id: CallId,
        change: impl FnOnce(&mut VecDeque<JobPart<J>>) -> R,
    ) -> R {
        self.connections.update(id.connection, |calls| calls.update(id.call, change))
    }

    #[cfg(test)]
    pub fn known_connections(&self) -> usize {
        self.connections.known_flows()
    }
}

/// Takes one worker's share of the first part, so that a single job can keep every worker busy.
fn take_share<J: Clone>(
    queue: &mut VecDeque<JobPart<J>>,
    workers: NonZeroUsize,
) -> Option<JobPart<J>> {
    let JobPart { job, searches: remaining } = queue.front_mut()?;
    let share = (remaining.len() / workers).clamp(1, MAX_SEARCHES_PER_SLICE);
    if share >= remaining.len() {
        return queue.pop_front();
    }
    let searches = remaining.start..remaining.start + share;
    remaining.start = searches.end;
    Some(JobPart { job: job.clone(), searches })
}

impl<T> Backlog for VecDeque<T> {
    fn is_empty(&self) -> bool {
        VecDeque::is_empty(self)
    }
}
