//! Plain HTTP: `/metrics` for Prometheus, and `/health` for probes that speak neither gRPC nor TLS.

use std::{
    collections::VecDeque,
    convert::Infallible,
    future,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use http::{HeaderValue, Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::{encoding::text, metrics::counter::Counter, registry::Registry};
use tokio::{net::TcpListener, time};
use tokio_util::task::AbortOnDropHandle;

use crate::transport;

const MAX_SCRAPES: usize = 64;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);
const TEXT: &str = "text/plain";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// What the endpoint shows.
pub struct Pages {
    pub registry: Registry,
    pub is_serving: AtomicBool,
}

pub async fn serve(listener: TcpListener, pages: &Arc<Pages>, accept_errors: &Counter) {
    let mut scrapes: VecDeque<AbortOnDropHandle<_>> = VecDeque::new();
    loop {
        let (socket, _) = transport::accept(&listener, accept_errors).await;
        scrapes.retain(|scrape| !scrape.is_finished());
        if scrapes.len() >= MAX_SCRAPES {
            // Waiting for it instead would let silent sockets fail a health check.
            scrapes.pop_front();
        }
        let pages = Arc::clone(pages);
        let service = service_fn(move |request| {
            future::ready(Ok::<_, Infallible>(respond(&request, &pages)))
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        let scrape = tokio::spawn(time::timeout(SCRAPE_TIMEOUT, connection));
        scrapes.push_back(AbortOnDropHandle::new(scrape));
    }
}

fn respond(request: &Request<Incoming>, pages: &Pages) -> Response<String> {
    let mut metrics = String::new();
    let (status, kind, body) = match request.uri().path() {
        "/health" if pages.is_serving.load(Ordering::Relaxed) => {
            (StatusCode::OK, TEXT, "SERVING\n".into())
        }
        "/health" => (StatusCode::SERVICE_UNAVAILABLE, TEXT, "NOT_SERVING\n".into()),
        "/metrics" if text::encode(&mut metrics, &pages.registry).is_ok() => {
            (StatusCode::OK, OPEN_METRICS, metrics)
        }
        _ => (StatusCode::NOT_FOUND, TEXT, "try /metrics or /health\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
