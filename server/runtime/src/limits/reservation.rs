//! The one way to hold memory from the budget.

use std::{
    mem,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use tokio::time;

use super::{Account, BudgetError, Priority, eviction::EVICTION_TIMEOUT};

/// Some bytes of an [`Account`]. Dropping the reservation releases them.
#[derive(Debug)]
pub struct Reservation {
    account: Arc<Account>,
    bytes: usize,
}

/// A value with the reservation that pays for it.
#[derive(Debug)]
pub struct Reserved<T> {
    value: T,
    pub(crate) reservation: Reservation,
}

impl Reservation {
    /// A reservation of no bytes, which can then grow.
    pub fn empty(account: &Arc<Account>) -> Self {
        Self { account: Arc::clone(account), bytes: 0 }
    }

    /// The size of the reservation.
    #[must_use]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Resizes the reservation if the memory is free, or only the cache has it. Shrinking always
    /// succeeds.
    pub fn try_resize(&mut self, bytes: usize, priority: Priority) -> bool {
        while bytes > self.bytes && !self.account.try_acquire(bytes - self.bytes, priority) {
            if !self.account.budget().reclaim_for(bytes - self.bytes, priority) {
                return false;
            }
        }
        self.bytes = self.bytes.max(bytes);
        self.shrink_to(bytes);
        true
    }

    /// Resizes the reservation for required memory. If the budget is full, this reclaims the cache,
    /// evicts stalled calls, and waits up to [`EVICTION_TIMEOUT`] for their memory.
    pub(crate) async fn resize(&mut self, bytes: usize) -> Result<(), BudgetError> {
        if self.try_resize(bytes, Priority::Required) {
            return Ok(());
        }
        self.account.free_up(bytes - self.bytes)?;
        let resized = time::timeout(EVICTION_TIMEOUT, self.resize_once_released(bytes)).await;
        resized.map_err(|_| self.account.budget().exhausted())
    }

    /// Like [`Self::resize`], but never waits. The memory that the cache and evicted calls are about
    /// to release is taken in advance, so the budget can be overfull for that moment.
    pub(crate) fn resize_now(&mut self, bytes: usize) -> Result<(), BudgetError> {
        if !self.try_resize(bytes, Priority::Required) {
            self.account.free_up(bytes - self.bytes)?;
            self.account.force_acquire(bytes - self.bytes);
            self.bytes = bytes;
        }
        Ok(())
    }

    pub(crate) fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            self.account.release(mem::replace(&mut self.bytes, bytes) - bytes);
        }
    }

    /// Moves up to `bytes` into a new reservation.
    #[must_use]
    pub fn split(&mut self, bytes: usize) -> Self {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        Self { account: Arc::clone(&self.account), bytes }
    }

    /// Takes over another reservation of the same account.
    pub(crate) fn merge(&mut self, mut other: Self) {
        self.bytes += mem::take(&mut other.bytes);
    }

    /// Attaches the reservation to the value that it pays for, so that both are dropped together.
    pub fn attach<T>(self, value: T) -> Reserved<T> {
        Reserved { value, reservation: self }
    }

    async fn resize_once_released(&mut self, bytes: usize) {
        let budget = Arc::clone(self.account.budget());
        loop {
            // Subscribing before the attempt means that no release between the two is missed.
            let released = budget.released.notified();
            if self.try_resize(bytes, Priority::Required) {
                return;
            }
            released.await;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

impl<T> Deref for Reserved<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Reserved<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// Lets a reserved buffer become a `Bytes` that keeps its reservation.
impl AsRef<[u8]> for Reserved<Vec<u8>> {
    fn as_ref(&self) -> &[u8] {
        &self.value
    }
}
