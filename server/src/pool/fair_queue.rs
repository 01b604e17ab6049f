//! Turns in rotation, with a short cut for newcomers.
//!
//! A member that has just got work waits in a line of its own, served alternately with the rest,
//! so its first turn comes soon however many are busy.

use std::collections::{HashMap, VecDeque};

/// Which line a member joins, if it is in neither.
#[derive(Clone, Copy)]
pub enum Joining {
    AsNewcomer,
    AsRegular,
}

#[derive(Default)]
pub struct Rotation<T> {
    /// Each is in one of the two lines.
    members: HashMap<u64, T>,
    newcomers: VecDeque<u64>,
    regulars: VecDeque<u64>,
    newcomer_went_last: bool,
}

impl<T: Default> Rotation<T> {
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub fn join(&mut self, key: u64, joining: Joining) -> &mut T {
        self.members.entry(key).or_insert_with(|| {
            match joining {
                Joining::AsNewcomer => self.newcomers.push_back(key),
                Joining::AsRegular => self.regulars.push_back(key),
            }
            T::default()
        })
    }

    /// Gives the next member its turn. It leaves if it then `is_done`.
    pub fn serve<R>(
        &mut self,
        turn: impl FnOnce(&mut T) -> Option<R>,
        is_done: impl FnOnce(&T) -> bool,
    ) -> Option<R> {
        self.newcomer_went_last =
            !self.newcomers.is_empty() && (self.regulars.is_empty() || !self.newcomer_went_last);
        let line = if self.newcomer_went_last { &mut self.newcomers } else { &mut self.regulars };
        let key = line.pop_front()?;
        let member = self.members.get_mut(&key)?;
        let result = turn(member);
        if is_done(member) {
            self.members.remove(&key);
        } else {
            self.regulars.push_back(key);
        }
        result
    }

    pub fn get_mut(&mut self, key: u64) -> Option<&mut T> {
        self.members.get_mut(&key)
    }

    pub fn remove(&mut self, key: u64) -> Option<T> {
        let member = self.members.remove(&key)?;
        self.newcomers.retain(|&waiting| waiting != key);
        self.regulars.retain(|&waiting| waiting != key);
        Some(member)
    }
}
