//! One call's handle on the pool: it submits jobs, wakes them when they are parked, and cancels them.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    task::{Wake, Waker},
};

use knight_solver::internal::{Interrupted, SearchBuffers, Task};
use tokio::sync::Notify;

use super::{
    Shared,
    job::{self, JobResults},
    scheduler::{CallId, JobPart},
};

/// A call's queue is running low once it has no more jobs than this.
pub const LOW_WATER_MARK: usize = 128;

/// Dropping it cancels the call's jobs, even in the middle of a search.
pub struct CallQueue(Arc<CallState>);

/// A call, as its searches see it.
pub struct CallTask(Arc<CallState>);

struct CallState {
    id: CallId,
    pool: Arc<Shared>,
    is_cancelled: AtomicBool,
    wake_count: AtomicU64,
    ran_low: Notify,
}

impl CallQueue {
    pub(super) fn new(id: CallId, pool: Arc<Shared>) -> Self {
        Self(Arc::new(CallState {
            id,
            pool,
            is_cancelled: false.into(),
            wake_count: 0.into(),
            ran_low: Notify::new(),
        }))
    }

    /// Runs `search` for each index below `count`, and again for as long as it yields or parks.
    pub fn submit<T, F>(&self, count: usize, search: F) -> JobResults<T>
    where
        T: Send + Sync + 'static,
        F: Fn(usize, &mut SearchBuffers, &dyn Task) -> Result<T, Interrupted>
            + Send
            + Sync
            + 'static,
    {
        let CallState { id, pool, .. } = &*self.0;
        let wait_seconds = pool.metrics.wait_seconds.clone();
        let (job, results) = job::new(count, search, CallTask(Arc::clone(&self.0)), wait_seconds);
        pool.schedule(|scheduler| scheduler.push(*id, JobPart { job, searches: 0..count }));
        results
    }

    /// Completes once the queue is down to the [`LOW_WATER_MARK`]. Jobs that are running or parked do
    /// not count, since they cannot keep a free worker busy.
    pub fn running_low(&self) -> impl Future<Output = ()> + Send + use<> {
        let call = Arc::clone(&self.0);
        async move {
            while call.pool.scheduler.lock().queued_jobs(call.id) > LOW_WATER_MARK {
                call.ran_low.notified().await;
            }
        }
    }
}

impl Drop for CallQueue {
    fn drop(&mut self) {
        let CallState { id, pool, is_cancelled, .. } = &*self.0;
        is_cancelled.store(true, Relaxed);
        let unstarted = pool.schedule(|scheduler| scheduler.remove(*id));
        drop(unstarted);
    }
}

impl CallTask {
    pub(super) fn id(&self) -> CallId {
        self.0.id
    }

    /// How many times the call has been woken. If that changes while a search is deciding to park,
    /// the search must run again instead.
    pub(super) fn wake_count(&self) -> u64 {
        self.0.wake_count.load(Relaxed)
    }

    /// Tells the call how many jobs a worker has left in its queue.
    pub(super) fn report_queued_jobs(&self, jobs: usize) {
        // Workers take one job at a time, so the queue cannot pass the mark without meeting it.
        if jobs == LOW_WATER_MARK {
            self.0.ran_low.notify_one();
        }
    }
}

impl Task for CallTask {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Relaxed)
    }

    fn waker(&self) -> Waker {
        Arc::clone(&self.0).into()
    }
}

impl Wake for CallState {
    fn wake(self: Arc<Self>) {
        // The count goes up before the scheduler is locked. So a worker that is about to park a part
        // either sees the new count, or parks the part in time for it to be unparked here.
        self.wake_count.fetch_add(1, Relaxed);
        self.pool.schedule(|scheduler| scheduler.unpark(self.id));
    }
}
