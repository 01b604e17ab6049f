//! An HTTP/2 connection on top of h2: its settings, and the streams that arrive on it.
//!
//! After its [`preface`], the socket is wrapped in a [`read_budget`] and a [`heartbeat`]. Each stream gets a
//! [`receive_buffer`] and a [`responder`], and the [`window`] of all of them grows with the link's
//! bandwidth-delay product. [`keepalive`] detects a dead peer.

mod heartbeat;
mod keepalive;
mod preface;
mod read_budget;
mod receive_buffer;
mod responder;
mod window;

use std::{
    pin::pin,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{
    FutureExt, StreamExt,
    future::{self, BoxFuture},
    stream::FuturesUnordered,
};
use h2::{
    RecvStream,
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

use self::{
    heartbeat::{Heartbeat, MAX_HEARTBEATS},
    read_budget::{BudgetedReader, ReadBudget},
    receive_buffer::ReceiveBuffer,
    responder::{Chunk, StreamResponder},
    window::WindowTuner,
};
use crate::{
    config::Config,
    grpc::headers,
    limits::{Account, Budget, ConcurrencyLimit},
};

/// The connection window is nearly the largest possible, so that stalled streams cannot use it up
/// and starve the others. The stream windows bound memory instead.
const CONNECTION_WINDOW: u32 = u32::MAX / 2 - MAX_HEARTBEATS;

const MAX_FRAME_SIZE: u32 = 64 * 1024;
const MAX_HEADER_BYTES: u32 = 16 * 1024;

/// HTTP/2's own limit on streams is this much higher than ours. A call past our limit then gets a
/// status, where the caller's library would otherwise queue it in silence.
const EXTRA_STREAMS: u32 = 64;

/// Frames may still arrive for a stream that we have reset. h2 ignores them for this many streams
/// and for this long, and after that treats them as protocol errors.
const MAX_RESET_STREAMS: usize = 1024;
const RESET_STREAM_DURATION: Duration = Duration::from_secs(30);

/// How long a stream is kept open if its caller is still sending when the call ends. Dropping the
/// stream resets it, and HAProxy then discards the responses and the status that it has buffered.
const LINGER_TIMEOUT: Duration = Duration::from_secs(2);

/// What the HTTP/2 connections of a server share.
pub struct Http2Server {
    builder: Builder,
    initial_window: usize,
    budget: Arc<Budget>,
    lingering_streams: Arc<ConcurrencyLimit>,
}

pub struct Http2Connection<T> {
    connection: Connection<Socket<T>, Chunk>,
    read_budget: Arc<ReadBudget>,
    window: Arc<WindowTuner>,
    window_size: usize,
    lingering_streams: Arc<ConcurrencyLimit>,
    /// The futures that run in the connection's own task: small calls, and those that fill receive
    /// buffers.
    inline_tasks: FuturesUnordered<BoxFuture<'static, ()>>,
}

type Socket<T> = Heartbeat<Join<BudgetedReader<preface::Checked<ReadHalf<T>>>, WriteHalf<T>>>;

pub struct IncomingStream {
    pub request: Request<Body>,
    pub responder: StreamResponder,
    pub account: Arc<Account>,
    /// To be dropped when the call has ended. `None` if the whole request has arrived already.
    pub call_guard: Option<oneshot::Sender<()>>,
}

impl Http2Server {
    pub fn new(config: &Config, budget: &Arc<Budget>) -> Self {
        let max_streams = config.max_streams.saturating_add(EXTRA_STREAMS);
        let mut builder = Builder::new();
        builder
            .initial_window_size(config.stream_window_bytes)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(MAX_FRAME_SIZE)
            .max_header_list_size(MAX_HEADER_BYTES)
            // This budget guards against unread small frames, but h2 never refunds those of a call
            // that has ended. It is not needed here, where the read budget keeps them from piling up.
            .data_frame_budget(usize::MAX)
            .max_concurrent_reset_streams(MAX_RESET_STREAMS)
            .reset_stream_duration(RESET_STREAM_DURATION)
            .max_concurrent_streams(max_streams)
            // A caller may cancel all its calls at once. By default, h2 closes the connection
            // once more than 20 streams have been reset before they were accepted.
            .max_pending_accept_reset_streams(max_streams as usize);
        Self {
            builder,
            initial_window: config.stream_window_bytes as usize,
            budget: Arc::clone(budget),
            lingering_streams: ConcurrencyLimit::new(max_streams as usize),
        }
    }

    /// Waits for the peer's connection preface.
    pub async fn handshake<T: AsyncRead + AsyncWrite>(
        &self,
        io: T,
    ) -> io::Result<Http2Connection<T>> {
        let (reader, mut writer) = io::split(io);
        let reader = preface::check(reader, &mut writer).await?;
        let read_budget: Arc<ReadBudget> = Arc::default();
        let reader = BudgetedReader::new(reader, Arc::clone(&read_budget));
        let socket = Heartbeat::new(io::join(reader, writer));
        let connection = self.builder.handshake(socket).await;
        let connection =
            connection.map_err(|it| it.into_io().unwrap_or_else(preface::not_http2))?;
        Ok(Http2Connection {
            connection,
            read_budget,
            window: Arc::new(WindowTuner::new(self.initial_window, Arc::clone(&self.budget))),
            window_size: self.initial_window,
            lingering_streams: Arc::clone(&self.lingering_streams),
            inline_tasks: FuturesUnordered::new(),
        })
    }
}

impl<T: AsyncRead + AsyncWrite> Http2Connection<T> {
    /// Drives the connection until it closes, and runs the future that `start_call` makes of each
    /// stream. This is cancel safe: it may be dropped and called again.
    pub async fn serve(
        &mut self,
        mut start_call: impl FnMut(IncomingStream) -> BoxFuture<'static, ()>,
    ) -> Result<(), h2::Error> {
        future::poll_fn(|cx| {
            self.read_budget.refill();
            self.resize_window();
            while let Poll::Ready(stream) = self.connection.poll_accept(cx)? {
                let Some((request, responder)) = stream else { return Poll::Ready(Ok(())) };
                let (head, frames) = request.into_parts();
                let account = Account::for_call(&self.window.budget);
                let (body, call_guard) = self.request_body(frames, &account, cx);
                // A request that arrived whole is small, and spawning a task would cost more than
                // answering it. But compression would hold up the connection's other calls.
                let runs_inline = call_guard.is_none() && !headers::has_encoding(&head.headers);
                let request = Request::from_parts(head, body);
                let responder = StreamResponder::new(responder);
                let call = start_call(IncomingStream { request, responder, account, call_guard });
                if runs_inline {
                    self.inline_tasks.push(call);
                } else {
                    tokio::spawn(call);
                }
            }
            while self.inline_tasks.poll_next_unpin(cx) == Poll::Ready(Some(())) {}
            Poll::Pending
        })
        .await
    }

    /// Pings the peer at this interval, and completes if the peer is dead.
    pub fn keepalive(&mut self, interval: Duration) -> BoxFuture<'static, ()> {
        let Some(pings) = self.connection.ping_pong() else { return future::pending().boxed() };
        keepalive::run(pings, interval, self.read_budget.clone(), self.window.clone()).boxed()
    }

    /// Tells the peer to open no more streams. The connection closes after the last has ended.
    pub fn go_away(&mut self) {
        self.connection.graceful_shutdown();
    }

    /// A new stream's body, and its [`IncomingStream::call_guard`].
    fn request_body(
        &mut self,
        mut frames: RecvStream,
        account: &Arc<Account>,
        cx: &mut Context<'_>,
    ) -> (Body, Option<oneshot::Sender<()>>) {
        let mut received = Vec::new();
        while let Poll::Ready(Some(Ok(frame))) = frames.poll_data(cx) {
            received.extend_from_slice(&frame);
        }
        if frames.is_end_stream() {
            _ = frames.flow_control().release_capacity(received.len());
            return (Body::new(Full::new(Bytes::from(received))), None);
        }
        let (buffer, fill) =
            ReceiveBuffer::new(&received, frames, Arc::clone(&self.window), account);
        let (call_guard, call_ended) = oneshot::channel();
        let lingering_streams = Arc::clone(&self.lingering_streams);
        let linger = async move {
            _ = call_ended.await;
            if let Some(_permit) = lingering_streams.try_acquire() {
                time::sleep(LINGER_TIMEOUT).await;
            }
        };
        self.inline_tasks.push(Box::pin(async {
            future::select(pin!(fill), pin!(linger)).await;
        }));
        (Body::new(buffer), Some(call_guard))
    }

    fn resize_window(&mut self) {
        let target = self.window.target_size(self.window_size);
        let size = u32::try_from(target).unwrap_or(u32::MAX);
        // h2 refuses a new size until the peer has acknowledged the last. The next poll tries again.
        if target != self.window_size && self.connection.set_initial_window_size(size).is_ok() {
            self.window_size = target;
        }
    }
}
