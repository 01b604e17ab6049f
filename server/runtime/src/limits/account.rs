//! One holder's part of the budget.

use std::{
    ptr,
    sync::{Arc, Weak},
};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Budget, BudgetError, Priority, Reclaimable, Registration};

/// The memory that one call, or the cache, has reserved from the [`Budget`].
#[derive(Debug)]
pub struct Account {
    budget: Arc<Budget>,
    is_cache: bool,
    reserved: Mutex<usize>,
    eviction: Notify,
}

impl Account {
    /// The memory that each call may use outside the budget, so that small calls still succeed when
    /// the budget is full.
    pub(crate) const EXEMPT_BYTES: usize = 96 * 1024;

    pub(crate) fn for_call(budget: &Arc<Budget>) -> Arc<Self> {
        Self::new(budget, false)
    }

    /// The account of the budget's one cache, which gives way when calls need its memory. It is
    /// charged for every byte, and must reserve with [`Priority::Cache`].
    pub fn for_cache(budget: &Arc<Budget>, cache: Weak<dyn Reclaimable>) -> Arc<Self> {
        _ = budget.cache.set(cache);
        Self::new(budget, true)
    }

    fn new(budget: &Arc<Budget>, is_cache: bool) -> Arc<Self> {
        let budget = Arc::clone(budget);
        Arc::new(Self { budget, is_cache, reserved: Mutex::new(0), eviction: Notify::new() })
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
        let refund = self.charge_for(*reserved) - self.charge_for(*reserved - bytes);
        self.budget.release(refund, self.is_cache);
        *reserved -= bytes;
    }

    /// Takes `bytes` even if that overfills the budget.
    pub(super) fn force_acquire(&self, bytes: usize) {
        let mut reserved = self.reserved.lock();
        self.budget.force_acquire(self.charge_for(*reserved + bytes) - self.charge_for(*reserved));
        *reserved += bytes;
    }

    /// Reclaims the cache, and then evicts stalled calls, so that `bytes` more will fit once their
    /// holders have let go. No call is evicted unless that is enough.
    pub(super) fn free_up(&self, bytes: usize) -> Result<(), BudgetError> {
        let budget = &*self.budget;
        let needed = || self.charge_for(self.reserved().saturating_add(bytes));
        let shortfall = |releasing: usize| {
            let extra_charge = needed().saturating_sub(self.charged());
            let used = budget.used().saturating_add(extra_charge).saturating_sub(releasing);
            used.saturating_sub(budget.total())
        };
        self.check_could_fit(bytes, 0)?;
        let releasing = budget.reclaim_while(|| shortfall(0) > 0);
        let others_charge =
            |other: &Arc<Self>| if ptr::eq(self, &raw const **other) { 0 } else { other.charged() };
        let stalled = budget.stalled_calls.pop_enough(shortfall(releasing), others_charge);
        for account in stalled.ok_or_else(|| budget.exhausted())? {
            account.evict();
        }
        Ok(())
    }

    /// Refuses `bytes` more if they would not fit even with no other call, beside `shared_bytes` of
    /// the cache.
    pub(crate) fn check_could_fit(
        &self,
        bytes: usize,
        shared_bytes: usize,
    ) -> Result<(), BudgetError> {
        let own = self.charge_for(self.reserved().saturating_add(bytes));
        let needed = own.saturating_add(shared_bytes);
        if needed <= self.budget.total() { Ok(()) } else { Err(self.budget.too_large(needed)) }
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
        reserved.saturating_sub(if self.is_cache { 0 } else { Self::EXEMPT_BYTES })
    }
}
