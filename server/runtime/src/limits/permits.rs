//! Limits on how many calls or connections are open at once.

use std::sync::Arc;

use tokio::{sync::Semaphore, time};

use super::{
    Account, Registration,
    eviction::{EVICTION_TIMEOUT, EvictionQueue},
};

/// A semaphore whose stalled holders can be evicted.
pub struct ConcurrencyLimit {
    capacity: usize,
    permits: Semaphore,
    stalled_holders: EvictionQueue,
}

/// Released when dropped.
pub struct Permit(Arc<ConcurrencyLimit>);

impl ConcurrencyLimit {
    pub fn new(capacity: usize) -> Arc<Self> {
        let permits = Semaphore::new(capacity);
        Arc::new(Self { capacity, permits, stalled_holders: EvictionQueue::default() })
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn in_use(&self) -> usize {
        self.capacity - self.permits.available_permits()
    }

    pub fn try_acquire(self: &Arc<Self>) -> Option<Permit> {
        self.permits.try_acquire().ok()?.forget();
        Some(Permit(Arc::clone(self)))
    }

    /// Takes a free permit, or evicts the holder that has been stalled longest. It never waits for
    /// a healthy holder, since a quick rejection lets the caller try another replica.
    pub async fn acquire_or_evict(self: &Arc<Self>) -> Option<Permit> {
        if let Some(permit) = self.try_acquire() {
            return Some(permit);
        }
        self.stalled_holders.pop_oldest()?.evict();
        time::timeout(EVICTION_TIMEOUT, self.permits.acquire()).await.ok()?.ok()?.forget();
        Some(Permit(Arc::clone(self)))
    }
}

impl Permit {
    /// Lets the holder be evicted for this permit, until the registration is dropped.
    pub fn mark_stalled(&self, holder: &Arc<Account>) -> Registration {
        self.0.stalled_holders.register(Arc::clone(holder))
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.permits.add_permits(1);
    }
}
