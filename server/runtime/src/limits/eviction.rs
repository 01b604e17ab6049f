//! The order in which caches and stalled calls are evicted.

use std::{collections::BTreeMap, fmt, sync::Arc, time::Duration};

use parking_lot::Mutex;

/// The longest wait for an evicted holder to release its memory or its permit.
pub const EVICTION_TIMEOUT: Duration = Duration::from_millis(500);

/// Candidates for eviction, the oldest first. Each can leave the queue at any time.
pub struct EvictionQueue<T>(Arc<Mutex<Entries<T>>>);

struct Entries<T> {
    by_sequence_number: BTreeMap<u64, T>,
    last_sequence_number: u64,
}

/// An entry in an eviction queue. Dropping this removes the entry.
#[must_use]
pub struct Registration {
    queue: Arc<dyn AnyQueue>,
    sequence_number: u64,
}

/// Hides the type of a queue's entries from their registrations.
trait AnyQueue: Send + Sync {
    fn newest_sequence_number(&self) -> Option<u64>;

    fn deregister(&self, sequence_number: u64);
}

impl<T: Send + 'static> EvictionQueue<T> {
    pub fn register(&self, candidate: T) -> Registration {
        let entries = &mut *self.0.lock();
        entries.last_sequence_number += 1;
        let sequence_number = entries.last_sequence_number;
        entries.by_sequence_number.insert(sequence_number, candidate);
        Registration { queue: self.0.clone(), sequence_number }
    }

    pub fn pop_oldest(&self) -> Option<T> {
        let (_, candidate) = self.0.lock().by_sequence_number.pop_first()?;
        Some(candidate)
    }

    /// Removes the oldest candidates whose sizes add up to `wanted`. If all of them together fall
    /// short, it removes none. Candidates of size zero are passed over.
    pub fn pop_enough(&self, wanted: usize, size_of: impl Fn(&T) -> usize) -> Option<Vec<T>> {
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

impl<T: Send> AnyQueue for Mutex<Entries<T>> {
    fn newest_sequence_number(&self) -> Option<u64> {
        self.lock().by_sequence_number.keys().next_back().copied()
    }

    fn deregister(&self, sequence_number: u64) {
        self.lock().by_sequence_number.remove(&sequence_number);
    }
}

impl Registration {
    /// Whether the entry is still in its queue, and would be the last to be evicted.
    #[must_use]
    pub fn is_newest(&self) -> bool {
        self.queue.newest_sequence_number() == Some(self.sequence_number)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.queue.deregister(self.sequence_number);
    }
}

impl<T> Default for EvictionQueue<T> {
    fn default() -> Self {
        let entries = Entries { by_sequence_number: BTreeMap::new(), last_sequence_number: 0 };
        Self(Arc::new(Mutex::new(entries)))
    }
}

impl<T> fmt::Debug for EvictionQueue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EvictionQueue").finish_non_exhaustive()
    }
}
