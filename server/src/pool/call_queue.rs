//! One call's handle on the pool: it submits jobs, and cancels them.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{
    Shared,
    job::{self, JobContext, JobResults},
    scheduler::{BACKGROUND, CallId, JobPart},
};
use crate::metrics::PoolMetrics;

/// Dropping it cancels the call's jobs, even in the middle of a search.
pub struct CallQueue(Arc<CallState>);

/// A call, as its jobs see it.
pub struct CallState {
    id: CallId,
    pool: Arc<Shared>,
    is_cancelled: AtomicBool,
}

impl CallQueue {
    pub(super) fn new(id: CallId, pool: Arc<Shared>) -> Self {
        Self(Arc::new(CallState { id, pool, is_cancelled: false.into() }))
    }

    /// Runs `search` for each index below `count`.
    pub fn submit<T, F>(&self, count: usize, search: F) -> JobResults<T>
    where
        T: Send + Sync + 'static,
        F: Fn(usize, &mut JobContext) -> T + Send + Sync + 'static,
    {
        let CallState { id, pool, .. } = &*self.0;
        let (job, results) = job::new(count, search, Arc::clone(&self.0));
        pool.schedule(|scheduler| scheduler.push(*id, JobPart { job, searches: 0..count }));
        results
    }
}

impl Drop for CallQueue {
    fn drop(&mut self) {
        let CallState { id, pool, is_cancelled } = &*self.0;
        is_cancelled.store(true, Relaxed);
        let unstarted = pool.schedule(|scheduler| scheduler.remove(*id));
        drop(unstarted);
    }
}

impl CallState {
    /// Set once the call has ended. Searches poll it.
    pub fn cancel_flag(&self) -> &AtomicBool {
        &self.is_cancelled
    }

    pub fn metrics(&self) -> &PoolMetrics {
        &self.pool.metrics
    }

    /// Has the workers call `step` until it returns false, even if this call ends. Such jobs are for
    /// the good of all callers, so they have a share of their own.
    pub fn spawn_detached(&self, step: impl Fn() -> bool + Send + Sync + 'static) {
        let id = self.pool.new_call(BACKGROUND);
        let part = JobPart { job: job::detached(step), searches: 0..1 };
        self.pool.schedule(|scheduler| scheduler.push(id, part));
    }
}
