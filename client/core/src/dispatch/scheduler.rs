//! Chooses the subchannel for each entry of the reorder buffer. It does no I/O, and the time is
//! always passed in.
//!
//! An entry is *queued*, then *assigned* to the subchannel that should answer it soonest, and *in
//! flight* once that subchannel can send it. Until then the assignment can be withdrawn at no cost.
//! An entry that keeps the output waiting is *hedged*: it is sent to another replica as well, and the
//! first reply counts.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ops::Bound::{Excluded, Unbounded},
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use super::{
    reorder_buffer::{Position, ReorderBuffer},
    window::{FEW_SUBCHANNELS, Window},
    wire::{Reply, UserCase},
};
use crate::{
    balance::{Sample, Subchannel, SubchannelId},
    types::batch::Batch,
};

/// An entry is hedged once it has waited this much longer than an idle replica should need for it.
const HEDGE_DELAY: Duration = Duration::from_millis(100);

/// This many subchannels are compared for each entry. If there are more, they take turns.
const CANDIDATES: usize = 8;

/// An entry that is too large for its subchannel is split into at most this many pieces at a time,
/// in case the subchannel proves faster than its estimate.
const MAX_PIECES: usize = 16;

pub struct Scheduler<T> {
    pub buffer: ReorderBuffer<T>,
    window: Window,
    loads: BTreeMap<SubchannelId, Load>,
    /// The subchannels that may be assigned more.
    available: BTreeSet<SubchannelId>,
    /// The round robin of candidates goes on after this subchannel.
    last_candidate: SubchannelId,
    /// The batches before this position have been split between the subchannels already.
    split_up_to: Position,
}

/// The work of one call on one subchannel.
struct Load {
    subchannel: Subchannel,
    assigned: VecDeque<Position>,
    in_flight: VecDeque<InFlight>,
    /// When the call last answered, or was given work after being idle.
    busy_since: Instant,
    has_answered: bool,
    /// Whether the call has sent its last request.
    is_half_closed: bool,
}

/// An entry as it was sent.
#[derive(Clone, Copy)]
pub struct InFlight {
    pub position: Position,
    pub cases: usize,
    pub sent_at: Instant,
}

impl Load {
    fn requests(&self) -> usize {
        self.assigned.len() + self.in_flight.len()
    }

    /// Least for the subchannel that should answer one more request soonest. Ties go to the one
    /// with the fewest requests, and then to the least recently used.
    fn rank(&self, now: Instant) -> (Duration, usize, Option<Instant>) {
        let latency = self.subchannel.latency();
        let wait = match self.requests() {
            0 => latency.when_idle(now),
            requests => latency.when_busy(requests, now - self.busy_since),
        };
        (wait, self.requests(), latency.last_used())
    }
}

impl<T: UserCase> Scheduler<T> {
    pub fn new(max_bytes: usize) -> Self {
        Self {
            buffer: ReorderBuffer::new(max_bytes),
            window: Window::default(),
            loads: BTreeMap::new(),
            available: BTreeSet::new(),
            last_candidate: SubchannelId::default(),
            split_up_to: 0,
        }
    }

    /// Whether both the window and the memory limit allow more input.
    pub fn can_push(&self) -> bool {
        self.buffer.totals().weight < self.window.size(self.loads.len()) && !self.buffer.is_full()
    }

    pub fn oldest_in_flight(&self, id: SubchannelId) -> Option<InFlight> {
        self.loads.get(&id)?.in_flight.front().copied()
    }

    /// Whether the subchannel's present call has had any reply.
    pub fn has_answered(&self, id: SubchannelId) -> bool {
        self.loads.get(&id).is_some_and(|load| load.has_answered)
    }

    /// Whether any call has had all its replies, and so is about to end.
    pub fn has_finished_call(&self) -> bool {
        self.loads.values().any(|load| load.has_answered && load.in_flight.is_empty())
    }

    /// Adds a subchannel that is ready to make a call.
    pub fn add(&mut self, subchannel: Subchannel, now: Instant) {
        let id = subchannel.id();
        let load = Load {
            subchannel,
            assigned: VecDeque::new(),
            in_flight: VecDeque::new(),
            busy_since: now,
            has_answered: false,
            is_half_closed: false,
        };
        self.loads.insert(id, load);
        self.available.insert(id);
        // Subchannels are added in random order, so the round robin starts at a random one.
        // Otherwise short streams would only ever use the first few.
        if self.split_up_to == 0 {
            self.last_candidate = id;
        }
    }

    pub fn is_half_closed(&self, id: SubchannelId) -> bool {
        self.loads.get(&id).is_some_and(|load| load.is_half_closed)
    }

    /// Assigns nothing more to the subchannel's call, and requeues what it has not sent yet.
    pub fn half_close(&mut self, id: SubchannelId) {
        self.available.remove(&id);
        let Some(load) = self.loads.get_mut(&id) else { return };
        load.is_half_closed = true;
        for position in load.assigned.drain(..) {
            self.buffer.requeue(position, id);
        }
    }

    /// Removes a subchannel whose call has ended, and requeues what it left unanswered.
    pub fn remove(&mut self, id: SubchannelId) {
        self.available.remove(&id);
        let Some(Load { assigned, in_flight, .. }) = self.loads.remove(&id) else { return };
        for position in in_flight.into_iter().map(|request| request.position).chain(assigned) {
            self.buffer.requeue(position, id);
        }
    }

