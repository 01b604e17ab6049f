//! Makes the service's calls, whoever made the connection.

use std::{error::Error as _, io, iter, pin::pin, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::{
    FutureExt, Stream, TryFutureExt, TryStreamExt,
    future::{self, BoxFuture},
    stream,
};
use http::{HeaderMap, Request, Response, header};
use knight_proto::v1::{
    MapDistancesRequest, MapDistancesResponse, SolveRequest, SolveResponse,
    knight_service_server::SERVICE_NAME,
};
use prost::Message;
use tokio::time;
use tonic::{GrpcMethod, Status, body::Body};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus, health_server,
};
use tower::{BoxError, Service, ServiceExt};

use super::{connection::Connection, framing, keepalive, response, tls};
use crate::{error::Error, options::Options};

/// A shorter word of a header's value is too common to be a secret, so it is not redacted.
const MIN_SECRET_BYTES: usize = 4;

const GO_AWAY_POLL_INTERVAL: Duration = Duration::from_secs(1);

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

type ResponseFuture = BoxFuture<'static, Result<Response<Body>, BoxError>>;

/// Carries HTTP requests to one replica.
#[derive(Clone)]
pub enum Transport {
    Http2(Arc<Connection>),
    /// The user's own [`GrpcChannel`].
    Custom(Arc<dyn Fn(Request<Body>) -> ResponseFuture + Send + Sync>),
}

impl Transport {
    pub fn custom(channel: impl GrpcChannel) -> Self {
        Self::Custom(Arc::new(move |request| {
            let response = channel.clone().oneshot(request);
            response.map(|response| Ok(response.map_err(Into::into)?.map(Body::new))).boxed()
        }))
    }

    /// Whether a new call can be made on this transport.
    pub fn is_usable(&self) -> bool {
        match self {
            Self::Http2(connection) => connection.is_usable(),
            Self::Custom(_) => true,
        }
    }

    fn send(&self, request: Request<Body>) -> ResponseFuture {
        match self.clone() {
            Self::Http2(connection) => async move { connection.send(request).await }.boxed(),
            Self::Custom(send) => send(request),
        }
    }
}

/// Which messages of a call are compressed, if the user has turned compression on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gzip {
    Never,
    Requests,
    RequestsAndResponses,
}

/// A transport, with the values that the user's headers had when the call began.
pub struct Channel {
    transport: Transport,
    /// The replica's name, for errors.
    address: String,
    headers: HeaderMap,
    options: Arc<Options>,
}

impl Channel {
    pub fn new(transport: Transport, address: String, options: Arc<Options>) -> Self {
        Self { transport, address, headers: options.current_headers(), options }
    }

    /// Whether this channel's calls go over the same connection as `transport`.
    pub fn uses(&self, transport: &Transport) -> bool {
        matches!((&self.transport, transport), (Transport::Http2(ours), Transport::Http2(theirs))
            if Arc::ptr_eq(ours, theirs))
    }

    /// Responses are compressed only for routes. Counts are a fifth of the size of their cases, so
    /// compressing them would cost the server much and save nothing.
    pub fn solve(
        &self,
        requests: impl Stream<Item = SolveRequest> + Send + 'static,
        has_routes: bool,
    ) -> impl Stream<Item = Result<SolveResponse, Status>> {
        let gzip = if has_routes { Gzip::RequestsAndResponses } else { Gzip::Requests };
        self.call(GrpcMethod::new(SERVICE_NAME, "Solve"), requests, gzip)
    }

    pub fn map_distances(
        &self,
        request: MapDistancesRequest,
    ) -> impl Stream<Item = Result<MapDistancesResponse, Status>> {
        let method = GrpcMethod::new(SERVICE_NAME, "MapDistances");
        self.call(method, stream::iter([request]), Gzip::RequestsAndResponses)
    }

    pub async fn check_health(&self, service: &str) -> Result<ServingStatus, Status> {
        let method = GrpcMethod::new(health_server::SERVICE_NAME, "Check");
        let request = HealthCheckRequest { service: service.into() };
        let mut responses = pin!(self.call(method, stream::iter([request]), Gzip::Never));
        let response: Option<HealthCheckResponse> = responses.try_next().await?;
        // Reading on to the status ends the call with `OK` rather than cancelling it.
        responses.try_next().await?;
        Ok(response.ok_or_else(|| Status::internal("the health check had no response"))?.status())
    }

    /// Completes if the server goes silent while `is_waiting` for a response. The user's own channel
    /// has its own keepalive, so for that this never completes.
    pub async fn until_dead(&self, is_waiting: impl Fn() -> bool) -> Status {
        let Transport::Http2(connection) = &self.transport else { return future::pending().await };
        let probe = || self.check_health("");
        keepalive::until_dead(connection, self.options.connect_timeout, is_waiting, probe).await
    }

    /// Completes soon after the server has sent a GOAWAY. h2 has no way to wait for that.
    pub async fn until_going_away(&self) {
        let Transport::Http2(connection) = &self.transport else { return future::pending().await };
        loop {
            time::sleep(GO_AWAY_POLL_INTERVAL).await;
            if !connection.is_usable() {
                return;
            }
        }
    }

    /// The error of a call that ended with `status`, with the user's header values redacted.
    ///
    /// A failure of the transport also arrives as a status, and differs only in having a source.
    pub fn error(&self, status: Status) -> Error {
        let address = self.address.clone();
        let causes = || iter::successors(status.source(), |&cause| cause.source());
        if let Some(root_cause) = causes().last() {
            let kind = if causes().any(tls::is_failure) {
                io::ErrorKind::InvalidData
            } else {
                io::ErrorKind::Other
            };
            let source = io::Error::new(kind, self.redact(&root_cause.to_string()));
            return Error::Lost { address, source };
        }
        let message = self.redact(status.message());
        if message == status.message() {
            return Error::Status { address, status };
        }
        // The details are left out, since they may quote the same value.
        let status = Status::with_metadata(status.code(), message, status.metadata().clone());
        Error::Status { address, status }
    }

    /// A gateway may quote the token that it refuses.
    fn redact(&self, text: &str) -> String {
        let values =
            self.headers.values().filter_map(|value| str::from_utf8(value.as_bytes()).ok());
        let secrets =
            values.flat_map(str::split_whitespace).filter(|it| it.len() >= MIN_SECRET_BYTES);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }

    /// Sends requests and receives responses at the same time. It does not wait for the response's
    /// headers before sending, since many servers send those only with their first message.
    fn call<M: Message + Default>(
        &self,
        method: GrpcMethod<'static>,
        requests: impl Stream<Item: Message> + Send + 'static,
        gzip: Gzip,
    ) -> impl Stream<Item = Result<M, Status>> {
        let gzip = if self.options.compress { gzip } else { Gzip::Never };
        let mut request = Request::post(format!("/{}/{}", method.service(), method.method()))
            .version(http::Version::HTTP_2)
            .extension(method)
            .header(header::TE, "trailers")
            .header(header::CONTENT_TYPE, "application/grpc");
        if gzip != Gzip::Never {
            request = request.header("grpc-encoding", "gzip");
        }
        if gzip == Gzip::RequestsAndResponses {
            request = request.header("grpc-accept-encoding", "gzip,identity");
        }
        let request = request.body(framing::encode(requests, gzip != Gzip::Never));
        let response = async move {
            let mut request = request.map_err(|error| Status::internal(error.to_string()))?;
            request.headers_mut().extend(self.headers.clone());
            response::messages(self.transport.send(request).await.map_err(Status::from_error)?)
        };
        response.try_flatten_stream()
    }
}
