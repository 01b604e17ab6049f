//! The one retry loop. Every subchannel keeps attempting an operation, until one of them finishes it
//! or all of them have failed for as long as the [`policy`] allows.

use std::{collections::BTreeMap, ops::ControlFlow, sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::{self, Instant};

use super::{
    policy::{self, FailureKind},
    replica::{Subchannel, SubchannelId},
    replica_set::ReplicaSet,
};
use crate::error::Error;

/// Work that may take several calls: connecting, reading a map, or solving a stream of batches.
pub trait Operation: Sync {
    /// The most subchannels of each replica that the operation can use.
    const SUBCHANNELS_PER_REPLICA: usize = 1;

    /// Makes one attempt. Returns `Break` if the operation is done, and `Continue` to be called again
    /// with no backoff.
    fn attempt(
        &self,
        subchannel: &Subchannel,
    ) -> impl Future<Output = Result<ControlFlow<()>, Error>> + Send;

    /// A count that rises whenever the operation gets further, which restarts the retry timeout.
    fn progress(&self) -> u64 {
        0
    }

    /// Whether the operation has nothing to send. A backoff then delays nothing, so it does not count
    /// towards the retry timeout.
    fn is_idle(&self) -> bool {
        false
    }

    /// Whether the subchannel has a request in flight. That may be a long search, so the operation
    /// waits for it even if the replica's other subchannels fail.
    fn is_in_flight(&self, _: SubchannelId) -> bool {
        false
    }
}

/// Runs the operation until it is done, fails for good, or runs out of retries.
pub async fn run<O: Operation>(replicas: &Arc<ReplicaSet>, operation: &O) -> Result<(), Error> {
    let attempt = |subchannel: Subchannel, max_wait: Duration| async move {
        let began = Instant::now();
        // All operations share the backoff, so it may outlast this one's retry timeout.
        _ = time::timeout(max_wait, subchannel.wait_for_backoff()).await;
        let waited = if operation.is_idle() { Duration::ZERO } else { began.elapsed() };
        (operation.attempt(&subchannel).await, subchannel, waited)
    };
    let longest_wait = policy::longest_wait(&replicas.options);
    let mut members = replicas.watch().await?;
    let mut attempts = FuturesUnordered::new();
    let mut timer = RetryTimer::start(0);
    // Each of these subchannels has exactly one attempt in `attempts`.
    let mut active: Vec<SubchannelId> = Vec::new();
    loop {
        let mut subchannels = members.borrow_and_update().subchannels(O::SUBCHANNELS_PER_REPLICA);
        // Some operations go to the first subchannel that connects, which should vary.
        fastrand::shuffle(&mut subchannels);
        let added = subchannels.iter().filter(|it| active.binary_search(&it.id()).is_err());
        attempts.extend(added.map(|subchannel| attempt(subchannel.clone(), longest_wait)));
        active = subchannels.iter().map(Subchannel::id).collect();
        active.sort_unstable();

        loop {
            let (outcome, subchannel, waited) = tokio::select! {
                biased;
                _ = members.changed() => break,
                Some(ended) = attempts.next() => ended,
                () = time::sleep(replicas.refresh(replicas.options.resolve_interval)) => continue,
            };
            let time_left = match outcome {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) => None,
                Err(error) => timer.record_failure(
                    error,
                    &subchannel,
                    waited,
                    &active,
                    replicas,
                    operation,
                )?,
            };
            if active.binary_search(&subchannel.id()).is_ok() {
                // The last attempt is made as the timeout expires. A replica that stays down after
                // that is still retried for as long as the operation has others that work.
                attempts.push(attempt(subchannel, time_left.unwrap_or(longest_wait)));
            }
        }
    }
}

/// Completes once any replica has taken a connection, now or earlier.
pub async fn first_connection(replicas: &Arc<ReplicaSet>) -> Result<(), Error> {
    struct Connect;

    impl Operation for Connect {
        async fn attempt(&self, subchannel: &Subchannel) -> Result<ControlFlow<()>, Error> {
            subchannel.connect().await.map(|_| ControlFlow::Break(()))
        }
    }

    if replicas.has_connected() { Ok(()) } else { run(replicas, &Connect).await }
}

/// How long each replica has been failing one operation, since the operation last made progress.
///
/// It belongs to the operation and not to the replica. Otherwise the successes of other calls would
/// keep a call that always fails alive for ever.
struct RetryTimer {
    started: Instant,
    progress: u64,
    /// When each replica first failed in each way. The kinds have different timeouts.
    failing_since: BTreeMap<(usize, FailureKind), Instant>,
    /// The subchannels whose last failure came after the retry timeout.
    exhausted: BTreeMap<SubchannelId, Error>,
}

impl RetryTimer {
    fn start(progress: u64) -> Self {
        Self {
            started: Instant::now(),
            progress,
            failing_since: BTreeMap::new(),
            exhausted: BTreeMap::new(),
        }
    }