    /// Assigns the oldest queued entry, and returns the subchannel that got it.
    pub fn assign_next(&mut self, now: Instant) -> Option<SubchannelId> {
        let position = self.buffer.next_to_assign()?;
        let id = self.pick(now)?;
        self.split_between_subchannels(position, now);
        self.buffer.assign(position, id, now);
        let load = self.loads.get_mut(&id)?;
        if load.requests() == 0 {
            load.busy_since = now;
            load.subchannel.record_use(now);
        }
        load.assigned.push_back(position);
        Some(id)
    }

    /// The best of the next few available subchannels.
    fn pick(&mut self, now: Instant) -> Option<SubchannelId> {
        let after_last = self.available.range((Excluded(self.last_candidate), Unbounded));
        let candidates =
            after_last.chain(&self.available).take(CANDIDATES.min(self.available.len()));
        let candidates = candidates.copied().inspect(|&id| self.last_candidate = id);
        candidates.min_by_key(|id| self.loads.get(id).map(|load| load.rank(now)))
    }

    /// Splits a new batch into one piece for each subchannel. With many subchannels the pieces are
    /// larger if there are enough batches to go round, or if smaller ones would take no time.
    fn split_between_subchannels(&mut self, position: Position, now: Instant) {
        let entry = self.buffer.unanswered(position).filter(|_| position >= self.split_up_to);
        let Some(cases) = entry.map(|entry| entry.batch.cases.len()) else { return };
        self.split_up_to = position + cases as u64;
        let subchannels = self.available.len();
        let mut share = cases.div_ceil(subchannels);
        if subchannels > FEW_SUBCHANNELS {
            let two_requests_each = self.buffer.totals().cases / (2 * subchannels);
            share = share.max(two_requests_each).max(self.window.cases_per_slice(now));
        }
        if share < cases {
            self.buffer.split_by(position, |batch| batch.split_between_runs(share));
        }
    }

    /// Takes the subchannel's next assigned batch, which is then in flight.
    pub fn take(&mut self, id: SubchannelId, now: Instant) -> Option<Arc<Batch<T>>> {
        let load = self.loads.get_mut(&id)?;
        let max_cases = load.subchannel.latency().max_cases(now);
        loop {
            let position = load.assigned.pop_front()?;
            let Some(entry) = self.buffer.unanswered(position) else { continue };
            let cases = entry.batch.cases.len();
            if cases <= max_cases {
                load.in_flight.push_back(InFlight { position, cases, sent_at: now });
                return Some(Arc::clone(&entry.batch));
            }
            let pieces = self.buffer.split(position, max_cases.max(cases.div_ceil(MAX_PIECES)));
            for piece in pieces.into_iter().rev() {
                self.buffer.assign(piece, id, now);
                load.assigned.push_front(piece);
            }
        }
    }

    /// Takes the reply to the subchannel's oldest request in flight.
    pub fn answer(&mut self, id: SubchannelId, reply: Reply, now: Instant) {
        let Some(load) = self.loads.get_mut(&id) else { return };
        let Some(InFlight { position, cases, sent_at }) = load.in_flight.pop_front() else {
            return;
        };
        let sample =
            Sample { cases, service_time: now - load.busy_since, round_trip: now - sent_at };
        load.subchannel.record_answer(sample, now);
        load.busy_since = now;
        load.has_answered = true;
        if load.in_flight.is_empty() && !load.is_half_closed {
            self.available.insert(id);
        }
        if let Some(weight) = self.buffer.answer(position, reply) {
            self.window.record_answer(cases, weight, sample.round_trip, now);
        }
    }

    /// Requeues all the work of a replica that keeps the output waiting while another is idle. The
    /// late replica is assigned nothing more until it has caught up.
    ///
    /// This looks at every subchannel, so it is called on a timer rather than for each event.
    pub fn hedge(&mut self, now: Instant) {
        let Some((late, waited)) = self.late_replica(now) else { return };
        for (&id, load) in self.loads.iter_mut().filter(|(id, _)| id.replica == late) {
            load.subchannel.record_hedge(waited, now);
            let in_flight = load.in_flight.iter().map(|request| request.position);
            for position in in_flight.chain(load.assigned.drain(..)) {
                if let Some(entry) = self.buffer.requeue(position, id) {
                    entry.hedges += 1;
                }
            }
            if !load.in_flight.is_empty() {
                self.available.remove(&id);
            }
        }
    }

    /// The replica to hedge against, and how long the output has waited for it.
    fn late_replica(&self, now: Instant) -> Option<(usize, Duration)> {
        let head = self.buffer.unanswered_head()?;
        let (late, assigned_at) = head.assigned?;
        let others = self.available.iter().filter(|id| id.replica != late.replica);
        let idle = others.map(|id| &self.loads[id]).filter(|load| load.requests() == 0);
        let service_time = idle.map(|load| load.subchannel.latency().service_time()).min()?;
        // The delay grows with each hedge, so that an entry which is just heavy does not end up on
        // every replica.
        let delay = (HEDGE_DELAY + (self.window.min_round_trip() + service_time) * 2)
            .saturating_mul(4_u32.saturating_pow(head.hedges));
        let waited = now - assigned_at;
        (waited >= delay).then_some((late.replica, waited))
    }
}
