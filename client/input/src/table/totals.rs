//! Recognises a spreadsheet's row of totals, which would otherwise be read as a case.

use super::{columns::RowCase, row::Row};
use crate::notation::WrittenSquare;

const LABELS: [&str; 5] = ["total", "totals", "grand total", "sum", "all"];

/// The sum of each number over the cases so far. It is `None` before the first case.
#[derive(Default)]
pub struct Totals(Option<[i64; 5]>);

impl Totals {
    #[inline(always)]
    pub fn add(&mut self, case: &RowCase) {
        for (sum, number) in self.0.get_or_insert_default().iter_mut().zip(numbers(case)) {
            *sum = sum.wrapping_add(number);
        }
    }

    /// A row of totals has both the sums and a label. Either alone may belong to a case.
    #[inline(always)]
    pub fn are_in(&self, case: &RowCase, row: &Row) -> bool {
        let is_label = |cell: &String| LABELS.contains(&&*cell.to_lowercase().replace(':', ""));
        self.0.is_some_and(|sums| sums.into_iter().eq(numbers(case)))
            && case.endpoints[0].is_numeric()
            && row.cell_texts().iter().any(is_label)
    }
}

#[inline(always)]
fn numbers(RowCase { side, endpoints, .. }: &RowCase) -> [i64; 5] {
    let [[a, b], [c, d]] = endpoints.map(|square| match square {
        WrittenSquare::Numbers { x, y } | WrittenSquare::Chess { x, rank: y } => [x, y],
    });
    [side.unwrap_or(0), a, b, c, d].map(i64::from)
}
