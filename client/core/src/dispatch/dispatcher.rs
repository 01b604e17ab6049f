//! The scheduler behind a lock, with the wake-ups between the user's side, the driver and the calls.

use std::{
    collections::BTreeMap,
    mem,
    sync::Arc,
    task::{Context, Poll, Waker},
};

use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::{
    reorder_buffer::Position,
    scheduler::Scheduler,
    wire::{Reply, UserCase},
};
use crate::{
    balance::{Subchannel, SubchannelId, policy::FailureKind},
    error::Error,
    types::batch::{Answered, Batch},
};

pub struct Dispatcher<T> {
    state: Mutex<State<T>>,
    wake_user: Notify,
    wake_driver: Notify,
}

struct State<T> {
    scheduler: Scheduler<T>,
    /// The calls that could send a batch if they had one.
    idle_calls: BTreeMap<SubchannelId, Waker>,
    has_input_ended: bool,
    /// Whether the input has ended and nothing is queued, so that calls may half-close.
    is_all_assigned: bool,
    /// The error that ends the stream, after the answers that come before it.
    failure: Option<Error>,
    /// Rises with each reply, and each time that requests are made smaller.
    progress: u64,
}

/// What the user's side can do without waiting.
#[derive(Clone, Copy)]
pub struct Readiness {
    pub can_push: bool,
    pub can_pop: bool,
}

/// What the driver has left to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    AwaitingInput,
    AwaitingReplies,
    Done,
}

/// The user's side.
impl<T: UserCase> Dispatcher<T> {
    pub fn new(max_bytes: usize) -> Self {
        let state = Mutex::new(State {
            scheduler: Scheduler::new(max_bytes),
            idle_calls: BTreeMap::new(),
            has_input_ended: false,
            is_all_assigned: false,
            failure: None,
            progress: 0,
        });
        Self { state, wake_user: Notify::new(), wake_driver: Notify::new() }
    }

    pub fn readiness(&self) -> Readiness {
        self.state.lock().readiness()
    }

    /// Completes when [`Self::readiness`] may have changed.
    pub async fn readiness_changed(&self) {
        self.wake_user.notified().await;
    }

    /// Adds a batch, or with `None` ends the input.
    pub fn push(&self, batch: Option<Batch<T>>) {
        let mut state = self.state.lock();
        match batch {
            Some(batch) if !state.has_input_ended => state.scheduler.buffer.push(batch),
            _ => state.has_input_ended = true,
        }
        self.wake_driver.notify_one();
    }

    /// Removes the oldest batch, if it has been answered.
    pub fn pop(&self) -> Option<Answered<T>> {
        let mut state = self.state.lock();
        let (batch, reply) = state.scheduler.buffer.pop()?;
        // A queued batch may have been waiting for the memory.
        if state.scheduler.buffer.has_queued() {
            self.wake_driver.notify_one();
        }
        drop(state);
        Some(Answered { batch, outcomes: reply.into_outcomes() })
    }
}

/// A call's side.
impl<T: UserCase> Dispatcher<T> {
    /// Makes the subchannel available for batches.
    pub fn begin_call(&self, subchannel: &Subchannel) {
        self.state.lock().scheduler.add(subchannel.clone(), Instant::now());
        // Each subchannel widens the window.
        self.wake_user.notify_one();
        self.wake_driver.notify_one();
    }

    /// The subchannel's next batch, or `None` if its call should half-close.
    pub fn poll_batch(&self, id: SubchannelId, cx: &Context<'_>) -> Poll<Option<Arc<Batch<T>>>> {
        let mut state = self.state.lock();
        if let Some(batch) = state.scheduler.take(id, Instant::now()) {
            return Poll::Ready(Some(batch));
        }
        // A subchannel that has sent nothing stays available, in case another one fails.
        let scheduler = &state.scheduler;
        let has_sent = scheduler.has_answered(id) || scheduler.oldest_in_flight(id).is_some();
        if (state.is_all_assigned && has_sent) || scheduler.is_half_closed(id) {
            state.scheduler.half_close(id);
            return Poll::Ready(None);
        }
        state.idle_calls.insert(id, cx.waker().clone());
        Poll::Pending
    }

    /// Has the subchannel's call end once it has the replies to what it has sent.
    pub fn retire(&self, id: SubchannelId) {
        let mut state = self.state.lock();
        state.scheduler.half_close(id);
        state.idle_calls.remove(&id).into_iter().for_each(Waker::wake);
        self.wake_driver.notify_one();
    }

