//! The memory that all calls share.

use std::sync::{
    Arc, Weak,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytesize::ByteSize;
use tokio::sync::Notify;

use super::{
    Account,
    eviction::{EvictionQueue, Registration},
};

/// How badly memory is needed, which decides how full the budget may get for it.
#[derive(Clone, Copy, Debug)]
pub enum Priority {
    /// A call cannot go on without the memory. It may fill the whole budget.
    Required,
    /// The memory is not required, but going without it is costly, as it is for bytes that a caller
    /// has sent already. It may fill three quarters of the budget.
    Elevated,
    /// Caches and reading ahead. They may fill half of the budget, which is the *soft limit*.
    BestEffort,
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
    /// Drops the cache. Returns the bytes that other threads are still using, and will soon release.
    fn reclaim(&self) -> usize;
}

/// Counts the memory that all [`Account`]s have reserved, against a fixed total.
#[derive(Debug, Default)]
pub struct Budget {
    total: usize,
    used: AtomicUsize,
    /// Notified whenever memory is released.
    pub(super) released: Notify,
    pub(super) caches: EvictionQueue<Weak<dyn Reclaimable>>,
    pub(super) stalled_calls: EvictionQueue<Arc<Account>>,
}

impl Budget {
    pub(crate) fn new(total: usize) -> Arc<Self> {
        Arc::new(Self { total, ..Self::default() })
    }

    pub(crate) fn total(&self) -> usize {
        self.total
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// How full the budget may get for memory of this priority, in bytes.
    pub fn limit(&self, priority: Priority) -> usize {
        let quarter = self.total / 4;
        match priority {
            Priority::Required => self.total,
            Priority::Elevated => self.total - quarter,
            Priority::BestEffort => self.total - 2 * quarter,
        }
    }

    /// How many bytes must be released before `bytes` more can be reserved at this priority.
    pub fn shortfall(&self, bytes: usize, priority: Priority) -> usize {
        self.used().saturating_add(bytes).saturating_sub(self.limit(priority))
    }

    /// Whether any memory is left for [`Priority::BestEffort`].
    pub fn is_below_soft_limit(&self) -> bool {
        self.used() < self.limit(Priority::BestEffort)
    }

    /// Registers a cache to be reclaimed when the budget is full. Caches are reclaimed in the order
    /// of their registration, and each at most once.
    pub fn register_cache(&self, cache: Weak<dyn Reclaimable>) -> Registration {
        self.caches.register(cache)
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
        let add = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= self.limit(priority));
        bytes == 0 || self.used.fetch_update(Relaxed, Relaxed, add).is_ok()
    }

    pub(super) fn force_acquire(&self, bytes: usize) {
        self.used.fetch_add(bytes, Relaxed);
    }

    pub(super) fn release(&self, bytes: usize) {
        if bytes > 0 {
            self.used.fetch_sub(bytes, Relaxed);
            self.released.notify_waiters();
        }
    }
}
