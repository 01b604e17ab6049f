//! Admits connections, and runs each from its handshake to its close.

use std::{
    io, mem,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time,
};
use tokio_rustls::server::TlsStream;
use tokio_util::{either::Either, sync::CancellationToken, task::TaskTracker};
use tracing::{debug, info};

use super::{
    Tls,
    activity::Activity,
    http2::{Http2Server, IncomingStream},
};
use crate::{
    call::{CallHandler, CallOrigin, Peer, Rejection},
    config::Config,
    limits::ConcurrencyLimit,
    metrics::Metrics,
    shutdown::Shutdown,
};

/// This many connections past the limit are accepted, so that their calls can be told why they are
/// rejected. Any more are closed at once.
const MAX_REJECTED_CONNECTIONS: usize = 64;

/// How long a peer has to acknowledge that the connection is closing.
const GO_AWAY_TIMEOUT: Duration = Duration::from_secs(1);

/// How long after a call has ended its last bytes may still be on their way to a slow reader.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(30);

/// Each connection's maximum age varies by this share either way, as gRFC A9 asks. Connections that
/// were made together are then not all replaced together.
const AGE_JITTER: f64 = 0.1;

/// All the connections of a server.
pub struct Connections {
    handler: Arc<CallHandler>,
    tls: Option<Arc<Tls>>,
    http2: Http2Server,
    admitted: Arc<ConcurrencyLimit>,
    rejected: Arc<ConcurrencyLimit>,
    next_local_id: AtomicU64,
    handshake_timeout: Duration,
    idle_timeout: Duration,
    max_age: Option<Duration>,
    grace_period: Duration,
    handshake_errors: Counter,
    /// Closes every connection gracefully.
    closing: CancellationToken,
    /// Closes the connections that are open now, at once.
    abort: Mutex<CancellationToken>,
    tasks: TaskTracker,
}

impl Connections {
    pub fn new(
        handler: &Arc<CallHandler>,
        tls: Option<Arc<Tls>>,
        config: &Config,
        metrics: &Metrics,
        shutdown: &Shutdown,
    ) -> Self {
        let admitted = ConcurrencyLimit::new(config.max_connections);
        metrics.register_gauge_of(
            "open_connections",
            "Open connections.",
            &admitted,
            ConcurrencyLimit::in_use,
        );
        metrics.register_gauge_of(
            "max_connections",
            "The limit on connections.",
            &admitted,
            ConcurrencyLimit::capacity,
        );
        Self {
            handler: Arc::clone(handler),
            tls,
            http2: Http2Server::new(config, &handler.budget),
            admitted,
            rejected: ConcurrencyLimit::new(MAX_REJECTED_CONNECTIONS),
            next_local_id: AtomicU64::new(0),
            handshake_timeout: config.handshake_timeout,
            idle_timeout: config.idle_timeout,
            max_age: config.max_connection_age,
            grace_period: config.grace_period,
            handshake_errors: metrics.register(
                "handshake_errors",
                "Connections whose TLS or HTTP/2 handshake failed or timed out",
                Counter::default(),
            ),
            closing: shutdown.closing.clone(),
            abort: Mutex::default(),
            tasks: TaskTracker::new(),
        }
    }

    /// Serves a new connection in a task of its own. If it has no address, it is logged by `kind`.
    pub fn spawn(
        self: &Arc<Self>,
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        address: Option<SocketAddr>,
        kind: &'static str,
    ) {
        let over_limit = Rejection::TooManyConnections(self.admitted.capacity());
        let (permit, rejection) = if let Some(permit) = self.admitted.try_acquire() {
            (permit, None)
        } else if let Some(permit) = self.rejected.try_acquire() {
            (permit, Some(over_limit))
        } else {
            return self.handler.rejections.count(over_limit.reason());
        };
        let lifetime = if rejection.is_some() { self.handshake_timeout } else { Duration::MAX };
        let peer = match address {
            Some(address) => Peer::Tcp(address),
            None => Peer::Local(kind, self.next_local_id.fetch_add(1, Relaxed)),
        };
        // A connection polls these every time that it wakes, so shared tokens would be contended.
        let closing = self.closing.child_token();
        let abort = self.abort.lock().child_token();
        let this = Arc::clone(self);
        self.tasks.spawn(async move {
            let run = time::timeout(lifetime, this.run(io, peer, rejection, closing));
            abort.run_until_cancelled(run).await;
            drop(permit);
        });
    }

    /// Completes when every connection has closed.
    pub async fn closed(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Dropping the guard closes every open connection at once. Later ones are served as usual.
    pub fn abort_on_drop(&self) -> impl Drop {
        struct AbortOnDrop<'a>(&'a Mutex<CancellationToken>);

        impl Drop for AbortOnDrop<'_> {
            fn drop(&mut self) {
                mem::take(&mut *self.0.lock()).cancel();
            }
        }

