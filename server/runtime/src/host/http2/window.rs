//! Grows the flow-control window of a connection's streams to the link's bandwidth-delay product.
//!
//! A stream carries at most one window in each round trip, so a distant caller needs a larger one.
//! The window follows how fast the server reads rather than how fast data arrives, so it does not
//! grow for a call that is stalled or waiting on the service. Buffered bytes beyond the initial
//! window are reserved from the budget.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::limits::Budget;

const GROWTH_FACTOR: usize = 8;
const MAX_WINDOW: usize = 16 << 20;

/// The windows of one connection's streams may add up to the budget divided by this.
const BUDGET_DIVISOR: usize = 16;

/// A shorter round trip is within one machine or rack, where the initial window is plenty.
const MIN_ROUND_TRIP_FOR_GROWTH: Duration = Duration::from_millis(2);

/// Chooses the window size from measurements. A connection and its streams share one.
pub struct WindowTuner {
    pub initial_size: usize,
    pub budget: Arc<Budget>,
    measured: Mutex<Measurements>,
}

#[derive(Default)]
struct Measurements {
    /// The quickest reply to a ping.
    round_trip: Option<Duration>,
    /// The most bytes that have been read from one stream in one round trip.
    max_read: usize,
    /// The streams whose requests have not all been read.
    open_streams: usize,
}

/// When a stream's current round trip began, and the bytes that have been read from it since.
#[derive(Default)]
pub struct ReadSample(Option<(Instant, usize)>);

impl WindowTuner {
    pub fn new(initial_size: usize, budget: Arc<Budget>) -> Self {
        Self { initial_size, budget, measured: Mutex::default() }
    }

    pub fn record_round_trip(&self, duration: Duration) {
        let round_trip = &mut self.measured.lock().round_trip;
        *round_trip = Some(round_trip.map_or(duration, |quickest| quickest.min(duration)));
    }

    pub fn record_stream_opened(&self) {
        self.measured.lock().open_streams += 1;
    }

    pub fn record_stream_closed(&self) {
        self.measured.lock().open_streams -= 1;
    }

    pub fn record_read(&self, sample: &mut ReadSample, bytes: usize, now: Instant) {
        let mut measured = self.measured.lock();
        sample
            .0
            .take_if(|(began, _)| measured.round_trip.is_some_and(|length| now - *began > length));
        let (_, read) = sample.0.get_or_insert((now, 0));
        *read = read.saturating_add(bytes);
        measured.max_read = measured.max_read.max(*read);
    }

    /// The size that the window should have, given the size that it has.
    pub fn target_size(&self, current: usize) -> usize {
        let mut measured = self.measured.lock();
        let is_near = measured.round_trip.is_some_and(|time| time < MIN_ROUND_TRIP_FOR_GROWTH);
        if is_near || !self.budget.is_below_soft_limit() {
            measured.max_read = 0;
            return self.initial_size;
        }
        let is_too_small = measured.round_trip.is_some() && measured.max_read >= current / 2;
        let wanted = if is_too_small { current * GROWTH_FACTOR } else { current };
        // The number of streams is rounded up, so that not every new stream changes the window.
        let share =
            self.budget.total() / BUDGET_DIVISOR / measured.open_streams.next_power_of_two();
        wanted.min(MAX_WINDOW).min(share).max(self.initial_size)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::{Account, Priority, Reservation};

    const INITIAL: usize = 256 << 10;

    /// A tuner after one window has been read in ten chunks. Times are in milliseconds.
    fn tuner(round_trip: u64, between_reads: u64, budget: usize) -> WindowTuner {
        let tuner = WindowTuner::new(INITIAL, Budget::new(budget));
        let (mut sample, began) = (ReadSample::default(), Instant::now());
        tuner.record_round_trip(Duration::from_millis(round_trip));
        for chunk in 0..10 {
            let now = began + Duration::from_millis(chunk * between_reads);
            tuner.record_read(&mut sample, INITIAL / 10, now);
        }
        tuner
    }

    #[test]
    fn the_window_grows_only_when_the_round_trip_limits_reading() {
        let target = |round_trip, between_reads| {
            tuner(round_trip, between_reads, 1 << 30).target_size(INITIAL)
        };
        assert_eq!([target(50, 1), target(50, 30), target(1, 0)], [8 * INITIAL, INITIAL, INITIAL]);
    }

    #[test]
    fn the_window_stays_within_the_budget_and_shrinks_past_the_soft_limit() {
        let tuner = tuner(50, 1, 16 << 20);
        assert_eq!(tuner.target_size(INITIAL), 1 << 20);
        (0..2).for_each(|_| tuner.record_stream_opened());
        assert_eq!(tuner.target_size(1 << 20), 1 << 19);
        let mut buffered = Reservation::empty(&Account::for_call(&tuner.budget));
        assert!(buffered.try_resize(9 << 20, Priority::Elevated));
        assert_eq!(tuner.target_size(1 << 20), INITIAL);
    }
}
