//! The request headers that gRPC defines: content type, timeout and encoding.

use std::time::Duration;

use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, Response, StatusCode,
    header::{ALLOW, CONTENT_TYPE},
};
use tonic::{Status, body::Body, metadata::MetadataValue};

use super::truncate;

static TIMEOUT: HeaderName = HeaderName::from_static("grpc-timeout");
static ENCODING: HeaderName = HeaderName::from_static("grpc-encoding");
const ACCEPT_ENCODING: &str = "grpc-accept-encoding";

/// The response to a request that is not gRPC, or `None` if it is. The response has an HTTP error
/// status, so that a stray HTTP health check never sees 200.
pub fn reject_non_grpc(request: &Request<Body>) -> Option<Response<()>> {
    let is_grpc = |kind: &HeaderValue| {
        matches!(kind.as_bytes().strip_prefix(b"application/grpc"), Some([] | [b'+' | b';', ..]))
    };
    let (code, problem) = if request.method() != Method::POST {
        (StatusCode::METHOD_NOT_ALLOWED, "this is a gRPC service: the method must be POST")
    } else if !request.headers().get(CONTENT_TYPE).is_some_and(is_grpc) {
        (StatusCode::UNSUPPORTED_MEDIA_TYPE, "the content type must be application/grpc")
    } else {
        return None;
    };
    let mut response = Status::internal(problem).into_http();
    *response.status_mut() = code;
    response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
    Some(response)
}

/// The `grpc-timeout` header, if there is one.
pub fn timeout(request: &Request<Body>) -> Result<Option<Duration>, Status> {
    let parse = |header: &HeaderValue| {
        parse_timeout(header.as_bytes())
            .ok_or_else(|| Status::invalid_argument("malformed grpc-timeout header"))
    };
    request.headers().get(&TIMEOUT).map(parse).transpose()
}

/// Returns whether the caller compresses its requests. If it does not, its offer to accept gzip is
/// removed: most libraries make that offer by default, and their users would not want the cost.
pub fn negotiate_gzip(headers: &mut HeaderMap) -> Result<bool, Status> {
    match headers.get(&ENCODING).map(HeaderValue::as_bytes) {
        None | Some(b"identity") => {
            headers.remove(ACCEPT_ENCODING);
            Ok(false)
        }
        Some(b"gzip") => Ok(true),
        Some(other) => {
            let message = format!("the encoding `{}` is not supported; gzip is", truncate(other));
            let mut status = Status::unimplemented(message);
            let accepted = MetadataValue::from_static("gzip,identity");
            status.metadata_mut().insert(ACCEPT_ENCODING, accepted);
            Err(status)
        }
    }
}

fn parse_timeout(header: &[u8]) -> Option<Duration> {
    let (unit, digits) = header.split_last()?;
    let unit = match unit {
        b'H' => Duration::from_hours(1),
        b'M' => Duration::from_mins(1),
        b'S' => Duration::from_secs(1),
        b'm' => Duration::from_millis(1),
        b'u' => Duration::from_micros(1),
        b'n' => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(str::from_utf8(digits).ok()?.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unit_of_a_timeout_is_understood() {
        for header in ["2H", "120M", "7200S", "7200000m"] {
            assert_eq!(parse_timeout(header.as_bytes()), Some(Duration::from_hours(2)));
        }
        assert_eq!(parse_timeout(b"5u"), Some(Duration::from_micros(5)));
        assert_eq!(parse_timeout(b"5n"), Some(Duration::from_nanos(5)));
    }

    #[test]
    fn a_malformed_timeout_is_rejected() {
        for header in ["", "S", "5", "5s", "-5S", "99999999999999999999H"] {
            assert_eq!(parse_timeout(header.as_bytes()), None, "{header}");
        }
    }
}
