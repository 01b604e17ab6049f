//! An open HTTP/2 connection to one replica.

use std::{
    future::poll_fn,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker, ready},
};

use bytes::Bytes;
use h2::{PingPong, RecvStream, SendStream, client::SendRequest};
use http::{
    HeaderValue, Request, Response, Uri,
    header::USER_AGENT,
    uri::{Authority, Scheme},
};
use http_body::Frame;
use http_body_util::BodyExt;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;
use tonic::body::Body;
use tower::BoxError;

use super::pings::Pings;

const OUR_USER_AGENT: &str = concat!("knight-client/", env!("CARGO_PKG_VERSION"));

/// Dropping the connection closes it.
pub struct Connection {
    requests: SendRequest<Bytes>,
    origin: (Scheme, Authority),
    pings: Mutex<Pings>,
    bytes_received: Arc<AtomicUsize>,
    _driver: AbortOnDropHandle<Result<(), h2::Error>>,
}

impl Connection {
    pub(super) fn start(
        requests: SendRequest<Bytes>,
        driver: impl Future<Output = Result<(), h2::Error>> + Send + 'static,
        pings: PingPong,
        origin: (Scheme, Authority),
        bytes_received: Arc<AtomicUsize>,
    ) -> Self {
        Self {
            requests,
            origin,
            pings: Mutex::new(Pings::new(pings)),
            bytes_received,
            _driver: AbortOnDropHandle::new(tokio::spawn(driver)),
        }
    }

    pub(super) fn is_usable(&self) -> bool {
        let ready = self.requests.clone().poll_ready(&mut Context::from_waker(Waker::noop()));
        !matches!(ready, Poll::Ready(Err(_)))
    }

    pub(super) fn bytes_received(&self) -> usize {
        self.bytes_received.load(Relaxed)
    }

    /// Sends a ping if one is allowed. Returns whether a pong is due, which will show in
    /// [`Self::bytes_received`].
    pub(super) fn ping(&self) -> bool {
        self.pings.lock().send_if_allowed()
    }

    /// Sends the request's body from a task of its own, so it never waits for the response.
    pub(super) async fn send(&self, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let (mut head, body) = request.into_parts();
        let (mut uri, (scheme, authority)) = (head.uri.into_parts(), self.origin.clone());
        (uri.scheme, uri.authority) = (Some(scheme), Some(authority));
        head.uri = Uri::from_parts(uri)?;
        head.headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(OUR_USER_AGENT));

        let mut requests = self.requests.clone().ready().await?;
        let (response, stream) = requests.send_request(Request::from_parts(head, ()), false)?;
        let upload = AbortOnDropHandle::new(tokio::spawn(upload(body, stream)));
        let response = response.await?;
        self.pings.lock().record_response();
        Ok(response.map(|frames| Body::new(Download { frames, _upload: upload })))
    }
}

/// Polls the body only when flow control allows sending, so that unsent batches can still go to
/// another replica. If the upload fails, so does the response, which says why.
async fn upload(mut body: Body, mut stream: SendStream<Bytes>) -> Option<()> {
    loop {
        stream.reserve_capacity(1);
        while stream.capacity() == 0 {
            poll_fn(|cx| stream.poll_capacity(cx)).await?.ok()?;
        }
        let Some(frame) = body.frame().await else {
            return stream.send_data(Bytes::new(), true).ok();
        };
        stream.send_data(frame.ok()?.into_data().ok()?, false).ok()?;
        // The connection may share this thread, and encoding the next frames can take a while.
        tokio::task::yield_now().await;
    }
}

/// A response's body. Dropping it cancels the call.
struct Download {
    frames: RecvStream,
    _upload: AbortOnDropHandle<Option<()>>,
}

impl http_body::Body for Download {
    type Data = Bytes;
    type Error = h2::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, h2::Error>>> {
        let Some(data) = ready!(self.frames.poll_data(cx)).transpose()? else {
            return self.frames.poll_trailers(cx).map(Result::transpose).map_ok(Frame::trailers);
        };
        _ = self.frames.flow_control().release_capacity(data.len());
        Poll::Ready(Some(Ok(Frame::data(data))))
    }
}
