//! The least of any range of a list in constant time, by a sparse table.

use std::ops::Range;

use super::steps::Pace;

#[derive(Debug)]
pub struct RangeMin {
    /// Item `i` of row `k` is the least of the `2^k` numbers from the `i`th on.
    rows: Vec<Vec<u32>>,
}

impl RangeMin {
    /// The most memory that the table of this many numbers takes.
    pub fn bytes(numbers: usize) -> usize {
        (numbers.max(1).ilog2() as usize + 1) * (numbers * size_of::<u32>() + size_of::<Vec<u32>>())
    }

    pub async fn new(numbers: Vec<u32>, pace: &mut Pace) -> Self {
        let doublings = numbers.len().max(1).ilog2() as usize;
        let mut rows = Vec::with_capacity(doublings + 1);
        rows.push(numbers);
        for k in 0..doublings {
            let halves = rows[k].iter().zip(&rows[k][1 << k..]);
            let row: Vec<u32> = halves.map(|(&first, &second)| first.min(second)).collect();
            pace.visited(row.len()).await;
            rows.push(row);
        }
        Self { rows }
    }

    /// The range must not be empty.
    #[inline]
    pub fn least(&self, range: Range<usize>) -> u32 {
        let k = range.len().ilog2() as usize;
        self.rows[k][range.start].min(self.rows[k][range.end - (1 << k)])
    }
}
