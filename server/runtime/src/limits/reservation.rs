//! The one way to hold memory.

use std::{
    mem,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use tokio::time;

use super::{Account, Claim, HANDOVER, Shortage};

/// Some bytes of an account. Dropping it gives them back.
#[derive(Debug)]
pub struct Reservation {
    account: Arc<Account>,
    bytes: usize,
}

/// A value with the memory that it takes.
#[derive(Debug)]
pub struct Held<T> {
    pub value: T,
    pub room: Reservation,
}

impl Reservation {
    pub fn empty(account: &Arc<Account>) -> Self {
        Self { account: Arc::clone(account), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Takes only what is free. Shrinking always succeeds.
    pub fn try_resize(&mut self, bytes: usize, claim: Claim) -> bool {
        if bytes > self.bytes && !self.account.take(bytes - self.bytes, claim) {
            return false;
        }
        self.bytes = self.bytes.max(bytes);
        self.shrink_to(bytes);
        true
    }

    /// For a necessity: has others give way if need be, and waits a moment for them.
    pub async fn resize(&mut self, bytes: usize) -> Result<(), Shortage> {
        while !self.try_resize(bytes, Claim::Necessity) {
            if !self.account.make_room(bytes - self.bytes)? {
                return self.take_what_is_free(bytes);
            }
            let budget = Arc::clone(&self.account.budget);
            let handover = async {
                loop {
                    let released = budget.released.notified();
                    if self.try_resize(bytes, Claim::Necessity) {
                        break;
                    }
                    released.await;
                }
            };
            _ = time::timeout(HANDOVER, handover).await;
        }
        Ok(())
    }

    /// For a necessity that exists already, and so may not wait while it is not paid for.
    pub fn resize_at_once(&mut self, bytes: usize) -> Result<(), Shortage> {
        if !self.try_resize(bytes, Claim::Necessity) {
            self.account.make_room(bytes - self.bytes)?;
        }
        self.take_what_is_free(bytes)
    }

    pub fn shrink_to(&mut self, bytes: usize) {
        if bytes < self.bytes {
            self.account.give_back(mem::replace(&mut self.bytes, bytes) - bytes);
        }
    }

    /// Moves up to this much into a reservation of its own.
    pub fn split(&mut self, bytes: usize) -> Self {
        let bytes = bytes.min(self.bytes);
        self.bytes -= bytes;
        Self { account: Arc::clone(&self.account), bytes }
    }

    /// Takes over another of the same account.
    pub fn merge(&mut self, mut other: Self) {
        self.bytes += mem::take(&mut other.bytes);
    }

    pub fn holding<T>(self, value: T) -> Held<T> {
        Held { value, room: self }
    }

    fn take_what_is_free(&mut self, bytes: usize) -> Result<(), Shortage> {
        self.try_resize(bytes, Claim::Necessity).then_some(()).ok_or(self.account.budget.in_use())
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Held<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// For `Bytes::from_owner`.
impl AsRef<[u8]> for Held<Vec<u8>> {
    fn as_ref(&self) -> &[u8] {
        &self.value
    }
}
