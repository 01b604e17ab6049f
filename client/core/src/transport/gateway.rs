//! Makes sense of responses that a proxy has written, or has cut short.
//!
//! Left to itself, tonic would decode an error page as a message, and would report a stream that
//! was cut in the middle of one as a fault of the server.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use bytes::Bytes;
use http::{HeaderMap, Response, StatusCode, header::CONTENT_TYPE};
use http_body::Frame;
use tonic::{
    Code, Status,
    body::Body,
    metadata::{MetadataMap, MetadataValue},
};

use crate::error::PUSHBACK;

const DETAILS: &str = "grpc-status-details-bin";

/// The response if it is gRPC's, and otherwise the status that it amounts to.
pub fn screen(mut response: Response<Body>) -> Result<Response<Body>, Status> {
    drop_unreadable_details(response.headers_mut());
    if response.headers().contains_key(Status::GRPC_STATUS) {
        return Ok(response);
    }
    let content_type = response.headers().get(CONTENT_TYPE);
    let is_grpc = content_type.is_some_and(|it| it.as_bytes().starts_with(b"application/grpc"));
    if is_grpc && response.status() == StatusCode::OK {
        return Ok(response.map(|body| Body::new(UpToStatus { body, has_ended: false })));
    }
    Err(status_of(response.status()))
}

/// The codes are those of gRPC's mapping of HTTP statuses.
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

/// tonic panics on details that are not base64.
fn drop_unreadable_details(headers: &mut HeaderMap) {
    if headers.contains_key(DETAILS) {
        let metadata = MetadataMap::from_headers(headers.clone());
        if metadata.get_bin(DETAILS).is_some_and(|details| details.to_bytes().is_err()) {
            headers.remove(DETAILS);
        }
    }
}

/// A failure of the transport.
pub fn lost(cause: String) -> Status {
    let mut status = Status::unavailable("the connection was lost");
    status.set_source(Arc::new(io::Error::other(cause)));
    status
}

/// A body that fails unless it ends with the status `OK`.
struct UpToStatus {
    body: Body,
    has_ended: bool,
}

impl http_body::Body for UpToStatus {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let mut frame = ready!(Pin::new(&mut self.body).poll_frame(cx)).transpose()?;
        if frame.as_ref().is_some_and(Frame::is_data) {
            return Poll::Ready(frame.map(Ok));
        }
        self.has_ended = true;
        let status = frame.as_mut().and_then(Frame::trailers_mut).and_then(|trailers| {
            drop_unreadable_details(trailers);
            Status::from_header_map(trailers)
        });
        Poll::Ready(match status {
            Some(status) if status.code() == Code::Ok => frame.map(Ok),
            Some(status) => Some(Err(status)),
            None => Some(Err(lost("the response was cut short".into()))),
        })
    }
}
