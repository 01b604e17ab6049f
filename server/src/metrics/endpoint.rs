//! `GET /metrics`, for Prometheus.

use std::{convert::Infallible, future, sync::Arc, time::Duration};

use http::{HeaderValue, Request, Response, StatusCode, header::CONTENT_TYPE};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::{encoding::text, metrics::counter::Counter, registry::Registry};
use tokio::{net::TcpListener, task::JoinSet, time};

use crate::transport;

const MAX_SCRAPES: usize = 16;
const SCRAPE_TIMEOUT: Duration = Duration::from_secs(5);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn serve(listener: TcpListener, registry: Arc<Registry>, accept_errors: Counter) {
    let mut scrapes = JoinSet::new();
    loop {
        if scrapes.len() >= MAX_SCRAPES {
            scrapes.join_next().await;
        }
        let (socket, _) = transport::accept(&listener, &accept_errors).await;
        let registry = Arc::clone(&registry);
        let service = service_fn(move |request| {
            future::ready(Ok::<_, Infallible>(respond(&request, &registry)))
        });
        let connection =
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(socket), service);
        scrapes.spawn(time::timeout(SCRAPE_TIMEOUT, connection));
    }
}

fn respond(request: &Request<Incoming>, registry: &Registry) -> Response<String> {
    let mut response = Response::new(String::new());
    if request.uri().path() != "/metrics" {
        *response.status_mut() = StatusCode::NOT_FOUND;
    } else if text::encode(response.body_mut(), registry).is_ok() {
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(OPEN_METRICS));
    } else {
        *response.status_mut() = StatusCode::INTERNAL_SERVER_ERROR;
    }
    response
}
