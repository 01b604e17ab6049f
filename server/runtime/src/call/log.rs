//! The line that is logged when a call ends.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use tonic::{Code, Status};
use tracing::{Level, debug, enabled, error, field, info, info_span};

use super::Call;
use crate::grpc::truncate;

static REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
static TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

/// The headers by which a call can be found in other systems' logs.
pub struct CallLog {
    request_id: Option<HeaderValue>,
    traceparent: Option<HeaderValue>,
}

impl CallLog {
    pub fn new(headers: &HeaderMap) -> Self {
        Self {
            request_id: headers.get(&REQUEST_ID).cloned(),
            traceparent: headers.get(&TRACEPARENT).cloned(),
        }
    }

    /// `is_aggregated` means that the call is counted in a periodic summary of rejections.
    pub fn write(&self, call: &Call, status: &Status, duration: Duration, is_aggregated: bool) {
        // Any other ending is a success or the caller's own doing, and can come with every call.
        let is_notable = matches!(
            status.code(),
            Code::DeadlineExceeded
                | Code::ResourceExhausted
                | Code::Unavailable
                | Code::Internal
                | Code::Unknown
        );
        let is_routine = is_aggregated || !is_notable;
        if is_routine && !enabled!(Level::DEBUG) {
            return;
        }
        // The span is made only now, since it costs more than a small call and most calls log nothing.
        let span = &info_span!(
            "call",
            method = call.method.name,
            peer = call.peer.to_string(),
            request_id = self.request_id.as_ref().map(|id| truncate(id.as_bytes())),
            trace_id = self.traceparent.as_ref().and_then(trace_id),
        );
        let code = field::debug(status.code());
        let reason = status.message();
        let took = duration.as_secs_f64();
        match status.code() {
            _ if is_routine => debug!(parent: span, code, reason, took, "call ended"),
            Code::Internal => error!(parent: span, code, reason, took, "call failed"),
            _ => info!(parent: span, code, reason, took, "call failed"),
        }
    }
}

/// The trace id in a W3C `traceparent` header, whose form is `VERSION-TRACE-PARENT-FLAGS`.
fn trace_id(traceparent: &HeaderValue) -> Option<&str> {
    let id = traceparent.to_str().ok()?.split('-').nth(1)?;
    (id.len() == 32 && id.bytes().all(|digit| digit.is_ascii_hexdigit())).then_some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_well_formed_trace_id_is_taken() {
        let id = "0123456789abcdef0123456789abcdef";
        let header = |text: String| HeaderValue::try_from(text).unwrap();
        assert_eq!(trace_id(&header(format!("00-{id}-0123456789abcdef-01"))), Some(id));
        for text in [id.into(), format!("00-{id}0-1-01"), format!("00-{}-1-01", "g".repeat(32))] {
            assert_eq!(trace_id(&header(text)), None);
        }
    }
}
