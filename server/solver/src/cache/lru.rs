//! The one eviction order of all cached maps, and the queue of builds that wait for memory.
//!
//! The [`Lru`] owns every finished map, and a board holds only a [`Cached`] handle to each of its
//! own. So evicting a map takes no board's lock, and dropping a board drops its maps.
//!
//! A build waits only for other builds, which always end. Memory that anything else holds may never
//! come back, so a build that would need it is refused, and its cases are searched instead.

use std::{
    collections::BTreeMap,
    fmt,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Poll, Waker},
};

use parking_lot::Mutex;

use crate::memory::{Priority, Reservation};

/// A reading of the [`Lru`]'s logical clock. No two readings are equal.
pub type Tick = u64;

/// The key of an entry that has been evicted. The clock never reads this.
const EVICTED: Tick = Tick::MAX;

/// Evicts the maps of all boards, least recently used first.
#[derive(Default)]
pub struct Lru {
    clock: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    entries: BTreeMap<Tick, Entry>,
    /// The memory of the entries.
    cached_bytes: usize,
    /// The memory of the builds in progress.
    building_bytes: usize,
    /// The builds that wait for memory, by when they began to.
    waiting: BTreeMap<Tick, Waker>,
}

struct Entry {
    _value: Arc<dyn Send + Sync>,
    bytes: usize,
    ticks: Arc<EntryTicks>,
}

/// Using a map only stores a tick, so that workers do not contend for the lock. Its entry moves to
/// that tick later, if it reaches the front of the order.
struct EntryTicks {
    last_used: AtomicU64,
    /// The entry's key in [`State::entries`]. It changes only under the lock.
    key: AtomicU64,
}

/// A handle to a value that may be evicted. Dropping the handle drops the value.
pub struct Cached<T> {
    value: Weak<T>,
    ticks: Arc<EntryTicks>,
    lru: Arc<Lru>,
}

/// One build's claim on memory: first its place in the queue, and then the bytes that it was given.
/// Dropping the permit lets the next build try.
pub struct BuildPermit {
    lru: Arc<Lru>,
    queued_at: Option<Tick>,
    bytes: usize,
}

impl Lru {
    pub fn tick(&self) -> Tick {
        self.clock.fetch_add(1, Relaxed)
    }

    /// Adds a value that holds a reservation of this many bytes.
    pub fn insert<T>(self: &Arc<Self>, value: T, bytes: usize) -> Cached<T>
    where
        T: Send + Sync + 'static,
    {
        let (value, now) = (Arc::new(value), self.tick());
        let ticks = Arc::new(EntryTicks { last_used: now.into(), key: now.into() });
        let handle = Cached {
            value: Arc::downgrade(&value),
            ticks: Arc::clone(&ticks),
            lru: Arc::clone(self),
        };
        let state = &mut *self.state.lock();
        state.entries.insert(now, Entry { _value: value, bytes, ticks });
        state.cached_bytes += bytes;
        handle
    }

    /// Resizes a reservation for speculative use. That may evict only maps that have been idle
    /// since `idle_since`, so that busy boards do not take turns to evict each other.
    pub fn try_resize(
        &self,
        reservation: &mut Reservation,
        bytes: usize,
        idle_since: Tick,
    ) -> bool {
        reservation.try_resize(bytes, Priority::Speculative).is_ok()
            || self.state.lock().evict_for(reservation, bytes, Priority::Speculative, |last_used| {
                last_used < idle_since
            })
    }

    pub fn permit(self: &Arc<Self>) -> BuildPermit {
        BuildPermit { lru: Arc::clone(self), queued_at: None, bytes: 0 }
    }
}

impl fmt::Debug for Lru {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lru").finish_non_exhaustive()
    }
}

impl State {
    /// Evicts entries until the reservation can be resized, and returns whether it was. Evicts
    /// nothing if all the entries together would not be enough.
    fn evict_for(
        &mut self,
        reservation: &mut Reservation,
        bytes: usize,
        priority: Priority,
        may_evict: impl Fn(Tick) -> bool,
    ) -> bool {
        while let Err(shortfall) = reservation.try_resize(bytes, priority) {
            match self.least_recently_used() {
                Some(key) if shortfall <= self.cached_bytes && may_evict(key) => {
                    drop(self.remove(key));
                }
                _ => return false,
            }
        }
        true
    }

