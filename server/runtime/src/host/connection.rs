//! One connection, from its handshake to its close.

use std::{
    io,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time,
};
use tokio_rustls::server::TlsStream;
use tokio_util::{
    either::Either,
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};
use tracing::{debug, info};

use super::{
    activity::Activity,
    http2::{self, Arrival, Http2},
    tls::Tls,
    window::StreamWindow,
};
use crate::{
    budget::Places,
    call::{Peer, Refusal},
    metrics::Metrics,
    middleware::{Calls, Origin},
    settings::Settings,
    shutdown::Shutdown,
};

/// Connections past the limit that are being told so. Any more are just closed.
const MAX_REFUSALS: usize = 64;

/// How long a peer gets to acknowledge that the connection is closing.
const LINGER: Duration = Duration::from_secs(1);

/// How long after a call its last bytes may still be on their way to a slow reader.
const DELIVERY: Duration = Duration::from_secs(30);

/// All the connections of a server.
pub struct Connections {
    calls: Arc<Calls>,
    tls: Option<Arc<Tls>>,
    http2: h2::server::Builder,
    first_window: usize,
    admitted: Arc<Places>,
    refused: Arc<Places>,
    /// For streams that are kept after their calls have ended.
    lingering: Arc<Places>,
    opened: AtomicU64,
    handshake_timeout: Duration,
    idle_timeout: Duration,
    closing: CancellationToken,
    cut: CancellationToken,
    tasks: TaskTracker,
}

impl Connections {
    pub fn new(
        calls: &Arc<Calls>,
        tls: Option<Arc<Tls>>,
        settings: &Settings,
        metrics: &Metrics,
        shutdown: &Shutdown,
    ) -> Self {
        let admitted = Places::new(settings.max_connections);
        metrics.watch_connections(&admitted);
        Self {
            calls: Arc::clone(calls),
            tls,
            http2: http2::builder(settings),
            first_window: settings.stream_window.as_u64().try_into().unwrap_or(usize::MAX),
            admitted,
            refused: Places::new(MAX_REFUSALS),
            lingering: Places::new(settings.max_streams as usize + MAX_REFUSALS),
            opened: AtomicU64::new(0),
            handshake_timeout: settings.handshake_timeout,
            idle_timeout: settings.idle_timeout,
            closing: shutdown.closing.clone(),
            cut: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }
    }

    /// Serves a new connection in a task of its own. One with no address is logged by its `kind`.
    pub fn spawn(
        self: &Arc<Self>,
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        address: Option<SocketAddr>,
        kind: &'static str,
    ) {
        let full = Refusal::Connections(self.admitted.most());
        let (place, refusal, lifetime) = if let Some(place) = self.admitted.take_free() {
            (place, None, Duration::MAX)
        } else if let Some(place) = self.refused.take_free() {
            (place, Some(full), self.handshake_timeout)
        } else {
            return self.calls.refusals.count(full);
        };
        let peer =
            address.map_or_else(|| Peer::Local(kind, self.opened.fetch_add(1, Relaxed)), Peer::Tcp);
        let this = Arc::clone(self);
        self.tasks.spawn(async move {
            // Tokens of its own, since the connection looks at them every time that it wakes.
            let (closing, cut) = (this.closing.child_token(), this.cut.child_token());
            let run = time::timeout(lifetime, this.run(io, peer, refusal, closing));
            cut.run_until_cancelled(run).await;
            drop(place);
        });
    }

    /// Completes when every connection has closed.
    pub async fn closed(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Dropping this closes every connection at once.
    pub fn cut_on_drop(&self) -> DropGuard {
        self.cut.clone().drop_guard()
    }

    async fn run(
        &self,
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        peer: Peer,
        refusal: Option<Refusal>,
        closing: CancellationToken,
    ) {
        let began = Instant::now();
        let Some(mut io) = self.handshake(peer, began, self.secure(io)).await else { return };
        let window = StreamWindow::new(self.first_window, Arc::clone(&self.calls.budget));
        let start = Http2::start(&self.http2, &mut io, window, Arc::clone(&self.lingering));
        let Some(mut connection) = self.handshake(peer, began, start).await else { return };

        let activity: Arc<Activity> = Arc::default();
        let mut answer = |Arrival { request, responder, account, in_use }: Arrival| {
            // The caller's next try then makes a new connection, which may get in.
            let refusal = refusal.inspect(|_| closing.cancel());
            let in_progress = refusal.is_none().then(|| activity.start_call());
            let calls = Arc::clone(&self.calls);
            let serve = async move {
                calls.serve(request, Origin { peer, account, refusal }, responder).await;
                drop((in_progress, in_use));
            };
            serve.boxed()
        };
        let mut silence = connection.silence(self.idle_timeout);
        tokio::select! {
            ended = connection.serve(&mut answer) => return debug!(%peer, ?ended, "connection closed"),
            () = &mut silence => return info!(%peer, "peer does not answer pings"),
            () = closing.cancelled() => {}
            () = activity.idle(self.idle_timeout, self.idle_timeout) => {}
        }

        connection.go_away();
        let mut gone = pin!(activity.idle(LINGER, DELIVERY));
        tokio::select! {
            _ = connection.serve(&mut answer) => drop(connection),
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
        peer: Peer,
        began: Instant,
        step: impl Future<Output = io::Result<T>>,
    ) -> Option<T> {
        let step = time::timeout(self.handshake_timeout.saturating_sub(began.elapsed()), step);
        match self.closing.run_until_cancelled(step).await? {
            Ok(Ok(done)) => return Some(done),
            // A TCP probe connects and hangs up.
            Ok(Err(error)) if error.kind() != io::ErrorKind::InvalidData => {
                debug!(%peer, %error, "peer left during the handshake");
            }
            Ok(Err(error)) => info!(%peer, %error, "handshake failed"),
            Err(_) => info!(%peer, "handshake took too long (--handshake-timeout)"),
        }
        None
    }
}
