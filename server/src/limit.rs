//! A cap on how many of something are open at once.

use std::sync::Arc;

use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Limit {
    most: usize,
    free: Arc<Semaphore>,
    taken: Gauge,
}

/// One place under a [`Limit`], given back when dropped.
pub struct Slot {
    _permit: OwnedSemaphorePermit,
    taken: Gauge,
}

impl Limit {
    pub fn new(most: usize, taken: Gauge) -> Self {
        let free = Arc::new(Semaphore::new(most.min(Semaphore::MAX_PERMITS)));
        Self { most, free, taken }
    }

    pub fn most(&self) -> usize {
        self.most
    }

    /// Never waits: a quick refusal lets the caller try another replica.
    pub fn take(&self) -> Option<Slot> {
        let permit = Arc::clone(&self.free).try_acquire_owned().ok()?;
        self.taken.inc();
        Some(Slot { _permit: permit, taken: self.taken.clone() })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.taken.dec();
    }
}
