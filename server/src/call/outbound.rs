//! A call's response body. It ends the call at its deadline, and notes how the call ended.

use std::{
    iter,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
    time::Instant,
};

use bytes::Bytes;
use futures_util::FutureExt;
use http::HeaderMap;
use http_body::{Body as _, Frame};
use prometheus_client::metrics::counter::Counter;
use tokio::time::{self, Sleep};
use tokio_util::sync::WaitForCancellationFutureOwned;
use tonic::{Status, body::Body};

use super::{Call, deadline, framing::Framing, method::Endless, record::Record};
use crate::transport::Peer;

pub struct Outbound {
    body: Body,
    record: Record,
    call: Arc<Call>,
    sent: Counter,
    deadline: Option<Pin<Box<Sleep>>>,
    closing: Option<Pin<Box<WaitForCancellationFutureOwned>>>,
}

impl Outbound {
    pub fn new(body: Body, record: Record, peer: &Peer, call: Arc<Call>) -> Self {
        Self {
            body,
            sent: record.metrics.sent.get_or_create_owned(&record.method.labels),
            deadline: call.deadline.map(|deadline| Box::pin(time::sleep_until(deadline.into()))),
            closing: (record.method.endless == Some(Endless::Responses)).then(|| peer.closing()),
            record,
            call,
        }
    }

    fn poll_body(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.deadline.as_mut().is_some_and(|deadline| deadline.poll_unpin(cx).is_ready()) {
            return Poll::Ready(Some(trailers(&deadline::exceeded())));
        }
        let _entered = self.record.span.enter();
        let polled = Pin::new(&mut self.body).poll_frame(cx);
        if polled.is_pending()
            && self.closing.as_mut().is_some_and(|closing| closing.poll_unpin(cx).is_ready())
        {
            return Poll::Ready(Some(trailers(&super::closing())));
        }
        polled
    }

    fn send(&self, data: Bytes) -> Bytes {
        // tonic's frames hold whole messages.
        let (mut framing, mut rest) = (Framing::default(), &data[..]);
        self.sent.inc_by(iter::from_fn(|| framing.next_prefix(&mut rest)).count() as u64);
        Bytes::from_owner(Unsent { data, _call: Arc::clone(&self.call) })
    }
}

impl http_body::Body for Outbound {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        if self.record.status.is_some() {
            return Poll::Ready(None);
        }
        self.poll_body(cx).map_ok(|frame| {
            self.record.status = frame.trailers_ref().and_then(Status::from_header_map);
            frame.map_data(|data| self.send(data))
        })
    }
}

impl Drop for Outbound {
    fn drop(&mut self) {
        // A caller that does not read cannot be told, and its stream is reset instead.
        if self.call.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.record.status.get_or_insert_with(deadline::exceeded);
        }
    }
}

/// Bytes that wait for a slow reader still count against the limits, even after the last answer.
struct Unsent {
    data: Bytes,
    _call: Arc<Call>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.data
    }
}

fn trailers(status: &Status) -> Result<Frame<Bytes>, Status> {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers)?;
    Ok(Frame::trailers(trailers))
}
