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
use tokio::{sync::oneshot, task};
use tonic::{Status, body::Body};

use super::Call;
use crate::grpc::{framing, gzip, headers::Encodings};

/// A long response is sent in chunks, so that a slow reader's progress shows.
const CHUNK_BYTES: usize = 64 * 1024;

/// The sending half of a stream, as a host provides it. Whatever is sent after the caller has
/// cancelled is discarded.
pub trait Responder: Send {
    /// Ready once the caller has cancelled or disconnected.
    fn poll_cancelled(&mut self, cx: &mut Context<'_>) -> Poll<()>;

    fn send_headers(&mut self, headers: Response<()>, end_of_stream: bool);

    /// The host signals `flushed` once it has written the data, or drops it if it discards the data.
    fn send_data(&mut self, data: Bytes, flushed: oneshot::Sender<()>);

    fn send_trailers(&mut self, trailers: HeaderMap);

    /// Resets the stream and discards its unwritten data, if the host can.
    fn reset(&mut self);
}

pub struct ResponseSender<R> {
    responder: R,
    encodings: Encodings,
    sent: Sent,
    /// The part of the current messages that has not been given to the host.
    unsent: Bytes,
    last_chunk: Chunk,
}

/// What the host has been given.
enum Sent {
    Nothing,
    Headers,
    Status,
}

/// What has become of the latest chunk that the host was given.
enum Chunk {
    Queued(oneshot::Receiver<()>),
    Flushed,
    Discarded,
}

impl<R: Responder> ResponseSender<R> {
    pub fn new(responder: R, encodings: Encodings) -> Self {
        Self {
            responder,
            encodings,
            sent: Sent::Nothing,
            unsent: Bytes::new(),
            last_chunk: Chunk::Flushed,
        }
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
        self.send_headers(Response::from_parts(head, ()), false);
        self.sent = Sent::Headers;
        loop {
            let frame = unless_cancelled(&mut self.responder, body.frame()).await?.transpose()?;
            match frame.map(Frame::into_data) {
                Some(Ok(messages)) => self.send_messages(messages, call).await?,
                last => {
                    let trailers = last.and_then(|last| last.err()?.into_trailers().ok());
                    let status = trailers.as_ref().and_then(status_in);
                    return status.ok_or_else(|| Status::internal("the service gave no status"));
                }
            }
        }
    }

    /// Sends the status, unless that has been done. A message that is half sent is completed first,
    /// or the caller's library would report a truncated message instead of the status.
    pub fn send_status(&mut self, status: &Status) {
        match mem::replace(&mut self.sent, Sent::Status) {
            Sent::Nothing => self.send_headers(status.clone().into_http(), true),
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

    /// Completes when the host has written all the data that it was given, and fails if it never will.
    pub async fn flushed(&mut self, call: &Call) -> Result<(), Status> {
        if let Chunk::Queued(flushed) = &mut self.last_chunk {
            let outcome =
                unless_cancelled(&mut self.responder, call.wait_for_caller(flushed)).await?;
            self.last_chunk = if outcome.is_ok() { Chunk::Flushed } else { Chunk::Discarded };
        }
        if self.is_flushed() { Ok(()) } else { Err(cancelled()) }
    }

    /// Whether the host has written all the data that it was given.
    pub fn is_flushed(&mut self) -> bool {
        if let Chunk::Queued(flushed) = &mut self.last_chunk {
            self.last_chunk = match flushed.try_recv() {
                Ok(()) => Chunk::Flushed,
                Err(oneshot::error::TryRecvError::Closed) => Chunk::Discarded,
                Err(oneshot::error::TryRecvError::Empty) => return false,
            };
        }
        matches!(self.last_chunk, Chunk::Flushed)
    }

    pub fn reset(&mut self) {
        self.responder.reset();
        self.last_chunk = Chunk::Discarded;
    }

    fn send_headers(&mut self, mut response: Response<()>, end_of_stream: bool) {
        self.encodings.announce(response.headers_mut());
        self.responder.send_headers(response, end_of_stream);
    }

    /// Sends a run of whole messages. tonic makes a run about 32 KiB long, or one long message.
    async fn send_messages(&mut self, messages: Bytes, call: &Call) -> Result<(), Status> {
        let count = framing::whole_messages(&messages).count();
        self.unsent = if self.encodings.gzip_responses {
            // The connection's task may be waiting for this thread, with other calls' responses.
            task::yield_now().await;
            gzip::compress_messages(&messages)
        } else {
            messages
        };
        call.method.metrics.sent.inc_by(count as u64);
        while !self.unsent.is_empty() {
            self.flushed(call).await?;
            self.send_chunk(CHUNK_BYTES);
        }
        Ok(())
    }

    fn send_chunk(&mut self, max_bytes: usize) {
        let (flushed, queued) = oneshot::channel();
        let chunk = self.unsent.split_to(max_bytes.min(self.unsent.len()));
        self.responder.send_data(chunk, flushed);
        self.last_chunk = Chunk::Queued(queued);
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
