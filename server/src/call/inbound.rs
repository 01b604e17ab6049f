//! A call's request body. It ends with an error when a message is too large or cannot be afforded,
//! when the caller is idle, and at shutdown. Earlier messages still get through.

use std::{
    pin::Pin,
    sync::{Arc, atomic::Ordering},
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use futures_util::FutureExt;
use http_body::{Body, Frame};
use prometheus_client::metrics::counter::Counter;
use tokio::time::{self, Sleep};
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::Status;

use super::{
    Call, Gate,
    framing::Framing,
    gzip::Gunzip,
    method::{Endless, Method},
};
use crate::transport::{Inbox, Peer};

pub struct Inbound {
    inbox: Inbox,
    /// Present if the caller compresses.
    gunzip: Option<Gunzip>,
    call: Arc<Call>,
    framing: Framing,
    received: Counter,
    max_message_bytes: usize,
    refusal: Option<Status>,
    closing: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
    idle_timeout: Duration,
    /// Runs while both sides have nothing to say.
    idle: Option<Pin<Box<Sleep>>>,
}

impl Inbound {
    pub(super) fn new(
        inbox: Inbox,
        is_gzip: bool,
        gate: &Gate,
        method: &Method,
        peer: &Peer,
        call: Arc<Call>,
    ) -> Self {
        Self {
            inbox,
            gunzip: is_gzip.then(Gunzip::default),
            call,
            framing: Framing::default(),
            received: gate.metrics.received.get_or_create_owned(&method.labels),
            max_message_bytes: gate.max_message_bytes,
            refusal: None,
            closing: (method.endless == Some(Endless::Requests)).then(|| peer.closing()),
            idle_timeout: gate.idle_timeout,
            idle: None,
        }
    }

    /// Cuts `data` short of the first message that is refused, before tonic makes room for it.
    fn screen(&mut self, mut data: Bytes) -> Bytes {
        let (mut rest, mut messages) = (&data[..], 0);
        while let Some(prefix) = self.framing.next_prefix(&mut rest) {
            if let Err(refusal) = self.afford(prefix.length) {
                self.refusal = Some(refusal);
                data.truncate(data.len() - rest.len() - 1);
                break;
            }
            messages += 1;
        }
        self.received.inc_by(messages);
        data
    }

    fn afford(&self, length: usize) -> Result<(), Status> {
        let most = self.max_message_bytes;
        if length > most {
            return Err(Status::resource_exhausted(format!(
                "the request is over the limit of {most} bytes (--max-message-size)"
            )));
        }
        // A buffer doubles as it grows, and a compressed request passes through two.
        let buffers = 1 + usize::from(self.gunzip.is_some());
        self.call.reservation.cover_reading(length.saturating_mul(2 * buffers))
    }

    /// The next bytes of the request, uncompressed.
    fn poll_plain(&mut self, cx: &Context<'_>) -> Poll<Result<Option<Bytes>, Status>> {
        loop {
            if let Some(length) = self.gunzip.as_ref().and_then(Gunzip::next_length) {
                self.afford(length)?;
            }
            let Some(gunzip) = &mut self.gunzip else { return self.inbox.poll_piece(cx) };
            if let Some(message) = gunzip.next_message(self.max_message_bytes)? {
                return Poll::Ready(Ok(Some(message)));
            }
            match ready!(self.inbox.poll_piece(cx))? {
                Some(piece) => gunzip.push(&piece),
                None => return Poll::Ready(Ok(gunzip.leftover())),
            }
            self.idle = None;
        }
    }

    fn poll_idle(&mut self, cx: &mut Context<'_>) -> Poll<Status> {
        if self.call.owes_answers.load(Ordering::Relaxed) {
            self.idle = None;
            return Poll::Pending;
        }
        let timeout = self.idle_timeout;
        ready!(self.idle.get_or_insert_with(|| Box::pin(time::sleep(timeout))).poll_unpin(cx));
        let timeout = humantime::format_duration(timeout);
        Poll::Ready(Status::unavailable(format!("no request came for {timeout} (--idle-timeout)")))
    }
}

impl Body for Inbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if let Some(refusal) = self.refusal.take() {
            return Poll::Ready(Some(Err(refusal)));
        }
        if self.closing.as_mut().is_some_and(|closing| closing.poll_unpin(cx).is_ready()) {
            return Poll::Ready(Some(Err(super::closing())));
        }
        let Poll::Ready(piece) = self.poll_plain(cx)? else {
            return self.poll_idle(cx).map(|idle| Some(Err(idle)));
        };
        self.idle = None;
        Poll::Ready(piece.map(|piece| Ok(Frame::data(self.screen(piece)))))
    }
}
