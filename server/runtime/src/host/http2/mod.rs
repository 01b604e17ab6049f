//! An HTTP/2 connection: its settings, and the streams that arrive on it.

use std::{
    pin::pin,
    sync::Arc,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::{
    FutureExt, StreamExt,
    future::{self, BoxFuture},
    stream::FuturesUnordered,
};
use h2::{
    Ping, RecvStream,
    server::{Builder, Connection},
};
use http::Request;
use http_body_util::Full;
use tokio::{
    io::{self, AsyncRead, AsyncWrite, Join, ReadHalf, WriteHalf},
    sync::oneshot,
    time,
};
use tonic::body::Body;

use super::{
    heartbeat::{Heartbeat, MAX_BEATS},
    inbox::Inbox,
    rationed::{Meter, Rationed},
    respond::StreamResponder,
    window::StreamWindow,
};
use crate::{
    budget::{Account, Places},
    settings::Settings,
};

/// Nearly the largest there is, so that stalled streams cannot starve the others.
const CONNECTION_WINDOW: u32 = u32::MAX / 2 - MAX_BEATS;

const MAX_FRAME_SIZE: u32 = 64 * 1024;
const MAX_HEADER_BYTES: u32 = 16 * 1024;

/// Streams past the limit that are let in, so that they get a status and not a silent wait.
const SPARE_STREAMS: u32 = 64;

/// Frames may still come for a call that has ended. h2 ignores them for this many calls and for
/// this long, and after that holds them against the connection.
const ENDED_CALLS: (usize, Duration) = (1024, Duration::from_secs(30));

/// How long a stream is kept for a caller that is still sending when its call has ended. Dropping
/// it sends a reset, and HAProxy then discards the answers and the status that it has buffered.
const LINGER: Duration = Duration::from_secs(2);

/// Pings at the start, which measure the round trip. Any one of them may be held up.
const FIRST_PINGS: u32 = 3;

const PING_TIMEOUT: Duration = Duration::from_mins(1);

pub fn builder(settings: &Settings) -> Builder {
    let streams = settings.max_streams.saturating_add(SPARE_STREAMS);
    let mut builder = Builder::new();
    builder
        .initial_window_size(u32::try_from(settings.stream_window.as_u64()).unwrap_or(u32::MAX))
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME_SIZE)
        .max_header_list_size(MAX_HEADER_BYTES)
        // This guards against unread small frames, and h2 never refunds those of a call that has
        // ended. None pile up here: each ration's frames are moved out before the next is read.
        .data_frame_budget(usize::MAX)
        .max_concurrent_reset_streams(ENDED_CALLS.0)
        .reset_stream_duration(ENDED_CALLS.1)
        .max_concurrent_streams(streams)
        // A caller may cancel all its calls at once. The default takes 21 for an attack.
        .max_pending_accept_reset_streams(streams as usize);
    builder
}

/// A new stream.
pub struct Arrival {
    pub request: Request<Body>,
    pub responder: StreamResponder,
    pub account: Arc<Account>,
    /// To be dropped when the call has ended. `None` if the whole request has come already.
    pub in_use: Option<oneshot::Sender<()>>,
}

type Io<T> = Heartbeat<Join<Rationed<ReadHalf<T>>, WriteHalf<T>>>;

pub struct Http2<T> {
    connection: Connection<Io<T>, Bytes>,
    meter: Arc<Meter>,
    window: Arc<StreamWindow>,
    window_size: usize,
    lingering: Arc<Places>,
    /// What runs in the connection's own task: filling inboxes, and small calls.
    chores: FuturesUnordered<BoxFuture<'static, ()>>,
}

