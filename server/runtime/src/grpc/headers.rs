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
static ACCEPT_ENCODING: HeaderName = HeaderName::from_static("grpc-accept-encoding");

const SUPPORTED: &str = "gzip,identity";

/// The response to a request that is not gRPC, or `None` if it is. The response has an HTTP error
/// status, so that a stray HTTP health check never sees 200.
pub fn reject_non_grpc(request: &Request<Body>) -> Option<Response<()>> {
    let is_grpc = |kind: &HeaderValue| {
        let without_parameters = kind.as_bytes().split(|&byte| byte == b';').next();
        matches!(without_parameters, Some(b"application/grpc" | b"application/grpc+proto"))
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

/// Which of a call's messages may be compressed.
#[derive(Clone, Copy, Default)]
pub struct Encodings {
    pub gzip_requests: bool,
    pub gzip_responses: bool,
}

impl Encodings {
    /// Reads the encoding headers and removes them, since the service sees only plain messages.
    ///
    /// Responses are compressed only for a caller that compresses its requests. Most libraries offer
    /// to accept gzip by default, and their users would not want the cost.
    pub fn negotiate(headers: &mut HeaderMap) -> Result<Self, Status> {
        let accepted = headers.remove(&ACCEPT_ENCODING);
        match headers.remove(&ENCODING).as_ref().map(HeaderValue::as_bytes) {
            None | Some(b"identity") => Ok(Self::default()),
            Some(b"gzip") => {
                let accepted = accepted.as_ref().and_then(|list| list.to_str().ok()).unwrap_or("");
                let gzip_responses = accepted.split(',').any(|name| name.trim() == "gzip");
                Ok(Self { gzip_requests: true, gzip_responses })
            }
            Some(other) => {
                let message =
                    format!("the encoding `{}` is not supported; gzip is", truncate(other));
                let mut status = Status::unimplemented(message);
                status
                    .metadata_mut()
                    .insert(ACCEPT_ENCODING.as_str(), MetadataValue::from_static(SUPPORTED));
                Err(status)
            }
        }
    }

    /// Adds the encoding headers to a response. gRPC requires a server that has received gzip to
    /// say that it accepts gzip.
    pub fn announce(self, headers: &mut HeaderMap) {
        if self.gzip_requests {
            headers.insert(&ACCEPT_ENCODING, HeaderValue::from_static(SUPPORTED));
        }
        if self.gzip_responses {
            headers.insert(&ENCODING, HeaderValue::from_static("gzip"));
        }
    }
}

/// Whether a request names an encoding, so that serving it may involve compression.
pub fn has_encoding(headers: &HeaderMap) -> bool {
    headers.get(&ENCODING).is_some_and(|encoding| encoding != "identity")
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
