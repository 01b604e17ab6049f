//! Which link gets which batch, and the order of the answers. There is no I/O here, and no clock:
//! times are given, and count from the start of the job.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
    time::Duration,
};

use super::window::CaseWindow;
use crate::client::{
    batch::{Answered, Batch, Outcomes},
    links::LinkId,
};

/// What a request counts as in the window, however few its cases.
const CASES_PER_REQUEST: usize = 128;

/// How much longer than another replica would need that one may keep everything waiting.
const PATIENCE: Duration = Duration::from_millis(100);

/// A slow link is tried again after this many times its pace, in case it has recovered.
const RETRY_SLOW_AFTER: u32 = 8;

/// Differences of pace below this are noise.
const FASTEST_PACE: Duration = Duration::from_millis(1);

pub struct Schedule<T> {
    /// From the oldest batch that has not been delivered, whose number is `first`.
    batches: VecDeque<Entry<T>>,
    first: u64,
    weight: usize,
    /// The batches that need a link.
    waiting: BTreeSet<u64>,
    loads: BTreeMap<LinkId, Load>,
    window: CaseWindow,
}

struct Entry<T> {
    batch: Arc<Batch<T>>,
    outcomes: Option<Outcomes>,
    last_sent: Duration,
}

#[derive(Default)]
struct Load {
    /// The number of each batch that the link has yet to answer, and when it was sent.
    owed: VecDeque<(u64, Duration)>,
    /// The highest number that it has been sent, which spares a new batch a look through those.
    newest: u64,
    /// How long it has lately taken over a batch.
    pace: Duration,
    /// The least time from sending it a batch to the answer.
    round_trip: Option<Duration>,
    /// When it last answered, or got work after having none.
    since: Duration,
    /// Whether what it owes has been given to others as well.
    is_overtaken: bool,
}

impl Load {
    fn owes(&self, number: u64) -> bool {
        number <= self.newest && self.owed.iter().any(|owed| owed.0 == number)
    }

    /// How soon it should answer one more batch.
    fn wait(&self, now: Duration) -> Duration {
        let elapsed = now.saturating_sub(self.since);
        let round_trip = self.round_trip.unwrap_or_default();
        let Ok(owed @ 1..) = u32::try_from(self.owed.len()) else {
            let remembered = round_trip.max(self.pace).saturating_sub(elapsed / RETRY_SLOW_AFTER);
            return remembered.max(FASTEST_PACE);
        };
        round_trip + self.pace.max(elapsed).max(FASTEST_PACE).saturating_mul(owed)
    }
}

impl<T> Schedule<T> {
    pub fn new() -> Self {
        Self {
            batches: VecDeque::new(),
            first: 0,
            weight: 0,
            waiting: BTreeSet::new(),
            loads: BTreeMap::new(),
            window: CaseWindow::default(),
        }
    }

    pub fn has_room(&self, links: usize) -> bool {
        self.weight < self.window.cases(links)
    }

    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    pub fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn is_owed_by(&self, link: LinkId) -> bool {
        self.loads.get(&link).is_some_and(|load| !load.owed.is_empty())
    }

    pub fn push(&mut self, batch: Batch<T>) {
        self.weight += weight(&batch);
        self.waiting.insert(self.first + self.batches.len() as u64);
        let entry = Entry { batch: Arc::new(batch), outcomes: None, last_sent: Duration::ZERO };
        self.batches.push_back(entry);
    }

    /// Gives each waiting batch to whichever of the `open` links should answer it soonest.
    pub fn assign(&mut self, open: &[LinkId], now: Duration) -> Vec<(LinkId, Arc<Batch<T>>)> {
        if self.overdue_at(open).is_some_and(|due| due <= now) {
            self.overtake();
        }
        let mut assigned = Vec::new();
        for &link in open {
            self.loads.entry(link).or_default();
        }
        for number in self.waiting.clone() {
            let able = open.iter().filter(|link| !self.loads[link].owes(number));
            let soonest = able.min_by_key(|link| {
                let load = &self.loads[link];
                (load.is_overtaken, load.wait(now), load.since)
            });
            let (Some(&link), Some(entry)) = (soonest, self.entry(number)) else { continue };
            entry.last_sent = now;
            assigned.push((link, Arc::clone(&entry.batch)));
            let load = self.loads.entry(link).or_default();
            if load.owed.is_empty() {
                load.since = now;
            }
            load.owed.push_back((number, now));
            load.newest = load.newest.max(number);
            self.waiting.remove(&number);
        }
        assigned
    }