impl<T: AsyncRead + AsyncWrite> Http2<T> {
    /// Waits for the peer's preface.
    pub async fn start(
        builder: &Builder,
        io: T,
        window: StreamWindow,
        lingering: Arc<Places>,
    ) -> io::Result<Self> {
        let ((reader, writer), meter) = (io::split(io), Arc::default());
        let io = Heartbeat::new(io::join(Rationed::new(reader, Arc::clone(&meter)), writer));
        let connection = builder.handshake(io).await.map_err(|error| {
            let problem = "the peer does not speak HTTP/2, or expects TLS";
            error.into_io().unwrap_or_else(|| io::Error::new(io::ErrorKind::InvalidData, problem))
        })?;
        let (window_size, window) = (window.first, Arc::new(window));
        Ok(Self {
            connection,
            meter,
            window,
            window_size,
            lingering,
            chores: FuturesUnordered::new(),
        })
    }

    /// Drives the connection until it closes. It may be dropped and called again.
    pub async fn serve(
        &mut self,
        mut answer: impl FnMut(Arrival) -> BoxFuture<'static, ()>,
    ) -> Result<(), h2::Error> {
        future::poll_fn(|cx| {
            self.meter.renew_ration();
            self.fit_window();
            while let Poll::Ready(stream) = self.connection.poll_accept(cx)? {
                let Some((request, responder)) = stream else { return Poll::Ready(Ok(())) };
                let (head, frames) = request.into_parts();
                let account = Account::for_call(&self.window.budget);
                let (body, in_use) = self.body_of(frames, &account, cx);
                let (request, is_whole) = (Request::from_parts(head, body), in_use.is_none());
                let responder = StreamResponder::new(responder);
                let call = answer(Arrival { request, responder, account, in_use });
                // A request that came whole is small, and costs less to answer than to hand over.
                if is_whole {
                    self.chores.push(call);
                } else {
                    tokio::spawn(call);
                }
            }
            while self.chores.poll_next_unpin(cx) == Poll::Ready(Some(())) {}
            Poll::Pending
        })
        .await
    }

    fn body_of(
        &mut self,
        mut frames: RecvStream,
        account: &Arc<Account>,
        cx: &mut Context<'_>,
    ) -> (Body, Option<oneshot::Sender<()>>) {
        let mut arrived = Vec::new();
        while let Poll::Ready(Some(Ok(frame))) = frames.poll_data(cx) {
            arrived.extend_from_slice(&frame);
        }
        if frames.is_end_stream() {
            _ = frames.flow_control().release_capacity(arrived.len());
            return (Body::new(Full::new(Bytes::from(arrived))), None);
        }
        let (inbox, fill) = Inbox::open(&arrived, frames, Arc::clone(&self.window), account);
        let ((in_use, ended), lingering) = (oneshot::channel(), Arc::clone(&self.lingering));
        let linger = async move {
            _ = ended.await;
            if let Some(_place) = lingering.take_free() {
                time::sleep(LINGER).await;
            }
        };
        self.chores.push(Box::pin(async {
            future::select(pin!(fill), pin!(linger)).await;
        }));
        (Body::new(inbox), Some(in_use))
    }

    fn fit_window(&mut self) {
        let wanted = self.window.wanted(self.window_size);
        let size = u32::try_from(wanted).unwrap_or(u32::MAX);
        // This fails until the peer has acknowledged the last change.
        if wanted != self.window_size && self.connection.set_initial_window_size(size).is_ok() {
            self.window_size = wanted;
        }
    }

    /// Pings the peer, and completes when it leaves one unanswered and sends nothing else either.
    pub fn silence(&mut self, between_pings: Duration) -> BoxFuture<'static, ()> {
        let (pings, meter, window) =
            (self.connection.ping_pong(), self.meter.clone(), self.window.clone());
        async move {
            let Some(mut pings) = pings else { return future::pending().await };
            for count in 1_u64.. {
                let (sent, mut read) = (Instant::now(), meter.bytes_read());
                let mut pong = pin!(pings.ping(Ping::opaque()));
                // On a slow link the reply waits behind the peer's data.
                while time::timeout(PING_TIMEOUT, &mut pong).await.is_err() {
                    if read == meter.bytes_read() {
                        return;
                    }
                    read = meter.bytes_read();
                }
                window.note_round_trip(sent.elapsed());
                if count >= FIRST_PINGS.into() {
                    time::sleep(between_pings).await;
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
