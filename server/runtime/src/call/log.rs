//! A call's line in the log.

use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use tonic::{Code, Status};
use tracing::{Level, debug, enabled, error, field, info, info_span};

use super::Call;

static REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
static TRACEPARENT: HeaderName = HeaderName::from_static("traceparent");

pub struct LogLine {
    request_id: Option<HeaderValue>,
    traceparent: Option<HeaderValue>,
}

impl LogLine {
    pub fn new(headers: &HeaderMap) -> Self {
        let [request_id, traceparent] =
            [&REQUEST_ID, &TRACEPARENT].map(|name| headers.get(name).cloned());
        Self { request_id, traceparent }
    }

    pub fn write(&self, call: &Call, status: &Status, took: Duration, is_summed_up: bool) {
        // With `SolveOne`, these happen once a case.
        let is_routine = is_summed_up
            || matches!(status.code(), Code::Ok | Code::Cancelled | Code::InvalidArgument);
        if is_routine && !enabled!(Level::DEBUG) {
            return;
        }
        // Made only now, since a span costs more than a look-up and most calls log nothing.
        let span = &info_span!(
            "call",
            method = call.method.name,
            peer = call.peer.to_string(),
            request_id = self.request_id.as_ref().map(|id| excerpt(id.as_bytes())),
            trace_id = self.traceparent.as_ref().and_then(trace_id),
        );
        let (code, reason, took) =
            (field::debug(status.code()), status.message(), took.as_secs_f64());
        match status.code() {
            _ if is_routine => debug!(parent: span, code, reason, took, "call ended"),
            Code::Internal => error!(parent: span, code, reason, took, "call failed"),
            _ => info!(parent: span, code, reason, took, "call failed"),
        }
    }
}

/// The start of a caller's text, for a log or a status.
pub fn excerpt(text: &[u8]) -> String {
    const MAX_BYTES: usize = 128;
    let start = String::from_utf8_lossy(&text[..text.len().min(MAX_BYTES)]).into_owned();
    if text.len() > MAX_BYTES { start + "..." } else { start }
}

/// The second part of W3C's `VERSION-TRACE-PARENT-FLAGS`.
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
