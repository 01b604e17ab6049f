//! The four RPCs.

use std::sync::Arc;

use futures_util::{StreamExt, stream::BoxStream};
use knight_proto::v1::{
    MapDistancesRequest, MapDistancesResponse, SolveBatchRequest, SolveBatchResponse,
    SolveOneRequest, SolveOneResponse, SolveRequest, knight_service_server::KnightService,
};
use knight_server_runtime::Call;
use tonic::{Request, Response, Status, Streaming};

use super::{backend::Backend, handler::Handler, request, response, solve_stream::SolveStream};

pub struct KnightRpcs {
    pub backend: Arc<Backend>,
}

impl KnightRpcs {
    /// Returns a request's message, and the handler for its call.
    fn start_call<T>(&self, request: Request<T>) -> Result<(T, Handler), Status> {
        let call = Call::from_request(&request)?;
        Ok((request.into_inner(), Handler::new(&self.backend, call)))
    }
}

#[tonic::async_trait]
impl KnightService for KnightRpcs {
    type SolveStream = SolveStream;
    type MapDistancesStream = BoxStream<'static, Result<MapDistancesResponse, Status>>;

    async fn solve(
        &self,
        request: Request<Streaming<SolveRequest>>,
    ) -> Result<Response<SolveStream>, Status> {
        let (requests, handler) = self.start_call(request)?;
        Ok(Response::new(SolveStream::new(requests, handler)))
    }

    async fn solve_one(
        &self,
        request: Request<SolveOneRequest>,
    ) -> Result<Response<SolveOneResponse>, Status> {
        let (request, handler) = self.start_call(request)?;
        let (fields, single) = request::solve_one(request)?;
        let board_id = fields.id_to_return();
        let rules = handler.find_rules(fields)?;
        let (answer, _) = handler.single(&rules, single).await?;
        response::solve_one(answer, board_id).map(Response::new)
    }

    async fn solve_batch(
        &self,
        request: Request<SolveBatchRequest>,
    ) -> Result<Response<SolveBatchResponse>, Status> {
        let (request, handler) = self.start_call(request)?;
        let (fields, columns) =
            request::solve_batch(request, handler.call(), self.backend.max_batch_cases)?;
        let board_id = fields.id_to_return();
        let rules = handler.find_rules(fields)?;
        let (answer, _) = handler.batch(&rules, columns).await?;
        Ok(Response::new(SolveBatchResponse { batch: Some(answer), board_id }))
    }

    async fn map_distances(
        &self,
        request: Request<MapDistancesRequest>,
    ) -> Result<Response<Self::MapDistancesStream>, Status> {
        let (request, handler) = self.start_call(request)?;
        let (fields, single) = request::map_distances(request)?;
        let rules = handler.find_rules(fields)?;
        Ok(Response::new(handler.map(&rules, single).await?.boxed()))
    }
}
