//! A call's entry in the logs and metrics.

use std::{sync::Arc, time::Instant};

use http::Response;
use tonic::{Code, Status, body::Body};
use tracing::{Span, debug, error, info};

use super::method::Method;
use crate::metrics::Metrics;

/// Written when it is dropped, so that a cancelled call is counted too.
pub struct Record {
    pub method: &'static Method,
    pub metrics: Arc<Metrics>,
    pub span: Span,
    /// `None` until the server has ended the call.
    pub status: Option<Status>,
    began: Instant,
}

impl Record {
    pub fn begin(method: &'static Method, metrics: Arc<Metrics>, span: Span) -> Self {
        metrics.started.get_or_create(&method.labels).inc();
        Self { method, metrics, span, status: None, began: Instant::now() }
    }

    /// Ends a call that has sent no response.
    pub fn end_with(mut self, status: Status) -> Response<Body> {
        self.status = Some(status.clone());
        status.into_http()
    }
}

impl Drop for Record {
    fn drop(&mut self) {
        let took = self.began.elapsed();
        let (code, reason) = self
            .status
            .as_ref()
            .map_or((Code::Cancelled, ""), |status| (status.code(), status.message()));
        self.metrics.call_ended(&self.method.labels, code, took);
        let span = &self.span;
        match code {
            // With `SolveOne`, these happen once a case.
            Code::Ok | Code::Cancelled | Code::InvalidArgument => {
                debug!(parent: span, ?code, reason, ?took, "call ended");
            }
            Code::Internal => error!(parent: span, ?code, reason, ?took, "call failed"),
            _ => info!(parent: span, ?code, reason, ?took, "call failed"),
        }
    }
}
