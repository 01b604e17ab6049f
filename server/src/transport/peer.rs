//! What the calls of one connection share.

use std::{
    pin::Pin,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::time;
use tokio_util::sync::{CancellationToken, WaitForCancellationFutureOwned};
use tonic::Status;

pub struct Peer {
    name: String,
    /// What every call is told, if the connection is over the limit.
    refusal: Option<Status>,
    closing: CancellationToken,
    activity: Mutex<Activity>,
}

#[derive(Default)]
struct Activity {
    open_calls: usize,
    last_end: Option<Instant>,
}

/// Keeps a connection from counting as idle.
pub struct Visit(Arc<Peer>);

impl Peer {
    pub(super) fn new(name: String, refusal: Option<Status>, closing: CancellationToken) -> Self {
        Self { name, refusal, closing, activity: Mutex::default() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Starts a call.
    pub fn visit(self: &Arc<Self>) -> Result<Visit, Status> {
        if let Some(refusal) = &self.refusal {
            // The caller's next try then makes a new connection, which may get in.
            self.closing.cancel();
            return Err(refusal.clone());
        }
        self.activity.lock().open_calls += 1;
        Ok(Visit(Arc::clone(self)))
    }

    /// Completes when the connection is to close.
    pub fn closing(&self) -> Pin<Box<WaitForCancellationFutureOwned>> {
        Box::pin(self.closing.clone().cancelled_owned())
    }

    /// Completes after `at_least`, once no call has been open for `quiet`.
    pub(super) async fn idle(&self, at_least: Duration, quiet: Duration) {
        let mut wait = at_least;
        while !wait.is_zero() {
            time::sleep(wait).await;
            wait = match *self.activity.lock() {
                Activity { open_calls: 1.., .. } => quiet,
                Activity { last_end: Some(end), .. } => quiet.saturating_sub(end.elapsed()),
                Activity { last_end: None, .. } => Duration::ZERO,
            };
        }
    }
}

impl Drop for Visit {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        activity.open_calls -= 1;
        activity.last_end = Some(Instant::now());
    }
}
