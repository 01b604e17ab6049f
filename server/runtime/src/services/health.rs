//! `grpc.health.v1.Health`, for the whole server and for its service.

use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use tonic::{Request, Response, Status};
use tonic_health::pb::{
    HealthCheckRequest, HealthCheckResponse, health_check_response::ServingStatus,
    health_server::Health,
};

use crate::{
    call::{Call, Rejection},
    shutdown::Shutdown,
};

pub struct HealthService {
    pub service_name: &'static str,
    pub shutdown: Shutdown,
}

impl HealthService {
    /// An empty name stands for the whole server.
    fn status_of(&self, name: &str) -> ServingStatus {
        if !name.is_empty() && name != self.service_name {
            ServingStatus::ServiceUnknown
        } else if self.shutdown.announced.is_cancelled() {
            ServingStatus::NotServing
        } else {
            ServingStatus::Serving
        }
    }
}

fn response(status: ServingStatus) -> HealthCheckResponse {
    HealthCheckResponse { status: status.into() }
}

#[tonic::async_trait]
impl Health for HealthService {
    type WatchStream = BoxStream<'static, Result<HealthCheckResponse, Status>>;

    async fn check(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        match self.status_of(&request.get_ref().service) {
            ServingStatus::ServiceUnknown => Err(Status::not_found("there is no such service")),
            status => Ok(Response::new(response(status))),
        }
    }

    /// A watch stays open until shutdown, even for a service that is unknown.
    async fn watch(
        &self,
        request: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let Shutdown { announced, closing, .. } = self.shutdown.clone();
        let call = Call::from_request(&request)?;
        let first = self.status_of(&request.get_ref().service);
        let change = stream::once(announced.cancelled_owned())
            .map(|()| Ok(response(ServingStatus::NotServing)))
            .take((first == ServingStatus::Serving).into());
        let end = stream::once(closing.cancelled_owned())
            .map(move |()| Err(call.reject(Rejection::ShuttingDown)));
        Ok(Response::new(stream::iter([Ok(response(first))]).chain(change).chain(end).boxed()))
    }
}
