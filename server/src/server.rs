//! The server as a library: the service, its workers and the runtime, put together.

use std::{fmt, sync::Arc};

use knight_proto::v1::knight_service_server::KnightServiceServer;
use knight_server_runtime::{self as runtime, Metrics, ServiceSpec};
use tokio::{io::DuplexStream, net::TcpListener};

use crate::{
    Error, MountableService, Settings,
    service::{self, Backend, KnightRpcs},
};

/// The knight service with its workers. Mount its [`service`](Self::service) in a tonic server of
/// your own, or let it [`serve`](Self::serve) a port, with health checks and reflection.
///
/// Clones are the same server, so one can [`drain`](Self::drain) it or read its
/// [`metrics`](Self::metrics) while another serves.
#[derive(Clone)]
pub struct Server {
    runtime: runtime::Server,
}

impl Server {
    /// Starts the workers. No port is opened.
    ///
    /// # Errors
    ///
    /// If a setting makes no sense, the TLS files cannot be used, or the workers cannot be started.
    #[allow(
        clippy::unused_async,
        reason = "the public API is async, so that starting may come to wait"
    )]
    pub async fn new(settings: &Settings) -> Result<Self, Error> {
        settings.validate()?;
        let config = settings.runtime_config()?;
        let metrics = Metrics::new("knight", env!("CARGO_PKG_VERSION"));
        let backend = Arc::new(Backend::start(settings, &config.budget, &metrics)?);
        let rpcs = KnightRpcs { backend };
        let spec = ServiceSpec {
            service: KnightServiceServer::new(rpcs)
                .max_decoding_message_size(config.max_message_bytes),
            descriptors: knight_proto::FILE_DESCRIPTOR_SET,
            rejection_reasons: service::REJECTION_REASONS,
        };
        let runtime = runtime::Server::new(&config, metrics, spec).map_err(Error::from_runtime)?;
        Ok(Self { runtime })
    }

    /// The service, for `tonic::transport::Server::add_service` or to call with no socket. It keeps
    /// the workers alive, and shares its limits with every other service from this server.
    #[must_use]
    pub fn service(&self) -> MountableService {
        MountableService(self.runtime.tower_service())
    }

    /// Shuts the server down gracefully, whether it is mounted or serving. After the drain delay it
    /// takes no more calls or requests. This completes when the requests already taken have been
    /// answered, or after the grace period.
    pub async fn drain(&self) {
        self.runtime.drain().await;
    }

    /// The metrics in Prometheus' text format, to serve or to append to your own.
    #[must_use]
    pub fn metrics(&self) -> String {
        self.runtime.metrics().to_text()
    }

    /// Makes [`Self::serve`] also answer `/metrics` and `/health` in plain HTTP on this listener,
    /// and on any that were given before.
    #[must_use]
    pub fn with_metrics(self, listener: TcpListener) -> Self {
        self.runtime.add_admin_listener(listener);
        self
    }

    /// Adds a counter of your own to the metrics, as `NAME_total`.
    #[must_use]
    pub fn with_counter(
        self,
        name: &'static str,
        help: &'static str,
        read: impl Fn() -> u64 + Send + Sync + 'static,
    ) -> Self {
        self.runtime.metrics().register_external_counter(name, help, read);
        self
    }

    /// Returns a function that reloads the TLS files at once. [`Self::serve`] also notices by itself
    /// when they change.
    pub fn tls_reloader(&self) -> impl Fn() + Send + Sync + use<> {
        self.runtime.tls_reloader()
    }

    /// Opens a connection in memory and returns the caller's end. Needs a tokio runtime.
    #[must_use]
    pub fn connect_in_memory(&self) -> DuplexStream {
        self.runtime.connect_in_memory()
    }

    /// Serves until `shutdown` completes or a clone is drained, then drains within the delay and
    /// the grace period. Once this returns or is dropped, every connection is closed.
    pub async fn serve(self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        self.serve_all(vec![listener], shutdown).await;
    }

    /// Like [`Self::serve`], on several listeners, such as one for IPv4 and one for IPv6.
    pub async fn serve_all(self, listeners: Vec<TcpListener>, shutdown: impl Future<Output = ()>) {
        self.runtime.serve(listeners, shutdown).await;
    }

    /// Like [`Self::serve`], on a Unix socket.
    #[cfg(unix)]
    pub async fn serve_unix(
        self,
        listener: tokio::net::UnixListener,
        shutdown: impl Future<Output = ()>,
    ) {
        self.runtime.serve(listener, shutdown).await;
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("tls", &self.runtime.has_tls()).finish_non_exhaustive()
    }
}
