//! How a solver's cache asks for memory.

use std::{
    fmt,
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

/// The limit on a solver's cache. The solver can always do without the memory.
pub trait Memory: Send + Sync {
    /// Grants this many bytes until the returned value is dropped, or refuses them. The solver holds
    /// no lock that [`Solver::clear_cache`](crate::Solver::clear_cache) waits for while it asks.
    fn lease(&self, bytes: usize) -> Option<Lease>;

    /// The most bytes that could ever be granted at one time.
    fn limit(&self) -> usize;
}

/// Gives its bytes back when it is dropped.
pub type Lease = Box<dyn Send + Sync>;

/// A value with the lease that pays for it.
pub struct Leased<T> {
    value: T,
    _lease: Lease,
}

impl<T> Leased<T> {
    /// Makes the value only if its bytes are granted.
    pub fn new(memory: &dyn Memory, bytes: usize, make: impl FnOnce() -> T) -> Option<Self> {
        memory.lease(bytes).map(|lease| Self::of(make(), lease))
    }

    pub fn of(value: T, lease: Lease) -> Self {
        Self { value, _lease: lease }
    }
}

impl<T> Deref for Leased<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Leased<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> fmt::Debug for Leased<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Leased").finish_non_exhaustive()
    }
}

/// A fixed number of bytes. Clones share them.
#[derive(Clone)]
pub struct FixedLimit {
    bytes: usize,
    free: Arc<AtomicUsize>,
}

struct FixedLease {
    limit: FixedLimit,
    bytes: usize,
}

impl FixedLimit {
    pub fn new(bytes: usize) -> Self {
        Self { bytes, free: Arc::new(bytes.into()) }
    }

    #[cfg(test)]
    pub fn free(&self) -> usize {
        self.free.load(Relaxed)
    }
}

impl Memory for FixedLimit {
    fn lease(&self, bytes: usize) -> Option<Lease> {
        self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).ok()?;
        Some(Box::new(FixedLease { limit: self.clone(), bytes }))
    }

    fn limit(&self) -> usize {
        self.bytes
    }
}

impl Drop for FixedLease {
    fn drop(&mut self) {
        self.limit.free.fetch_add(self.bytes, Relaxed);
    }
}
