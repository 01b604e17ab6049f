//! The limit on what a board's landmarks may cost.
//!
//! A landmark only shortens searches, and on some boards not even that. So all of them together may
//! cost only what they have saved so far, plus a sixth of the searching.

use crate::board::Moves;

/// This much search work, done or upcoming, gives one unit of credit.
const SEARCH_WORK_PER_CREDIT: u64 = 6;

#[derive(Debug, Default)]
pub struct Credit {
    /// The work of all the searches.
    work: u64,
    /// An estimate of what they would have cost without landmarks.
    work_without_landmarks: u64,
    /// For the searches before the first landmark, their work and the sum of their squared lengths.
    first_searches: (u64, u64),
    /// What the admitted landmarks have cost.
    spent: u64,
}

impl Credit {
    /// Records a search, and returns what it would have cost without landmarks. That may be less than
    /// the real `work`: if only the lucky cases counted, chance would pass for a saving.
    pub fn record_search(&mut self, work: u64, moves: Moves, map_work: u64) -> u64 {
        let (first_work, first_areas) = &mut self.first_searches;
        // A search covers about the square of its length, and seldom over half of the board.
        let estimate = match moves.map(|moves| u64::from(moves).pow(2)) {
            Some(area) if self.spent > 0 => (area.saturating_mul(*first_work)
                / (*first_areas).max(1))
            .min(work.max(map_work / 2)),
            Some(area) => {
                (*first_work, *first_areas) =
                    (*first_work + work, first_areas.saturating_add(area));
                work
            }
            None => work,
        };
        self.work += work;
        self.work_without_landmarks += estimate;
        estimate
    }

    /// The work that may still go to landmarks, assuming that `upcoming_work` saves at the same rate
    /// as past work. Returns `None` while they are in debt.
    pub fn balance(&self, upcoming_work: u64) -> Option<u64> {
        let saved = self.work_without_landmarks.saturating_sub(self.work);
        let earned = saved + self.work / SEARCH_WORK_PER_CREDIT;
        let to_come = earned.saturating_mul(upcoming_work) / self.work.max(1);
        earned.saturating_add(to_come).checked_sub(self.spent)
    }

    pub fn spend(&mut self, work: u64) {
        self.spent += work;
    }

    pub fn refund(&mut self, work: u64) {
        self.spent = self.spent.saturating_sub(work);
    }
}
