//! Adapts the runtime to a tower service, so that another host can serve it.

use std::{
    convert::Infallible,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use http::{Extensions, HeaderMap, Request, Response};
use http_body::Frame;
use http_body_util::StreamBody;
use tokio::sync::{mpsc, oneshot};
use tonic::{
    Status,
    body::Body,
    transport::server::{TcpConnectInfo, TlsConnectInfo},
};
use tower::Service;
use tracing::Instrument;

use crate::{
    call::{CallHandler, CallOrigin, Peer, Rejection, Responder, ResponseFuture},
    limits::Account,
    shutdown::Shutdown,
};

/// A [`Server`](crate::Server)'s service, with its limits on calls and memory. Connections are left
/// to the host that serves it.
#[derive(Clone)]
pub struct TowerService {
    handler: Arc<CallHandler>,
    shutdown: Shutdown,
}

impl TowerService {
    pub(crate) fn new(handler: Arc<CallHandler>, shutdown: Shutdown) -> Self {
        Self { handler, shutdown }
    }
}

impl Service<Request<Body>> for TowerService {
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = ResponseFuture;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<Body>) -> Self::Future {
        // The call is tracked before the check for shutdown, so that a drain either waits for the
        // call or has it rejected.
        let tracked = self.shutdown.mounted_calls.token();
        let origin = CallOrigin {
            peer: peer_of(request.extensions()),
            account: Account::for_call(&self.handler.budget),
            rejection: self.shutdown.closing.is_cancelled().then_some(Rejection::ShuttingDown),
        };
        let handler = Arc::clone(&self.handler);
        let (responder, response) = ChannelResponder::new();
        let serve = async move {
            handler.serve(request, origin, responder).await;
            drop(tracked);
        };
        Box::pin(async {
            // The host stops polling a response that the caller is not reading. In a task of its
            // own, the call can still end at its deadline or its eviction.
            tokio::spawn(serve.in_current_span());
            Ok(response.await)
        })
    }
}

/// Finds the peer in the extensions that tonic's server adds to a request.
fn peer_of(extensions: &Extensions) -> Peer {
    fn connect_info<T: Send + Sync + 'static>(extensions: &Extensions) -> Option<&T> {
        extensions.get().or_else(|| extensions.get().map(TlsConnectInfo::get_ref))
    }
    // A caller's Unix socket is unnamed. But the calls of one connection share an `Arc` of its
    // address, so that pointer identifies the connection.
    #[cfg(unix)]
    if let Some(tonic::transport::server::UdsConnectInfo { peer_addr: Some(address), .. }) =
        connect_info(extensions)
    {
        return Peer::Local("unix", Arc::as_ptr(address).addr() as u64);
    }
    let address = connect_info(extensions).and_then(TcpConnectInfo::remote_addr);
    address.map_or(Peer::Local("unknown", 0), Peer::Tcp)
}

/// Sends a response through channels, to the future and the body that the host polls.
struct ChannelResponder {
    head: Option<oneshot::Sender<Head>>,
    /// A call sends a chunk only when its last has been taken, so this never holds more than three.
    frames: mpsc::UnboundedSender<QueuedFrame>,
    /// Closes when the host drops the response.
    host_is_listening: oneshot::Sender<()>,
}

struct Head {
    response: Response<()>,
    end_of_stream: bool,
}

struct QueuedFrame {
    frame: Frame<Bytes>,
    /// Signalled when the host takes the frame.
    flushed: Option<oneshot::Sender<()>>,
}

impl QueuedFrame {
    fn take(self) -> Frame<Bytes> {
        _ = self.flushed.map(|flushed| flushed.send(()));
        self.frame
    }
}

impl ChannelResponder {
    fn new() -> (Self, impl Future<Output = Response<Body>>) {
        let (head_sender, head) = oneshot::channel();
        let (frame_sender, mut frames) = mpsc::unbounded_channel();
        let (host_is_listening, listening) = oneshot::channel();
        let body = stream::poll_fn(move |cx| {
            let _dropped_with_the_body = &listening;
            let next = frames.poll_recv(cx);
            next.map(|next| next.map(QueuedFrame::take))
        });
        let response = head.map(|head| match head {
            Ok(Head { response, end_of_stream: true }) => response.map(|()| Body::empty()),
            Ok(Head { response, .. }) => {
                response.map(|()| Body::new(StreamBody::new(body.map(Ok::<_, Status>))))
            }
            Err(_) => Status::internal("the call's task has failed").into_http(),
        });
        (Self { head: Some(head_sender), frames: frame_sender, host_is_listening }, response)
    }
}

impl Responder for ChannelResponder {
    fn poll_cancelled(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.host_is_listening.poll_closed(cx)
    }

    fn send_headers(&mut self, response: Response<()>, end_of_stream: bool) {
        _ = self.head.take().map(|sender| sender.send(Head { response, end_of_stream }));
    }

    fn send_data(&mut self, data: Bytes, flushed: oneshot::Sender<()>) {
        _ = self.frames.send(QueuedFrame { frame: Frame::data(data), flushed: Some(flushed) });
    }

    fn send_trailers(&mut self, trailers: HeaderMap) {
        _ = self.frames.send(QueuedFrame { frame: Frame::trailers(trailers), flushed: None });
    }

    /// A tower service cannot reset a stream whose body is not being polled.
    fn reset(&mut self) {}
}
