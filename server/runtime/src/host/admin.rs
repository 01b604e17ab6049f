//! Plain HTTP: `/metrics` for Prometheus, and `/health` for probes that speak neither gRPC nor TLS.

use std::{collections::VecDeque, convert::Infallible, future, sync::Arc, time::Duration};

use http::{
    HeaderValue, Request, Response, StatusCode,
    header::{ACCEPT, CONTENT_TYPE},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::prometheus_text;
use tokio::{net::TcpListener, time};
use tokio_util::task::AbortOnDropHandle;

use super::listener;
use crate::{metrics::Metrics, shutdown::Shutdown};

const MAX_SCRAPES: usize = 64;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);
const TEXT: &str = "text/plain";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn serve(
    listeners: Vec<TcpListener>,
    metrics: &Arc<Metrics>,
    shutdown: &Shutdown,
) -> Infallible {
    let mut scrapes: VecDeque<AbortOnDropHandle<_>> = VecDeque::new();
    loop {
        let (socket, _) = listener::accept(&listeners, &metrics.accept_errors).await;
        scrapes.retain(|scrape| !scrape.is_finished());
        if scrapes.len() >= MAX_SCRAPES {
            // The oldest is dropped. Waiting for it would let silent sockets fail a health check.
            scrapes.pop_front();
        }
        let metrics = Arc::clone(metrics);
        let announced = shutdown.announced.clone();
        let service = service_fn(move |request| {
            future::ready(Ok::<_, Infallible>(respond(
                &request,
                &metrics,
                announced.is_cancelled(),
            )))
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        let scrape = tokio::spawn(time::timeout(SCRAPE_TIMEOUT, connection));
        scrapes.push_back(AbortOnDropHandle::new(scrape));
    }
}

fn respond(request: &Request<Incoming>, metrics: &Metrics, is_draining: bool) -> Response<String> {
    let accepted = request.headers().get(ACCEPT).and_then(|accept| accept.to_str().ok());
    let (status, content_type, body) = match request.uri().path() {
        "/health" if !is_draining => (StatusCode::OK, TEXT, "SERVING\n".into()),
        // HAProxy takes 404 for "let it finish", and any other failure for "it is dead".
        "/health" if request.uri().query() == Some("draining=404") => {
            (StatusCode::NOT_FOUND, TEXT, "NOT_SERVING\n".into())
        }
        "/health" => (StatusCode::SERVICE_UNAVAILABLE, TEXT, "NOT_SERVING\n".into()),
        "/metrics"
            if accepted.is_some_and(|types| types.contains("application/openmetrics-text")) =>
        {
            (StatusCode::OK, OPEN_METRICS, metrics.to_open_metrics())
        }
        "/metrics" => (StatusCode::OK, prometheus_text::CONTENT_TYPE, metrics.to_text()),
        _ => (StatusCode::NOT_FOUND, TEXT, "try /metrics or /health\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