    /// Records an attempt that failed after it had `waited` for a backoff. Returns the time left of the
    /// replica's retry timeout, if there is any, or an error if the operation should end.
    fn record_failure(
        &mut self,
        error: Error,
        subchannel: &Subchannel,
        waited: Duration,
        active: &[SubchannelId],
        replicas: &Arc<ReplicaSet>,
        operation: &impl Operation,
    ) -> Result<Option<Duration>, Error> {
        let (id, kind) = (subchannel.id(), FailureKind::of(&error));
        if !kind.is_retried() {
            return Err(error);
        }
        let timeout = policy::retry_timeout(&error, &replicas.options, replicas.has_connected());
        subchannel.record_failure(&error);
        // The replica may have moved to another address.
        replicas.refresh(Duration::ZERO);

        let progress = operation.progress();
        if progress != self.progress {
            *self = Self::start(progress);
        }
        self.exhausted.remove(&id);
        // An outage includes the backoff before its first failure, which another operation may have
        // left. Other kinds do not, or one backoff could use up their short timeout.
        let now = Instant::now();
        let began = if kind == FailureKind::Outage { self.started.max(now - waited) } else { now };
        let since = *self.failing_since.entry((id.replica, kind)).or_insert(began);
        let time_left = timeout.saturating_sub(now - since);
        let is_exhausted = time_left.is_zero();
        if is_exhausted && self.is_last(id, active, operation) {
            return Err(self.give_up(error, replicas));
        }
        replicas.report_failure(subchannel.replica(), &error);
        if is_exhausted {
            self.exhausted.insert(id, error);
            return Ok(None);
        }
        Ok(Some(time_left))
    }

    /// Whether no subchannel other than `last` can still be expected to succeed. An idle subchannel
    /// counts as exhausted if another of the same replica is.
    fn is_last(
        &self,
        last: SubchannelId,
        active: &[SubchannelId],
        operation: &impl Operation,
    ) -> bool {
        let exhausted = || self.exhausted.keys().chain([&last]);
        active.iter().all(|id| {
            let is_exhausted = *id == last || self.exhausted.contains_key(id);
            let is_replica_exhausted = || exhausted().any(|other| other.replica == id.replica);
            is_exhausted || (!operation.is_in_flight(*id) && is_replica_exhausted())
        })
    }

    /// The operation's error, which is [`Error::GaveUp`] only if it was the reconnect timeout that
    /// expired.
    fn give_up(&mut self, last: Error, replicas: &ReplicaSet) -> Error {
        let others = std::mem::take(&mut self.exhausted).into_values();
        let error = Error::most_informative([last].into_iter().chain(others));
        if replicas.has_connected() && FailureKind::of(&error) == FailureKind::Outage {
            Error::GaveUp { after: replicas.options.reconnect_timeout, source: Box::new(error) }
        } else {
            error
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future;

    use parking_lot::Mutex;
    use tonic::Status;

    use super::*;
    use crate::{
        options::Options,
        transport::{PUSHBACK, Transport},
    };

    /// An operation that a server always refuses, with a pushback of 25 s.
    struct Refused {
        began: Instant,
        attempts: Mutex<Vec<u64>>,
    }

    impl Operation for Refused {
        async fn attempt(&self, _: &Subchannel) -> Result<ControlFlow<()>, Error> {
            let mut attempts = self.attempts.lock();
            attempts.push(self.began.elapsed().as_secs());
            assert!(attempts.len() < 10, "there is no backoff: {attempts:?}");
            let mut status = Status::unavailable("");
            status.metadata_mut().insert(PUSHBACK, 25_000.into());
            Err(Error::Status { address: String::new(), status })
        }
    }

    fn one_replica() -> Arc<ReplicaSet> {
        let unused = Transport::Custom(Arc::new(|_| Box::pin(future::pending())));
        let options = Options { reconnect_timeout: Duration::from_secs(30), ..Options::default() };
        Arc::new(ReplicaSet::custom(unused, options))
    }

    /// The second at which each attempt is made, for an operation that starts after `delay` seconds.
    async fn attempts(replicas: &Arc<ReplicaSet>, delay: u64) -> Vec<u64> {
        time::sleep(Duration::from_secs(delay)).await;
        let operation = Refused { began: Instant::now(), attempts: Mutex::default() };
        assert!(matches!(run(replicas, &operation).await, Err(Error::GaveUp { .. })));
        operation.attempts.into_inner()
    }

    #[tokio::test(start_paused = true)]
    async fn each_operation_of_a_reused_client_gives_up_at_the_timeout() {
        let replicas = one_replica();
        assert_eq!(attempts(&replicas, 0).await, [0, 25, 30]);
        assert_eq!(attempts(&replicas, 60).await, [0, 25, 30]);
        assert_eq!(attempts(&replicas, 0).await, [25, 30], "the last pushback still holds");
    }

    #[tokio::test(start_paused = true)]
    async fn the_failures_of_other_operations_do_not_delay_giving_up() {
        let replicas = one_replica();
        let all = [0, 10, 28, 31, 45].map(|delay| attempts(&replicas, delay));
        for seconds in futures_util::future::join_all(all).await {
            assert_eq!(seconds.last(), Some(&30), "{seconds:?}");
        }
    }
}
