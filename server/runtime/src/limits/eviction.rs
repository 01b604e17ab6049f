//! Those who may be asked to give way, the oldest first.

use std::{collections::BTreeMap, fmt, sync::Arc};

use parking_lot::Mutex;

pub struct Line<T>(Arc<Mutex<Members<T>>>);

struct Members<T> {
    by_number: BTreeMap<u64, T>,
    joined: u64,
}

/// Dropping it leaves the line.
pub struct Ticket<T> {
    line: Line<T>,
    number: u64,
}

impl<T> Line<T> {
    pub fn join(&self, member: T) -> Ticket<T> {
        let members = &mut *self.0.lock();
        members.joined += 1;
        members.by_number.insert(members.joined, member);
        Ticket { line: Self(Arc::clone(&self.0)), number: members.joined }
    }

    pub fn take_first(&self, would_help: impl Fn(&T) -> bool) -> Option<T> {
        let members = &mut self.0.lock().by_number;
        members.extract_if(.., |_, member| would_help(member)).next().map(|(_, member)| member)
    }
}

impl<T> Drop for Ticket<T> {
    fn drop(&mut self) {
        self.line.0.lock().by_number.remove(&self.number);
    }
}

impl<T> Default for Line<T> {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Members { by_number: BTreeMap::new(), joined: 0 })))
    }
}

impl<T> fmt::Debug for Line<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Line").finish_non_exhaustive()
    }
}
