//! Hands each call to the service that its path names.

use std::{convert::Infallible, future, sync::Arc};

use futures_util::{FutureExt, future::BoxFuture};
use http::{Request, Response, Uri};
use knight_proto::v1::knight_service_server::{self, KnightServiceServer};
use tonic::{Status, body::Body, codec::CompressionEncoding::Gzip};
use tonic_health::pb::health_server::{self, HealthServer};
use tonic_reflection::pb::{
    v1::{self, server_reflection_server::ServerReflectionServer},
    v1alpha,
};
use tower::Service;

use super::{
    dispatch::Engine,
    health::HealthRpcs,
    reflection::{self, ReflectionRpcs},
    rpcs::KnightRpcs,
};
use crate::{Error, Settings, metrics::Metrics, shutdown::Shutdown};

/// Health checks and reflection need no more, and what they decode is not paid for.
const MAX_SMALL_REQUEST: usize = 16 * 1024;

pub struct Router {
    knight: KnightServiceServer<KnightRpcs>,
    health: HealthServer<HealthRpcs>,
    /// v1, and v1alpha for ghz before 0.117.
    reflection: Option<[ServerReflectionServer<ReflectionRpcs>; 2]>,
}

impl Router {
    pub fn start(
        settings: &Settings,
        metrics: &Metrics,
        shutdown: &Shutdown,
    ) -> Result<Self, Error> {
        let engine = Arc::new(Engine::start(settings, metrics)?);
        let rpcs = KnightRpcs { engine, max_batch_cases: settings.max_batch_cases };
        let knight = KnightServiceServer::new(rpcs)
            .max_decoding_message_size(settings.max_message_bytes())
            .accept_compressed(Gzip)
            .send_compressed(Gzip);
        let health = HealthServer::new(HealthRpcs(shutdown.clone()))
            .max_decoding_message_size(MAX_SMALL_REQUEST)
            .accept_compressed(Gzip);
        let server = |descriptor| match reflection::server(descriptor) {
            Ok(server) => Ok(server.max_decoding_message_size(MAX_SMALL_REQUEST)),
            Err(error) => Err(Error::Reflection(error.into())),
        };
        let reflection = if settings.no_reflection {
            None
        } else {
            Some([server(v1::FILE_DESCRIPTOR_SET)?, server(v1alpha::FILE_DESCRIPTOR_SET)?])
        };
        Ok(Self { knight, health, reflection })
    }

    /// Those of its services, each an encoded `FileDescriptorSet`.
    pub fn descriptors(&self) -> Vec<&'static [u8]> {
        let mut all =
            vec![knight_proto::FILE_DESCRIPTOR_SET, tonic_health::pb::FILE_DESCRIPTOR_SET];
        if self.reflection.is_some() {
            all.extend([v1::FILE_DESCRIPTOR_SET, v1alpha::FILE_DESCRIPTOR_SET]);
        }
        all
    }

    pub fn call(&self, mut request: Request<Body>) -> impl Future<Output = Response<Body>> + use<> {
        let Self { knight, health, reflection } = self;
        let name = request.uri().path().split('/').nth(1).unwrap_or_default();
        let response: BoxFuture<Result<_, Infallible>> = match (name, reflection) {
            (knight_service_server::SERVICE_NAME, _) => knight.clone().call(request),
            (health_server::SERVICE_NAME, _) => health.clone().call(request),
            (v1::server_reflection_server::SERVICE_NAME, Some([v1, _])) => v1.clone().call(request),
            // The two versions differ only in name.
            (v1alpha::server_reflection_server::SERVICE_NAME, Some([_, v1alpha])) => {
                let path = request.uri().path().replacen("v1alpha", "v1", 1);
                *request.uri_mut() = Uri::try_from(path).unwrap_or_default();
                v1alpha.clone().call(request)
            }
            _ => Box::pin(future::ready(Ok(Status::unimplemented("").into_http()))),
        };
        response.map(|Ok(response)| response)
    }
}
