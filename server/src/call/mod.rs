//! What every call goes through, whatever its method: admission, deadline, accounting.
//!
//! tonic's own timeouts and concurrency limits stop applying once a handler has returned its
//! stream, so these follow a call through both of its bodies to the end.

mod budget;
mod deadline;
mod framing;
mod gzip;
mod inbound;
mod method;
mod outbound;
mod record;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use http::{Request, Response};
use prometheus_client::metrics::gauge::Gauge;
use tokio::time;
use tonic::{Status, body::Body, service::Routes};
use tower::ServiceExt;
use tracing::{Instrument, info_span};

pub use self::deadline::exceeded as deadline_exceeded;
use self::{
    budget::{Budget, Reservation},
    inbound::Inbound,
    method::Method,
    outbound::Outbound,
    record::Record,
};
use crate::{
    Settings,
    limit::{Limit, Slot},
    metrics::Metrics,
    transport::{Deadline, Inbox, Peer, Visit},
};

/// Health checks that get in past the limit on streams: a busy server is still healthy.
const SPARE_PROBES: usize = 64;

/// One admitted call. Handlers find it in their request's extensions.
pub struct Call {
    pub deadline: Option<Instant>,
    pub reservation: Reservation,
    owes_answers: AtomicBool,
    _slot: Slot,
    _visit: Visit,
}

impl Call {
    /// A caller that is waiting for answers is not idle.
    pub fn set_owes_answers(&self, owes: bool) {
        self.owes_answers.store(owes, Ordering::Relaxed);
    }
}

/// Admits calls and hands them to their service.
pub struct Gate {
    routes: Routes,
    streams: Limit,
    probes: Limit,
    budget: Arc<Budget>,
    max_message_bytes: usize,
    idle_timeout: Duration,
    metrics: Arc<Metrics>,
}

impl Gate {
    pub fn new(routes: Routes, settings: &Settings, metrics: Arc<Metrics>) -> Self {
        Self {
            routes: routes.prepare(),
            streams: Limit::new(settings.max_streams as usize, metrics.open_streams.clone()),
            probes: Limit::new(SPARE_PROBES, Gauge::default()),
            budget: Arc::new(Budget::new(settings.work_budget, metrics.reserved_bytes.clone())),
            max_message_bytes: settings.max_message_bytes(),
            idle_timeout: settings.idle_timeout,
            metrics,
        }
    }

    pub async fn handle(&self, peer: &Arc<Peer>, mut request: Request<Inbox>) -> Response<Body> {
        let method = Method::at(request.uri().path());
        let span = info_span!("call", method = method.name(), peer = peer.name());
        let record = Record::begin(method, Arc::clone(&self.metrics), span.clone());
        let call = match self.admit(peer, method, &request) {
            Ok(call) => Arc::new(call),
            Err(refusal) => return record.end_with(refusal),
        };

        request.extensions_mut().insert(Arc::clone(&call));
        let is_gzip = request.headers().get("grpc-encoding").is_some_and(|name| name == "gzip");
        if !is_gzip {
            // Most libraries offer gzip unasked. Only a caller that compresses wants to pay for it.
            request.headers_mut().remove("grpc-accept-encoding");
        }
        let request = request
            .map(|inbox| Inbound::new(inbox, is_gzip, self, method, peer, Arc::clone(&call)));

        let response = self.routes.clone().oneshot(request).instrument(span);
        let Ok(mut response) = match call.deadline {
            None => response.await,
            Some(deadline) => match time::timeout_at(deadline.into(), response).await {
                Ok(response) => response,
                Err(_) => return record.end_with(deadline::exceeded()),
            },
        };
        if let Some(deadline) = call.deadline {
            response.extensions_mut().insert(Deadline(deadline));
        }
        match Status::from_header_map(response.headers()) {
            Some(status) => record.end_with(status),
            None => response.map(|body| Body::new(Outbound::new(body, record, peer, call))),
        }
    }

    fn admit(
        &self,
        peer: &Arc<Peer>,
        method: &Method,
        request: &Request<Inbox>,
    ) -> Result<Call, Status> {
        let visit = peer.visit()?;
        let spare = || if method.is_probe { self.probes.take() } else { None };
        let slot = self.streams.take().or_else(spare).ok_or_else(|| {
            let most = self.streams.most();
            Status::unavailable(format!(
                "the server has its limit of {most} open streams (--max-streams)"
            ))
        })?;
        Ok(Call {
            deadline: deadline::of(request.headers())?,
            reservation: Reservation::new(Arc::clone(&self.budget)),
            owes_answers: AtomicBool::new(false),
            _slot: slot,
            _visit: visit,
        })
    }
}

fn closing() -> Status {
    Status::unavailable("the server is shutting down")
}
