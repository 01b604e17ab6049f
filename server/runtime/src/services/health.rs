//! `grpc.health.v1.Health`, for the whole server and for the knight service.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use knight_proto::v1::knight_service_server::SERVICE_NAME;
use tonic::{Request, Response, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus,
    health_server::Health,
};

use crate::{
    call::{Call, Refusal},
    shutdown::Shutdown,
};

pub struct HealthRpcs(pub Shutdown);

fn status_of(service: &str, shutdown: &Shutdown) -> ServingStatus {
    match service {
        "" | SERVICE_NAME if shutdown.announced.is_cancelled() => ServingStatus::NotServing,
        "" | SERVICE_NAME => ServingStatus::Serving,
        _ => ServingStatus::ServiceUnknown,
    }
}

fn response(status: ServingStatus) -> HealthCheckResponse {
    HealthCheckResponse { status: status.into() }
}

#[tonic::async_trait]
impl Health for HealthRpcs {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match status_of(&request.get_ref().service, &self.0) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("there is no such service")),
            status => Ok(Response::new(response(status))),
        }
    }

    /// It stays open until shutdown, even for a service that is unknown.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let Shutdown { announced, closing, .. } = self.0.clone();
        let call = Call::of(request.extensions())?;
        let first = status_of(&request.get_ref().service, &self.0);
        let change = stream::once(announced.cancelled_owned())
            .map(|()| Ok(response(ServingStatus::NotServing)))
            .take((first == ServingStatus::Serving).into());
        let end = stream::once(closing.cancelled_owned())
            .map(move |()| Err(call.refuse(Refusal::ShuttingDown)));
        Ok(Response::new(stream::iter([Ok(response(first))]).chain(change).chain(end).boxed()))
    }
}
