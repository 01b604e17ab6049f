//! How the cache asks for memory.

use std::{
    fmt, mem,
    ops::{Deref, DerefMut},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

/// The memory that cached distance maps may use. The solver can always do without it.
pub trait MemoryPool: Send + Sync {
    /// Reserves this many more bytes, if they are free.
    fn try_reserve(&self, bytes: usize) -> bool;

    /// Releases bytes that were reserved.
    fn release(&self, bytes: usize);

    /// The bytes that are reserved now.
    fn reserved(&self) -> usize;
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
    fn try_reserve(&self, bytes: usize) -> bool {
        let add = |reserved: usize| reserved.checked_add(bytes).filter(|&sum| sum <= self.limit);
        self.reserved.fetch_update(Relaxed, Relaxed, add).is_ok()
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

    /// Takes only what is free. Shrinking always succeeds.
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        if bytes > self.bytes && !self.pool.try_reserve(bytes - self.bytes) {
            return false;
        }
        self.bytes = self.bytes.max(bytes);
        self.shrink_to(bytes);
        true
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
