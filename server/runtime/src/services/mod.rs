//! Routes each call by its path: to the service, to health checking or to reflection.

mod health;
mod reflection;

use std::{convert::Infallible, future};

use http::{Request, Response, Uri};
use tonic::{Status, body::Body, server::NamedService};
use tonic_health::pb::health_server::{self, HealthServer};
use tonic_reflection::pb::{
    v1::{self, server_reflection_server::ServerReflectionServer},
    v1alpha,
};
use tower::Service;

use self::{health::HealthService, reflection::ReflectionService};
use crate::{
    call::{ResponseFuture, Routes},
    config::{Config, ServiceSpec},
    error::Error,
    shutdown::Shutdown,
};

/// The kind of server that tonic generates for a service.
pub trait GrpcService:
    Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future = ResponseFuture>
    + NamedService
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> GrpcService for S where
    S: Service<
            Request<Body>,
            Response = Response<Body>,
            Error = Infallible,
            Future = ResponseFuture,
        > + NamedService
        + Clone
        + Send
        + Sync
        + 'static
{
}

pub struct Router<S> {
    service: S,
    health: HealthServer<HealthService>,
    reflection: Option<Reflection>,
}

struct Reflection {
    v1: ServerReflectionServer<ReflectionService>,
    /// ghz before 0.117 knows only this version.
    v1alpha: ServerReflectionServer<ReflectionService>,
}

impl<S: GrpcService> Router<S> {
    pub fn routes(
        spec: ServiceSpec<S>,
        config: &Config,
        shutdown: &Shutdown,
    ) -> Result<Routes, Error> {
        let health = HealthService { service_name: S::NAME, shutdown: shutdown.clone() };
        let health = HealthServer::new(health);
        let reflection =
            config.reflection.then(|| Reflection::new(spec.descriptors)).transpose()?;

        let mut built_in_descriptors = vec![tonic_health::pb::FILE_DESCRIPTOR_SET];
        if reflection.is_some() {
            built_in_descriptors.extend([v1::FILE_DESCRIPTOR_SET, v1alpha::FILE_DESCRIPTOR_SET]);
        }
        let router = Self { service: spec.service, health, reflection };
        Ok(Routes {
            service_descriptors: spec.descriptors,
            built_in_descriptors,
            rejection_reasons: spec.rejection_reasons,
            call: Box::new(move |request| router.call(request)),
        })
    }

    fn call(&self, mut request: Request<Body>) -> ResponseFuture {
        let name = request.uri().path().split('/').nth(1).unwrap_or_default();
        match (name, &self.reflection) {
            _ if name == S::NAME => self.service.clone().call(request),
            (health_server::SERVICE_NAME, _) => self.health.clone().call(request),
            (v1::server_reflection_server::SERVICE_NAME, Some(reflection)) => {
                reflection.v1.clone().call(request)
            }
            // The two versions differ only in name, so a v1 server can answer for v1alpha.
            (v1alpha::server_reflection_server::SERVICE_NAME, Some(reflection)) => {
                let path = request.uri().path().replacen("v1alpha", "v1", 1);
                *request.uri_mut() = Uri::try_from(path).unwrap_or_default();
                reflection.v1alpha.clone().call(request)
            }
            _ => Box::pin(future::ready(Ok(Status::unimplemented("").into_http()))),
        }
    }
}

impl Reflection {
    fn new(service_descriptors: &'static [u8]) -> Result<Self, Error> {
        let server = |version| {
            reflection::server(service_descriptors, version)
                .map_err(|error| Error::Descriptors(error.into()))
        };
        Ok(Self {
            v1: server(v1::FILE_DESCRIPTOR_SET)?,
            v1alpha: server(v1alpha::FILE_DESCRIPTOR_SET)?,
        })
    }
}
