//! Segmented LRU: the order in which boards leave the cache.
//!
//! An entry is *on probation* until its second use, and *protected* from then on. Each segment is
//! kept in order of last use. Evicting from the first segment before the second lets a flood of
//! boards that are used once pass through without touching those that are busy.

use std::{collections::BTreeMap, time::Instant};

pub struct SegmentedLru<K, V> {
    entries: BTreeMap<K, Entry<V>>,
    /// The keys by [`Entry::position`].
    order: BTreeMap<(Segment, u64), K>,
    uses: u64,
    bytes: [usize; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Probation,
    Protected,
}

pub struct Entry<V> {
    pub value: V,
    pub last_used: Instant,
    bytes: usize,
    /// The segment, and the number of the last use.
    position: (Segment, u64),
}

impl<K: Copy + Ord, V> SegmentedLru<K, V> {
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), order: BTreeMap::new(), uses: 0, bytes: [0; 2] }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn bytes(&self, segment: Segment) -> usize {
        self.bytes[segment as usize]
    }

    /// Finds a value, and counts that as a use.
    pub fn get(&mut self, key: K) -> Option<&V> {
        let entry = self.entries.get_mut(&key)?;
        self.order.remove(&entry.position);
        self.bytes[entry.position.0 as usize] -= entry.bytes;
        self.uses += 1;
        (entry.position, entry.last_used) = ((Segment::Protected, self.uses), Instant::now());
        self.order.insert(entry.position, key);
        self.bytes[Segment::Protected as usize] += entry.bytes;
        Some(&entry.value)
    }

    /// The entry with the lowest key from `key` up. This does not count as a use.
    pub fn first_from(&self, key: K) -> Option<(K, &V)> {
        self.entries.range(key..).next().map(|(&key, entry)| (key, &entry.value))
    }

    /// The key must be absent.
    pub fn insert(&mut self, key: K, value: V, bytes: usize) {
        self.uses += 1;
        let position = (Segment::Probation, self.uses);
        self.entries.insert(key, Entry { value, last_used: Instant::now(), bytes, position });
        self.order.insert(position, key);
        self.bytes[Segment::Probation as usize] += bytes;
    }

    pub fn remove(&mut self, key: K) -> Option<V> {
        let entry = self.entries.remove(&key)?;
        self.order.remove(&entry.position);
        self.bytes[entry.position.0 as usize] -= entry.bytes;
        Some(entry.value)
    }

    /// The entries of a segment, the least recently used first.
    pub fn oldest_first(&self, segment: Segment) -> impl Iterator<Item = (K, &Entry<V>)> {
        let keys = self.order.range((segment, 0)..=(segment, u64::MAX));
        keys.map(|(_, &key)| (key, &self.entries[&key]))
    }
}
