//! Why the server will not take or keep a call, and how that is counted and logged.

use std::{
    collections::{HashMap, hash_map::Entry},
    mem,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use prometheus_client::metrics::{counter::Counter, family::Family};
use tokio::time;
use tonic::Code;
use tracing::info;

use crate::{limits::BudgetError, metrics::Metrics};

/// While calls keep being rejected for one reason, the log gets one summary in this time.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(10);

/// Every value of [`Rejection::reason`], so that each has its series from the start.
const REASONS: [&str; 9] = [
    "max_streams",
    "max_connections",
    "work_budget",
    "call_too_large",
    "max_message_size",
    "idle_timeout",
    "stuck",
    "shutdown",
    "certificate_expired",
];

/// A limit that ends a call. Its text is the message of the call's status.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Rejection {
    #[error("the server has its limit of {0} open streams (--max-streams)")]
    TooManyStreams(usize),
    #[error("the server has its limit of {0} connections (--max-connections)")]
    TooManyConnections(usize),
    #[error(transparent)]
    Memory(BudgetError),
    #[error("the request is over the limit of {0} bytes (--max-message-size)")]
    MessageTooLarge(usize),
    #[error("a request to health checking or reflection is limited to {0} bytes")]
    BuiltInMessageTooLarge(usize),
    #[error("no request came for {} (--idle-timeout)", humantime::format_duration(*.0))]
    Idle(Duration),
    #[error(
        "the server ran out of room, and this call's responses were not being read or its request \
         was not being sent"
    )]
    Evicted,
    #[error("the server is shutting down")]
    ShuttingDown,
    #[error("the certificate that this connection was opened with has expired")]
    CertificateExpired,
}

impl Rejection {
    /// `UNAVAILABLE` if sending the same request again can help, and `RESOURCE_EXHAUSTED` if not.
    pub fn code(self) -> Code {
        match self {
            Self::Memory(BudgetError::TooLarge { .. })
            | Self::MessageTooLarge(_)
            | Self::BuiltInMessageTooLarge(_) => Code::ResourceExhausted,
            _ => Code::Unavailable,
        }
    }

    /// The rejection's label in the metrics and the log.
    pub fn reason(self) -> &'static str {
        match self {
            Self::TooManyStreams(_) => "max_streams",
            Self::TooManyConnections(_) => "max_connections",
            Self::Memory(BudgetError::Exhausted { .. }) => "work_budget",
            Self::Memory(BudgetError::TooLarge { .. }) => "call_too_large",
            Self::MessageTooLarge(_) | Self::BuiltInMessageTooLarge(_) => "max_message_size",
            Self::Idle(_) => "idle_timeout",
            Self::Evicted => "stuck",
            Self::ShuttingDown => "shutdown",
            Self::CertificateExpired => "certificate_expired",
        }
    }
}

/// Counts rejections, and keeps an overload from flooding the log with them.
pub struct RejectionReporter {
    counters: Family<[(&'static str, &'static str); 1], Counter>,
    /// For each reason that has been logged recently, the number of calls for its next summary.
    unlogged: Mutex<HashMap<&'static str, u64>>,
}

impl RejectionReporter {
    pub fn new(metrics: &Metrics, service_reasons: &[&'static str]) -> Arc<Self> {
        let counters =
            metrics.register("refusals", "Calls refused or cut short", Family::default());
        let this = Self { counters, unlogged: Mutex::default() };
        for reason in REASONS.iter().chain(service_reasons) {
            this.counter(reason);
        }
        let evictions = this.counter(Rejection::Evicted.reason());
        metrics.register("stalled_calls_ended", "Stalled calls that were evicted", evictions);
        Arc::new(this)
    }

    pub fn count(&self, reason: &'static str) {
        self.counter(reason).inc();
    }

    /// Adds a rejected call to the next summary of its reason. Returns false for the first call of
    /// a burst, which should be logged in full instead.
    pub(super) fn aggregate(self: &Arc<Self>, reason: &'static str) -> bool {
        match self.unlogged.lock().entry(reason) {
            Entry::Occupied(calls) => {
                *calls.into_mut() += 1;
                true
            }
            Entry::Vacant(calls) => {
                calls.insert(0);
                tokio::spawn(Arc::clone(self).log_summaries(reason));
                false
            }
        }
    }

    /// Runs until a whole interval has passed with no such rejection.
    async fn log_summaries(self: Arc<Self>, reason: &'static str) {
        loop {
            time::sleep(SUMMARY_INTERVAL).await;
            let mut unlogged = self.unlogged.lock();
            let Some(calls @ 1..) = unlogged.get_mut(reason).map(mem::take) else {
                unlogged.remove(reason);
                return;
            };
            info!(reason, calls, over = SUMMARY_INTERVAL.as_secs_f64(), "more calls were refused");
        }
    }

    fn counter(&self, reason: &'static str) -> Counter {
        self.counters.get_or_create_owned(&[("reason", reason)])
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, sync::Mutex};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_rejections_is_one_line_and_then_summaries() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let logs = tracing_subscriber::fmt().json().with_writer(Mutex::new(file.reopen().unwrap()));
        let _logging = tracing::subscriber::set_default(logs.finish());
        let reporter = RejectionReporter::new(&Metrics::new("test", "0"), &[]);
        let full_lines = |reason, calls| (0..calls).filter(|_| !reporter.aggregate(reason)).count();

        assert_eq!([full_lines("stuck", 500), full_lines("shutdown", 1)], [1, 1]);
        time::sleep(3 * SUMMARY_INTERVAL).await;
        let logged = fs::read_to_string(file.path()).unwrap();
        assert!(logged.contains(r#""reason":"stuck","calls":499"#), "{logged}");
        assert_eq!((logged.lines().count(), full_lines("stuck", 2)), (1, 1));
    }
}
