//! Whether to call again after a failure, and when.

use std::{
    error::Error as _,
    sync::Arc,
    time::{Duration, Instant},
};

use humantime::format_duration;
use tokio::time;
use tonic::{Code, Status};

use super::link::Link;
use crate::error::{Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

pub struct Retry {
    link: Arc<Link>,
    /// The first failure since the last answer.
    failing_since: Option<Instant>,
    pause: Duration,
}

impl Retry {
    pub(super) fn new(link: Arc<Link>) -> Self {
        Self { link, failing_since: None, pause: FIRST_PAUSE }
    }

    /// Waits for a call's response headers, which the service sends before it does any work.
    pub async fn start<T>(
        &self,
        call: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        self.link.promptly(call).await.inspect(|_| self.link.note_reached())
    }

    pub fn note_progress(&mut self) {
        (self.failing_since, self.pause) = (None, FIRST_PAUSE);
    }

    /// Pauses before the next try, or says why there will be none.
    pub(super) async fn after(&mut self, status: &Status) -> Result<()> {
        let link = &self.link;
        if status.source().is_none() && status.code() == Code::Unavailable {
            // Something is there, and has asked us to come back.
            link.note_reached();
        }
        if !link.was_reached() || !is_passing(status) {
            return Err(link.failure(status));
        }
        let failing_for = self.failing_since.get_or_insert_with(Instant::now).elapsed();
        let Some(left) = link.reconnect_timeout.checked_sub(failing_for) else {
            let (failure, waited) = (link.failure(status), format_duration(link.reconnect_timeout));
            return Err(Error::Service(format!(
                "{failure}; gave up after {waited} (--reconnect-timeout)"
            )));
        };
        // Jitter keeps the clients of a restarted server from all coming back at once.
        time::sleep(self.pause.mul_f64(0.5 + fastrand::f64() / 2.0).min(left)).await;
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        Ok(())
    }
}

/// Whether the connection failed, or the server was unable rather than unwilling.
fn is_passing(status: &Status) -> bool {
    match status.code() {
        // The last two are what tonic makes of a stream that a proxy cut short.
        Code::Unavailable | Code::Cancelled | Code::Unknown => true,
        Code::Internal if status.message().starts_with("Unexpected EOF") => true,
        _ => status.source().is_some(),
    }
}
