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

    /// Whether the subchannel has a request in flight. That may be a long search, so the operation
    /// waits for it even if the replica's other subchannels fail.
    fn is_in_flight(&self, _: SubchannelId) -> bool {
        false
    }
}

/// Runs the operation until it is done, fails for good, or runs out of retries.
pub async fn run<O: Operation>(replicas: &Arc<ReplicaSet>, operation: &O) -> Result<(), Error> {
    let attempt = |subchannel: Subchannel| async move {
        subchannel.wait_for_backoff().await;
        (operation.attempt(&subchannel).await, subchannel)
    };
    let mut members = replicas.watch().await?;
    let mut attempts = FuturesUnordered::new();
    let mut budget = RetryBudget::default();
    // Each of these subchannels has exactly one attempt in `attempts`.
    let mut active: Vec<SubchannelId> = Vec::new();
    loop {
        let mut subchannels = members.borrow_and_update().subchannels(O::SUBCHANNELS_PER_REPLICA);
        // Some operations go to the first subchannel that connects, which should vary.
        fastrand::shuffle(&mut subchannels);
        let added = subchannels.iter().filter(|it| active.binary_search(&it.id()).is_err());
        attempts.extend(added.cloned().map(attempt));
        active = subchannels.iter().map(Subchannel::id).collect();
        active.sort_unstable();

        loop {
            let (outcome, subchannel) = tokio::select! {
                biased;
                _ = members.changed() => break,
                Some(ended) = attempts.next() => ended,
                () = time::sleep(replicas.refresh(replicas.options.resolve_interval)) => continue,
            };
            match outcome {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) => {}
                Err(error) => budget.spend(error, &subchannel, &active, replicas, operation)?,
            }
            if active.binary_search(&subchannel.id()).is_ok() {
                attempts.push(attempt(subchannel));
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

/// The retry time that one operation has used since it last made progress.
///
/// It belongs to the operation and not to the replica. Otherwise the successes of other calls would
/// keep a call that always fails alive for ever.
#[derive(Default)]
struct RetryBudget {
    progress: u64,
    /// When each replica first failed in each way. The kinds have different timeouts.
    failing_since: BTreeMap<(usize, FailureKind), Instant>,
    /// The subchannels whose last failure came after the retry timeout.
    exhausted: BTreeMap<SubchannelId, Error>,
}

impl RetryBudget {
    /// Accounts for a failed attempt. Fails if the operation should end.
    fn spend(
        &mut self,
        error: Error,
        subchannel: &Subchannel,
        active: &[SubchannelId],
        replicas: &Arc<ReplicaSet>,
        operation: &impl Operation,
    ) -> Result<(), Error> {
        let (id, kind) = (subchannel.id(), FailureKind::of(&error));
        if !kind.is_retried() {
            return Err(error);
        }
        let timeout = policy::retry_timeout(&error, &replicas.options, replicas.has_connected());
        subchannel.record_failure(&error, timeout);
        // The replica may have moved to another address.
        replicas.refresh(Duration::ZERO);

        let progress = operation.progress();
        if progress != self.progress {
            *self = Self { progress, ..Self::default() };
        }
        self.exhausted.remove(&id);
        let since = self.failing_since.entry((id.replica, kind)).or_insert_with(Instant::now);
        let is_exhausted = since.elapsed() >= timeout;
        if is_exhausted && self.is_last(id, active, operation) {
            return Err(self.give_up(error, replicas));
        }
        replicas.report_failure(subchannel.replica(), &error);
        if is_exhausted {
            self.exhausted.insert(id, error);
        }
        Ok(())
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
