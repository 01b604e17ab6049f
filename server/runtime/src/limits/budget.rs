//! The room that all calls share: memory for their work, and places.
//!
//! Memory is held by a [`Reservation`] that lives inside what it pays for. When room runs out,
//! what is merely [`Spare`] goes first, and then the callers that have been stuck longest. Those
//! are only asked: room comes back when its holder has really let go.

mod line;
mod places;
mod reservation;
#[cfg(test)]
mod tests;

use std::{
    sync::{
        Arc, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use bytesize::ByteSize;
use parking_lot::Mutex;
use tokio::sync::Notify;

use self::line::Line;
pub use self::{
    line::Ticket,
    places::{Place, Places},
    reservation::{Held, Reservation},
};

/// The longest wait for room that its holder has been asked to give back.
const HANDOVER: Duration = Duration::from_millis(500);

/// What memory is wanted for, as the quarters of the budget that it may fill.
#[derive(Clone, Copy)]
pub enum Claim {
    Necessity = 4,
    UnreadBytes = 3,
    /// Floods, and reading ahead.
    Luxury = 2,
}

/// Why memory cannot be had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Shortage {
    #[error("the server's {total} for work in flight is in use (--work-budget)")]
    InUse { total: ByteSize },
    #[error("the call needs {needed} of memory, and the server allows {total} (--work-budget)")]
    TooLarge { needed: ByteSize, total: ByteSize },
}

/// Memory that its holder can do without.
pub trait Spare: Send + Sync {
    /// Lets go of it, and returns how much is yet to come back from workers that are using it.
    fn give_up(&self) -> usize;
}

#[derive(Debug, Default)]
pub struct Budget {
    total: usize,
    used: AtomicUsize,
    released: Notify,
    spare: Line<Weak<dyn Spare>>,
    stuck: Line<Arc<Account>>,
}

impl Budget {
    pub fn new(total: ByteSize) -> Arc<Self> {
        let total = total.as_u64().try_into().unwrap_or(usize::MAX);
        Arc::new(Self { total, ..Self::default() })
    }

    pub fn total(&self) -> usize {
        self.total
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    /// Whether there is room for luxuries.
    pub fn is_roomy(&self) -> bool {
        self.used() < self.ceiling(Claim::Luxury)
    }

    pub fn in_use(&self) -> Shortage {
        Shortage::InUse { total: ByteSize(self.total as u64) }
    }

    /// Has it given up when room runs out, for as long as the ticket is kept.
    pub fn offer(&self, spare: Weak<dyn Spare>) -> Ticket<Weak<dyn Spare>> {
        self.spare.join(spare)
    }

    fn ceiling(&self, claim: Claim) -> usize {
        self.total - self.total / 4 * (4 - claim as usize)
    }

    fn take(&self, bytes: usize, claim: Claim) -> bool {
        let add = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= self.ceiling(claim));
        bytes == 0 || self.used.fetch_update(Relaxed, Relaxed, add).is_ok()
    }

    fn give_back(&self, bytes: usize) {
        if bytes > 0 {
            self.used.fetch_sub(bytes, Relaxed);
            self.released.notify_waiters();
        }
    }
}

/// What one call, or the floods of one board, hold of the [`Budget`].
#[derive(Debug)]
pub struct Account {
    budget: Arc<Budget>,
    allowance: usize,
    held: Mutex<usize>,
    asked: Notify,
}

impl Account {
    /// What a call may use outside the budget, so that small calls get through when it is spent.
    pub const ALLOWANCE: usize = 96 * 1024;

    pub fn for_call(budget: &Arc<Budget>) -> Arc<Self> {
        Self::new(budget, Self::ALLOWANCE)
    }

    pub fn for_floods(budget: &Arc<Budget>) -> Arc<Self> {
        Self::new(budget, 0)
    }

    fn new(budget: &Arc<Budget>, allowance: usize) -> Arc<Self> {
        let budget = Arc::clone(budget);
        Arc::new(Self { budget, allowance, held: Mutex::new(0), asked: Notify::new() })
    }

    pub fn budget(&self) -> &Arc<Budget> {
        &self.budget
    }

    /// The sum of its reservations.
    pub fn held(&self) -> usize {
        *self.held.lock()
    }

    /// The part of that which counts against the budget.
    pub fn charged(&self) -> usize {
        self.charge_for(self.held())
    }

    /// Lets it be asked for its memory, for as long as the ticket is kept.
    pub fn count_as_stuck(self: &Arc<Self>) -> Ticket<Arc<Self>> {
        self.budget.stuck.join(Arc::clone(self))
    }

    /// Completes when it is stuck, and another call needs its memory or its place.
    pub async fn asked_to_give_way(&self) {
        self.asked.notified().await;
    }

    fn charge_for(&self, held: usize) -> usize {
        held.saturating_sub(self.allowance)
    }

    fn take(&self, bytes: usize, claim: Claim) -> bool {
        let mut held = self.held.lock();
        let sum = held.saturating_add(bytes);
        let is_granted = self.budget.take(self.charge_for(sum) - self.charge_for(*held), claim);
        if is_granted {
            *held = sum;
        }
        is_granted
    }

    fn give_back(&self, bytes: usize) {
        let mut held = self.held.lock();
        self.budget.give_back(self.charge_for(*held) - self.charge_for(*held - bytes));
        *held -= bytes;
    }

    /// Asks others to let go of enough for this much more, and says whether any is on its way back.
    /// Whoever is asked leaves its line, so asking comes to an end.
    fn make_room(&self, bytes: usize) -> Result<bool, Shortage> {
        let (budget, mut coming) = (&*self.budget, 0);
        let needed = || self.charge_for(self.held().saturating_add(bytes));
        let is_short = |coming: usize| {
            let more = needed().saturating_sub(self.charged());
            budget.used().saturating_add(more).saturating_sub(coming) > budget.total
        };
        // Some of what this account holds may be spare too.
        let could_fit = self.charge_for(bytes) <= budget.total;
        while could_fit
            && is_short(coming)
            && let Some(spare) = budget.spare.take_first(|_| true)
        {
            coming += spare.upgrade().map_or(0, |spare| spare.give_up());
        }
        if needed() > budget.total {
            let [needed, total] = [needed(), budget.total].map(|bytes| ByteSize(bytes as u64));
            return Err(Shortage::TooLarge { needed, total });
        }
        while is_short(coming)
            && let Some(stuck) = budget.stuck.take_first(|account| account.charged() > 0)
        {
            coming += stuck.charged();
            stuck.asked.notify_one();
        }
        Ok(coming > 0)
    }
}
