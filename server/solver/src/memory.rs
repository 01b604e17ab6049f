//! How the cache asks for memory.

use std::{
    fmt, mem,
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

/// The memory that one board's cached maps may use. The solver can always do without it.
///
/// The pools of all the boards of one engine must draw on the same memory, because the engine
/// evicts one board's maps to make room for another's.
pub trait MemoryPool: Send + Sync {
    /// Reserves this many more bytes, or returns how many would have to be released first.
    fn try_reserve(&self, bytes: usize, priority: Priority) -> Result<(), usize>;

    /// Releases bytes that were reserved.
    fn release(&self, bytes: usize);

    /// The bytes that are reserved now.
    fn reserved(&self) -> usize;
}

/// How sure the cache is that memory will pay. A pool may have a higher limit for `Needed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// The usual priority, which every map tries first.
    Speculative,
    /// For a map that a batch needs, and that even an empty cache could not otherwise fit.
    Needed,
}

/// A pool with a fixed limit.
pub struct FixedPool {
    limit: usize,
    reserved: AtomicUsize,
}

impl FixedPool {
    pub fn new(limit: usize) -> Self {
        Self { limit, reserved: AtomicUsize::new(0) }
    }
}

impl MemoryPool for FixedPool {
    fn try_reserve(&self, bytes: usize, _: Priority) -> Result<(), usize> {
        let add = |reserved: usize| reserved.checked_add(bytes).filter(|&sum| sum <= self.limit);
        let shortfall = |reserved: usize| bytes - (self.limit - reserved);
        self.reserved.fetch_update(Relaxed, Relaxed, add).map(drop).map_err(shortfall)
    }

    fn release(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }

    fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
    }
}

/// Some bytes of a [`MemoryPool`], which are released when this is dropped.
pub struct Reservation {
    pool: Arc<dyn MemoryPool>,
    bytes: usize,
}

/// A value with the reservation that pays for it.
#[derive(Debug)]
pub struct Reserved<T> {
    pub value: T,
    pub reservation: Reservation,
}

impl Reservation {
    pub fn empty(pool: &Arc<dyn MemoryPool>) -> Self {
        Self { pool: Arc::clone(pool), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Shrinking always succeeds. Growing fails as [`MemoryPool::try_reserve`] does.
    pub fn try_resize(&mut self, bytes: usize, priority: Priority) -> Result<(), usize> {
        if bytes > self.bytes {
            self.pool.try_reserve(bytes - self.bytes, priority)?;
            self.bytes = bytes;
        }
        self.shrink_to(bytes);
        Ok(())
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            self.pool.release(mem::replace(&mut self.bytes, bytes) - bytes);
        }
    }

    /// Moves up to this much into a reservation of its own.
    pub fn split(&mut self, bytes: usize) -> Self {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        Self { pool: Arc::clone(&self.pool), bytes }
    }

    pub fn holding<T>(self, value: T) -> Reserved<T> {
        Reserved { value, reservation: self }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

impl fmt::Debug for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reservation").field("bytes", &self.bytes).finish_non_exhaustive()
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
