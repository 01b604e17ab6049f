//! Tracks a connection's open calls, to tell when it is idle.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time;

#[derive(Default)]
pub struct Activity(Mutex<State>);

#[derive(Clone, Copy, Default)]
struct State {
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

    /// Waits for `min_wait`, and then until no call has been open for `idle_time`.
    pub async fn idle(&self, min_wait: Duration, idle_time: Duration) {
        let mut wait = min_wait;
        while !wait.is_zero() {
            time::sleep(wait).await;
            wait = match *self.0.lock() {
                State { open: 1.., .. } => idle_time,
                State { last_end: Some(end), .. } => idle_time.saturating_sub(end.elapsed()),
                State { last_end: None, .. } => Duration::ZERO,
            };
        }
    }
}

impl Drop for CallInProgress {
    fn drop(&mut self) {
        let mut state = self.0.0.lock();
        *state = State { open: state.open - 1, last_end: Some(Instant::now()) };
    }
}
