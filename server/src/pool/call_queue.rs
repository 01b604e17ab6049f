//! One call's handle on the pool: it submits jobs, wakes them when they are parked, and cancels them.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    task::{Wake, Waker},
};

use knight_solver::internal::{Interrupted, SearchBuffers, Task};

use super::{
    Shared,
    job::{self, JobResults},
    scheduler::{CallId, JobPart},
};

/// Dropping it cancels the call's jobs, even in the middle of a search.
pub struct CallQueue(Arc<CallState>);

/// A call, as its searches see it.
pub struct CallTask(Arc<CallState>);

struct CallState {
    id: CallId,
    pool: Arc<Shared>,
    is_cancelled: AtomicBool,
    wake_count: AtomicU64,
}

impl CallQueue {
    pub(super) fn new(id: CallId, pool: Arc<Shared>) -> Self {
        let state = CallState { id, pool, is_cancelled: false.into(), wake_count: 0.into() };
        Self(Arc::new(state))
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
