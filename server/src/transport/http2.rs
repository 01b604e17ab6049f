//! An HTTP/2 connection: its settings, and the streams that arrive on it.

use std::{future, task::Poll, time::Duration};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use h2::{
    Ping,
    server::{Builder, Connection, SendResponse},
};
use http::Request;
use tokio::{
    io::{self, AsyncRead, AsyncWrite, Join, ReadHalf, WriteHalf},
    time,
};

use super::{
    Inbox,
    rationed::{RATION, Rationed, Renewal},
};
use crate::Settings;

/// The largest there is, so that stalled streams cannot starve the others.
const CONNECTION_WINDOW: u32 = u32::MAX / 2;

const MAX_FRAME_SIZE: u32 = 64 * 1024;
const MAX_HEADER_BYTES: u32 = 16 * 1024;

/// h2 charges up to 256 for each unread frame, and drops the connection past this. A frame takes
/// ten bytes or more, and each ration's frames are moved to inboxes before the next is read.
const FRAME_BUDGET: usize = 2 * 256 * RATION / 10;

/// Streams past the limit that are let in, so that they get a status and not a silent wait.
const SPARE_STREAMS: u32 = 64;

const PING_TIMEOUT: Duration = Duration::from_mins(1);

pub fn builder(settings: &Settings) -> Builder {
    let streams = settings.max_streams.saturating_add(SPARE_STREAMS);
    let window = u32::try_from(settings.stream_window.as_u64()).unwrap_or(u32::MAX);
    let mut builder = Builder::new();
    builder
        .initial_window_size(window.min(CONNECTION_WINDOW))
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME_SIZE)
        .max_header_list_size(MAX_HEADER_BYTES)
        .data_frame_budget(FRAME_BUDGET)
        // A stream queues a frame only when its last has left, so small ones cannot pile up.
        .max_send_buffer_size(1)
        .max_concurrent_streams(streams)
        // A caller may cancel all its calls at once. The default takes 21 for an attack.
        .max_pending_accept_reset_streams(streams as usize);
    builder
}

pub struct Http2<T> {
    connection: Connection<Join<Rationed<ReadHalf<T>>, WriteHalf<T>>, Bytes>,
    renewal: Renewal,
    filling: FuturesUnordered<BoxFuture<'static, ()>>,
}

impl<T: AsyncRead + AsyncWrite> Http2<T> {
    /// Waits for the peer's preface.
    pub async fn start(builder: &Builder, io: T) -> io::Result<Self> {
        let (reader, writer) = io::split(io);
        let (reader, renewal) = Rationed::new(reader);
        let connection = builder.handshake(io::join(reader, writer)).await.map_err(|error| {
            let problem = "the peer does not speak HTTP/2, or expects TLS";
            error.into_io().unwrap_or_else(|| io::Error::new(io::ErrorKind::InvalidData, problem))
        })?;
        Ok(Self { connection, renewal, filling: FuturesUnordered::new() })
    }

    /// Drives the connection until it closes. It may be dropped and called again.
    pub async fn serve(
        &mut self,
        on_stream: impl Fn(Request<Inbox>, SendResponse<Bytes>),
    ) -> Result<(), h2::Error> {
        future::poll_fn(|cx| {
            self.renewal.grant();
            while let Poll::Ready(stream) = self.connection.poll_accept(cx)? {
                let Some((request, responder)) = stream else { return Poll::Ready(Ok(())) };
                let (head, frames) = request.into_parts();
                let (inbox, fill) = Inbox::open(frames);
                self.filling.push(fill.boxed());
                on_stream(Request::from_parts(head, inbox), responder);
            }
            while self.filling.poll_next_unpin(cx) == Poll::Ready(Some(())) {}
            Poll::Pending
        })
        .await
    }

    /// Completes when the peer leaves a ping unanswered.
    pub fn silence(&mut self, between_pings: Duration) -> BoxFuture<'static, ()> {
        let pings = self.connection.ping_pong();
        async move {
            let Some(mut pings) = pings else { return future::pending().await };
            loop {
                time::sleep(between_pings).await;
                if time::timeout(PING_TIMEOUT, pings.ping(Ping::opaque())).await.is_err() {
                    return;
                }
            }
        }
        .boxed()
    }

    /// Tells the peer to open no more streams. The connection closes after the last.
    pub fn go_away(&mut self) {
        self.connection.graceful_shutdown();
    }
}
