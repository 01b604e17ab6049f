//! How fast a subchannel has been, and how large a request it can take. The time is always passed in.

use std::time::Duration;

use tokio::time::Instant;

/// Differences in latency below this are noise.
const MIN_LATENCY: Duration = Duration::from_millis(1);

/// An idle subchannel's estimate decays to nothing in this many times its length, so a slow
/// subchannel is tried again in case it has recovered.
const DECAY_FACTOR: u32 = 8;

/// Hedging raises the estimate of a subchannel that does not answer to at most this.
const MAX_HEDGE_PENALTY: Duration = Duration::from_secs(5);

/// A call that fails sooner than this was refused. No time limit is so short.
const MIN_CALL_TIME_LIMIT: Duration = Duration::from_millis(100);

/// Where calls have a time limit, requests are sized so that this many fit in one call.
const REQUESTS_PER_CALL: u32 = 8;

/// After this long, a replica that refused a request as too large may have other limits.
const SIZE_LIMIT_LIFETIME: Duration = Duration::from_mins(1);

/// The timing of one answered request.
#[derive(Clone, Copy)]
pub struct Sample {
    pub cases: usize,
    /// The time since the subchannel's previous answer, or since it was last idle.
    pub service_time: Duration,
    /// The time since the request was sent.
    pub round_trip: Duration,
}

#[derive(Clone, Copy, Default)]
pub struct LatencyEstimate {
    /// The recent service time of a request.
    per_request: Duration,
    /// The recent service time of a case.
    per_case: Duration,
    min_round_trip: Option<Duration>,
    last_used: Option<Instant>,
    /// How long the last call that timed out had lasted.
    call_time_limit: Option<Duration>,
    /// The number of cases in the last request that was too large, and when it was refused.
    too_large: Option<(usize, Instant)>,
}

impl LatencyEstimate {
    /// The recent service time of a request.
    pub fn service_time(&self) -> Duration {
        self.per_request
    }

    pub fn last_used(&self) -> Option<Instant> {
        self.last_used
    }

    /// How soon an idle subchannel should answer a new request.
    pub fn when_idle(&self, now: Instant) -> Duration {
        let idle_for = self.last_used.map_or(Duration::ZERO, |used| now - used);
        let latency = self.min_round_trip.unwrap_or_default().max(self.per_request);
        latency.saturating_sub(idle_for / DECAY_FACTOR).max(MIN_LATENCY)
    }

    /// How soon a subchannel should answer a new request that queues behind `requests` others, when
    /// it has answered none for `silent_for`.
    pub fn when_busy(&self, requests: usize, silent_for: Duration) -> Duration {
        let each = self.per_request.max(silent_for).max(MIN_LATENCY);
        self.min_round_trip.unwrap_or_default() + each.saturating_mul(as_factor(requests))
    }

    /// The most cases to put in one request.
    pub fn max_cases(&self, now: Instant) -> usize {
        let too_large = self.too_large.filter(|&(_, at)| now - at < SIZE_LIMIT_LIFETIME);
        let by_size = too_large.map_or(usize::MAX, |(cases, _)| cases.div_ceil(2));
        let by_time = self.call_time_limit.and_then(|limit| {
            let per_request = limit / REQUESTS_PER_CALL;
            per_request.as_nanos().checked_div(self.per_case.as_nanos())?.try_into().ok()
        });
        by_size.min(by_time.unwrap_or(usize::MAX)).max(1)
    }

    pub(super) fn record_use(&mut self, now: Instant) {
        self.last_used = Some(now);
    }

    pub(super) fn record_answer(&mut self, sample: Sample, now: Instant) {
        // A peak moving average follows a slowdown at once, and a recovery gradually.
        let average = |known: Duration, seen: Duration| seen.max((known + seen) / 2);
        let Sample { cases, service_time, round_trip } = sample;
        self.per_request = average(self.per_request, service_time);
        self.per_case = average(self.per_case, service_time / as_factor(cases));
        self.min_round_trip = Some(self.min_round_trip.unwrap_or(round_trip).min(round_trip));
        self.last_used = Some(now);
    }

    /// Each hedge at least doubles the estimate, so the subchannel is left alone for longer.
    pub(super) fn record_hedge(&mut self, waited: Duration, now: Instant) {
        let penalty = (self.per_request * 2 + waited).min(MAX_HEDGE_PENALTY);
        self.per_request = self.per_request.max(penalty);
        self.last_used = Some(now);
    }

    /// Returns whether smaller requests will now be tried.
    pub(super) fn record_timeout(&mut self, cases: usize, after: Duration) -> bool {
        let may_help = cases > 1 && after >= MIN_CALL_TIME_LIMIT;
        if may_help {
            // The cases need longer than they were given, so assume twice as long.
            self.per_case = self.per_case.max(after * 2 / as_factor(cases));
            self.call_time_limit = Some(after);
        }
        may_help
    }

    /// Returns whether smaller requests will now be tried.
    pub(super) fn record_too_large(&mut self, cases: usize, now: Instant) -> bool {
        // If a single case is too large, the number of cases was never the cause.
        self.too_large = (cases > 1).then_some((cases, now));
        self.too_large.is_some()
    }
}

fn as_factor(count: usize) -> u32 {
    count.max(1).try_into().unwrap_or(u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_shrink_after_a_timeout_or_a_refusal_and_grow_again() {
        let (now, second) = (Instant::now(), Duration::from_secs(1));
        let mut estimate = LatencyEstimate::default();
        assert!(!estimate.record_timeout(4000, second / 100), "the call was only refused");
        assert!(estimate.record_timeout(4000, second * 16));
        assert_eq!(estimate.max_cases(now), 250);
        let quick = Sample { cases: 250, service_time: second / 100, round_trip: second / 100 };
        for _ in 0..10 {
            estimate.record_answer(quick, now);
        }
        assert!(estimate.max_cases(now) > 4000);

        assert!(estimate.record_too_large(4000, now));
        assert_eq!(estimate.max_cases(now), 2000);
        assert!(estimate.max_cases(now + second * 61) > 4000);
        assert!(!estimate.record_too_large(1, now));
        assert!(estimate.max_cases(now) > 4000, "one case that is too large limits no others");
    }
}
