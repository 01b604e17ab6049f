//! Sends a call's responses no faster than its caller reads them.
//!
//! This is where backpressure reaches the service: its stream of responses is not polled while an
//! earlier chunk is waiting for the caller.

use std::{
    future::poll_fn,
    mem,
    pin::pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::FutureExt;
use http::{HeaderMap, Response};
use http_body::Frame;
use http_body_util::BodyExt;
use tokio::sync::oneshot::{self, error::TryRecvError};
use tonic::{Status, body::Body};

use super::Call;
use crate::grpc::framing;

/// A long response is sent in chunks, so that a slow reader's progress shows.
const CHUNK_BYTES: usize = 64 * 1024;

/// The sending half of a stream, as a host provides it. Whatever is sent after the caller has
/// cancelled is discarded.
pub trait Responder: Send {
    /// Ready once the caller has cancelled or disconnected.
    fn poll_cancelled(&mut self, cx: &mut Context<'_>) -> Poll<()>;

    fn send_headers(&mut self, headers: Response<()>, end_of_stream: bool);

    /// The host drops `flushed` once it has written the data.
    fn send_data(&mut self, data: Bytes, flushed: oneshot::Sender<()>);

    fn send_trailers(&mut self, trailers: HeaderMap);

    /// Resets the stream and discards its unwritten data, if the host can.
    fn reset(&mut self);
}

pub struct ResponseSender<R> {
    responder: R,
    sent: Sent,
    /// The part of the current messages that has not been given to the host.
    unsent: Bytes,
    /// Closes when the host has written the latest chunk.
    chunk_in_flight: Option<oneshot::Receiver<()>>,
}

enum Sent {
    Nothing,
    Headers,
    Status,
}

impl<R: Responder> ResponseSender<R> {
    pub fn new(responder: R) -> Self {
        Self { responder, sent: Sent::Nothing, unsent: Bytes::new(), chunk_in_flight: None }
    }

    /// Sends the headers and messages of the service's response. Its status is returned rather than
    /// sent, since the call may have got another meanwhile.
    pub async fn send_response(
        &mut self,
        response: impl Future<Output = Response<Body>>,
        call: &Call,
    ) -> Result<Status, Status> {
        let (head, mut body) = unless_cancelled(&mut self.responder, response).await?.into_parts();
        if let Some(status) = status_in(&head.headers) {
            return Ok(status);
        }
        self.responder.send_headers(Response::from_parts(head, ()), false);
        self.sent = Sent::Headers;
        loop {
            let frame = unless_cancelled(&mut self.responder, body.frame()).await?.transpose()?;
            self.unsent = match frame.map(Frame::into_data) {
                Some(Ok(messages)) => messages,
                last => {
                    let trailers = last.and_then(|last| last.err()?.into_trailers().ok());
                    let status = trailers.as_ref().and_then(status_in);
                    return status.ok_or_else(|| Status::internal("the service gave no status"));
                }
            };
            call.method.metrics.sent.inc_by(framing::whole_messages(&self.unsent).count() as u64);
            while !self.unsent.is_empty() {
                self.flushed(call).await?;
                self.send_chunk(CHUNK_BYTES);
            }
        }
    }

    /// Sends the status, unless that has been done. A message that is half sent is completed first,
    /// or the caller's library would report a truncated message instead of the status.
    pub fn send_status(&mut self, status: &Status) {
        match mem::replace(&mut self.sent, Sent::Status) {
            Sent::Nothing => self.responder.send_headers(status.clone().into_http(), true),
            Sent::Headers => {
                if !self.unsent.is_empty() {
                    self.send_chunk(usize::MAX);
                }
                let mut trailers = HeaderMap::new();
                // This fails only for a status that cannot be a header, and all of ours can.
                _ = status.add_header(&mut trailers);
                self.responder.send_trailers(trailers);
            }
            Sent::Status => {}
        }
    }

    /// Completes when the host has written all the data that it was given.
    pub async fn flushed(&mut self, call: &Call) -> Result<(), Status> {
        if let Some(chunk) = &mut self.chunk_in_flight {
            _ = unless_cancelled(&mut self.responder, call.wait_for_caller(chunk)).await?;
            self.chunk_in_flight = None;
        }
        Ok(())
    }

    pub fn is_flushed(&mut self) -> bool {
        self.chunk_in_flight
            .as_mut()
            .is_none_or(|chunk| chunk.try_recv() != Err(TryRecvError::Empty))
    }

    pub fn reset(mut self) {
        self.responder.reset();
    }

    fn send_chunk(&mut self, max_bytes: usize) {
        let (flushed, in_flight) = oneshot::channel();
        let chunk = self.unsent.split_to(max_bytes.min(self.unsent.len()));
        self.responder.send_data(chunk, flushed);
        self.chunk_in_flight = Some(in_flight);
    }
}

/// The status of a call whose caller has cancelled or disconnected.
pub fn cancelled() -> Status {
    Status::cancelled("")
}

/// Runs `work` until the caller cancels. The cancel is checked first, because the work would
/// otherwise find its request truncated and report that as a failure.
async fn unless_cancelled<T>(
    responder: &mut impl Responder,
    work: impl Future<Output = T>,
) -> Result<T, Status> {
    let mut work = pin!(work);
    poll_fn(|cx| match responder.poll_cancelled(cx) {
        Poll::Ready(()) => Poll::Ready(Err(cancelled())),
        Poll::Pending => work.poll_unpin(cx).map(Ok),
    })
    .await
}

fn status_in(headers: &HeaderMap) -> Option<Status> {
    // Parsing a `Status` copies the headers, which the common case can do without.
    match headers.get(Status::GRPC_STATUS)? {
        code if code == "0" => Some(Status::ok("")),
        _ => Status::from_header_map(headers),
    }
}
