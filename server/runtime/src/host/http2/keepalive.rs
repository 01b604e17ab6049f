//! Pings a peer, to measure the round trip and to detect that the peer is dead.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use h2::{Ping, PingPong};
use tokio::time;

use super::{read_budget::ReadBudget, window::WindowTuner};

/// This many pings are sent back to back at the start. One alone could be delayed, and overstate
/// the round trip.
const INITIAL_PINGS: u64 = 3;

const PING_TIMEOUT: Duration = Duration::from_mins(1);

/// Completes when the peer has left a ping unanswered, and has sent nothing else either.
pub async fn run(
    mut pings: PingPong,
    interval: Duration,
    reads: Arc<ReadBudget>,
    window: Arc<WindowTuner>,
) {
    for count in 1.. {
        let sent = Instant::now();
        let mut bytes_read = reads.total_read();
        let mut pong = pin!(pings.ping(Ping::opaque()));
        // On a slow link the reply is queued behind the peer's data, so any data counts as life.
        while time::timeout(PING_TIMEOUT, &mut pong).await.is_err() {
            if bytes_read == reads.total_read() {
                return;
            }
            bytes_read = reads.total_read();
        }
        window.record_round_trip(sent.elapsed());
        if count >= INITIAL_PINGS {
            time::sleep(interval).await;
        }
    }
}
