//! The service in the form that a stock tonic server can mount.

use std::{
    convert::Infallible,
    fmt,
    task::{Context, Poll},
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{Request, Response};
use knight_proto::v1::knight_service_server::SERVICE_NAME;
use knight_server_runtime::TowerService;
use tonic::{body::Body, server::NamedService};
use tower::{BoxError, Service};

/// `knight.v1.KnightService` as a tower service. See [`Server::service`](crate::Server::service).
#[derive(Clone)]
pub struct MountableService(pub(crate) TowerService);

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

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        self.0.poll_ready(cx)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        self.0.call(request.map(Body::new))
    }
}

impl fmt::Debug for MountableService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MountableService").finish_non_exhaustive()
    }
}