    /// When the oldest batch will have taken so long that an idle replica should have a go at it.
    pub fn overdue_at(&self, open: &[LinkId]) -> Option<Duration> {
        let oldest = self.batches.front().filter(|entry| entry.outcomes.is_none())?;
        let holders = || self.loads.iter().filter(|(_, load)| load.owes(self.first));
        let idle = open.iter().filter(|&&link| !self.is_owed_by(link));
        let elsewhere = idle.filter(|link| holders().all(|(held, _)| held.replica != link.replica));
        let pace_of = |link: &LinkId| self.loads.get(link).map_or(Duration::ZERO, |load| load.pace);
        let pace = elsewhere.map(pace_of).min()?;
        // A batch that is just heavy should not end up on every replica.
        let copies = u32::try_from(holders().count()).ok().filter(|&copies| copies > 0)?;
        let patience = PATIENCE + (self.window.round_trip() + pace) * 2;
        Some(oldest.last_sent + patience.saturating_mul(4_u32.saturating_pow(copies - 1)))
    }

    fn overtake(&mut self) {
        let mut late = Vec::new();
        for load in self.loads.values_mut().filter(|load| load.owes(self.first)) {
            load.is_overtaken = true;
            late.extend(load.owed.iter().map(|owed| owed.0));
        }
        self.send_again(late);
    }

    /// The link has answered the oldest batch that it owes. The first answer to a batch counts.
    pub fn note_answer(&mut self, link: LinkId, outcomes: Outcomes, now: Duration) {
        let Some(load) = self.loads.get_mut(&link) else { return };
        let Some((number, sent)) = load.owed.pop_front() else { return };
        let took = now.saturating_sub(load.since);
        // Quick to learn that a link is slow, and slow to forget it.
        (load.pace, load.since) = (took.max((load.pace + took) / 2), now);
        let round_trip = now.saturating_sub(sent);
        load.round_trip = Some(load.round_trip.map_or(round_trip, |least| least.min(round_trip)));
        load.is_overtaken &= !load.owed.is_empty();
        if let Some(entry) = self.entry(number).filter(|entry| entry.outcomes.is_none()) {
            entry.outcomes = Some(outcomes);
            let weight = weight(&entry.batch);
            self.window.note_answer(weight, sent, now);
            self.waiting.remove(&number);
        }
    }

    /// The link's call has ended, and will answer nothing more.
    pub fn note_loss(&mut self, link: LinkId) {
        let owed = self.loads.remove(&link).unwrap_or_default().owed;
        let is_alone = |&number: &u64| !self.loads.values().any(|load| load.owes(number));
        self.send_again(owed.into_iter().map(|owed| owed.0).filter(is_alone).collect());
    }

    /// The link's call has failed for good: only what came before its oldest batch is still wanted.
    pub fn cut_at(&mut self, link: LinkId) {
        let oldest = self.loads.get(&link).and_then(|load| load.owed.front());
        let end = oldest.map_or(self.first, |owed| owed.0.max(self.first));
        self.note_loss(link);
        self.batches.truncate(usize::try_from(end - self.first).unwrap_or(usize::MAX));
        self.waiting.retain(|&number| number < end);
    }

    pub fn is_next_answered(&self) -> bool {
        self.batches.front().is_some_and(|entry| entry.outcomes.is_some())
    }

    /// The oldest batch, if it has been answered.
    pub fn pop(&mut self) -> Option<Answered<T>> {
        let outcomes = self.batches.front_mut()?.outcomes.take()?;
        let batch = self.batches.pop_front()?.batch;
        self.first += 1;
        self.weight -= weight(&batch);
        Some(Answered { batch, outcomes })
    }

    fn send_again(&mut self, numbers: Vec<u64>) {
        for number in numbers {
            if self.entry(number).is_some_and(|entry| entry.outcomes.is_none()) {
                self.waiting.insert(number);
            }
        }
    }

    fn entry(&mut self, number: u64) -> Option<&mut Entry<T>> {
        self.batches.get_mut(usize::try_from(number.checked_sub(self.first)?).ok()?)
    }
}

fn weight<T>(batch: &Batch<T>) -> usize {
    batch.cases.len().max(CASES_PER_REQUEST)
}
