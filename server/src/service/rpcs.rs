//! The four RPCs.

use std::sync::Arc;

use futures_util::{StreamExt, stream::BoxStream};
use knight_proto::v1::{
    MapDistancesRequest, MapDistancesResponse, SolveBatchRequest, SolveBatchResponse,
    SolveOneRequest, SolveOneResponse, SolveRequest, knight_service_server::KnightService,
};
use knight_server_runtime::Call;
use tonic::{Request, Response, Status, Streaming};

use super::{
    dispatch::Dispatcher, engine::Engine, request::RequestValidator, response,
    solve_stream::SolveStream,
};

pub struct KnightRpcs {
    pub engine: Arc<Engine>,
    pub max_batch_cases: usize,
}

impl KnightRpcs {
    /// Returns a request's message, with the validator and the dispatcher for its call.
    fn start_call<T>(
        &self,
        request: Request<T>,
    ) -> Result<(T, RequestValidator, Dispatcher), Status> {
        let call = Call::from_request(&request)?;
        let validator = RequestValidator::new(Arc::clone(&call), self.max_batch_cases);
        Ok((request.into_inner(), validator, Dispatcher::new(&self.engine, call)))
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
        let (requests, validator, dispatcher) = self.start_call(request)?;
        let workers = self.engine.pool.workers();
        Ok(Response::new(SolveStream::new(requests, validator, dispatcher, workers)))
    }

    async fn solve_one(
        &self,
        request: Request<SolveOneRequest>,
    ) -> Result<Response<SolveOneResponse>, Status> {
        let (request, mut validator, dispatcher) = self.start_call(request)?;
        let (board, single) = validator.solve_one(request)?;
        let answer = dispatcher.single(&board, single).await?;
        response::solve_one(answer.await?).map(Response::new)
    }

    async fn solve_batch(
        &self,
        request: Request<SolveBatchRequest>,
    ) -> Result<Response<SolveBatchResponse>, Status> {
        let (request, mut validator, dispatcher) = self.start_call(request)?;
        let (board, batch) = validator.solve_batch(request)?;
        let answer = dispatcher.batch(&board, batch).await?;
        Ok(Response::new(SolveBatchResponse { batch: Some(answer.await?) }))
    }

    async fn map_distances(
        &self,
        request: Request<MapDistancesRequest>,
    ) -> Result<Response<Self::MapDistancesStream>, Status> {
        let (request, mut validator, dispatcher) = self.start_call(request)?;
        let (board, single) = validator.map_distances(request)?;
        Ok(Response::new(dispatcher.map(&board, single.case).await?.boxed()))
    }
}
