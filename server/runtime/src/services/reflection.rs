//! Server reflection, in v1 and v1alpha.
//!
//! tonic's service ends the stream at the first symbol that it does not know. The protocol says to
//! report that in a response and go on, so each request is passed to tonic's service in a new call.

use std::convert::Infallible;

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Status, Streaming, body::Body};
use tonic_reflection::{
    pb::v1::{
        ErrorResponse, ServerReflectionRequest, ServerReflectionResponse,
        server_reflection_client::ServerReflectionClient,
        server_reflection_response::MessageResponse,
        server_reflection_server::{ServerReflection, ServerReflectionServer},
    },
    server::{Builder, Error},
};
use tower::util::BoxCloneSyncService;

use crate::grpc::truncate;

type TonicReflection = BoxCloneSyncService<http::Request<Body>, http::Response<Body>, Infallible>;

pub struct ReflectionService(ServerReflectionClient<TonicReflection>);

/// A server that describes the service, health checking, and one version of reflection itself.
pub fn server(
    service_descriptors: &'static [u8],
    reflection_descriptors: &'static [u8],
) -> Result<ServerReflectionServer<ReflectionService>, Error> {
    let inner = Builder::configure()
        .register_encoded_file_descriptor_set(service_descriptors)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        // With these, grpcurl can print error details.
        .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(reflection_descriptors)
        .include_reflection_service(false)
        .build_v1()?;
    let service = ReflectionService(ServerReflectionClient::new(TonicReflection::new(inner)));
    Ok(ServerReflectionServer::new(service))
}

#[tonic::async_trait]
impl ServerReflection for ReflectionService {
    type ServerReflectionInfoStream = BoxStream<'static, Result<ServerReflectionResponse, Status>>;

    async fn server_reflection_info(
        &self,
        request: Request<Streaming<ServerReflectionRequest>>,
    ) -> Result<Response<Self::ServerReflectionInfoStream>, Status> {
        let inner = self.0.clone();
        let responses =
            request.into_inner().and_then(move |request| forward(inner.clone(), request));
        Ok(Response::new(responses.boxed()))
    }
}

async fn forward(
    mut inner: ServerReflectionClient<TonicReflection>,
    request: ServerReflectionRequest,
) -> Result<ServerReflectionResponse, Status> {
    let responses = inner.server_reflection_info(stream::iter([request.clone()])).await?;
    let response = responses.into_inner().message().await.transpose();
    let response = response.ok_or_else(|| Status::internal("reflection gave no response"))?;
    Ok(response.unwrap_or_else(|status| ServerReflectionResponse {
        valid_host: request.host.clone(),
        original_request: Some(request),
        message_response: Some(MessageResponse::ErrorResponse(ErrorResponse {
            error_code: status.code().into(),
            error_message: truncate(status.message().as_bytes()),
        })),
    }))
}
