//! The sending end of an HTTP/2 stream.

use std::task::{Context, Poll};

use bytes::Bytes;
use h2::{Reason, SendStream, server::SendResponse};
use http::{HeaderMap, Response};
use tokio::sync::oneshot;

use crate::middleware::Responder;

/// Sending fails only on a stream that is over, which [`Responder::poll_gone`] reports.
pub struct StreamResponder {
    start: SendResponse<Bytes>,
    /// Once the headers have been sent.
    stream: Option<SendStream<Bytes>>,
}

/// h2 drops this when it has written the last of it.
struct Unsent {
    data: Bytes,
    _until_written: oneshot::Sender<()>,
}

impl StreamResponder {
    pub fn new(start: SendResponse<Bytes>) -> Self {
        Self { start, stream: None }
    }
}

impl Responder for StreamResponder {
    fn poll_gone(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        match &mut self.stream {
            Some(stream) => stream.poll_reset(cx).map(drop),
            None => self.start.poll_reset(cx).map(drop),
        }
    }

    fn send_headers(&mut self, headers: Response<()>, is_end: bool) {
        self.stream = self.start.send_response(headers, is_end).ok();
    }

    fn send_data(&mut self, data: Bytes, unsent: oneshot::Sender<()>) {
        if let Some(stream) = &mut self.stream {
            _ = stream.send_data(Bytes::from_owner(Unsent { data, _until_written: unsent }), false);
        }
    }

    fn send_trailers(&mut self, trailers: HeaderMap) {
        if let Some(stream) = &mut self.stream {
            _ = stream.send_trailers(trailers);
        }
    }

    /// Only `REFUSED_STREAM` would reach the caller as `UNAVAILABLE`, but that one promises that
    /// nothing was processed (RFC 9113, section 8.7).
    fn reset(&mut self) {
        self.start.send_reset(Reason::CANCEL);
    }
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}
