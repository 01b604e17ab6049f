//! Stopping a search that nobody wants any more.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::Error;

/// A flag that a search polls, and that another thread may set.
#[derive(Clone, Copy, Debug)]
pub struct Cancel<'a>(pub &'a AtomicBool);

impl Cancel<'_> {
    pub fn never() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self(&NEVER)
    }

    pub fn check(self) -> Result<(), Error> {
        if self.0.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Checks on every 16th level of a search, since a level can cost as little as a check.
    pub fn check_at_level(self, level: u32) -> Result<(), Error> {
        if level % 16 == 15 { self.check() } else { Ok(()) }
    }
}
