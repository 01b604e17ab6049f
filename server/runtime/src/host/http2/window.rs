//! Grows a connection's stream window to fit the link.
//!
//! A stream carries at most one window a round trip. What counts is how fast it is read, not how
//! fast it arrives, so a caller that is stalled or waiting on searches gains nothing. Unread bytes
//! beyond the first window are paid for from the budget.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::budget::Budget;

const GROWTH: usize = 8;
const LARGEST: usize = 16 << 20;

/// The windows of one connection's streams may add up to at most this fraction of the budget.
const BUDGET_SHARE: usize = 16;

/// A quicker round trip is within one machine or rack, where the first window is plenty.
const NEAR: Duration = Duration::from_millis(2);

/// Shared by a connection and its streams.
pub struct StreamWindow {
    pub first: usize,
    pub budget: Arc<Budget>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    /// The quickest reply to a ping.
    round_trip: Option<Duration>,
    /// The most that one stream has read in a round trip.
    most_read: usize,
    /// The streams whose requests have not all been read.
    streams: usize,
}

/// What one stream has read in the current round trip.
#[derive(Default)]
pub struct Round(Option<(Instant, usize)>);

impl StreamWindow {
    pub fn new(first: usize, budget: Arc<Budget>) -> Self {
        Self { first, budget, seen: Mutex::default() }
    }

    pub fn note_round_trip(&self, took: Duration) {
        let round_trip = &mut self.seen.lock().round_trip;
        *round_trip = Some(round_trip.map_or(took, |quickest| quickest.min(took)));
    }

    pub fn note_stream_opened(&self) {
        self.seen.lock().streams += 1;
    }

    pub fn note_stream_closed(&self) {
        self.seen.lock().streams -= 1;
    }

    pub fn note_read(&self, round: &mut Round, bytes: usize, now: Instant) {
        let mut seen = self.seen.lock();
        round.0.take_if(|(began, _)| seen.round_trip.is_some_and(|length| now - *began > length));
        let (_, read) = round.0.get_or_insert((now, 0));
        *read = read.saturating_add(bytes);
        seen.most_read = seen.most_read.max(*read);
    }

    /// What the window should be, given what it is.
    pub fn wanted(&self, current: usize) -> usize {
        let mut seen = self.seen.lock();
        if seen.round_trip.is_some_and(|took| took < NEAR) || !self.budget.is_roomy() {
            seen.most_read = 0;
            return self.first;
        }
        let is_too_small = seen.round_trip.is_some() && seen.most_read >= current / 2;
        let wanted = if is_too_small { current * GROWTH } else { current };
        let share = self.budget.total() / BUDGET_SHARE;
        // Rounded, so that not every new stream changes it.
        wanted.min(LARGEST).min(share / seen.streams.next_power_of_two()).max(self.first)
    }
}

#[cfg(test)]
mod tests {
    use bytesize::ByteSize;

    use super::*;
    use crate::budget::{Account, Claim, Reservation};

    const FIRST: usize = 256 << 10;

    /// After a window's worth has been read in ten pieces, this many milliseconds apart.
    fn window(round_trip: u64, between_reads: u64, budget: ByteSize) -> StreamWindow {
        let budget = Budget::new(budget);
        let (window, mut round, began) =
            (StreamWindow::new(FIRST, budget), Round::default(), Instant::now());
        window.note_round_trip(Duration::from_millis(round_trip));
        for piece in 0..10 {
            window.note_read(
                &mut round,
                FIRST / 10,
                began + Duration::from_millis(piece * between_reads),
            );
        }
        window
    }

    #[test]
    fn it_grows_only_when_distance_is_what_holds_the_reading_back() {
        let wanted = |round_trip, between_reads| {
            window(round_trip, between_reads, ByteSize::gib(1)).wanted(FIRST)
        };
        assert_eq!([wanted(50, 1), wanted(50, 30), wanted(1, 0)], [8 * FIRST, FIRST, FIRST]);
    }

    #[test]
    fn it_stays_within_the_budget_and_shrinks_when_that_is_tight() {
        let window = window(50, 1, ByteSize::mib(16));
        assert_eq!(window.wanted(FIRST), 1 << 20);
        (0..2).for_each(|_| window.note_stream_opened());
        assert_eq!(window.wanted(1 << 20), 1 << 19);
        let mut unread = Reservation::empty(&Account::for_call(&window.budget));
        assert!(unread.try_resize(9 << 20, Claim::UnreadBytes));
        assert_eq!(window.wanted(1 << 20), FIRST);
    }
}
