//! Which link gets which part of the backlog. There is no I/O here, and no clock: times are given.
//!
//! A link is first promised a part, and takes it only when it can send it. Until then, the promise
//! can be withdrawn at no cost.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    ops::Bound::{Excluded, Unbounded},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::Instant;

use super::{
    backlog::{Backlog, Position},
    window::{CaseWindow, FEW_LINKS},
};
use crate::{
    batch::{Batch, Outcomes},
    link::LinkId,
    pace::Pace,
};

/// How much longer than another replica would need that one may keep everything waiting.
const PATIENCE: Duration = Duration::from_millis(100);

/// The links that are compared for each part. With more than these, they take turns.
const CANDIDATES: usize = 8;

/// A part that is too large is cut into this many at a time, in case the link proves quicker.
const PIECES: usize = 16;

pub struct Schedule<T> {
    pub backlog: Backlog<T>,
    most_bytes: usize,
    window: CaseWindow,
    loads: BTreeMap<LinkId, Load>,
    /// The links that may be promised more, and the last of them to be a candidate.
    open: BTreeSet<LinkId>,
    last_candidate: LinkId,
    /// The parts before this one have been shared out.
    unshared: Position,
}

/// What one call of a link has to do.
struct Load {
    pace: Arc<Mutex<Pace>>,
    promised: VecDeque<Position>,
    owed: VecDeque<Request>,
    /// When it last answered, or got work after having none.
    since: Instant,
    has_answered: bool,
    is_closed: bool,
}

/// A part as it was sent.
#[derive(Clone, Copy)]
pub struct Request {
    pub position: Position,
    pub cases: usize,
    pub sent: Instant,
}

impl Load {
    fn requests(&self) -> usize {
        self.promised.len() + self.owed.len()
    }

    /// Least for the link that should answer one more part soonest.
    fn rank(&self, now: Instant) -> (Duration, usize, Option<Instant>) {
        let pace = self.pace.lock();
        let wait = match self.requests() {
            0 => pace.wait_if_idle(now),
            requests => pace.wait_behind(requests, now - self.since),
        };
        (wait, self.requests(), pace.last_used)
    }
}

impl<T: Copy> Schedule<T> {
    pub fn new(most_bytes: usize) -> Self {
        let (window, loads, open, last_candidate) = Default::default();
        let backlog = Backlog::new();
        Self { backlog, most_bytes, window, loads, open, last_candidate, unshared: 0 }
    }

    /// Whether to take more input.
    pub fn has_room(&self) -> bool {
        let held = self.backlog.totals();
        held.weight < self.window.cases(self.loads.len()) && held.bytes < self.most_bytes
    }

    /// Whether to leave answers unread, until the caller has taken some. Routes can be far larger
    /// than their cases.
    pub fn is_overfull(&self) -> bool {
        self.backlog.totals().bytes > self.most_bytes && self.backlog.is_next_answered()
    }

    /// The oldest request that the link has yet to answer.
    pub fn oldest_owed(&self, link: LinkId) -> Option<Request> {
        self.loads.get(&link)?.owed.front().copied()
    }

    pub fn has_answered(&self, link: LinkId) -> bool {
        self.loads.get(&link).is_some_and(|load| load.has_answered)
    }

    /// Whether any call has had all its answers, and so is about to end.
    pub fn has_finished_call(&self) -> bool {
        self.loads.values().any(|load| load.has_answered && load.owed.is_empty())
    }

    /// The link is ready to make a call.
    pub fn join(&mut self, link: LinkId, pace: Arc<Mutex<Pace>>, now: Instant) {
        let (promised, owed) = Default::default();
        let load = Load { pace, promised, owed, since: now, has_answered: false, is_closed: false };
        self.loads.insert(link, load);
        self.open.insert(link);
        // Otherwise short jobs would only ever look at the first links.
        if self.unshared == 0 {
            self.last_candidate = link;
        }
    }

    /// The link's call will take no more.
    pub fn close(&mut self, link: LinkId) {
        self.open.remove(&link);
        self.loads.entry(link).and_modify(|load| load.is_closed = true);
    }

    /// The link's call has ended, and will answer nothing more.
    pub fn leave(&mut self, link: LinkId) {
        self.open.remove(&link);
        let Some(Load { promised, owed, .. }) = self.loads.remove(&link) else { return };
        for position in owed.into_iter().map(|request| request.position).chain(promised) {
            self.backlog.take_back(position, link);
        }
    }

