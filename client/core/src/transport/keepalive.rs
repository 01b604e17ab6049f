//! Tells a frozen server from one that is busy with a long search.

use std::{
    pin::pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

use futures_util::{FutureExt, future};
use h2::{Ping, PingPong};
use tokio::time::{self, Instant};
use tonic::Status;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::{channel::Channel, connection::Connection, gateway};

/// A server is taken for dead after this many whole periods with nothing heard, so within one more
/// than this of its last byte.
const DEAD_AFTER: u32 = 3;

/// A server gives a sign of life twice a second during a slow upload.
const SHORTEST_PERIOD: Duration = Duration::from_millis(300);

/// A stock gRPC server hangs up on pings that come within five minutes of each other, unless it has
/// sent a response in between.
const BETWEEN_PINGS: Duration = Duration::from_secs(310);

/// A connection's pings, sent no more often than any server allows.
pub struct Pings {
    pongs: PingPong,
    is_awaited: bool,
    /// When the last was sent, unless a response has come since.
    last_sent: Option<Instant>,
}

impl Pings {
    pub fn new(pongs: PingPong) -> Self {
        Self { pongs, is_awaited: false, last_sent: None }
    }

    pub fn note_response(&mut self) {
        self.last_sent = None;
    }

    /// Sends a ping if it may. Returns whether the server now owes a reply to one.
    pub fn ask(&mut self) -> bool {
        let pong = self.pongs.poll_pong(&mut Context::from_waker(Waker::noop()));
        self.is_awaited &= !matches!(pong, Poll::Ready(Ok(_)));
        if !self.is_awaited && self.last_sent.is_none_or(|sent| sent.elapsed() >= BETWEEN_PINGS) {
            _ = self.pongs.send_ping(Ping::opaque());
            (self.is_awaited, self.last_sent) = (true, Some(Instant::now()));
        }
        self.is_awaited
    }
}

/// Completes when a server that owes something has gone silent. Any byte is a sign of life, since on
/// a slow link a ping waits behind data.
pub async fn silence(
    connection: &Connection,
    channel: &Channel,
    period: Duration,
    is_owed: impl Fn() -> bool,
) -> Status {
    let (period, mut silent_periods) = (period.max(SHORTEST_PERIOD), 0);
    // Periods are counted, so that being suspended ourselves is not held against the server.
    while silent_periods < DEAD_AFTER {
        let (heard, pause) = (connection.bytes_heard(), time::sleep(period));
        let should_speak = if silent_periods == 0 {
            pause.await;
            is_owed()
        } else {
            let is_asked = connection.ping();
            // Any response earns the next ping. After a GOAWAY there is none to be had.
            let mut health = HealthClient::new(channel.clone());
            let check = health.check(HealthCheckRequest::default());
            future::select(pin!(pause), pin!(check.then(|_| future::pending::<()>()))).await;
            is_asked
        };
        let is_silent = should_speak && connection.bytes_heard() == heard;
        silent_periods = if is_silent { silent_periods + 1 } else { 0 };
    }
    gateway::lost(format!("no sign of life for {:?}", period.saturating_mul(DEAD_AFTER)))
}
