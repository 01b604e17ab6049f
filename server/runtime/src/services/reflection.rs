//! Server reflection, in v1 and v1alpha.
//!
//! tonic's service ends the stream at the first symbol that it does not know. The protocol reports
//! that in a response and goes on, so each request is put to tonic's service in a call of its own.

use std::convert::Infallible;

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Status, Streaming, body::Body, codec::CompressionEncoding::Gzip};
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

use crate::call::excerpt;

type Tonics = BoxCloneSyncService<http::Request<Body>, http::Response<Body>, Infallible>;

pub struct ReflectionRpcs(ServerReflectionClient<Tonics>);

/// Describes the API, health checking, and the version of reflection with this descriptor.
pub fn server(
    own_descriptor: &'static [u8],
) -> Result<ServerReflectionServer<ReflectionRpcs>, Error> {
    let tonics = Builder::configure()
        .register_encoded_file_descriptor_set(knight_proto::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        // With these, grpcurl can print error details.
        .register_encoded_file_descriptor_set(tonic_types::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(own_descriptor)
        .include_reflection_service(false)
        .build_v1()?;
    let rpcs = ReflectionRpcs(ServerReflectionClient::new(Tonics::new(tonics)));
    Ok(ServerReflectionServer::new(rpcs).accept_compressed(Gzip))
}

#[tonic::async_trait]
impl ServerReflection for ReflectionRpcs {
    type ServerReflectionInfoStream = BoxStream<'static, Result<ServerReflectionResponse, Status>>;

    async fn server_reflection_info(
        &self,
        request: Request<Streaming<ServerReflectionRequest>>,
    ) -> Result<Response<Self::ServerReflectionInfoStream>, Status> {
        let tonics = self.0.clone();
        let responses = request.into_inner().and_then(move |request| ask(tonics.clone(), request));
        Ok(Response::new(responses.boxed()))
    }
}

async fn ask(
    mut tonics: ServerReflectionClient<Tonics>,
    request: ServerReflectionRequest,
) -> Result<ServerReflectionResponse, Status> {
    let responses = tonics.server_reflection_info(stream::iter([request.clone()])).await?;
    let response = responses.into_inner().message().await.transpose();
    let response = response.ok_or_else(|| Status::internal("reflection gave no response"))?;
    Ok(response.unwrap_or_else(|status| ServerReflectionResponse {
        valid_host: request.host.clone(),
        original_request: Some(request),
        message_response: Some(MessageResponse::ErrorResponse(ErrorResponse {
            error_code: status.code().into(),
            error_message: excerpt(status.message().as_bytes()),
        })),
    }))
}
