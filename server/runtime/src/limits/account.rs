//! One holder's part of the budget.

use std::{ptr, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Budget, BudgetError, Priority, Registration};

/// The memory that one call, or one cache, has reserved from the [`Budget`].
#[derive(Debug)]
pub struct Account {
    budget: Arc<Budget>,
    /// The first bytes that the account reserves, which are not charged to the budget.
    exempt: usize,
    reserved: Mutex<usize>,
    eviction: Notify,
}

impl Account {
    /// The memory that each call may use outside the budget, so that small calls still succeed when
    /// the budget is full.
    pub(crate) const EXEMPT_BYTES: usize = 96 * 1024;

    pub(crate) fn for_call(budget: &Arc<Budget>) -> Arc<Self> {
        Self::new(budget, Self::EXEMPT_BYTES)
    }

    /// An account that is charged for every byte.
    pub fn for_cache(budget: &Arc<Budget>) -> Arc<Self> {
        Self::new(budget, 0)
    }

    fn new(budget: &Arc<Budget>, exempt: usize) -> Arc<Self> {
        let budget = Arc::clone(budget);
        Arc::new(Self { budget, exempt, reserved: Mutex::new(0), eviction: Notify::new() })
    }

    /// The budget that the account draws on.
    pub fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    /// The sum of the account's reservations.
    pub fn reserved(&self) -> usize {
        *self.reserved.lock()
    }

    /// Lets the call be evicted for its memory, until the registration is dropped.
    pub(crate) fn mark_stalled(self: &Arc<Self>) -> Registration {
        self.budget.stalled_calls.register(Arc::clone(self))
    }

    /// Completes when the call is stalled, and another call needs its memory or its permit.
    pub(crate) async fn evicted(&self) {
        self.eviction.notified().await;
    }

    pub(super) fn evict(&self) {
        self.eviction.notify_one();
    }

    pub(super) fn try_acquire(&self, bytes: usize, priority: Priority) -> bool {
        let mut reserved = self.reserved.lock();
        let sum = reserved.saturating_add(bytes);
        let extra_charge = self.charge_for(sum) - self.charge_for(*reserved);
        let is_granted = self.budget.try_acquire(extra_charge, priority);
        if is_granted {
            *reserved = sum;
        }
        is_granted
    }

    pub(super) fn release(&self, bytes: usize) {
        let mut reserved = self.reserved.lock();
        self.budget.release(self.charge_for(*reserved) - self.charge_for(*reserved - bytes));
        *reserved -= bytes;
    }

    /// Takes `bytes` even if that overfills the budget.
    pub(super) fn force_acquire(&self, bytes: usize) {
        let mut reserved = self.reserved.lock();
        self.budget.force_acquire(self.charge_for(*reserved + bytes) - self.charge_for(*reserved));
        *reserved += bytes;
    }

    /// Reclaims caches, and then evicts stalled calls, so that `bytes` more will fit once their
    /// holders have let go. No call is evicted unless that is enough. A cache or a call leaves its
    /// queue when it is chosen, so calling this in a loop comes to an end.
    pub(super) fn free_up(&self, bytes: usize) -> Result<(), BudgetError> {
        let budget = &*self.budget;
        let needed = || self.charge_for(self.reserved().saturating_add(bytes));
        let shortfall = |releasing: usize| {
            let extra_charge = needed().saturating_sub(self.charged());
            let used = budget.used().saturating_add(extra_charge).saturating_sub(releasing);
            used.saturating_sub(budget.total())
        };
        let mut releasing = 0;
        // Only the new bytes are checked here, since some of this account may be reclaimable too.
        while self.could_ever_fit(bytes)
            && shortfall(releasing) > 0
            && let Some(cache) = budget.caches.pop_oldest()
        {
            releasing += cache.upgrade().map_or(0, |cache| cache.reclaim());
        }
        if needed() > budget.total() {
            return Err(budget.too_large(needed()));
        }
        let others_charge =
            |other: &Arc<Self>| if ptr::eq(self, &raw const **other) { 0 } else { other.charged() };
        let stalled = budget.stalled_calls.pop_enough(shortfall(releasing), others_charge);
        for account in stalled.ok_or_else(|| budget.exhausted())? {
            account.evict();
        }
        Ok(())
    }

    /// Whether this many bytes would fit if nothing else were reserved.
    pub(crate) fn could_ever_fit(&self, bytes: usize) -> bool {
        self.charge_for(bytes) <= self.budget.total()
    }

    /// The part of the account that counts against the budget.
    fn charged(&self) -> usize {
        self.charge_for(self.reserved())
    }

    fn charge_for(&self, reserved: usize) -> usize {
        reserved.saturating_sub(self.exempt)
    }
}
