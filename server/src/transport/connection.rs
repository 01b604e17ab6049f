//! One connection, from its handshake to its close.

use std::{
    io,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::{either::Either, sync::CancellationToken, task::TaskTracker};
use tonic::Status;
use tracing::{debug, info};

use super::{
    Peer,
    http2::{self, Http2},
    respond::respond,
};
use crate::{Settings, call::Gate, limit::Limit};

/// Connections past the limit that are being told so. Any more are just closed.
const MAX_REFUSALS: usize = 64;

/// How long a peer gets to acknowledge that the connection is closing.
const LINGER: Duration = Duration::from_secs(1);

/// How long after a call its last bytes may still be on their way to a slow reader.
const DELIVERY: Duration = Duration::from_secs(30);

/// All the connections of a server.
pub struct Connections {
    gate: Gate,
    tls: Option<TlsAcceptor>,
    http2: h2::server::Builder,
    admitted: Limit,
    refused: Limit,
    handshake_timeout: Duration,
    idle_timeout: Duration,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Connections {
    pub fn new(gate: Gate, tls: Option<TlsAcceptor>, settings: &Settings, open: Gauge) -> Self {
        Self {
            gate,
            tls,
            http2: http2::builder(settings),
            admitted: Limit::new(settings.max_connections, open),
            refused: Limit::new(MAX_REFUSALS, Gauge::default()),
            handshake_timeout: settings.handshake_timeout,
            idle_timeout: settings.idle_timeout,
            closing: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    /// Serves a new connection in a task of its own.
    pub fn spawn(
        self: &Arc<Self>,
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        name: String,
    ) {
        let (slot, refusal, lifetime) = if let Some(slot) = self.admitted.take() {
            (slot, None, Duration::MAX)
        } else if let Some(slot) = self.refused.take() {
            let most = self.admitted.most();
            let message =
                format!("the server has its limit of {most} connections (--max-connections)");
            (slot, Some(Status::unavailable(message)), self.handshake_timeout)
        } else {
            return;
        };
        let peer = Arc::new(Peer::new(name, refusal, self.closing.child_token()));
        let this = Arc::clone(self);
        self.tasks.spawn(async move {
            _ = time::timeout(lifetime, this.run(io, peer)).await;
            drop(slot);
        });
    }

    /// Takes no more requests, and completes when those already taken have been answered.
    pub async fn drain(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }

    async fn run(
        self: Arc<Self>,
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        peer: Arc<Peer>,
    ) {
        let began = Instant::now();
        let Some(mut io) = self.handshake(&peer, began, self.secure(io)).await else { return };
        let start = Http2::start(&self.http2, &mut io);
        let Some(mut connection) = self.handshake(&peer, began, start).await else { return };

        let start_call = |request, responder| {
            let (this, peer) = (Arc::clone(&self), Arc::clone(&peer));
            // A call that the caller cut short has logged that itself.
            tokio::spawn(
                async move { _ = respond(this.gate.handle(&peer, request), responder).await },
            );
        };
        let mut silence = connection.silence(self.idle_timeout);
        tokio::select! {
            ended = connection.serve(start_call) => {
                return debug!(peer = peer.name(), ?ended, "connection closed");
            }
            () = &mut silence => return info!(peer = peer.name(), "peer does not answer pings"),
            () = peer.closing() => {}
            () = peer.idle(self.idle_timeout, self.idle_timeout) => {}
        }

        connection.go_away();
        let mut gone = pin!(peer.idle(LINGER, DELIVERY));
        tokio::select! {
            _ = connection.serve(start_call) => drop(connection),
            () = silence => return,
            () = &mut gone => return,
        }
        // Were the socket closed before the peer's, a late frame from it would draw a reset, and
        // that discards the answers that it has not read yet.
        let mut sink = tokio::io::sink();
        tokio::select! {
            _ = tokio::io::copy(&mut io, &mut sink) => {}
            () = gone => {}
        }
    }

    async fn secure<T: AsyncRead + AsyncWrite + Unpin>(
        &self,
        io: T,
    ) -> io::Result<Either<Box<TlsStream<T>>, T>> {
        Ok(match &self.tls {
            Some(tls) => Either::Left(Box::new(tls.accept(io).await?)),
            None => Either::Right(io),
        })
    }

    /// Takes one step of the handshake within its time, or logs why not.
    async fn handshake<T>(
        &self,
        peer: &Peer,
        began: Instant,
        step: impl Future<Output = io::Result<T>>,
    ) -> Option<T> {
        let step = time::timeout(self.handshake_timeout.saturating_sub(began.elapsed()), step);
        let (outcome, peer) = tokio::select! {
            outcome = step => (outcome, peer.name()),
            () = peer.closing() => return None,
        };
        match outcome {
            Ok(Ok(done)) => return Some(done),
            // A TCP probe connects and hangs up.
            Ok(Err(error)) if error.kind() != io::ErrorKind::InvalidData => {
                debug!(peer, %error, "peer left during the handshake");
            }
            Ok(Err(error)) => info!(peer, %error, "handshake failed"),
            Err(_) => info!(peer, "handshake took too long (--handshake-timeout)"),
        }
        None
    }
}
