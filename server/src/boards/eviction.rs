//! What leaves the cache when memory is short.
//!
//! A board loses its maps first, and goes itself only if memory is still short. Within a segment,
//! the least recently used board is first. Boards on probation are sure of a quarter of the cache,
//! so that a new board lasts until its second use, and what they have beyond that goes first.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use super::{
    SharedSolver, Solvers,
    recency::Segment::{self, Probation, Protected},
};

/// A board that was used this recently loses nothing to another board's maps. Otherwise busy boards
/// would take turns to evict each other.
const BUSY_FOR: Duration = Duration::from_secs(1);

/// What the memory is wanted for.
#[derive(Clone, Copy)]
pub enum Need {
    /// A call cannot go on without it.
    Call,
    /// A board that is new to the cache.
    Board { bytes: usize },
    /// A map, which only saves time.
    Map,
}

/// What the caller must drop, once it has let go of the lock.
pub enum Eviction {
    Maps(Arc<SharedSolver>),
    Board(Arc<SharedSolver>),
}

/// Evicts one board or one board's maps, or returns `None` if `need` may not have any more.
pub fn evict(solvers: &mut Solvers, need: Need, capacity: usize) -> Option<Eviction> {
    let (on_probation, protected) = (solvers.bytes(Probation), solvers.bytes(Protected));
    let incoming = if let Need::Board { bytes } = need { bytes } else { 0 };
    let has_excess = on_probation > 0 && on_probation + incoming > capacity / 4;
    let segments: &[Segment] = match need {
        Need::Board { .. } if has_excess => &[Probation],
        Need::Call => &[Probation, Protected],
        Need::Map if has_excess => &[Probation, Protected],
        _ => &[Protected, Probation],
    };
    for &segment in segments {
        let may_evict_busy = !matches!(need, Need::Map) || (segment == Probation && has_excess);
        // Losing a board makes its callers send it again, so maps leave boards half of the cache.
        let may_evict_boards = may_evict_busy || on_probation + protected > capacity / 2;
        let mut candidates = (solvers.oldest_first(segment))
            .take_while(|(_, entry)| may_evict_busy || entry.last_used.elapsed() >= BUSY_FOR);
        let chosen = candidates.find_map(|(key, entry)| {
            let has_maps = entry.value.may_have_maps.swap(false, Relaxed);
            let may_go = has_maps || (may_evict_boards && !is_held(&entry.value));
            may_go.then(|| (key, has_maps.then(|| Arc::clone(&entry.value))))
        });
        drop(candidates);
        match chosen {
            Some((_, Some(solver))) => return Some(Eviction::Maps(solver)),
            Some((key, None)) => return solvers.remove(key).map(Eviction::Board),
            None => {}
        }
    }
    None
}

/// Removes the boards that have been unused for `timeout`, and returns them to be dropped.
pub fn expire(solvers: &mut Solvers, timeout: Duration) -> Vec<Arc<SharedSolver>> {
    let expired_in = |segment| {
        (solvers.oldest_first(segment))
            .take_while(|(_, entry)| entry.last_used.elapsed() >= timeout)
            .filter_map(|(key, entry)| (!is_held(&entry.value)).then_some(key))
    };
    let keys: Vec<_> = expired_in(Probation).chain(expired_in(Protected)).collect();
    keys.into_iter().filter_map(|key| solvers.remove(key)).collect()
}

/// Evicting a solver that a call holds would free nothing, and only stop other calls sharing it.
fn is_held(solver: &Arc<SharedSolver>) -> bool {
    Arc::strong_count(solver) > 1
}