    /// Moves entries to the ticks of their last use until the first is in place, and returns its
    /// key. Workers go on using maps meanwhile, so the number of moves is limited.
    fn least_recently_used(&mut self) -> Option<Tick> {
        for _ in 0..self.entries.len() {
            let first = self.entries.first_entry()?;
            let last_used = first.get().ticks.last_used.load(Relaxed);
            if last_used == *first.key() {
                break;
            }
            let entry = first.remove();
            entry.ticks.key.store(last_used, Relaxed);
            self.entries.insert(last_used, entry);
        }
        self.entries.keys().next().copied()
    }

    fn remove(&mut self, key: Tick) -> Option<Entry> {
        let entry = self.entries.remove(&key)?;
        entry.ticks.key.store(EVICTED, Relaxed);
        self.cached_bytes -= entry.bytes;
        Some(entry)
    }

    /// Reserves memory for the build whose turn it is, at the lowest priority that can succeed.
    fn reserve_needed(&mut self, reservation: &mut Reservation, bytes: usize) -> Poll<bool> {
        for priority in [Priority::Speculative, Priority::Needed] {
            if self.evict_for(reservation, bytes, priority, |_| true) {
                return Poll::Ready(true);
            }
            let Err(shortfall) = reservation.try_resize(bytes, priority) else {
                return Poll::Ready(true);
            };
            if self.building_bytes > 0 && shortfall <= self.cached_bytes + self.building_bytes {
                return Poll::Pending;
            }
        }
        Poll::Ready(false)
    }
}

impl<T> Cached<T> {
    /// The value, unless it has been evicted. This counts as a use.
    pub fn get(&self) -> Option<Arc<T>> {
        let value = self.value.upgrade().filter(|_| !self.is_evicted())?;
        self.ticks.last_used.store(self.lru.tick(), Relaxed);
        Some(value)
    }

    pub fn is_evicted(&self) -> bool {
        self.ticks.key.load(Relaxed) == EVICTED
    }
}

impl<T> Drop for Cached<T> {
    fn drop(&mut self) {
        let state = &mut *self.lru.state.lock();
        state.remove(self.ticks.key.load(Relaxed));
    }
}

impl BuildPermit {
    /// Reserves memory for a speculative map, as [`Lru::try_resize`] does, unless a needed map is
    /// waiting.
    pub fn try_acquire(
        &mut self,
        reservation: &mut Reservation,
        bytes: usize,
        idle_since: Tick,
    ) -> bool {
        let state = &mut *self.lru.state.lock();
        let is_idle = |last_used| last_used < idle_since;
        let is_granted = state.waiting.is_empty()
            && state.evict_for(reservation, bytes, Priority::Speculative, is_idle);
        self.bytes = reservation.bytes();
        state.building_bytes += self.bytes;
        is_granted
    }

    /// Reserves memory for a map that a batch needs, first come, first served. Returns
    /// `Ready(false)` if waiting cannot help.
    ///
    /// With a waker, `Pending` joins the queue, and the caller must poll again when it is woken.
    pub fn poll_acquire(
        &mut self,
        reservation: &mut Reservation,
        bytes: usize,
        waker: Option<&Waker>,
    ) -> Poll<bool> {
        let mut state = self.lru.state.lock();
        let is_first = state.waiting.keys().next().is_none_or(|&at| Some(at) == self.queued_at);
        let poll = if is_first { state.reserve_needed(reservation, bytes) } else { Poll::Pending };
        if poll.is_ready() {
            self.bytes = reservation.bytes();
            state.building_bytes += self.bytes;
            drop(state);
            self.leave_queue();
        } else if let Some(waker) = waker {
            let queued_at = *self.queued_at.get_or_insert_with(|| self.lru.tick());
            state.waiting.entry(queued_at).or_insert_with(|| waker.clone());
        }
        poll
    }

    pub fn is_queued(&self) -> bool {
        self.queued_at.is_some()
    }

    /// Leaves the queue, and wakes the build that is now first in it.
    fn leave_queue(&mut self) {
        let mut state = self.lru.state.lock();
        let own_waker = self.queued_at.take().and_then(|at| state.waiting.remove(&at));
        let next = state.waiting.values().next().cloned();
        // Waking or dropping a waker runs the scheduler's code, which may drop a board.
        drop((state, own_waker));
        if let Some(next) = next {
            next.wake();
        }
    }
}

impl Drop for BuildPermit {
    fn drop(&mut self) {
        if self.bytes > 0 || self.queued_at.is_some() {
            self.lru.state.lock().building_bytes -= self.bytes;
            self.leave_queue();
        }
    }
}
