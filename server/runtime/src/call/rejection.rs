//! Why the server will not take or keep a call, and how often that happens.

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

use crate::{budget::Shortage, metrics::Metrics};

/// While refusals for a reason go on, they get one line of the log in this time.
const SUMMED_OVER: Duration = Duration::from_secs(10);

/// Every value of [`Refusal::reason`].
const REASONS: [&str; 9] = [
    "max_streams",
    "max_connections",
    "work_budget",
    "call_too_large",
    "max_message_size",
    "max_batch_cases",
    "idle_timeout",
    "stuck",
    "shutdown",
];

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the server has its limit of {0} open streams (--max-streams)")]
    Streams(usize),
    #[error("the server has its limit of {0} connections (--max-connections)")]
    Connections(usize),
    #[error(transparent)]
    Memory(Shortage),
    #[error("the request is over the limit of {0} bytes (--max-message-size)")]
    MessageSize(usize),
    #[error("the batch has {cases} cases, and the limit is {most} (--max-batch-cases)")]
    BatchCases { cases: usize, most: usize },
    #[error("no request came for {} (--idle-timeout)", humantime::format_duration(*.0))]
    Idle(Duration),
    #[error(
        "the server ran out of room, and this call's responses were not being read or its request \
         was not being sent"
    )]
    Stuck,
    #[error("the server is shutting down")]
    ShuttingDown,
}

impl Refusal {
    /// Says whether sending the same again can help.
    pub fn code(self) -> Code {
        match self {
            Self::Memory(Shortage::TooLarge { .. })
            | Self::MessageSize(_)
            | Self::BatchCases { .. } => Code::ResourceExhausted,
            _ => Code::Unavailable,
        }
    }

    /// For the metrics and the log.
    fn reason(self) -> &'static str {
        match self {
            Self::Streams(_) => "max_streams",
            Self::Connections(_) => "max_connections",
            Self::Memory(Shortage::InUse { .. }) => "work_budget",
            Self::Memory(Shortage::TooLarge { .. }) => "call_too_large",
            Self::MessageSize(_) => "max_message_size",
            Self::BatchCases { .. } => "max_batch_cases",
            Self::Idle(_) => "idle_timeout",
            Self::Stuck => "stuck",
            Self::ShuttingDown => "shutdown",
        }
    }
}

pub struct Refusals {
    by_reason: Family<[(&'static str, &'static str); 1], Counter>,
    /// For each reason that has been logged lately, the calls that have not.
    unlogged: Mutex<HashMap<&'static str, u64>>,
}

impl Refusals {
    pub fn new(metrics: &Metrics) -> Arc<Self> {
        let by_reason =
            metrics.add("knight_refusals", "Calls refused or cut short", Family::default());
        let this = Self { by_reason, unlogged: Mutex::default() };
        for reason in REASONS {
            this.counter(reason);
        }
        let stuck = this.counter(Refusal::Stuck.reason());
        metrics.add("knight_stalled_calls_ended", "Stuck calls that gave way", stuck);
        Arc::new(this)
    }

    pub fn count(&self, refusal: Refusal) {
        self.counter(refusal.reason()).inc();
    }

    /// Adds a call to its reason's next sum. False for the first of a spell, which is to have a
    /// line of its own.
    pub(super) fn sum_up(self: &Arc<Self>, refusal: Refusal) -> bool {
        match self.unlogged.lock().entry(refusal.reason()) {
            Entry::Occupied(calls) => {
                *calls.into_mut() += 1;
                true
            }
            Entry::Vacant(calls) => {
                calls.insert(0);
                tokio::spawn(Arc::clone(self).log_sums(refusal.reason()));
                false
            }
        }
    }

    async fn log_sums(self: Arc<Self>, reason: &'static str) {
        loop {
            time::sleep(SUMMED_OVER).await;
            let mut unlogged = self.unlogged.lock();
            let Some(calls @ 1..) = unlogged.get_mut(reason).map(mem::take) else {
                unlogged.remove(reason);
                return;
            };
            info!(reason, calls, over = SUMMED_OVER.as_secs_f64(), "more calls were refused");
        }
    }

    fn counter(&self, reason: &'static str) -> Counter {
        self.by_reason.get_or_create_owned(&[("reason", reason)])
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, sync::Mutex};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_spell_of_refusals_is_one_line_and_then_its_sums() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let logs = tracing_subscriber::fmt().json().with_writer(Mutex::new(file.reopen().unwrap()));
        let _logging = tracing::subscriber::set_default(logs.finish());
        let refusals = Refusals::new(&Metrics::new());
        let own_lines = |refusal, calls| (0..calls).filter(|_| !refusals.sum_up(refusal)).count();

        assert_eq!([own_lines(Refusal::Stuck, 500), own_lines(Refusal::ShuttingDown, 1)], [1, 1]);
        time::sleep(3 * SUMMED_OVER).await;
        let logged = fs::read_to_string(file.path()).unwrap();
        assert!(logged.contains(r#""reason":"stuck","calls":499"#), "{logged}");
        assert_eq!((logged.lines().count(), own_lines(Refusal::Stuck, 2)), (1, 1));
    }
}
