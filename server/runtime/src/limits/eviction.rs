//! The order in which stalled calls are evicted.

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::Account;

/// The longest wait for an evicted holder to release its memory or its permit.
pub const EVICTION_TIMEOUT: Duration = Duration::from_millis(500);

/// The accounts of stalled calls, the oldest first. Each can leave the queue at any time.
#[derive(Default)]
pub struct EvictionQueue(Arc<Mutex<Entries>>);

#[derive(Default)]
struct Entries {
    by_sequence_number: BTreeMap<u64, Arc<Account>>,
    last_sequence_number: u64,
}

/// An entry in an eviction queue. Dropping this removes the entry.
#[must_use]
pub struct Registration {
    queue: Arc<Mutex<Entries>>,
    sequence_number: u64,
}

impl EvictionQueue {
    pub fn register(&self, candidate: Arc<Account>) -> Registration {
        let entries = &mut *self.0.lock();
        entries.last_sequence_number += 1;
        let sequence_number = entries.last_sequence_number;
        entries.by_sequence_number.insert(sequence_number, candidate);
        Registration { queue: self.0.clone(), sequence_number }
    }

    pub fn pop_oldest(&self) -> Option<Arc<Account>> {
        let (_, candidate) = self.0.lock().by_sequence_number.pop_first()?;
        Some(candidate)
    }

    /// Removes the oldest candidates whose sizes add up to `wanted`. If all of them together fall
    /// short, it removes none. Candidates of size zero are passed over.
    pub fn pop_enough(
        &self,
        wanted: usize,
        size_of: impl Fn(&Arc<Account>) -> usize,
    ) -> Option<Vec<Arc<Account>>> {
        let entries = &mut self.0.lock().by_sequence_number;
        let mut sizes = entries.iter().map(|(&number, candidate)| (number, size_of(candidate)));
        let mut chosen = Vec::new();
        let mut total = 0;
        while total < wanted {
            let (number, size) = sizes.find(|&(_, size)| size > 0)?;
            chosen.push(number);
            total += size;
        }
        Some(chosen.iter().filter_map(|number| entries.remove(number)).collect())
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.queue.lock().by_sequence_number.remove(&self.sequence_number);
    }
}

impl fmt::Debug for EvictionQueue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EvictionQueue").finish_non_exhaustive()
    }
}
