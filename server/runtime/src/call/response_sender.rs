//! A call's responses, on their way to the caller as fast as it takes them.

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

use super::framing;
use crate::call::Call;

/// A long response leaves in pieces, so that a slow reader's progress shows.
const PIECE: usize = 64 * 1024;

/// A host's end of a stream. What is sent after the caller has gone is dropped.
pub trait Responder: Send {
    /// Ready once the caller has cancelled or disconnected.
    fn poll_gone(&mut self, cx: &mut Context<'_>) -> Poll<()>;

    fn send_headers(&mut self, headers: Response<()>, is_end: bool);

    /// `unsent` is to be dropped once the data has left.
    fn send_data(&mut self, data: Bytes, unsent: oneshot::Sender<()>);

    fn send_trailers(&mut self, trailers: HeaderMap);

    /// Drops what has not left, if the host can.
    fn reset(&mut self);
}

pub struct Responses<R> {
    responder: R,
    sent: Sent,
    /// What the host has not been given of the messages that are being sent.
    rest: Bytes,
    /// Closes when the latest piece has left.
    on_its_way: Option<oneshot::Receiver<()>>,
}

enum Sent {
    Nothing,
    Headers,
    Status,
}

impl<R: Responder> Responses<R> {
    pub fn new(responder: R) -> Self {
        Self { responder, sent: Sent::Nothing, rest: Bytes::new(), on_its_way: None }
    }

    /// Sends all of a service's response but its status, which it returns.
    pub async fn send(
        &mut self,
        response: impl Future<Output = Response<Body>>,
        call: &Call,
    ) -> Result<Status, Status> {
        let (head, mut body) = unless_gone(&mut self.responder, response).await?.into_parts();
        if let Some(status) = status_in(&head.headers) {
            return Ok(status);
        }
        self.responder.send_headers(Response::from_parts(head, ()), false);
        self.sent = Sent::Headers;
        loop {
            let frame = unless_gone(&mut self.responder, body.frame()).await?.transpose()?;
            self.rest = match frame.map(Frame::into_data) {
                Some(Ok(messages)) => messages,
                last => {
                    let trailers = last.and_then(|last| last.err()?.into_trailers().ok());
                    let status = trailers.as_ref().and_then(status_in);
                    return status.ok_or_else(|| Status::internal("the service gave no status"));
                }
            };
            call.method.series.sent.inc_by(framing::whole_messages(&self.rest).count() as u64);
            while !self.rest.is_empty() {
                self.taken(call).await?;
                self.send_piece(PIECE);
            }
        }
    }

    /// Sends the status, unless that has been done. It follows whole messages, or the caller's
    /// library would report a broken one instead.
    pub fn finish(&mut self, status: &Status) {
        match mem::replace(&mut self.sent, Sent::Status) {
            Sent::Nothing => self.responder.send_headers(status.clone().into_http(), true),
            Sent::Headers => {
                if !self.rest.is_empty() {
                    self.send_piece(usize::MAX);
                }
                let mut trailers = HeaderMap::new();
                // Only a status that could not be a header fails, and each of ours can.
                _ = status.add_header(&mut trailers);
                self.responder.send_trailers(trailers);
            }
            Sent::Status => {}
        }
    }

    /// Completes when all that has been sent has left.
    pub async fn taken(&mut self, call: &Call) -> Result<(), Status> {
        if let Some(piece) = &mut self.on_its_way {
            _ = unless_gone(&mut self.responder, call.waiting_for_caller(piece)).await?;
            self.on_its_way = None;
        }
        Ok(())
    }

    pub fn are_taken(&mut self) -> bool {
        self.on_its_way.as_mut().is_none_or(|piece| piece.try_recv() != Err(TryRecvError::Empty))
    }

    pub fn reset(mut self) {
        self.responder.reset();
    }

    fn send_piece(&mut self, most: usize) {
        let (unsent, on_its_way) = oneshot::channel();
        self.responder.send_data(self.rest.split_to(most.min(self.rest.len())), unsent);
        self.on_its_way = Some(on_its_way);
    }
}

pub fn caller_has_gone() -> Status {
    Status::cancelled("")
}

/// The caller comes first, or the work would find its request cut short and report a failure.
async fn unless_gone<T>(
    responder: &mut impl Responder,
    work: impl Future<Output = T>,
) -> Result<T, Status> {
    let mut work = pin!(work);
    poll_fn(|cx| match responder.poll_gone(cx) {
        Poll::Ready(()) => Poll::Ready(Err(caller_has_gone())),
        Poll::Pending => work.poll_unpin(cx).map(Ok),
    })
    .await
}

fn status_in(headers: &HeaderMap) -> Option<Status> {
    // Reading a `Status` copies the headers.
    match headers.get(Status::GRPC_STATUS)? {
        code if code == "0" => Some(Status::ok("")),
        _ => Status::from_header_map(headers),
    }
}
