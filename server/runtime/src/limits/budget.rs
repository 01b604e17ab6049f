//! The memory that all calls share.

use std::sync::{
    Arc, OnceLock, Weak,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytesize::ByteSize;
use tokio::sync::Notify;

use super::eviction::EvictionQueue;

/// How badly memory is needed, which decides how much of the budget the calls may hold for it. The
/// cache is not counted against them, since it gives way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// A call cannot go on without the memory. It may fill the whole budget.
    Required,
    /// The memory is not required, but going without it is costly, as it is for bytes that a caller
    /// has sent already. It may fill three quarters of the budget.
    Elevated,
    /// Reading ahead. It may fill half of the budget, which is the *soft limit*.
    BestEffort,
    /// The cache's own memory. It may fill the other half, as far as the calls leave that free.
    Cache,
}

/// Why memory cannot be reserved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BudgetError {
    /// Other calls have it, so trying again can help.
    #[error("the server's {total} for work in flight is in use (--work-budget)")]
    Exhausted { total: ByteSize },
    /// The call would not fit even in an empty budget.
    #[error("the call needs {needed} of memory, and the server allows {total} (--work-budget)")]
    TooLarge { needed: ByteSize, total: ByteSize },
}

/// A cache whose memory the budget may take back.
pub trait Reclaimable: Send + Sync {
    /// Drops what the cache values least. Returns false if it has nothing left to drop.
    fn evict_some(&self) -> bool;

    /// The bytes that the cache must keep, once it has nothing left to drop. Whatever else it still
    /// holds is about to be released by other threads.
    fn bytes_in_use(&self) -> usize;
}

/// Counts the memory that all accounts have reserved, against a fixed total.
#[derive(Debug, Default)]
pub struct Budget {
    total: usize,
    /// What the calls and the cache hold together.
    used: AtomicUsize,
    cached: AtomicUsize,
    /// Notified whenever memory is released.
    pub(super) released: Notify,
    pub(super) cache: OnceLock<Weak<dyn Reclaimable>>,
    pub(super) stalled_calls: EvictionQueue,
}

impl Budget {
    /// A budget of `total` bytes.
    #[must_use]
    pub fn new(total: usize) -> Arc<Self> {
        Arc::new(Self { total, ..Self::default() })
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// The memory that the cache holds.
    pub fn cached(&self) -> usize {
        self.cached.load(Relaxed)
    }

    /// The most memory that the cache may hold.
    pub fn cache_limit(&self) -> usize {
        self.limit(Priority::Cache)
    }

    /// Whether an empty cache could hold this much beside the calls that are open now.
    pub fn could_cache(&self, bytes: usize) -> bool {
        bytes <= self.cache_limit().min(self.total.saturating_sub(self.held_by_calls()))
    }

    /// Whether any memory is left for [`Priority::BestEffort`].
    pub(crate) fn is_below_soft_limit(&self) -> bool {
        self.held_by_calls() < self.limit(Priority::BestEffort)
    }

    fn held_by_calls(&self) -> usize {
        self.used().saturating_sub(self.cached())
    }

    fn limit(&self, priority: Priority) -> usize {
        let quarter = self.total / 4;
        match priority {
            Priority::Required => self.total,
            Priority::Elevated => self.total - quarter,
            Priority::BestEffort => self.total - 2 * quarter,
            Priority::Cache => 2 * quarter,
        }
    }

    /// Has the cache drop something, if only the cache keeps a call from having `bytes` more.
    pub(super) fn reclaim_for(&self, bytes: usize, priority: Priority) -> bool {
        priority != Priority::Cache
            && self.is_within_limit(bytes, priority)
            && self.cache().is_some_and(|cache| cache.evict_some())
    }

    /// Has the cache drop things for as long as `is_short`, and returns the bytes that it has dropped
    /// and that other threads have yet to release.
    pub(super) fn reclaim_while(&self, is_short: impl Fn() -> bool) -> usize {
        let Some(cache) = self.cache() else { return 0 };
        while is_short() {
            if !cache.evict_some() {
                return self.cached().saturating_sub(cache.bytes_in_use());
            }
        }
        0
    }

    fn cache(&self) -> Option<Arc<dyn Reclaimable>> {
        self.cache.get()?.upgrade()
    }

    fn is_within_limit(&self, bytes: usize, priority: Priority) -> bool {
        self.held_by_calls().saturating_add(bytes) <= self.limit(priority)
    }

    pub(crate) fn exhausted(&self) -> BudgetError {
        BudgetError::Exhausted { total: ByteSize(self.total as u64) }
    }

    pub(super) fn too_large(&self, needed: usize) -> BudgetError {
        BudgetError::TooLarge {
            needed: ByteSize(needed as u64),
            total: ByteSize(self.total as u64),
        }
    }

    pub(super) fn try_acquire(&self, bytes: usize, priority: Priority) -> bool {
        if priority == Priority::Cache {
            return self.try_acquire_for_cache(bytes);
        }
        let limit = self.limit(priority).saturating_add(self.cached()).min(self.total);
        bytes == 0 || try_add(&self.used, bytes, limit)
    }

    fn try_acquire_for_cache(&self, bytes: usize) -> bool {
        if !try_add(&self.cached, bytes, self.cache_limit()) {
            return false;
        }
        let is_granted = try_add(&self.used, bytes, self.total);
        if !is_granted {
            self.cached.fetch_sub(bytes, Relaxed);
        }
        is_granted
    }

    pub(super) fn force_acquire(&self, bytes: usize) {
        self.used.fetch_add(bytes, Relaxed);
    }

    pub(super) fn release(&self, bytes: usize, is_cache: bool) {
        if bytes > 0 {
            self.used.fetch_sub(bytes, Relaxed);
            if is_cache {
                self.cached.fetch_sub(bytes, Relaxed);
            }
            self.released.notify_waiters();
        }
    }
}

fn try_add(counter: &AtomicUsize, bytes: usize, limit: usize) -> bool {
    let add = |count: usize| count.checked_add(bytes).filter(|&sum| sum <= limit);
    counter.fetch_update(Relaxed, Relaxed, add).is_ok()
}
