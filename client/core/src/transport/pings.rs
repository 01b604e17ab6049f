//! A connection's HTTP/2 pings, sent no more often than any gRPC server allows.

use std::{
    task::{Context, Poll, Waker},
    time::Duration,
};

use h2::{Ping, PingPong};
use tokio::time::Instant;

/// A stock gRPC server hangs up on pings that come within five minutes of each other, unless it has
/// sent a response in between.
const MIN_INTERVAL: Duration = Duration::from_secs(310);

pub struct Pings {
    ping_pong: PingPong,
    is_awaiting_pong: bool,
    /// When the last ping was sent, unless a response has come since.
    last_sent: Option<Instant>,
}

impl Pings {
    pub fn new(ping_pong: PingPong) -> Self {
        Self { ping_pong, is_awaiting_pong: false, last_sent: None }
    }

    pub fn record_response(&mut self) {
        self.last_sent = None;
    }

    /// Sends a ping if one is allowed. Returns whether a ping is now waiting for its pong.
    pub fn send_if_allowed(&mut self) -> bool {
        let pong = self.ping_pong.poll_pong(&mut Context::from_waker(Waker::noop()));
        self.is_awaiting_pong &= !matches!(pong, Poll::Ready(Ok(_)));
        let is_allowed = self.last_sent.is_none_or(|sent| sent.elapsed() >= MIN_INTERVAL);
        if is_allowed && !self.is_awaiting_pong {
            _ = self.ping_pong.send_ping(Ping::opaque());
            self.is_awaiting_pong = true;
            self.last_sent = Some(Instant::now());
        }
        self.is_awaiting_pong
    }
}
