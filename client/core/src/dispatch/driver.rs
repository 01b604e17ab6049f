//! The background task of a stream: it keeps a call going on each subchannel, and assigns the batches.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use tokio::time::{self, Instant, MissedTickBehavior};

use super::{
    call::{self, End},
    dispatcher::{Dispatcher, Phase},
    wire::{BoardForm, UserCase},
};
use crate::{
    balance::{
        ReplicaSet, Subchannel, SubchannelId,
        retry::{self, Operation},
    },
    error::Error,
};

/// How often to look for a replica that keeps the output waiting.
const HEDGE_INTERVAL: Duration = Duration::from_millis(25);

/// How long the calls get to end with `OK` after the last answer, so that servers do not log them as
/// cancelled.
const GRACE_PERIOD: Duration = Duration::from_millis(100);

/// Completes when every batch has been answered, or the stream has failed.
pub async fn run<T: UserCase>(
    dispatcher: Arc<Dispatcher<T>>,
    replicas: Arc<ReplicaSet>,
) -> Result<(), Error> {
    // A wrong address is reported even before there is any input.
    retry::first_connection(&replicas).await?;
    // Polling in this order adds every ready subchannel before any batch is assigned.
    tokio::select! {
        biased;
        gave_up = retry::run(&replicas, &dispatcher) => gave_up,
        result = assign_until_done(&dispatcher) => result,
    }
}

async fn assign_until_done<T: UserCase>(dispatcher: &Dispatcher<T>) -> Result<(), Error> {
    let mut hedge_timer = time::interval_at(Instant::now() + HEDGE_INTERVAL, HEDGE_INTERVAL);
    hedge_timer.set_missed_tick_behavior(MissedTickBehavior::Delay);
    while let phase @ (Phase::AwaitingInput | Phase::AwaitingReplies) = dispatcher.assign_all() {
        tokio::select! {
            () = dispatcher.work_changed() => {}
            _ = hedge_timer.tick(), if phase == Phase::AwaitingReplies => dispatcher.hedge(),
        }
    }
    let calls_ended = async {
        while dispatcher.has_finished_call() {
            dispatcher.work_changed().await;
        }
    };
    _ = time::timeout(GRACE_PERIOD, calls_ended).await;
    dispatcher.take_failure().map_or(Ok(()), Err)
}

/// No single call finishes a stream, so an attempt never returns `Break`.
impl<T: UserCase> Operation for Arc<Dispatcher<T>> {
    const SUBCHANNELS_PER_REPLICA: usize = usize::MAX;

    async fn attempt(&self, subchannel: &Subchannel) -> Result<ControlFlow<()>, Error> {
        let mut first_form = BoardForm::ByIdIfKnown;
        loop {
            self.begin_call(subchannel);
            match call::run(subchannel, self, first_form).await {
                End::Failed(error) => {
                    return self.end_call(subchannel, error).map(ControlFlow::Continue);
                }
                End::BoardNotFound => self.requeue(subchannel),
                End::Removed => {
                    self.requeue(subchannel);
                    return Ok(ControlFlow::Continue(()));
                }
            }
            first_form = BoardForm::InFull;
        }
    }

    fn progress(&self) -> u64 {
        Dispatcher::progress(self)
    }

    fn is_idle(&self) -> bool {
        Dispatcher::is_idle(self)
    }

    fn is_in_flight(&self, id: SubchannelId) -> bool {
        Dispatcher::is_in_flight(self, id)
    }
}
