//! A fixed set of threads that run searches, shared fairly between calls.
//!
//! Each call has a [`Lane`] of jobs. A job is cut into short turns, and any free worker takes the
//! next turn, so one job can use every worker and still let other lanes in.

mod job;
mod queue;
#[cfg(test)]
mod tests;

use std::{
    io,
    num::NonZeroUsize,
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::Instant,
};

use parking_lot::{Condvar, Mutex};

pub use self::job::{Failure, Results};
use self::queue::{Queue, Turn};
use crate::{
    metrics::PoolMetrics,
    solver::{Buffers, Cancel, Cancelled},
};

/// The workers. They stop when it is dropped.
pub struct Pool {
    shared: Arc<Shared>,
    next_lane: AtomicU64,
}

struct Shared {
    /// `None` once the pool has been dropped.
    queue: Mutex<Option<Queue>>,
    work_arrived: Condvar,
    metrics: PoolMetrics,
}

impl Pool {
    pub fn start(workers: NonZeroUsize, metrics: PoolMetrics) -> io::Result<Self> {
        let pool = Self {
            shared: Arc::new(Shared {
                queue: Mutex::new(Some(Queue::new(metrics.queue_depth.clone()))),
                work_arrived: Condvar::new(),
                metrics,
            }),
            next_lane: AtomicU64::new(0),
        };
        for _ in 0..workers.get() {
            let shared = Arc::clone(&pool.shared);
            thread::Builder::new().name("knight-worker".into()).spawn(move || shared.work())?;
        }
        Ok(pool)
    }

    /// A lane for one call, whose work stops at the deadline.
    pub fn lane(&self, deadline: Option<Instant>) -> Lane {
        Lane {
            id: self.next_lane.fetch_add(1, Ordering::Relaxed),
            cancel: Arc::new(Cancel::at(deadline)),
            shared: Arc::clone(&self.shared),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        *self.shared.queue.lock() = None;
        self.shared.work_arrived.notify_all();
    }
}

impl Shared {
    fn work(&self) {
        let mut buffers = Buffers::default();
        while let Some(Turn { lane, job, searches }) = self.next_turn() {
            self.metrics.busy_workers.inc();
            let count = searches.len() as u64;
            match panic::catch_unwind(AssertUnwindSafe(|| job.run(searches, &mut buffers))) {
                Ok(Ok(())) => _ = self.metrics.searches.inc_by(count),
                Ok(Err(Cancelled)) => self.clear(lane),
                Err(_) => {
                    job.mark_panicked();
                    // The panic may have left them half written.
                    buffers = Buffers::default();
                }
            }
            self.metrics.busy_workers.dec();
        }
    }

    fn next_turn(&self) -> Option<Turn> {
        let mut queue = self.queue.lock();
        loop {
            if let Some(turn) = queue.as_mut()?.pop() {
                return Some(turn);
            }
            self.work_arrived.wait(&mut queue);
        }
    }

    fn clear(&self, lane: u64) {
        if let Some(queue) = self.queue.lock().as_mut() {
            queue.remove(lane);
        }
    }
}

/// One call's place in the pool. Dropping it stops the call's work, queued or running.
pub struct Lane {
    id: u64,
    cancel: Arc<Cancel>,
    shared: Arc<Shared>,
}

impl Lane {
    /// Runs `search` for each index below `count`, at most `per_turn` of them in a turn.
    pub fn submit<T, F>(&self, count: usize, per_turn: usize, search: F) -> Results<T>
    where
        T: Send + Sync + 'static,
        F: Fn(usize, &mut Buffers, &Cancel) -> Result<T, Cancelled> + Send + Sync + 'static,
    {
        let (job, results) = job::new(count, search, Arc::clone(&self.cancel));
        if let Some(queue) = self.shared.queue.lock().as_mut() {
            queue.push(self.id, job, count, per_turn.max(1));
        }
        if count > per_turn {
            self.shared.work_arrived.notify_all();
        } else {
            self.shared.work_arrived.notify_one();
        }
        results
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        // Every job holds the signal, so most calls can tell without the lock that none is left.
        if Arc::strong_count(&self.cancel) > 1 {
            self.cancel.request();
            self.shared.clear(self.id);
        }
    }
}
