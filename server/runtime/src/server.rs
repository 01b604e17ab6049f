//! The parts, put together.

use std::{convert::Infallible, fmt, future, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{io::DuplexStream, net::TcpListener, time};
use tracing::{info, warn};

use crate::{
    admin,
    error::Error,
    listener::{self, Listener},
    metrics::Metrics,
    middleware::{Calls, MountableService},
    settings::Settings,
    shutdown::Shutdown,
    transport::{Connections, Tls},
};

/// The buffer in each direction of a connection in memory.
const PIPE_BYTES: usize = 256 * 1024;

/// The knight service with its workers. Mount its [`service`](Self::service) in a tonic server of
/// your own, or let it [`serve`](Self::serve) a port, with health checks and reflection.
///
/// Clones are the same server, so one can [`drain`](Self::drain) it or read its
/// [`metrics`](Self::metrics) while another serves.
#[derive(Clone)]
pub struct Server {
    calls: Arc<Calls>,
    connections: Arc<Connections>,
    tls: Option<Arc<Tls>>,
    shutdown: Shutdown,
    metrics: Arc<Metrics>,
    metrics_listener: Arc<Mutex<Option<TcpListener>>>,
    drain_delay: Duration,
    grace_period: Duration,
}

impl Server {
    /// Starts the workers. No port is opened.
    ///
    /// # Errors
    ///
    /// If a setting makes no sense, the TLS files cannot be used, or the workers cannot be started.
    #[allow(clippy::unused_async, reason = "callers await it")]
    pub async fn new(settings: &Settings) -> Result<Self, Error> {
        settings.check()?;
        let (tls, shutdown, metrics) =
            (Tls::load(settings)?, Shutdown::default(), Arc::new(Metrics::new()));
        let calls = Arc::new(Calls::start(settings, &metrics, &shutdown)?);
        Ok(Self {
            connections: Arc::new(Connections::new(
                &calls,
                tls.clone(),
                settings,
                &metrics,
                &shutdown,
            )),
            calls,
            tls,
            shutdown,
            metrics,
            metrics_listener: Arc::default(),
            drain_delay: settings.drain_delay,
            grace_period: settings.grace_period,
        })
    }

    /// The service, for `tonic::transport::Server::add_service` or to call with no socket. It keeps
    /// the workers alive, and shares its limits with every other one from this server.
    #[must_use]
    pub fn service(&self) -> MountableService {
        MountableService { calls: Arc::clone(&self.calls), shutdown: self.shutdown.clone() }
    }

    /// Drains the server, mounted or serving. After the drain delay it takes no more calls or
    /// requests, and this completes when those already taken have been answered, or after the grace
    /// period.
    pub async fn drain(&self) {
        self.stop_taking_calls().await;
        self.finish_calls().await;
    }

    /// The metrics in Prometheus' text format, to serve or to append to your own.
    #[must_use]
    pub fn metrics(&self) -> String {
        self.metrics.as_text()
    }

    /// Has [`Self::serve`] also answer plain HTTP, `/metrics` and `/health`, on this listener.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        if self.metrics_listener.lock().replace(listener).is_none() {
            self.metrics.add_process_series();
        }
        self
    }

    /// Adds a count of your own to the metrics, as `NAME_total`.
    #[must_use]
    pub fn with_counter(
        self,
        name: &'static str,
        help: &'static str,
        read: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Self {
        self.metrics.watch_counter(name, help, read);
        self
    }

    /// A function that has the TLS files read again at once. [`Self::serve`] also notices by itself
    /// when they change.
    pub fn tls_reloader(&self) -> impl Fn() + Send + Sync + use<> {
        let tls = self.tls.clone();
        move || tls.iter().for_each(|tls| tls.request_reload())
    }

    /// Opens a connection in memory and returns the caller's end. Needs a tokio runtime.
    #[must_use]
    pub fn connect_in_memory(&self) -> DuplexStream {
        let (caller, served) = tokio::io::duplex(PIPE_BYTES);
        self.connections.spawn(served, None, "memory");
        caller
    }

    /// Serves until `shutdown` completes or a clone is drained, then drains within the delay and
    /// the grace period. Once this returns or is dropped, every connection is closed.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        self.serve_on(listener, shutdown).await;
    }

    /// [`Self::serve`], on a Unix socket.
    #[cfg(unix)]
    pub async fn serve_unix(
        self,
        listener: tokio::net::UnixListener,
        shutdown: impl Future<Output = ()>,
    ) {
        self.serve_on(listener, shutdown).await;
    }

    async fn serve_on(self, listener: impl Listener, shutdown: impl Future<Output = ()>) {
        let (cut, metrics_listener) =
            (self.connections.cut_on_drop(), self.metrics_listener.lock().take());
        let admin =
            metrics_listener.map(|listener| admin::serve(listener, &self.metrics, &self.shutdown));
        let serve_calls = async {
            tokio::select! {
                never = self.accept(listener) => match never {},
                () = async { shutdown.await; self.stop_taking_calls().await } => {}
                () = self.shutdown.closing.cancelled() => {}
            }
            self.finish_calls().await;
        };
        tokio::select! {
            () = serve_calls => {}
            never = if_any(admin) => match never {},
            never = if_any(self.tls.clone().map(Tls::keep_fresh)) => match never {},
        }
        drop(cut);
        self.connections.closed().await;
        info!("stopped");
    }

    async fn accept(&self, listener: impl Listener) -> Infallible {
        loop {
            let (socket, address) = listener::accept(&listener, &self.metrics.accept_errors).await;
            self.connections.spawn(socket, address, "unix");
        }
    }

    /// First gives balancers time to see that the server is going.
    async fn stop_taking_calls(&self) {
        self.shutdown.announced.cancel();
        let (delay, grace) = (self.drain_delay.as_secs_f64(), self.grace_period.as_secs_f64());
        info!(delay, grace, "shutting down");
        time::sleep(self.drain_delay).await;
        self.shutdown.closing.cancel();
    }

    async fn finish_calls(&self) {
        self.shutdown.calls.close();
        let finished =
            async { tokio::join!(self.shutdown.calls.wait(), self.connections.closed()) };
        if time::timeout(self.grace_period, finished).await.is_err() {
            warn!("connections were still open at the end of the grace period");
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("tls", &self.tls.is_some()).finish_non_exhaustive()
    }
}

async fn if_any(task: Option<impl Future<Output = Infallible>>) -> Infallible {
    match task {
        Some(task) => task.await,
        None => future::pending().await,
    }
}
