//! The schedule as the caller and the calls share it: who is woken when, and how the job ends.

use std::{
    collections::BTreeMap,
    mem,
    ops::ControlFlow,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{self, Instant, MissedTickBehavior},
};

use super::{Carried, call, schedule::Schedule};
use crate::{
    batch::{Answered, Batch, Outcomes},
    error::Error,
    link::{Link, LinkId},
    links::Links,
    retry::{self, Job},
};

/// How often to look for a replica that keeps the output waiting.
const REVIEW: Duration = Duration::from_millis(25);

/// How long the calls get to end in good order after the last answer.
const FAREWELL: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Solving<T>(Arc<Shared<T>>);

struct Shared<T> {
    state: Mutex<State<T>>,
    for_dispatch: Notify,
    for_caller: Notify,
    /// For the calls that wait for the caller to take its answers.
    delivered: Notify,
}

struct State<T> {
    schedule: Schedule<T>,
    /// Of the calls that could send a part if they had one.
    wakers: BTreeMap<LinkId, Waker>,
    has_input_ended: bool,
    /// Whether every part that there will be has been promised to a link.
    is_all_promised: bool,
    /// What the job ends with, after the answers that come before it.
    failure: Option<Error>,
    progress: u64,
}

/// The caller's side.
impl<T: Carried> Solving<T> {
    pub fn new(most_bytes: usize) -> Self {
        let state = Mutex::new(State {
            schedule: Schedule::new(most_bytes),
            wakers: BTreeMap::new(),
            has_input_ended: false,
            is_all_promised: false,
            failure: None,
            progress: 0,
        });
        let (for_dispatch, for_caller, delivered) = Default::default();
        Self(Arc::new(Shared { state, for_dispatch, for_caller, delivered }))
    }

    /// Whether there is room for input, and whether the next answer has come.
    pub fn outlook(&self) -> (bool, bool) {
        let State { schedule, has_input_ended, .. } = &*self.0.state.lock();
        (!has_input_ended && schedule.has_room(), schedule.backlog.is_next_answered())
    }

    /// Completes when the outlook may have changed.
    pub async fn news(&self) {
        self.0.for_caller.notified().await;
    }

    /// `None` ends the input.
    pub fn push(&self, batch: Option<Batch<T>>) {
        let mut state = self.0.state.lock();
        match batch {
            Some(batch) if !state.has_input_ended => state.schedule.backlog.push(batch),
            _ => state.has_input_ended = true,
        }
        self.0.for_dispatch.notify_one();
    }

    pub fn pop(&self) -> Option<Answered<T>> {
        let answered = self.0.state.lock().schedule.backlog.pop();
        self.0.delivered.notify_waiters();
        answered
    }
}

/// A call's side.
impl<T: Carried> Solving<T> {
    /// The link's next part, or `None` if its call should close.
    pub fn poll_part(&self, link: LinkId, cx: &Context<'_>) -> Poll<Option<Arc<Batch<T>>>> {
        let mut state = self.0.state.lock();
        let part = state.schedule.take(link, Instant::now());
        if part.is_some() {
            return Poll::Ready(part);
        }
        // A link that has made no call stays, in case another one fails.
        let schedule = &state.schedule;
        let has_called = schedule.has_answered(link) || schedule.oldest_owed(link).is_some();
        if state.is_all_promised && has_called {
            state.schedule.close(link);
            return Poll::Ready(None);
        }
        state.wakers.insert(link, cx.waker().clone());
        Poll::Pending
    }

    /// Takes the outcomes of the oldest request that the link owes, and waits for room for more.
    pub async fn answer(&self, link: LinkId, outcomes: Outcomes) {
        {
            let mut state = self.0.state.lock();
            state.schedule.note_answer(link, outcomes, Instant::now());
            state.progress += 1;
            if state.schedule.backlog.is_next_answered() {
                self.0.for_caller.notify_one();
            }
        }
        self.0.for_dispatch.notify_one();
        loop {
            let delivered = self.0.delivered.notified();
            if !self.0.state.lock().schedule.is_overfull() {
                return;
            }
            delivered.await;
        }
    }
}

