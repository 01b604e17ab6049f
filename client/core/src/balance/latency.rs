//! How quick a link has been, and how much it can be asked at once. There is no clock here.

use std::time::Duration;

use tokio::time::Instant;

/// Differences below this are noise.
const FASTEST: Duration = Duration::from_millis(1);

/// A slow link is tried again after this many times its pace, in case it has recovered.
const RETRY_SLOW_AFTER: u32 = 8;

/// The worst that is assumed of a link that has not answered.
const STUCK: Duration = Duration::from_secs(5);

/// A call that fails sooner than this was turned away, not cut off.
const SHORTEST_CUT: Duration = Duration::from_millis(100);

/// Where calls are cut off, this many requests should fit in one.
const REQUESTS_A_CALL: u32 = 8;

/// After this long, a replica that refused a batch may have been given other limits.
const FORGET_REFUSAL: Duration = Duration::from_mins(1);

#[derive(Default)]
pub struct Pace {
    /// How long the link has lately taken over a request, and over a case.
    request: Duration,
    case: Duration,
    /// The least time from sending it a request to the answer.
    round_trip: Option<Duration>,
    pub last_used: Option<Instant>,
    /// How long the last call that was cut off had lasted.
    call_limit: Option<Duration>,
    /// The cases of the last request that was too large, and when.
    refused: Option<(usize, Instant)>,
}

impl Pace {
    /// How long it has lately taken over a request.
    pub fn work(&self) -> Duration {
        self.request
    }

    /// How soon it should answer, if it owes nothing.
    pub fn wait_if_idle(&self, now: Instant) -> Duration {
        let rest = self.last_used.map_or(Duration::ZERO, |used| now - used);
        let remembered = self.round_trip.unwrap_or_default().max(self.request);
        remembered.saturating_sub(rest / RETRY_SLOW_AFTER).max(FASTEST)
    }

    /// How soon it should answer, if it owes so many requests and has been silent for so long.
    pub fn wait_behind(&self, requests: usize, silence: Duration) -> Duration {
        let each = self.request.max(silence).max(FASTEST);
        self.round_trip.unwrap_or_default() + each.saturating_mul(count(requests))
    }

    /// The most cases to put in one request.
    pub fn most_cases(&self, now: Instant) -> usize {
        let refused = self.refused.filter(|&(_, at)| now - at < FORGET_REFUSAL);
        let allowed = refused.map_or(usize::MAX, |(cases, _)| cases.div_ceil(2));
        let in_time = self.call_limit.and_then(|limit| {
            let cases = (limit / REQUESTS_A_CALL).as_nanos().checked_div(self.case.as_nanos())?;
            cases.try_into().ok()
        });
        allowed.min(in_time.unwrap_or(usize::MAX)).max(1)
    }

    /// `work` is the time since the link's last answer, or since it got work after having none.
    pub fn note_answer(&mut self, cases: usize, work: Duration, round_trip: Duration) {
        // Quick to learn that a link is slow, and slow to forget it.
        let learn = |known: Duration, seen: Duration| seen.max((known + seen) / 2);
        self.request = learn(self.request, work);
        self.case = learn(self.case, work / count(cases));
        self.round_trip = Some(self.round_trip.map_or(round_trip, |least| least.min(round_trip)));
    }

    /// Its work had to go to another link. Each time, it is left alone for longer.
    pub fn note_overtaken(&mut self, after: Duration, now: Instant) {
        self.request = self.request.max((self.request * 2 + after).min(STUCK));
        self.last_used = Some(now);
    }

    /// A call ended before its first answer. Returns whether smaller requests will now be tried.
    pub fn note_cut(&mut self, cases: usize, after: Duration) -> bool {
        let may_help = cases > 1 && after >= SHORTEST_CUT;
        if may_help {
            // All that is known is that the cases take longer than they were given.
            self.case = self.case.max(after * 2 / count(cases));
            self.call_limit = Some(after);
        }
        may_help
    }

    /// A request was too large. Returns whether smaller ones will now be tried.
    pub fn note_refusal(&mut self, cases: usize, now: Instant) -> bool {
        // If one case is too much, their number was never the cause.
        self.refused = (cases > 1).then_some((cases, now));
        self.refused.is_some()
    }
}

fn count(items: usize) -> u32 {
    items.max(1).try_into().unwrap_or(u32::MAX)
}
