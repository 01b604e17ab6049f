//! A fixed set of threads that run searches, shared fairly between connections and their calls.
//!
//! Each call has a [`CallQueue`] of jobs. A job is run in short turns, and any free worker takes
//! the next turn, so one job can use every worker and still let other calls in.

mod job;
mod queue;
mod rotation;
#[cfg(test)]
mod tests;

use std::{
    io, mem,
    num::NonZeroUsize,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use knight_solver::internal::{CacheStats, Interrupted, SearchBuffers, Task};
use parking_lot::{Condvar, Mutex};

pub use self::job::{JobError, JobResults};
use self::queue::{CallKey, JobPart, TurnQueue};
use crate::metrics::PoolMetrics;

/// The workers. They stop when it is dropped.
pub struct Pool {
    state: Arc<PoolState>,
    workers: usize,
    next_call: AtomicU64,
}

struct PoolState {
    /// `None` once the pool has been dropped.
    queue: Mutex<Option<TurnQueue>>,
    work_arrived: Condvar,
    turn: Duration,
    metrics: PoolMetrics,
}

impl Pool {
    /// A worker goes on to the next call after the search or stretch of a flood that ends a `turn`.
    pub fn start(workers: NonZeroUsize, turn: Duration, metrics: PoolMetrics) -> io::Result<Self> {
        let pool = Self {
            state: Arc::new(PoolState {
                queue: Mutex::new(Some(TurnQueue::new(workers, metrics.queue_depth.clone()))),
                work_arrived: Condvar::new(),
                turn,
                metrics,
            }),
            workers: workers.get(),
            next_call: AtomicU64::new(0),
        };
        pool.state.metrics.workers.set(pool.workers.try_into().unwrap_or(i64::MAX));
        for _ in 0..workers.get() {
            let state = Arc::clone(&pool.state);
            thread::Builder::new().name("knight-worker".into()).spawn(move || state.work())?;
        }
        Ok(pool)
    }

    pub fn workers(&self) -> usize {
        self.workers
    }

    /// A queue for one call.
    pub fn queue(&self, connection: u64, stop: Arc<dyn Task>) -> CallQueue {
        CallQueue {
            key: CallKey { connection, call: self.next_call.fetch_add(1, Ordering::Relaxed) },
            stop,
            pool: Arc::clone(&self.state),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        *self.state.queue.lock() = None;
        self.state.work_arrived.notify_all();
    }
}

impl PoolState {
    fn work(&self) {
        let (mut buffers, mut undone) = (SearchBuffers::default(), None);
        while let Some(mut part) = self.next_turn(undone) {
            self.metrics.busy_workers.inc();
            let outcome = self.run(&mut part, &mut buffers);
            if outcome == Err(JobError::Cancelled) {
                self.clear(part.owner);
            }
            self.metrics.busy_workers.dec();
            undone = Some(part).filter(|part| outcome.is_ok() && !part.searches.is_empty());
        }
    }

    fn run(&self, part: &mut JobPart, buffers: &mut SearchBuffers) -> Result<(), JobError> {
        let JobPart { job, searches, .. } = part;
        let (first, began) = (searches.start, Instant::now());
        let run = AssertUnwindSafe(|| job.run(searches, began + self.turn, buffers));
        let outcome = panic::catch_unwind(run).unwrap_or_else(|_| {
            job.mark_panicked();
            // The panic may have left them half written.
            *buffers = SearchBuffers::default();
            Err(JobError::Panicked)
        });
        let CacheStats { maps_built: floods, hits: answers } = mem::take(&mut buffers.stats);
        self.metrics.busy_seconds.inc_by(began.elapsed().as_secs_f64());
        self.metrics.searches.inc_by((searches.start - first) as u64);
        self.metrics.maps_built.inc_by(floods);
        self.metrics.cache_hits.inc_by(answers);
        outcome
    }

    fn next_turn(&self, undone: Option<JobPart>) -> Option<JobPart> {
        let mut guard = self.queue.lock();
        if let Some(part) = undone {
            guard.as_mut()?.hand_back(part);
        }
        loop {
            let queue = guard.as_mut()?;
            if let Some(part) = queue.pop() {
                // Each worker that finds more than it takes wakes the next.
                if !queue.is_empty() {
                    self.work_arrived.notify_one();
                }
                return Some(part);
            }
            self.work_arrived.wait(&mut guard);
        }
    }

    fn clear(&self, call: CallKey) {
        let parts = self.queue.lock().as_mut().and_then(|queue| queue.remove(call));
        drop(parts);
    }
}

/// One call's place in the pool. Dropping it discards the call's work that no worker has.
pub struct CallQueue {
    key: CallKey,
    stop: Arc<dyn Task>,
    pool: Arc<PoolState>,
}

impl CallQueue {
    /// Runs `search` for each index below `count`, and again for as long as it has no answer yet.
    pub fn submit<T, F>(&self, count: usize, search: F) -> JobResults<T>
    where
        T: Send + Sync + 'static,
        F: Fn(usize, &mut SearchBuffers, &dyn Task) -> Result<T, Interrupted>
            + Send
            + Sync
            + 'static,
    {
        let waits = self.pool.metrics.wait_seconds.clone();
        let (job, results) = job::new(count, search, Arc::clone(&self.stop), waits);
        if let Some(queue) = self.pool.queue.lock().as_mut() {
            queue.push(JobPart { owner: self.key, job, searches: 0..count });
        }
        self.pool.work_arrived.notify_one();
        results
    }
}

impl Drop for CallQueue {
    fn drop(&mut self) {
        self.pool.clear(self.key);
    }
}
