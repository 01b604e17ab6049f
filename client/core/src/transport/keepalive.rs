//! Tells a frozen server from one that is busy with a long search.

use std::{pin::pin, time::Duration};

use futures_util::{FutureExt, future};
use tokio::time;
use tonic::Status;

use super::{connection::Connection, gateway};

/// A server is taken for dead after this many whole periods in which it sent nothing. That is at
/// most one period more after its last byte.
const MAX_SILENT_PERIODS: u32 = 3;

/// Our server sends something twice a second during a slow upload, so the silent periods together
/// must be longer than that.
const MIN_PERIOD: Duration = Duration::from_millis(300);

/// Completes when the server has gone silent while a call `is_waiting` for it.
///
/// Any byte counts as a sign of life, since on a slow link a ping waits behind data. `probe` makes a
/// cheap call, because a stock server allows another ping only after it has sent a response.
pub async fn until_dead<Probe: Future>(
    connection: &Connection,
    period: Duration,
    is_waiting: impl Fn() -> bool,
    probe: impl Fn() -> Probe,
) -> Status {
    let period = period.max(MIN_PERIOD);
    // Periods are counted rather than timed, so that suspending this process fails no server.
    let mut silent_periods = 0;
    while silent_periods < MAX_SILENT_PERIODS {
        let bytes_before = connection.bytes_received();
        let end_of_period = time::sleep(period);
        let is_reply_due = if silent_periods == 0 {
            end_of_period.await;
            is_waiting()
        } else {
            // After a GOAWAY the probe cannot be made, so only the ping counts.
            let is_pong_due = connection.ping();
            let probing = probe().then(|_| future::pending::<()>());
            future::select(pin!(end_of_period), pin!(probing)).await;
            is_pong_due
        };
        let is_silent = is_reply_due && connection.bytes_received() == bytes_before;
        silent_periods = if is_silent { silent_periods + 1 } else { 0 };
    }
    let silence = period.saturating_mul(MAX_SILENT_PERIODS);
    gateway::connection_lost(format!("no sign of life for {silence:?}"))
}
