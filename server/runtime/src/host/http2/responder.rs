//! The sending half of an HTTP/2 stream.

use std::task::{Context, Poll};

use bytes::{Buf, Bytes};
use h2::{Reason, SendStream, server::SendResponse};
use http::{HeaderMap, Response};
use tokio::sync::oneshot;

use crate::call::Responder;

/// Errors from h2 are ignored here. Sending fails only on a stream that has been closed, which
/// [`Responder::poll_cancelled`] reports.
pub struct StreamResponder {
    response: SendResponse<Chunk>,
    /// `None` until the headers have been sent.
    body: Option<SendStream<Chunk>>,
}

/// Data that is queued in h2. It signals when h2 has taken its last byte for writing.
pub struct Chunk {
    data: Bytes,
    flushed: Option<oneshot::Sender<()>>,
}

impl StreamResponder {
    pub fn new(response: SendResponse<Chunk>) -> Self {
        Self { response, body: None }
    }
}

impl Responder for StreamResponder {
    fn poll_cancelled(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        match &mut self.body {
            Some(body) => body.poll_reset(cx).map(drop),
            None => self.response.poll_reset(cx).map(drop),
        }
    }

    fn send_headers(&mut self, headers: Response<()>, end_of_stream: bool) {
        self.body = self.response.send_response(headers, end_of_stream).ok();
    }

    fn send_data(&mut self, data: Bytes, flushed: oneshot::Sender<()>) {
        if let Some(body) = &mut self.body {
            _ = body.send_data(Chunk { data, flushed: Some(flushed) }, false);
        }
    }

    fn send_trailers(&mut self, trailers: HeaderMap) {
        if let Some(body) = &mut self.body {
            _ = body.send_trailers(trailers);
        }
    }

    /// The caller sees `CANCELLED`. Only `REFUSED_STREAM` would reach it as `UNAVAILABLE`, but that
    /// code promises that nothing was processed (RFC 9113, section 8.7).
    fn reset(&mut self) {
        self.response.send_reset(Reason::CANCEL);
    }
}

impl Buf for Chunk {
    fn remaining(&self) -> usize {
        self.data.len()
    }

    fn chunk(&self) -> &[u8] {
        &self.data
    }

    fn advance(&mut self, count: usize) {
        self.data.advance(count);
        if let Some(flushed) = self.flushed.take_if(|_| self.data.is_empty()) {
            _ = flushed.send(());
        }
    }
}
