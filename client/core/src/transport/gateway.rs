//! Turns what a proxy does in place of gRPC into a status: an HTTP error page, or a lost connection.

use std::{io, sync::Arc};

use http::{StatusCode, header::CONTENT_TYPE, response::Parts};
use tonic::{Code, Status, metadata::MetadataValue};

/// The header of a status that gives the milliseconds to wait before a retry. Any value that is not
/// such a number forbids a retry.
pub const PUSHBACK: &str = "grpc-retry-pushback-ms";

/// Fails with the status that a response amounts to, unless it begins a stream of gRPC messages.
pub fn expect_grpc(head: &Parts) -> Result<(), Status> {
    let content_type = head.headers.get(CONTENT_TYPE);
    let is_grpc = content_type.is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"));
    if is_grpc && head.status == StatusCode::OK { Ok(()) } else { Err(status_of(head.status)) }
}

/// The codes follow gRPC's mapping of HTTP statuses. An HTTP status that a retry cannot change gets a
/// negative pushback.
fn status_of(http: StatusCode) -> Status {
    let (code, meaning) = match http.as_u16() {
        300..400 => (Code::Unknown, "the proxy redirects the call, as to a login page"),
        400 => (Code::Internal, "the proxy could not make sense of the request"),
        401 => (Code::Unauthenticated, "the proxy wants credentials, or other ones"),
        403 => (Code::PermissionDenied, "the proxy does not allow this caller"),
        404 => (Code::Unimplemented, "there is no knight service at this address"),
        408 => (Code::Unknown, "the proxy tired of waiting for the request"),
        413 => (Code::Unknown, "the proxy limits the size of a whole stream"),
        421 => (Code::Unknown, "the proxy does not serve this name on this connection"),
        429 => (Code::Unavailable, "the proxy has too many requests"),
        431 => (Code::Unknown, "the headers are too large"),
        502..=504 => (Code::Unavailable, "the proxy has no replica that answers"),
        500.. => (Code::Unknown, "the proxy failed"),
        _ => (Code::Unknown, "the reply is not gRPC"),
    };
    let mut status = Status::new(code, format!("HTTP {http}: {meaning}"));
    if !matches!(http.as_u16(), 408 | 421 | 429 | 500..) {
        status.metadata_mut().insert(PUSHBACK, MetadataValue::from_static("-1"));
    }
    status
}

/// A failure of the transport, which differs from a status of the server in having a source.
pub fn connection_lost(cause: String) -> Status {
    let mut status = Status::unavailable("the connection was lost");
    status.set_source(Arc::new(io::Error::other(cause)));
    status
}