    /// Promises the first waiting part to whichever link should answer it soonest.
    pub fn promise(&mut self, now: Instant) -> Option<LinkId> {
        let position = self.backlog.first_waiting()?;
        let link = self.soonest(now)?;
        self.share_out(position, now);
        self.backlog.give(position, link, now);
        let load = self.loads.get_mut(&link)?;
        if load.requests() == 0 {
            (load.since, load.pace.lock().last_used) = (now, Some(now));
        }
        load.promised.push_back(position);
        Some(link)
    }

    fn soonest(&mut self, now: Instant) -> Option<LinkId> {
        let in_turn = self.open.range((Excluded(self.last_candidate), Unbounded)).chain(&self.open);
        let candidates = in_turn.take(CANDIDATES.min(self.open.len())).copied();
        let candidates = candidates.inspect(|&link| self.last_candidate = link);
        candidates.min_by_key(|link| self.loads.get(link).map(|load| load.rank(now)))
    }

    /// Cuts a new batch into a piece for each link. Many links get larger pieces if they have plenty
    /// to do, or are so quick that more requests would only add to the work.
    fn share_out(&mut self, position: Position, now: Instant) {
        let part = self.backlog.unanswered(position).filter(|_| position >= self.unshared);
        let Some(cases) = part.map(|part| part.batch.cases.len()) else { return };
        self.unshared = position + cases as u64;
        let links = self.open.len();
        let mut share = cases.div_ceil(links);
        if links > FEW_LINKS {
            let plenty = self.backlog.totals().cases / (2 * links);
            share = share.max(plenty).max(self.window.cases_a_moment(now));
        }
        if share < cases {
            self.backlog.cut(position, share);
        }
    }

    /// The next part that the link was promised, now that it can send it.
    pub fn take(&mut self, link: LinkId, now: Instant) -> Option<Arc<Batch<T>>> {
        let load = self.loads.get_mut(&link)?;
        let most_cases = load.pace.lock().most_cases(now);
        loop {
            let position = load.promised.pop_front()?;
            let Some(part) = self.backlog.unanswered(position) else { continue };
            let cases = part.batch.cases.len();
            if cases <= most_cases {
                load.owed.push_back(Request { position, cases, sent: now });
                return Some(Arc::clone(&part.batch));
            }
            let pieces = self.backlog.cut(position, most_cases.max(cases.div_ceil(PIECES)));
            for piece in pieces.into_iter().rev() {
                self.backlog.give(piece, link, now);
                load.promised.push_front(piece);
            }
        }
    }

    /// The link has answered the oldest request that it owes. The first answer to a part counts.
    pub fn note_answer(&mut self, link: LinkId, outcomes: Outcomes, now: Instant) {
        let Some(load) = self.loads.get_mut(&link) else { return };
        let Some(Request { position, cases, sent }) = load.owed.pop_front() else { return };
        let mut pace = load.pace.lock();
        pace.note_answer(cases, now - load.since, now - sent);
        (pace.last_used, load.since, load.has_answered) = (Some(now), now, true);
        if load.owed.is_empty() && !load.is_closed {
            self.open.insert(link);
        }
        if let Some(weight) = self.backlog.answer(position, outcomes) {
            self.window.note_answer(cases, weight, now - sent, now);
        }
    }

    /// If a replica has kept the output waiting while another is idle, has its work wait again. It
    /// gets no more until it has caught up. This looks at every link, so it is not for every event.
    pub fn overtake(&mut self, now: Instant) -> Option<()> {
        let awaited = self.backlog.awaited()?;
        let (late, given) = awaited.holder?;
        let elsewhere = self.open.iter().filter(|link| link.replica != late.replica);
        let idle = elsewhere.map(|link| &self.loads[link]).filter(|load| load.requests() == 0);
        let wait = idle.map(|load| load.pace.lock().work()).min()?;
        // A part that is just heavy should not end up on every replica.
        let patience = (PATIENCE + (self.window.round_trip() + wait) * 2)
            .saturating_mul(4_u32.saturating_pow(awaited.overtakings));
        (now - given >= patience).then_some(())?;

        for (&link, load) in self.loads.iter_mut().filter(|(id, _)| id.replica == late.replica) {
            load.pace.lock().note_overtaken(now - given, now);
            let owed = load.owed.iter().map(|request| request.position);
            for position in owed.chain(load.promised.drain(..)) {
                if let Some(part) = self.backlog.take_back(position, link) {
                    part.overtakings += 1;
                }
            }
            if !load.owed.is_empty() {
                self.open.remove(&link);
            }
        }
        Some(())
    }
}
