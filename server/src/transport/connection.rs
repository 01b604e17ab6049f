//! One connection, from its handshake to its close.

use std::{convert::Infallible, io, pin::pin, sync::Arc, time::Duration};

use hyper::{server::conn::http2, service::service_fn};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use prometheus_client::metrics::gauge::Gauge;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite},
    time,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{either::Either, sync::CancellationToken, task::TaskTracker};
use tonic::Status;
use tracing::{debug, info};

use super::Peer;
use crate::{Settings, call::Gate, limit::Limit};

/// The largest there is, so that stalled streams cannot starve the others. h2 also allows unread
/// small frames in proportion to it, and drops the whole connection beyond that.
const CONNECTION_WINDOW: u32 = u32::MAX / 2;

const MAX_FRAME_SIZE: u32 = 64 * 1024;

/// Streams past the limit that HTTP/2 lets in, so that they get a status and not a silent wait.
const SPARE_STREAMS: u32 = 64;

/// Connections past the limit that are being told so. Any more are just closed.
const MAX_REFUSALS: usize = 64;

const PING_TIMEOUT: Duration = Duration::from_mins(1);

/// How long a peer with no calls gets to acknowledge that the connection is closing.
const LINGER: Duration = Duration::from_secs(1);

const PREFACE: &[u8; 24] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

/// All the connections of a server.
pub struct Connections {
    gate: Gate,
    tls: Option<TlsAcceptor>,
    http: http2::Builder<TokioExecutor>,
    admitted: Limit,
    refused: Limit,
    handshake_timeout: Duration,
    idle_timeout: Duration,
    closing: CancellationToken,
    tasks: TaskTracker,
}

impl Connections {
    pub fn new(gate: Gate, tls: Option<TlsAcceptor>, settings: &Settings, open: Gauge) -> Self {
        let streams = settings.max_streams.saturating_add(SPARE_STREAMS);
        let window = u32::try_from(settings.stream_window.as_u64())
            .unwrap_or(u32::MAX)
            .min(CONNECTION_WINDOW);
        let mut http = http2::Builder::new(TokioExecutor::new());
        http.timer(TokioTimer::new())
            .auto_date_header(false)
            .initial_stream_window_size(window)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(MAX_FRAME_SIZE)
            .max_concurrent_streams(streams)
            // A caller may cancel all its calls at once. The default takes 21 for an attack.
            .max_pending_accept_reset_streams(streams as usize)
            .keep_alive_interval(settings.idle_timeout.min(Duration::from_hours(24)))
            .keep_alive_timeout(PING_TIMEOUT);
        Self {
            gate,
            tls,
            http,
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
        let handshake = tokio::select! {
            handshake = time::timeout(self.handshake_timeout, handshake(self.tls.clone(), io)) => handshake,
            () = peer.closing() => return,
        };
        let io = match handshake {
            Ok(Ok(io)) => io,
            // A TCP probe connects and hangs up.
            Ok(Err(error)) if error.kind() != io::ErrorKind::InvalidData => {
                return debug!(peer = peer.name(), %error, "peer left during the handshake");
            }
            Ok(Err(error)) => return info!(peer = peer.name(), %error, "handshake failed"),
            Err(_) => {
                return info!(peer = peer.name(), "handshake took too long (--handshake-timeout)");
            }
        };

        let service = service_fn(|request| {
            let (this, peer) = (Arc::clone(&self), Arc::clone(&peer));
            async move { Ok::<_, Infallible>(this.gate.handle(&peer, request).await) }
        });
        let mut connection = pin!(self.http.serve_connection(TokioIo::new(io), service));
        let ended = tokio::select! {
            ended = &mut connection => Some(ended),
            () = peer.closing() => None,
            () = peer.idle_for(self.idle_timeout) => None,
        };
        if let Some(ended) = ended {
            return debug!(peer = peer.name(), ?ended, "connection closed");
        }
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = peer.idle_for(LINGER) => {}
        }
    }
}

/// Does TLS and waits for the HTTP/2 preface, which is put back for hyper to read.
async fn handshake(
    tls: Option<TlsAcceptor>,
    io: impl AsyncRead + AsyncWrite + Unpin,
) -> io::Result<impl AsyncRead + AsyncWrite + Unpin> {
    let mut io = match tls {
        Some(tls) => Either::Left(Box::new(tls.accept(io).await?)),
        None => Either::Right(io),
    };
    let mut preface = [0; PREFACE.len()];
    io.read_exact(&mut preface).await?;
    if preface != *PREFACE {
        return Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "the peer does not speak HTTP/2, or expects TLS",
        ));
    }
    let (reader, writer) = tokio::io::split(io);
    Ok(tokio::io::join(PREFACE.chain(reader), writer))
}
