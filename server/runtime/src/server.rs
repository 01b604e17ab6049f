//! Puts the parts together, and runs them from start-up to shutdown.

use std::{convert::Infallible, future, mem, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::{io::DuplexStream, net::TcpListener, time};
use tracing::{info, warn};

use crate::{
    call::CallHandler,
    config::{Config, ServiceSpec},
    error::Error,
    host::{Connections, Listener, Tls, TowerService, admin, listener},
    metrics::Metrics,
    services::{GrpcService, Router},
    shutdown::Shutdown,
};

/// The buffer in each direction of a connection in memory.
const PIPE_BYTES: usize = 256 * 1024;

/// A service with its limits. Clones are handles to the same server.
#[derive(Clone)]
pub struct Server {
    handler: Arc<CallHandler>,
    connections: Arc<Connections>,
    tls: Option<Arc<Tls>>,
    shutdown: Shutdown,
    metrics: Arc<Metrics>,
    admin_listeners: Arc<Mutex<Vec<TcpListener>>>,
    drain_delay: Duration,
    grace_period: Duration,
}

impl Server {
    /// Opens no port.
    ///
    /// # Errors
    ///
    /// If the TLS files or the service's descriptors cannot be used.
    pub fn new<S: GrpcService>(
        config: &Config,
        metrics: Metrics,
        spec: ServiceSpec<S>,
    ) -> Result<Self, Error> {
        let tls = config.tls.clone().map(Tls::load).transpose()?;
        let shutdown = Shutdown::default();
        let routes = Router::routes(spec, config, &shutdown)?;
        let handler = Arc::new(CallHandler::new(routes, config, &metrics, &shutdown)?);
        let connections = Connections::new(&handler, tls.clone(), config, &metrics, &shutdown);
        Ok(Self {
            handler,
            connections: Arc::new(connections),
            tls,
            shutdown,
            metrics: Arc::new(metrics),
            admin_listeners: Arc::default(),
            drain_delay: config.drain_delay,
            grace_period: config.grace_period,
        })
    }

    /// The service with its limits on calls and memory, for another host to serve.
    #[must_use]
    pub fn tower_service(&self) -> TowerService {
        TowerService::new(Arc::clone(&self.handler), self.shutdown.clone())
    }

    /// The registry that the server was made with.
    #[must_use]
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// Has [`Self::serve`] also answer `/metrics` and `/health` in plain HTTP on this listener.
    pub fn add_admin_listener(&self, listener: TcpListener) {
        let mut listeners = self.admin_listeners.lock();
        if listeners.is_empty() {
            self.metrics.register_process_metrics();
        }
        listeners.push(listener);
    }

    /// Whether the server was configured with TLS.
    #[must_use]
    pub fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// A function that has the TLS files read again at once. It does not keep the server alive.
    pub fn tls_reloader(&self) -> impl Fn() + Send + Sync + use<> {
        let tls = self.tls.clone();
        move || tls.iter().for_each(|tls| tls.request_reload())
    }

    /// Opens a connection in memory and returns the caller's end. Needs a tokio runtime.
    #[must_use]
    pub fn connect_in_memory(&self) -> DuplexStream {
        let (callers_end, our_end) = tokio::io::duplex(PIPE_BYTES);
        self.connections.spawn(our_end, None, "memory");
        callers_end
    }

    /// Shuts down gracefully. This completes when the requests that were accepted have been
    /// answered, or after the grace period.
    pub async fn drain(&self) {
        self.stop_accepting().await;
        self.wait_for_calls().await;
    }

    /// Serves a TCP or Unix listener until `shutdown` completes or a clone is drained, and then
    /// drains. Once this returns or is dropped, every connection is closed.
    pub async fn serve(self, listener: impl Listener, shutdown: impl Future<Output = ()>) {
        let abort_connections = self.connections.abort_on_drop();
        let admin_listeners = mem::take(&mut *self.admin_listeners.lock());
        let serve_admin = admin::serve(admin_listeners, &self.metrics, &self.shutdown);
        let serve_calls = async {
            tokio::select! {
                never = self.accept_connections(listener) => match never {},
                () = async { shutdown.await; self.stop_accepting().await } => {}
                () = self.shutdown.closing.cancelled() => {}
            }
            self.wait_for_calls().await;
        };
        tokio::select! {
            () = serve_calls => {}
            never = serve_admin => match never {},
            never = run_if_some(self.tls.clone().map(Tls::watch_files)) => match never {},
        }
        drop(abort_connections);
        self.connections.closed().await;
        info!("stopped");
    }

    async fn accept_connections(&self, listener: impl Listener) -> Infallible {
        loop {
            let (socket, address) = listener::accept(&listener, &self.metrics.accept_errors).await;
            self.connections.spawn(socket, address, "unix");
        }
    }

    /// Health checks fail for the drain delay first, so that balancers can send calls elsewhere.
    async fn stop_accepting(&self) {
        self.shutdown.announced.cancel();
        let delay = self.drain_delay.as_secs_f64();
        let grace = self.grace_period.as_secs_f64();
        info!(delay, grace, "shutting down");
        time::sleep(self.drain_delay).await;
        self.shutdown.closing.cancel();
    }

    async fn wait_for_calls(&self) {
        let mounted_calls = &self.shutdown.mounted_calls;
        mounted_calls.close();
        let finished = async { tokio::join!(mounted_calls.wait(), self.connections.closed()) };
        if time::timeout(self.grace_period, finished).await.is_err() {
            warn!("connections were still open at the end of the grace period");
        }
    }
}

/// Runs an endless task, or waits for ever if there is none.
async fn run_if_some(task: Option<impl Future<Output = Infallible>>) -> Infallible {
    match task {
        Some(task) => task.await,
        None => future::pending().await,
    }
}
