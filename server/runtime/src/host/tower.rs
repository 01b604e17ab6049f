//! The calls as a tower service, for a host that is not ours.

use std::{
    convert::Infallible,
    fmt,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture, stream};
use http::{Extensions, HeaderMap, Request, Response};
use http_body::Frame;
use http_body_util::StreamBody;
use knight_proto::v1::knight_service_server::SERVICE_NAME;
use tokio::sync::{mpsc, oneshot};
use tonic::{
    Status,
    body::Body,
    server::NamedService,
    transport::server::{TcpConnectInfo, TlsConnectInfo},
};
use tower::{BoxError, Service};
use tracing::Instrument;

use super::{Calls, Origin, Responder};
use crate::{
    budget::Account,
    call::{Peer, Refusal},
    shutdown::Shutdown,
};

/// `knight.v1.KnightService` as a tower service. See [`Server::service`](crate::Server::service).
#[derive(Clone)]
pub struct MountableService {
    pub(crate) calls: Arc<Calls>,
    pub(crate) shutdown: Shutdown,
}

impl NamedService for MountableService {
    const NAME: &'static str = SERVICE_NAME;
}

impl<B> Service<Request<B>> for MountableService
where
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response<Body>, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        let (Self { calls, shutdown }, request) = (self.clone(), request.map(Body::new));
        // Counted first, so that a drain either waits for the call or has it refused.
        let open = shutdown.calls.token();
        let origin = Origin {
            peer: peer_of(request.extensions()),
            account: Account::for_call(&calls.budget),
            refusal: shutdown.closing.is_cancelled().then_some(Refusal::ShuttingDown),
        };
        let (responder, response) = ChannelResponder::new();
        let serve = async move {
            calls.serve(request, origin, responder).await;
            drop(open);
        };
        Box::pin(async {
            // In a task of its own, it can end while the host is waiting for the caller to read.
            tokio::spawn(serve.in_current_span());
            Ok(response.await)
        })
    }
}

impl fmt::Debug for MountableService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MountableService").finish_non_exhaustive()
    }
}

/// As tonic's server tells it.
fn peer_of(extensions: &Extensions) -> Peer {
    fn connection<T: Send + Sync + 'static>(extensions: &Extensions) -> Option<&T> {
        extensions.get().or_else(|| extensions.get().map(TlsConnectInfo::get_ref))
    }
    // A caller's socket has no name, but the calls of a connection share one copy of that.
    #[cfg(unix)]
    if let Some(tonic::transport::server::UdsConnectInfo { peer_addr: Some(name), .. }) =
        connection(extensions)
    {
        return Peer::Local("unix", Arc::as_ptr(name).addr() as u64);
    }
    let address = connection(extensions).and_then(TcpConnectInfo::remote_addr);
    address.map_or(Peer::Local("unknown", 0), Peer::Tcp)
}

/// Gives its frames to a response's body.
struct ChannelResponder {
    headers: Option<oneshot::Sender<(Response<()>, bool)>>,
    /// A call sends a piece only when its last has left, so there are never more than three.
    frames: mpsc::UnboundedSender<(Frame<Bytes>, Option<oneshot::Sender<()>>)>,
    /// Closes when the host drops the response.
    host: oneshot::Sender<()>,
}

impl ChannelResponder {
    fn new() -> (Self, impl Future<Output = Response<Body>>) {
        let ((headers, head), (host, is_wanted)) = (oneshot::channel(), oneshot::channel());
        let (frames, mut unsent) = mpsc::unbounded_channel();
        let body = stream::poll_fn(move |cx| {
            let _until_dropped = &is_wanted;
            unsent.poll_recv(cx).map(|next| next.map(|(frame, _has_left)| Ok::<_, Status>(frame)))
        });
        let response = head.map(|head: Result<(Response<()>, bool), _>| match head {
            Ok((head, true)) => head.map(|()| Body::empty()),
            Ok((head, false)) => head.map(|()| Body::new(StreamBody::new(body))),
            Err(_) => Status::internal("the call's task has failed").into_http(),
        });
        (Self { headers: Some(headers), frames, host }, response)
    }
}

impl Responder for ChannelResponder {
    fn poll_gone(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.host.poll_closed(cx)
    }

    fn send_headers(&mut self, headers: Response<()>, is_end: bool) {
        _ = self.headers.take().map(|sender| sender.send((headers, is_end)));
    }

    fn send_data(&mut self, data: Bytes, unsent: oneshot::Sender<()>) {
        _ = self.frames.send((Frame::data(data), Some(unsent)));
    }

    fn send_trailers(&mut self, trailers: HeaderMap) {
        _ = self.frames.send((Frame::trailers(trailers), None));
    }

    fn reset(&mut self) {}
}
