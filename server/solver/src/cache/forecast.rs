//! What the rest of a batch will cost, judged by the latest searches on its board.

use crate::board::Case;

/// The number of latest searches that predict what the next ones will cost.
const RECENT_SEARCHES: u64 = 32;

/// The size of the sample that is taken of the upcoming cases.
const SAMPLED_CASES: usize = 16;

#[derive(Debug, Default)]
pub struct Forecast {
    searches: u64,
    work: u64,
    /// Exponential moving sums, over about the last [`RECENT_SEARCHES`].
    recent_work: u64,
    recent_spans: u64,
}

impl Forecast {
    pub fn record(&mut self, case: Case, work: u64) {
        for (sum, value) in [(&mut self.recent_work, work), (&mut self.recent_spans, case.span())] {
            let is_full = self.searches >= RECENT_SEARCHES;
            *sum = *sum - if is_full { sum.div_ceil(RECENT_SEARCHES) } else { 0 } + value;
        }
        (self.searches, self.work) = (self.searches + 1, self.work + work);
    }

    /// The mean work of the recent searches. It is low until there are enough of them, since a few
    /// predict little.
    pub fn recent_work(&self) -> u64 {
        self.recent_work / RECENT_SEARCHES
    }

    /// A low estimate of the work of some cases, if the cache stays as it is.
    pub fn work_of(&self, upcoming: &[Case]) -> u64 {
        self.equivalent_recent_cases(upcoming) * self.work_of_each()
    }

    /// Whether some cases will cost `work` even with landmarks, which can cut a search down to the
    /// order of its length. If so, this returns the estimate.
    pub fn least_work_if_over(&self, upcoming: &[Case], work: u64) -> Option<u64> {
        let each = self.work_of_each().min(self.recent_span() / 2);
        // This is asked after every search, so the sample is taken only if the cases are enough.
        let may_be_over = upcoming.len() as u64 * each >= work;
        may_be_over.then(|| self.equivalent_recent_cases(upcoming) * each).filter(|&it| it >= work)
    }

    /// A few costly searches in a row promise no more than the average.
    fn work_of_each(&self) -> u64 {
        self.recent_work().min(self.work / self.searches.max(1))
    }

    fn recent_span(&self) -> u64 {
        self.recent_spans / self.searches.clamp(1, RECENT_SEARCHES)
    }

    /// The number of recent cases that would cost as much as the upcoming ones. A search covers about
    /// the square of its span.
    fn equivalent_recent_cases(&self, upcoming: &[Case]) -> u64 {
        let usual = self.recent_span().max(1);
        let step = upcoming.len().div_ceil(SAMPLED_CASES).max(1);
        let sample = upcoming.iter().skip(step / 2).step_by(step);
        let areas = sample.map(|case| case.span().min(2 * usual).pow(2));
        areas.fold(0, u64::saturating_add) / usual.pow(2) * step as u64
    }
}
