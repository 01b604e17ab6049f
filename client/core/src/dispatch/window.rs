//! How much may be under way at once, and how fast it is going.

use std::time::Duration;

use tokio::time::Instant;

/// Up to so many links each get a window, and a share of every batch. Any more would add to the
/// client's work and memory, so they share what there is.
pub const FEW_LINKS: usize = 8;

/// In cases: for each link at first, and for all of them at the most.
const FIRST: usize = 1 << 15;
const MOST: usize = 1 << 20;

/// The server's own window grows by this much in a round trip.
const GROWTH: usize = 8;

/// A quicker round trip is within one machine or rack, where the first window is plenty.
const NEAR: Duration = Duration::from_millis(2);

/// Work that takes less than this is not worth sharing out.
const MOMENT: Duration = Duration::from_millis(10);

/// Grows to several times what is answered in one round trip, so that distance does not set the
/// pace.
#[derive(Default)]
pub struct CaseWindow {
    grown: usize,
    /// The least time that an answer has taken.
    round_trip: Option<Duration>,
    round: Tally,
    moment: Tally,
}

impl CaseWindow {
    pub fn cases(&self, links: usize) -> usize {
        self.grown.max(FIRST * links.clamp(1, FEW_LINKS)).min(MOST)
    }

    pub fn round_trip(&self) -> Duration {
        self.round_trip.unwrap_or_default()
    }

    /// About how many cases the links have lately answered in a moment.
    pub fn cases_a_moment(&mut self, now: Instant) -> usize {
        self.moment.add(0, MOMENT, now);
        self.moment.count.max(self.moment.before)
    }

    /// `weight` is what the cases count as in the window.
    pub fn note_answer(&mut self, cases: usize, weight: usize, took: Duration, now: Instant) {
        let round_trip = *self.round_trip.insert(self.round_trip.map_or(took, |it| it.min(took)));
        self.moment.add(cases, MOMENT, now);
        self.round.add(weight, round_trip, now);
        let needed = self.round.count.saturating_mul(GROWTH);
        self.grown = if round_trip < NEAR { 0 } else { self.grown.max(needed) };
    }
}

/// A count that starts again with each period.
#[derive(Default)]
struct Tally {
    began: Option<Instant>,
    count: usize,
    /// That of the period before, if this one followed it closely.
    before: usize,
}

impl Tally {
    fn add(&mut self, more: usize, period: Duration, now: Instant) {
        let age = now - *self.began.get_or_insert(now);
        if age > period {
            let before = if age > period * 2 { 0 } else { self.count };
            *self = Self { began: Some(now), count: 0, before };
        }
        self.count += more;
    }
}
