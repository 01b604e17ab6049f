//! Weighted fair queueing, with equal weights: flows share the workers by the time that they use.
//!
//! Each flow is charged for the time that its work has taken, and the flow that would have used
//! least *after* its next slice goes first. A search cannot be interrupted and its length is not
//! known beforehand, so the next slice is expected to be as long as the flow's last. That lets light
//! work pass heavy work without either getting more than its share.
//!
//! *Virtual time* is what a flow would have used if it had always had its exact share. A flow that
//! becomes ready starts no earlier than that, so it gains no credit by being idle. A flow that is
//! ahead of virtual time keeps that debt while it is idle.
//!
//! There is no clock here. The caller says how long each slice took.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use foldhash::HashMap;

/// Idle flows are not looked for until there are this many flows.
const MIN_FLOWS_TO_PRUNE: usize = 64;

/// How far a flow that is never idle may fall behind virtual time, and make up later. It falls behind
/// while it waits for others' long searches. It also does when it has too little work to use its
/// share, and that must not earn it credit without end.
const MAX_CREDIT: Duration = Duration::from_millis(100);

/// Chooses between flows, each of which has a `T` that holds its work.
#[derive(Default)]
pub struct FairQueue<T> {
    flows: HashMap<u64, Flow<T>>,
    /// The ids of the flows that have work queued, in the order in which they are to run.
    ready: BTreeMap<Position, u64>,
    /// The same flows, by the time that they have used.
    least_used: BTreeSet<(Duration, u64)>,
    /// The number of flows that are ready or running.
    active: u32,
    virtual_time: Duration,
    arrivals: u64,
    prune_at: usize,
}

#[derive(Default)]
struct Flow<T> {
    work: T,
    /// The time that the flow has used, including the estimates for slices that are running.
    used: Duration,
    last_slice: Duration,
    /// Where the flow is in the queue's two indexes, if it is ready.
    position: Option<Position>,
    running: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    virtual_finish: Duration,
    /// Breaks ties, first come first served.
    arrival: u64,
    /// The key in [`FairQueue::least_used`]. It never decides the order here, as arrivals all differ.
    used: Duration,
}

/// A slice that has started, and what its flow has been charged for it in advance.
#[derive(Clone, Copy)]
pub struct Slice {
    pub flow: u64,
    estimate: Duration,
}

/// The work that is queued for a flow.
pub trait Backlog: Default {
    fn is_empty(&self) -> bool;
}

impl<T: Backlog> FairQueue<T> {
    /// The number of flows that are ready or running.
    pub fn active(&self) -> u32 {
        self.active
    }

    /// Changes a flow's work, and makes the flow ready or not according to what is left.
    pub fn update<R>(&mut self, id: u64, change: impl FnOnce(&mut T) -> R) -> R {
        self.prune();
        self.update_flow(id, |flow| change(&mut flow.work))
    }

    /// Starts a slice for the next flow, with the work that `take` removes from it.
    pub fn start<R>(&mut self, take: impl FnOnce(&mut T) -> Option<R>) -> Option<(Slice, R)> {
        let (_, &id) = self.ready.first_key_value()?;
        // Every ready flow may have had more than an equal share, because the others could not use
        // theirs. That is no debt, so virtual time catches up.
        let &(least_used, _) = self.least_used.first()?;
        self.virtual_time = self.virtual_time.max(least_used);
        self.update_flow(id, |flow| {
            let taken = take(&mut flow.work)?;
            // Without a charge in advance, every free worker would choose this same flow.
            flow.used += flow.last_slice;
            flow.running += 1;
            Some((Slice { flow: id, estimate: flow.last_slice }, taken))
        })
    }

    /// Ends a slice, and charges its flow for the time that it really took. `change` can put back
    /// the work that is left.
    pub fn finish(&mut self, slice: Slice, elapsed: Duration, change: impl FnOnce(&mut T)) {
        self.virtual_time += elapsed / self.active.max(1);
        self.update_flow(slice.flow, |flow| {
            flow.used = (flow.used + elapsed).saturating_sub(slice.estimate);
            flow.last_slice = elapsed;
            flow.running -= 1;
            change(&mut flow.work);
        });
    }

    /// Every change to a flow goes through here, which keeps the indexes and the count true to it.
    fn update_flow<R>(&mut self, id: u64, change: impl FnOnce(&mut Flow<T>) -> R) -> R {
        let flow = self.flows.entry(id).or_default();
        let was_active = flow.is_active();
        let before = flow.position;
        let result = change(flow);
        flow.position = (!flow.work.is_empty()).then(|| {
            if before.is_none() {
                let credit = if was_active { MAX_CREDIT } else { Duration::ZERO };
                flow.used = flow.used.max(self.virtual_time.saturating_sub(credit));
                self.arrivals += 1;
            }
            let arrival = before.map_or(self.arrivals, |position| position.arrival);
            Position { virtual_finish: flow.used + flow.last_slice, arrival, used: flow.used }
        });
        // Most jobs join a flow that is ready already, and so do not move it.
        if flow.position != before {
            if let Some(position) = before {
                self.ready.remove(&position);
                self.least_used.remove(&(position.used, id));
            }
            if let Some(position) = flow.position {
                self.ready.insert(position, id);
                self.least_used.insert((position.used, id));
            }
        }
        self.active = self.active + u32::from(flow.is_active()) - u32::from(was_active);
        result
    }

    /// Forgets the idle flows that have no debt. Doing it only when their number has doubled keeps
    /// the cost constant for each flow.
    fn prune(&mut self) {
        if self.flows.len() >= self.prune_at.max(MIN_FLOWS_TO_PRUNE) {
            self.flows.retain(|_, flow| flow.is_active() || flow.used > self.virtual_time);
            self.prune_at = 2 * self.flows.len();
        }
    }

    #[cfg(test)]
    pub fn known_flows(&self) -> usize {
        self.flows.len()
    }
}

impl<T> Flow<T> {
    fn is_active(&self) -> bool {
        self.position.is_some() || self.running > 0
    }
}

/// A fair queue can be the work of a flow in another, which makes a hierarchy.
impl<T: Backlog> Backlog for FairQueue<T> {
    fn is_empty(&self) -> bool {
        self.ready.is_empty()
    }
}
