//! Stopping a search from outside.

/// Why a search returned without an answer.
#[derive(Debug, PartialEq, Eq)]
pub enum NoAnswer {
    Cancelled,
    /// Its time went to a flood. Ask again, once others have had their turns.
    NotYet,
}

/// Tells searches that nobody wants their answers any more.
pub trait StopSignal: Send + Sync {
    fn is_raised(&self) -> bool;
}

/// For work that always runs to its end.
pub struct NeverStop;

impl StopSignal for NeverStop {
    fn is_raised(&self) -> bool {
        false
    }
}

impl dyn StopSignal + '_ {
    pub fn check(&self) -> Result<(), NoAnswer> {
        if self.is_raised() { Err(NoAnswer::Cancelled) } else { Ok(()) }
    }

    /// Checks on every 16th step, since a step can cost as little as a check.
    pub(super) fn check_at_step(&self, step: u32) -> Result<(), NoAnswer> {
        if step % 16 == 15 { self.check() } else { Ok(()) }
    }
}

#[cfg(test)]
impl StopSignal for std::sync::atomic::AtomicBool {
    fn is_raised(&self) -> bool {
        self.load(std::sync::atomic::Ordering::Relaxed)
    }
}