        AbortOnDrop(&self.abort)
    }

    async fn run(
        &self,
        io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        peer: Peer,
        rejection: Option<Rejection>,
        closing: CancellationToken,
    ) {
        let accepted = Instant::now();
        let Some((io, certificate_time_left)) =
            self.handshake_step(peer, accepted, self.start_tls(io)).await
        else {
            return;
        };
        // A connection is held to its certificate's dates. At the expiry it takes no more calls, and
        // those that are open have the grace period, as at shutdown.
        let time_left = certificate_time_left.unwrap_or(Duration::MAX);
        let expires = Instant::now().checked_add(time_left);
        let rejection = || {
            let has_expired = expires.is_some_and(|expires| Instant::now() >= expires);
            rejection.or(has_expired.then_some(Rejection::CertificateExpired))
        };
        let expiry = async {
            time::sleep(time_left).await;
            info!(%peer, "closing a connection whose certificate has expired");
            closing.cancel();
            time::sleep(self.grace_period).await;
        };
        tokio::select! {
            () = self.run_http2(io, peer, accepted, rejection, &closing) => {}
            () = expiry, if certificate_time_left.is_some() => {}
        }
    }

    /// `rejection` is asked for each new call, and says why the connection cannot take it.
    async fn run_http2(
        &self,
        mut io: impl AsyncRead + AsyncWrite + Unpin,
        peer: Peer,
        accepted: Instant,
        rejection: impl Fn() -> Option<Rejection>,
        closing: &CancellationToken,
    ) {
        let start_http2 = self.http2.handshake(&mut io);
        let Some(mut connection) = self.handshake_step(peer, accepted, start_http2).await else {
            return;
        };

        let activity: Arc<Activity> = Arc::default();
        let mut start_call = |stream: IncomingStream| {
            let IncomingStream { request, responder, account, call_guard } = stream;
            let rejection = rejection();
            if rejection.is_some() {
                // The caller's next attempt then makes a new connection, which may be admitted.
                closing.cancel();
            }
            let in_progress = rejection.is_none().then(|| activity.start_call());
            let handler = Arc::clone(&self.handler);
            let serve = async move {
                handler.serve(request, CallOrigin { peer, account, rejection }, responder).await;
                drop((in_progress, call_guard));
            };
            serve.boxed()
        };
        let mut keepalive_failed = connection.keepalive(self.idle_timeout);
        tokio::select! {
            ended = connection.serve(&mut start_call) => return debug!(%peer, ?ended, "connection closed"),
            () = &mut keepalive_failed => return info!(%peer, "peer does not answer pings"),
            () = closing.cancelled() => {}
            () = activity.idle(self.idle_timeout, self.idle_timeout) => {}
            () = time::sleep(self.max_age(peer)) => debug!(%peer, "connection reached its maximum age"),
        }

        connection.go_away();
        let mut timed_out = pin!(activity.idle(GO_AWAY_TIMEOUT, DELIVERY_TIMEOUT));
        tokio::select! {
            _ = connection.serve(&mut start_call) => drop(connection),
            () = keepalive_failed => return,
            () = &mut timed_out => return,
        }
        // Wait for the peer to close first. A frame that arrived on a closed socket would cause a
        // TCP reset, and the peer would then lose the responses that it has not read yet.
        let mut sink = tokio::io::sink();
        tokio::select! {
            _ = tokio::io::copy(&mut io, &mut sink) => {}
            () = timed_out => {}
        }
    }

    /// gRPC libraries resolve a name again only when a connection ends, so without an end they would
    /// never find a new replica. A local connection has no other replica to go to.
    fn max_age(&self, peer: Peer) -> Duration {
        let (Some(age), Peer::Tcp(_)) = (self.max_age, peer) else { return Duration::MAX };
        let factor = 1.0 + AGE_JITTER * (2.0 * fastrand::f64() - 1.0);
        Duration::try_from_secs_f64(age.as_secs_f64() * factor).unwrap_or(Duration::MAX)
    }

    /// Also returns how much longer the caller's certificate is valid, if it presented one.
    async fn start_tls<T: AsyncRead + AsyncWrite + Unpin>(
        &self,
        io: T,
    ) -> io::Result<(Either<Box<TlsStream<T>>, T>, Option<Duration>)> {
        let Some(tls) = &self.tls else { return Ok((Either::Right(io), None)) };
        let (stream, certificate_time_left) = tls.accept(io).await?;
        Ok((Either::Left(Box::new(stream)), certificate_time_left))
    }

    /// Runs one step of the handshake within what is left of its timeout, or reports why it failed.
    async fn handshake_step<T>(
        &self,
        peer: Peer,
        accepted: Instant,
        step: impl Future<Output = io::Result<T>>,
    ) -> Option<T> {
        let step = time::timeout(self.handshake_timeout.saturating_sub(accepted.elapsed()), step);
        match self.closing.run_until_cancelled(step).await? {
            Ok(Ok(done)) => return Some(done),
            // This is routine, since a TCP health probe connects and hangs up.
            Ok(Err(error)) if error.kind() != io::ErrorKind::InvalidData => {
                debug!(%peer, %error, "peer left during the handshake");
                return None;
            }
            Ok(Err(error)) => info!(%peer, %error, "handshake failed"),
            Err(_) => info!(%peer, "handshake took too long (--handshake-timeout)"),
        }
        self.handshake_errors.inc();
        None
    }
}
