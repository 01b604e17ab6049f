//! Whether a connection is in use.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time;

#[derive(Default)]
pub struct Activity(Mutex<Calls>);

#[derive(Clone, Copy, Default)]
struct Calls {
    open: usize,
    last_end: Option<Instant>,
}

/// Keeps a connection from counting as idle.
pub struct CallInProgress(Arc<Activity>);

impl Activity {
    pub fn start_call(self: &Arc<Self>) -> CallInProgress {
        self.0.lock().open += 1;
        CallInProgress(Arc::clone(self))
    }

    /// Completes after `at_least`, once no call has been open for `quiet`.
    pub async fn idle(&self, at_least: Duration, quiet: Duration) {
        let mut wait = at_least;
        while !wait.is_zero() {
            time::sleep(wait).await;
            wait = match *self.0.lock() {
                Calls { open: 1.., .. } => quiet,
                Calls { last_end: Some(end), .. } => quiet.saturating_sub(end.elapsed()),
                Calls { last_end: None, .. } => Duration::ZERO,
            };
        }
    }
}

impl Drop for CallInProgress {
    fn drop(&mut self) {
        let mut calls = self.0.0.lock();
        *calls = Calls { open: calls.open - 1, last_end: Some(Instant::now()) };
    }
}
