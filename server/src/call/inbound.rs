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
    framing::{Framing, Prefix},
    method::{Endless, Method},
};
use crate::transport::{Inbox, Peer};

/// The most that gzip can shrink anything.
const MAX_COMPRESSION: usize = 1032;

pub struct Inbound {
    inbox: Inbox,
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
        gate: &Gate,
        method: &Method,
        peer: &Peer,
        call: Arc<Call>,
    ) -> Self {
        Self {
            inbox,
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
            if let Err(refusal) = self.afford(&prefix) {
                self.refusal = Some(refusal);
                data.truncate(data.len() - rest.len() - 1);
                break;
            }
            messages += 1;
        }
        self.received.inc_by(messages);
        data
    }

    fn afford(&self, &Prefix { compressed, length }: &Prefix) -> Result<(), Status> {
        let most = self.max_message_bytes;
        if length > most {
            return Err(Status::resource_exhausted(format!(
                "the request has {length} bytes, and the limit is {most} (--max-message-size)"
            )));
        }
        let inflated =
            if compressed { length.saturating_mul(MAX_COMPRESSION).min(most) } else { 0 };
        // A buffer doubles as it grows.
        self.call.reservation.cover_reading(length.saturating_add(inflated).saturating_mul(2))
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
        let Poll::Ready(piece) = self.inbox.poll_piece(cx) else {
            return self.poll_idle(cx).map(|idle| Some(Err(idle)));
        };
        self.idle = None;
        Poll::Ready(piece.map(|piece| Ok(Frame::data(self.screen(piece)))))
    }
}
