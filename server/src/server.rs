//! The parts, put together.

use std::{
    future,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use knight_proto::v1::knight_service_server::{KnightServiceServer, SERVICE_NAME};
use prometheus_client::registry::Registry;
use tokio::{io::DuplexStream, net::TcpListener, time};
use tonic::{codec::CompressionEncoding::Gzip, service::Routes};
use tonic_health::{ServingStatus, server::HealthReporter};
use tracing::{info, warn};

use crate::{
    Error, Settings,
    call::Gate,
    metrics::{
        Metrics,
        endpoint::{self, Pages},
    },
    service::Knight,
    transport::{self, Connections, tls},
};

/// The buffer in each direction of a connection in memory.
const PIPE_BYTES: usize = 256 * 1024;

/// The knight service with its workers, health checks and reflection.
pub struct Server {
    connections: Arc<Connections>,
    health: HealthReporter,
    pages: Arc<Pages>,
    metrics: Arc<Metrics>,
    metrics_listener: Option<TcpListener>,
    drain_delay: Duration,
    grace_period: Duration,
}

impl Server {
    /// Starts the workers. No port is opened.
    ///
    /// # Errors
    ///
    /// If the TLS files cannot be used, or the workers cannot be started.
    pub async fn new(settings: &Settings) -> Result<Self, Error> {
        let tls = tls::acceptor(settings)?;
        let mut registry = Registry::default();
        let metrics = Arc::new(Metrics::new(&mut registry));
        let (health, health_service) = tonic_health::server::health_reporter();
        health.set_service_status(SERVICE_NAME, ServingStatus::Serving).await;

        let knight = KnightServiceServer::new(Knight::start(settings, &metrics)?)
            .max_decoding_message_size(settings.max_message_bytes())
            .accept_compressed(Gzip)
            .send_compressed(Gzip);
        let mut routes = Routes::new(knight).add_service(health_service.accept_compressed(Gzip));
        if !settings.no_reflection {
            routes = with_reflection(routes).map_err(|error| Error::Reflection(error.into()))?;
        }

        let gate = Gate::new(routes, settings, Arc::clone(&metrics));
        Ok(Self {
            connections: Arc::new(Connections::new(
                gate,
                tls,
                settings,
                metrics.open_connections.clone(),
            )),
            health,
            pages: Arc::new(Pages { registry, is_serving: true.into() }),
            metrics,
            metrics_listener: None,
            drain_delay: settings.drain_delay,
            grace_period: settings.grace_period,
        })
    }

    /// Has [`Self::serve`] also answer plain HTTP, `/metrics` and `/health`, on this listener.
    #[must_use]
    pub fn with_metrics(mut self, listener: TcpListener) -> Self {
        self.metrics_listener = Some(listener);
        self
    }

    /// Opens a connection in memory and returns the caller's end. Needs a tokio runtime.
    #[must_use]
    pub fn connect_in_memory(&self) -> DuplexStream {
        let (caller, served) = tokio::io::duplex(PIPE_BYTES);
        self.connections.spawn(served, "memory".into());
        caller
    }

    /// Serves until `shutdown` completes, then drains within the delay and the grace period.
    pub async fn serve(mut self, listener: TcpListener, shutdown: impl Future<Output = ()>) {
        let metrics_listener = self.metrics_listener.take();
        let serve_metrics = async {
            match metrics_listener {
                Some(listener) => {
                    endpoint::serve(listener, &self.pages, &self.metrics.accept_errors).await;
                }
                None => future::pending().await,
            }
        };
        let serve_calls = async {
            tokio::select! {
                () = self.accept(listener) => {}
                () = self.announce(shutdown) => {}
            }
            if time::timeout(self.grace_period, self.connections.drain()).await.is_err() {
                warn!("connections were still open at the end of the grace period");
            }
        };
        tokio::select! {
            () = serve_calls => info!("stopped"),
            () = serve_metrics => {}
        }
    }

    async fn accept(&self, listener: TcpListener) {
        loop {
            let (socket, address) = transport::accept(&listener, &self.metrics.accept_errors).await;
            self.connections.spawn(socket, address.to_string());
        }
    }

    /// Waits for `shutdown`, then gives balancers time to see that the server is going.
    async fn announce(&self, shutdown: impl Future<Output = ()>) {
        shutdown.await;
        self.pages.is_serving.store(false, Ordering::Relaxed);
        for service in ["", SERVICE_NAME] {
            self.health.set_service_status(service, ServingStatus::NotServing).await;
        }
        info!(delay = ?self.drain_delay, grace = ?self.grace_period, "shutting down");
        time::sleep(self.drain_delay).await;
    }
}

fn with_reflection(routes: Routes) -> Result<Routes, tonic_reflection::server::Error> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(knight_proto::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
            // With these, grpcurl can print error details.
            .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
    };
    // ghz before 0.117 knows only v1alpha.
    Ok(routes
        .add_service(reflection().build_v1()?.accept_compressed(Gzip))
        .add_service(reflection().build_v1alpha()?.accept_compressed(Gzip)))
}