/// The task's side.
impl<T: Carried> Solving<T> {
    pub async fn run(self, links: Arc<Links>) -> Result<(), Error> {
        // Nobody should have to type a case to find out that the address is wrong.
        retry::reach(&links).await?;
        // In this order, all the links that are ready have joined before any is promised a part.
        tokio::select! {
            biased;
            gave_up = retry::persist(&links, &self) => gave_up,
            ending = self.dispatch() => ending,
        }
    }

    /// Gives out the parts until all are answered.
    async fn dispatch(&self) -> Result<(), Error> {
        let mut reviews = time::interval_at(Instant::now() + REVIEW, REVIEW);
        reviews.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let (is_busy, has_input_ended) = {
                let mut state = self.0.state.lock();
                state.promise_all();
                (state.schedule.backlog.totals().unanswered > 0, state.has_input_ended)
            };
            if has_input_ended && !is_busy {
                break;
            }
            tokio::select! {
                () = self.0.for_dispatch.notified() => {}
                _ = reviews.tick(), if is_busy => {
                    self.0.state.lock().schedule.overtake(Instant::now());
                }
            }
        }
        // Calls that end with `OK` are not logged as cancelled.
        let farewell = async {
            while self.0.state.lock().schedule.has_finished_call() {
                self.0.for_dispatch.notified().await;
            }
        };
        _ = time::timeout(FAREWELL, farewell).await;
        self.0.state.lock().failure.take().map_or(Ok(()), Err)
    }
}

impl<T: Carried> Job for Solving<T> {
    const USES_STREAMS: bool = true;

    async fn attempt(&self, link: &Link) -> Result<ControlFlow<()>, Error> {
        self.0.state.lock().schedule.join(link.id, Arc::clone(&link.pace), Instant::now());
        self.0.for_caller.notify_one();
        self.0.for_dispatch.notify_one();
        let ending = call::run(link, self).await;
        self.0.for_dispatch.notify_one();
        self.0.state.lock().end_call(link, ending).map(ControlFlow::Continue)
    }

    fn progress(&self) -> u64 {
        self.0.state.lock().progress
    }

    fn is_waiting_for(&self, link: LinkId) -> bool {
        self.0.state.lock().schedule.oldest_owed(link).is_some()
    }
}

impl<T: Carried> State<T> {
    fn promise_all(&mut self) {
        let now = Instant::now();
        while let Some(link) = self.schedule.promise(now) {
            self.wakers.remove(&link).into_iter().for_each(Waker::wake);
        }
        let is_all = self.has_input_ended && self.schedule.backlog.first_waiting().is_none();
        if is_all && !self.is_all_promised {
            mem::take(&mut self.wakers).into_values().for_each(Waker::wake);
        }
        self.is_all_promised = is_all;
    }

    /// Fails if the ending is the link's fault, so that it should pause.
    fn end_call(&mut self, link: &Link, ending: Error) -> Result<(), Error> {
        let oldest = self.schedule.oldest_owed(link.id);
        let was_answering = self.schedule.has_answered(link.id);
        self.schedule.leave(link.id);
        // Nothing is lost when a server ends a call that is idle.
        let Some(oldest) = oldest else { return Ok(()) };

        let (now, mut pace) = (Instant::now(), link.pace.lock());
        if ending.is_transient() {
            let was_cut_off = !was_answering && !matches!(ending, Error::Connect { .. });
            // Smaller requests deserve time of their own.
            if was_cut_off && pace.note_cut(oldest.cases, now - oldest.sent) {
                self.progress += 1;
            }
            return Err(ending);
        }
        if !(ending.is_over_a_limit() && pace.note_refusal(oldest.cases, now)) {
            self.fail_at(oldest.position, ending);
        }
        Ok(())
    }

    /// Only the answers before this position are still wanted.
    fn fail_at(&mut self, position: u64, failure: Error) {
        if self.schedule.backlog.truncate(position) || self.failure.is_none() {
            (self.failure, self.has_input_ended) = (Some(failure), true);
        }
    }
}
