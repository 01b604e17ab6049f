//! What the searches from each square have cost, for the squares that have cost the most.
//!
//! This is the Misra-Gries summary. When the table is full, the median cost is taken from every
//! entry, which empties half of it. So a cost is never overstated, and a square that keeps coming
//! back outlasts any number that come once.

use foldhash::HashMap;

use crate::board::Square;

/// This many entries fill a hash table of about 4 KiB.
const CAPACITY: usize = 224;

#[derive(Debug, Default)]
pub struct EndpointCosts(HashMap<Square, u64>);

impl EndpointCosts {
    /// Adds to a square's cost, and returns the sum.
    pub fn add(&mut self, square: Square, work: u64) -> u64 {
        if self.0.len() == CAPACITY {
            self.drop_cheaper_half();
        }
        let cost = self.0.entry(square).or_default();
        *cost += work;
        *cost
    }

    pub fn remove(&mut self, square: Square) {
        // Removing the entry would leave a tombstone, and those make a table grow.
        self.0.entry(square).and_modify(|cost| *cost = 0);
    }

    fn drop_cheaper_half(&mut self) {
        let mut entries = [(Square::default(), 0); CAPACITY];
        entries.iter_mut().zip(self.0.drain()).for_each(|(slot, entry)| *slot = entry);
        let (_, &mut (_, median), dearer) =
            entries.select_nth_unstable_by_key(CAPACITY / 2, |&(_, cost)| cost);
        let kept = dearer.iter().filter(|&&(_, cost)| cost > median);
        self.0.extend(kept.map(|&(square, cost)| (square, cost - median)));
    }
}