    /// Takes the reply to the subchannel's oldest request in flight.
    pub fn answer(&self, id: SubchannelId, reply: Reply) {
        let mut state = self.state.lock();
        state.scheduler.answer(id, reply, Instant::now());
        state.progress += 1;
        // A reply that is smaller than its reservation makes room for input.
        let Readiness { can_push, can_pop } = state.readiness();
        if can_push || can_pop {
            self.wake_user.notify_one();
        }
        self.wake_driver.notify_one();
    }

    /// Requeues what the call left unanswered, and holds nothing against the subchannel.
    pub fn requeue(&self, subchannel: &Subchannel) {
        self.state.lock().scheduler.remove(subchannel.id());
        self.wake_driver.notify_one();
    }

    /// Requeues what the call left unanswered. Returns the error if the subchannel should back off.
    pub fn end_call(&self, subchannel: &Subchannel, error: Error) -> Result<(), Error> {
        let mut state = self.state.lock();
        self.wake_driver.notify_one();
        let oldest = state.scheduler.oldest_in_flight(subchannel.id());
        let has_answered = state.scheduler.has_answered(subchannel.id());
        state.scheduler.remove(subchannel.id());
        // Nothing is lost when a server ends a call that is idle.
        let Some(oldest) = oldest else { return Ok(()) };

        let now = Instant::now();
        match FailureKind::of(&error) {
            kind if kind.is_retried() => {
                let may_have_timed_out = !has_answered && !matches!(error, Error::Connect { .. });
                // Restart the retry timeout after shrinking the batch.
                if may_have_timed_out
                    && subchannel.record_timeout(oldest.cases, now - oldest.sent_at)
                {
                    state.progress += 1;
                }
                return Err(error);
            }
            FailureKind::TooLarge if subchannel.record_too_large(oldest.cases, now) => {}
            _ => state.fail_at(oldest.position, error),
        }
        Ok(())
    }
}

/// The driver's side.
impl<T: UserCase> Dispatcher<T> {
    /// Assigns every entry that can be assigned, and wakes the calls that got any.
    pub fn assign_all(&self) -> Phase {
        let state = &mut *self.state.lock();
        let now = Instant::now();
        while let Some(id) = state.scheduler.assign_next(now) {
            state.idle_calls.remove(&id).into_iter().for_each(Waker::wake);
        }
        let is_all_assigned = state.has_input_ended && !state.scheduler.buffer.has_queued();
        if is_all_assigned && !state.is_all_assigned {
            mem::take(&mut state.idle_calls).into_values().for_each(Waker::wake);
        }
        state.is_all_assigned = is_all_assigned;
        match state.scheduler.buffer.totals().unanswered {
            0 if state.has_input_ended => Phase::Done,
            0 => Phase::AwaitingInput,
            _ => Phase::AwaitingReplies,
        }
    }

    /// Completes when there may be more to assign, or a call has ended.
    pub async fn work_changed(&self) {
        self.wake_driver.notified().await;
    }

    pub fn hedge(&self) {
        self.state.lock().scheduler.hedge(Instant::now());
    }

    pub fn has_finished_call(&self) -> bool {
        self.state.lock().scheduler.has_finished_call()
    }

    /// Whether every batch so far has been answered.
    pub fn is_idle(&self) -> bool {
        self.state.lock().scheduler.buffer.totals().unanswered == 0
    }

    pub fn is_in_flight(&self, id: SubchannelId) -> bool {
        self.state.lock().scheduler.oldest_in_flight(id).is_some()
    }

    pub fn progress(&self) -> u64 {
        self.state.lock().progress
    }

    pub fn take_failure(&self) -> Option<Error> {
        self.state.lock().failure.take()
    }
}

impl<T: UserCase> State<T> {
    fn readiness(&self) -> Readiness {
        Readiness {
            can_push: !self.has_input_ended && self.scheduler.can_push(),
            can_pop: self.scheduler.buffer.can_pop(),
        }
    }

    /// Ends the stream with `failure` at `position`. The answers before it are still delivered, and
    /// of several failures the earliest in the input counts.
    fn fail_at(&mut self, position: Position, failure: Error) {
        if self.scheduler.buffer.truncate(position) || self.failure.is_none() {
            self.failure = Some(failure);
            self.has_input_ended = true;
        }
    }
}
