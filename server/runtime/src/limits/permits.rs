//! A cap on how many of something are open at once.

use std::sync::Arc;

use tokio::{sync::Semaphore, time};

use super::{Account, HANDOVER, Ticket, line::Line};

pub struct Places {
    most: usize,
    free: Semaphore,
    stuck: Line<Arc<Account>>,
}

/// Given back when dropped.
pub struct Place(Arc<Places>);

impl Places {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, free: Semaphore::new(most), stuck: Line::default() })
    }

    pub fn most(&self) -> usize {
        self.most
    }

    pub fn taken(&self) -> usize {
        self.most - self.free.available_permits()
    }

    pub fn take_free(self: &Arc<Self>) -> Option<Place> {
        self.free.try_acquire().ok()?.forget();
        Some(Place(Arc::clone(self)))
    }

    /// A free place, or that of the caller stuck longest. It waits for no other, since a quick
    /// refusal lets the newcomer try another replica.
    pub async fn take(self: &Arc<Self>) -> Option<Place> {
        if let Some(place) = self.take_free() {
            return Some(place);
        }
        self.stuck.take_first(|_| true)?.asked.notify_one();
        time::timeout(HANDOVER, self.free.acquire()).await.ok()?.ok()?.forget();
        Some(Place(Arc::clone(self)))
    }
}

impl Place {
    /// Lets its holder be asked for it, for as long as the ticket is kept.
    pub fn count_as_stuck(&self, holder: &Arc<Account>) -> Ticket<Arc<Account>> {
        self.0.stuck.join(Arc::clone(holder))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.0.free.add_permits(1);
    }
}
