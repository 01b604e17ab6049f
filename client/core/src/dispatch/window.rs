//! Limits the cases in flight to a few times the bandwidth-delay product, and measures throughput.

use std::time::Duration;

use tokio::time::Instant;

/// Up to this many subchannels each add to the window, and get a share of every batch. More than
/// that would only add to the client's work and memory, so they share what there is.
pub const FEW_SUBCHANNELS: usize = 8;

/// A request counts as at least this many cases in the window, since it costs about as much.
pub const MIN_WEIGHT: usize = 128;

/// The window's first size for each subchannel, in cases.
const INITIAL_CASES: usize = 1 << 15;

/// The window's largest size for all subchannels together, in cases.
const MAX_CASES: usize = 1 << 20;

/// The window is this many times what is answered in a round trip. The server's stream window grows
/// by the same factor.
const GROWTH_FACTOR: usize = 8;

/// A shorter round trip is within one machine or rack, where the network does not limit throughput.
const LOCAL_ROUND_TRIP: Duration = Duration::from_millis(2);

/// Work that takes less time than this is not worth splitting between subchannels.
const TIME_SLICE: Duration = Duration::from_millis(10);

/// Within one rack, the window holds at least the requests that are answered in a quarter of a
/// [`TIME_SLICE`]. With fewer, a stream of quick routes has client and server take turns to wait.
const LOCAL_WINDOWS_PER_SLICE: usize = 4;

#[derive(Default)]
pub struct Window {
    /// The size that the measurements call for, in cases.
    grown: usize,
    min_round_trip: Option<Duration>,
    weight_per_round_trip: RateCounter,
    cases_per_slice: RateCounter,
    requests_per_slice: RateCounter,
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
        self.cases_per_slice.recent()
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
        self.requests_per_slice.add(1, TIME_SLICE, now);
        self.grown = if round_trip < LOCAL_ROUND_TRIP {
            self.requests_per_slice.recent() / LOCAL_WINDOWS_PER_SLICE * MIN_WEIGHT
        } else {
            self.grown.max(self.weight_per_round_trip.current.saturating_mul(GROWTH_FACTOR))
        };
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
    /// The count of a whole period, or of the current one if that is higher already.
    fn recent(&self) -> usize {
        self.current.max(self.previous)
    }

    fn add(&mut self, amount: usize, period: Duration, now: Instant) {
        let age = now - *self.period_start.get_or_insert(now);
        if age > period {
            let previous = if age > period * 2 { 0 } else { self.current };
            *self = Self { period_start: Some(now), current: 0, previous };
        }
        self.current += amount;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_window_grows_only_for_as_long_as_small_requests_are_answered_quickly() {
        let (mut window, mut now) = (Window::default(), Instant::now());
        let mut size_after = |cases: usize, interval: Duration| {
            for _ in 0..10_000 {
                now += interval;
                window.record_answer(cases, cases.max(MIN_WEIGHT), Duration::from_micros(100), now);
            }
            window.size(1)
        };
        assert_eq!(size_after(8192, Duration::from_micros(300)), INITIAL_CASES);
        assert_eq!(size_after(1, Duration::from_nanos(2500)), 1000 * MIN_WEIGHT);
        assert_eq!(size_after(1, Duration::from_micros(100)), INITIAL_CASES);
    }
}
