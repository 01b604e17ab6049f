//! The contract between a search and whoever schedules it.

use std::task::Waker;

/// Why a search returned without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupted {
    /// The task is cancelled.
    Cancelled,
    /// The time went to a part of a distance map. Call again after others have had a time slice.
    Yielded,
    /// The case needs another search's result, or memory. Call again once the task's waker has been
    /// woken, which may have happened already.
    Parked,
}

/// The work that a search belongs to, such as one RPC.
pub trait Task: Send + Sync {
    /// Whether nobody wants the answer any more. Searches poll this.
    fn is_cancelled(&self) -> bool;

    /// Woken when a search that returned [`Interrupted::Parked`] should be called again.
    fn waker(&self) -> Waker;
}

/// A task that is never cancelled, and that nothing wakes.
pub struct Uncancellable;

impl Task for Uncancellable {
    fn is_cancelled(&self) -> bool {
        false
    }

    fn waker(&self) -> Waker {
        Waker::noop().clone()
    }
}

impl dyn Task + '_ {
    pub(crate) fn check(&self) -> Result<(), Interrupted> {
        if self.is_cancelled() { Err(Interrupted::Cancelled) } else { Ok(()) }
    }

    /// Adds the task's waker to a list, unless it is there already.
    pub(crate) fn park_in(&self, parked: &mut Vec<Waker>) {
        let waker = self.waker();
        if !parked.iter().any(|other| other.will_wake(&waker)) {
            parked.push(waker);
        }
    }

    /// Checks on every 16th step, since a step can cost as little as a check.
    pub(crate) fn check_at_step(&self, step: u32) -> Result<(), Interrupted> {
        if step % 16 == 15 { self.check() } else { Ok(()) }
    }
}

#[cfg(test)]
impl Task for std::sync::atomic::AtomicBool {
    fn is_cancelled(&self) -> bool {
        self.load(std::sync::atomic::Ordering::Relaxed)
    }

    fn waker(&self) -> Waker {
        Waker::noop().clone()
    }
}
