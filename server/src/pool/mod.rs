//! A fixed set of threads that run searches, shared fairly between connections and their calls.
//!
//! A call submits each [`job`] through its [`CallQueue`]. A [`worker`] runs a part of a job for one
//! time slice, and then asks the [`scheduler`] again. So one job can use every worker and still let
//! other calls in. No job waits for another job, or for memory.

mod call_queue;
mod fair_queue;
mod job;
mod scheduler;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod worker;

use std::{
    io,
    num::NonZeroUsize,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use parking_lot::{Condvar, Mutex};

pub use self::{
    call_queue::CallQueue,
    job::{JobContext, JobError},
};
use self::{
    job::Job,
    scheduler::{CallId, Scheduler},
};
use crate::metrics::PoolMetrics;

/// The workers. They stop when the pool is dropped.
pub struct Pool {
    shared: Arc<Shared>,
    workers: usize,
}

struct Shared {
    /// No job may be dropped while this is locked, since dropping one can drop the pool itself.
    scheduler: Mutex<Scheduler<Arc<dyn Job>>>,
    work_arrived: Condvar,
    is_stopped: AtomicBool,
    next_call: AtomicU64,
    time_slice: Duration,
    metrics: PoolMetrics,
}

impl Pool {
    /// A worker finishes the search that it is in when its `time_slice` runs out.
    pub fn start(
        workers: NonZeroUsize,
        time_slice: Duration,
        metrics: PoolMetrics,
    ) -> io::Result<Self> {
        metrics.workers.set(workers.get().try_into().unwrap_or(i64::MAX));
        let shared = Shared {
            scheduler: Scheduler::new(workers).into(),
            work_arrived: Condvar::new(),
            is_stopped: AtomicBool::new(false),
            next_call: AtomicU64::new(0),
            time_slice,
            metrics,
        };
        // The pool is made first, so that a failure to start one worker stops the others.
        let pool = Self { shared: shared.into(), workers: workers.get() };
        for _ in 0..workers.get() {
            let shared = Arc::clone(&pool.shared);
            thread::Builder::new()
                .name("knight-worker".into())
                .spawn(move || worker::run(&shared))?;
        }
        Ok(pool)
    }

    pub fn workers(&self) -> usize {
        self.workers
    }

    /// A queue for a new call of this connection.
    pub fn queue(&self, connection: u64) -> CallQueue {
        CallQueue::new(self.shared.new_call(connection), Arc::clone(&self.shared))
    }

    pub fn metrics(&self) -> &PoolMetrics {
        &self.shared.metrics
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // With the lock held, no worker is between checking the flag and going to sleep.
        let _scheduler = self.shared.scheduler.lock();
        self.shared.is_stopped.store(true, Relaxed);
        self.shared.work_arrived.notify_all();
    }
}

impl Shared {
    fn new_call(&self, connection: u64) -> CallId {
        CallId { connection, call: self.next_call.fetch_add(1, Relaxed) }
    }

    /// Changes the scheduler's state from outside a worker.
    fn schedule<R>(&self, change: impl FnOnce(&mut Scheduler<Arc<dyn Job>>) -> R) -> R {
        let mut scheduler = self.scheduler.lock();
        let result = change(&mut scheduler);
        self.publish(&scheduler);
        result
    }

    /// Follows every change to the scheduler. One worker is woken, and it wakes the next if it
    /// leaves any work behind.
    fn publish(&self, scheduler: &Scheduler<Arc<dyn Job>>) {
        self.metrics.queue_depth.set(scheduler.waiting_searches().try_into().unwrap_or(i64::MAX));
        if scheduler.has_ready_work() {
            self.work_arrived.notify_one();
        }
    }
}
