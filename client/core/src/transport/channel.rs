//! What the generated stubs call through, whoever made the connection.

use std::{
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::{
    FutureExt,
    future::{self, BoxFuture},
};
use http::{HeaderMap, Request, Response};
use knight_proto::v1::knight_service_client::KnightServiceClient;
use tonic::{Status, body::Body, codec::CompressionEncoding::Gzip};
use tower::{BoxError, Service, ServiceExt};

use super::{connection::Connection, gateway, gzip, keepalive};
use crate::{error::Error, options::Options};

/// A shorter word of a header's value is too common to be a secret, or to be cut from messages.
const SHORTEST_SECRET: usize = 4;

/// Whatever tonic's generated clients can call through, and threads can share: a `Channel`, one
/// with an interceptor or layers, or a server's own service.
pub trait GrpcChannel:
    Service<Request<Body>, Response = Response<Self::Body>, Error: Into<BoxError>, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
    /// The body of its responses.
    type Body: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static;
}

impl<S, B> GrpcChannel for S
where
    S: Service<Request<Body>, Response = Response<B>, Error: Into<BoxError>, Future: Send>,
    S: Clone + Send + Sync + 'static,
    B: http_body::Body<Data = Bytes, Error: Into<BoxError>> + Send + 'static,
{
    type Body = B;
}

type Sent = BoxFuture<'static, Result<Response<Body>, BoxError>>;

/// What takes requests to a replica.
#[derive(Clone)]
pub enum Carrier {
    Ours(Arc<Connection>),
    Given(Arc<dyn Fn(Request<Body>) -> Sent + Send + Sync>),
}

impl Carrier {
    pub fn given(channel: impl GrpcChannel) -> Self {
        Self::Given(Arc::new(move |request| {
            let sent = channel.clone().oneshot(request);
            sent.map(|sent| Ok(sent.map_err(Into::into)?.map(Body::new))).boxed()
        }))
    }

    /// Whether a new call can be made on it.
    pub fn is_usable(&self) -> bool {
        match self {
            Self::Ours(connection) => connection.is_usable(),
            Self::Given(_) => true,
        }
    }
}

/// Adds the caller's headers to a call, and screens its response.
#[derive(Clone)]
pub struct Channel {
    carrier: Carrier,
    headers: HeaderMap,
    options: Arc<Options>,
    compresses: bool,
}

impl Channel {
    pub fn new(carrier: Carrier, options: Arc<Options>) -> Self {
        Self { carrier, headers: options.current_headers(), options, compresses: false }
    }

    /// Responses are compressed only if they are `bulky`. Counts are a fifth the size of their
    /// cases, so they set no link's pace, and a server's gzip would cost more than all else.
    pub fn stub(&self, bulky: bool) -> KnightServiceClient<Self> {
        let compresses = self.options.compress;
        let stub = KnightServiceClient::new(Self { compresses, ..self.clone() });
        if compresses && bulky { stub.accept_compressed(Gzip) } else { stub }
    }

    /// Completes if the server is found dead while something is owed.
    pub async fn silence(&self, is_owed: impl Fn() -> bool) -> Status {
        let Carrier::Ours(connection) = &self.carrier else { return future::pending().await };
        keepalive::silence(connection, self, self.options.connect_timeout, is_owed).await
    }

    /// What a call's status comes to. Later calls make a new connection, on which a proxy may choose
    /// another replica.
    pub fn failure(&self, address: &str, mut status: Status) -> Error {
        if let Carrier::Ours(connection) = &self.carrier {
            connection.retire();
        }
        // A gateway may quote the token that it refuses.
        let values = self.headers.values().filter_map(|it| str::from_utf8(it.as_bytes()).ok());
        for word in values.flat_map(str::split_whitespace) {
            if word.len() >= SHORTEST_SECRET && status.message().contains(word) {
                let message = status.message().replace(word, "***");
                status = Status::with_metadata(status.code(), message, status.metadata().clone());
            }
        }
        Error::of_call(address, status)
    }
}

impl Service<Request<Body>> for Channel {
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = Sent;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Sent {
        request.headers_mut().extend(self.headers.clone());
        let request = if self.compresses { gzip::compress(request) } else { request };
        let carrier = self.carrier.clone();
        Box::pin(async move {
            let response = match carrier {
                Carrier::Ours(connection) => connection.send(request).await?,
                Carrier::Given(send) => send(request).await?,
            };
            Ok(gateway::screen(response)?)
        })
    }
}
