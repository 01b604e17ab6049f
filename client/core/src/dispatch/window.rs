//! Limits the cases in flight to a few times the bandwidth-delay product, and measures throughput.

use std::time::Duration;

use tokio::time::Instant;

/// Up to this many subchannels each add to the window, and get a share of every batch. More than
/// that would only add to the client's work and memory, so they share what there is.
pub const FEW_SUBCHANNELS: usize = 8;

/// The window's first size for each subchannel, in cases.
const INITIAL_CASES: usize = 1 << 15;

/// The window's largest size for all subchannels together, in cases.
const MAX_CASES: usize = 1 << 20;

/// The window is this many times what is answered in a round trip. The server's stream window grows
/// by the same factor.
const GROWTH_FACTOR: usize = 8;

/// A shorter round trip is within one machine or rack, where the initial window is plenty.
const LOCAL_ROUND_TRIP: Duration = Duration::from_millis(2);

/// Work that takes less time than this is not worth splitting between subchannels.
const TIME_SLICE: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Window {
    /// The size that the measurements call for, in cases.
    grown: usize,
    min_round_trip: Option<Duration>,
    weight_per_round_trip: RateCounter,
    cases_per_slice: RateCounter,
}

impl Window {
    /// The window's size, in cases.
    pub fn size(&self, subchannels: usize) -> usize {
        self.grown.max(INITIAL_CASES * subchannels.clamp(1, FEW_SUBCHANNELS)).min(MAX_CASES)
    }

    pub fn min_round_trip(&self) -> Duration {
        self.min_round_trip.unwrap_or_default()
    }

    /// About how many cases all the subchannels have lately answered in a [`TIME_SLICE`].
    pub fn cases_per_slice(&mut self, now: Instant) -> usize {
        self.cases_per_slice.add(0, TIME_SLICE, now);
        self.cases_per_slice.current.max(self.cases_per_slice.previous)
    }

    /// `weight` is what the cases count as in the window.
    pub fn record_answer(
        &mut self,
        cases: usize,
        weight: usize,
        round_trip: Duration,
        now: Instant,
    ) {
        let round_trip = self.min_round_trip.unwrap_or(round_trip).min(round_trip);
        self.min_round_trip = Some(round_trip);
        self.cases_per_slice.add(cases, TIME_SLICE, now);
        self.weight_per_round_trip.add(weight, round_trip, now);
        let needed = self.weight_per_round_trip.current.saturating_mul(GROWTH_FACTOR);
        self.grown = if round_trip < LOCAL_ROUND_TRIP { 0 } else { self.grown.max(needed) };
    }
}

/// A count that starts again with each period.
#[derive(Default)]
struct RateCounter {
    period_start: Option<Instant>,
    current: usize,
    /// The count of the period before, or 0 if there was a gap after it.
    previous: usize,
}

impl RateCounter {
    fn add(&mut self, amount: usize, period: Duration, now: Instant) {
        let age = now - *self.period_start.get_or_insert(now);
        if age > period {
            let previous = if age > period * 2 { 0 } else { self.current };
            *self = Self { period_start: Some(now), current: 0, previous };
        }
        self.current += amount;
    }
}
