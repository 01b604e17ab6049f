//! The peer that shows what gRPC alone costs: stock tonic, with a fixed answer.

use std::{
    env,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use futures_util::{
    StreamExt, TryStreamExt,
    stream::{BoxStream, Empty},
};
use knight_proto::v1::{
    Answer, MapDistancesRequest, MapDistancesResponse, SolveBatchRequest, SolveBatchResponse,
    SolveOneRequest, SolveOneResponse, SolveRequest, SolveResponse,
    knight_service_server::{KnightService, KnightServiceServer},
    solve_response::Form,
};
use tonic::{
    Request, Response, Result, Status, Streaming,
    transport::{Server, server::TcpIncoming},
};

/// Given this, the benchmark's own program is the echo server.
pub const ARGUMENT: &str = "serve-echo";

pub const MOVES: i32 = 5;

/// The echo server, in a process of its own.
pub struct Echo {
    pub address: String,
    pub process: Child,
}

impl Echo {
    pub fn start() -> Self {
        let mut process = Command::new(env::current_exe().unwrap())
            .arg(ARGUMENT)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let address =
            BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { address, process }
    }
}

impl Drop for Echo {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

#[tokio::main]
pub async fn serve() {
    let incoming =
        TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap().with_nodelay(Some(true));
    println!("{}", incoming.local_addr().unwrap());
    Server::builder().serve_with_incoming(KnightServiceServer::new(Fixed), incoming).await.unwrap();
}

struct Fixed;

#[tonic::async_trait]
impl KnightService for Fixed {
    type SolveStream = BoxStream<'static, Result<SolveResponse>>;
    type MapDistancesStream = Empty<Result<MapDistancesResponse>>;

    async fn solve(
        &self,
        request: Request<Streaming<SolveRequest>>,
    ) -> Result<Response<Self::SolveStream>> {
        let respond = |request: SolveRequest| SolveResponse {
            id: request.id,
            form: Some(Form::Single(Answer { moves: Some(MOVES), ..Answer::default() })),
            ..SolveResponse::default()
        };
        Ok(Response::new(request.into_inner().map_ok(respond).boxed()))
    }

    async fn solve_batch(
        &self,
        _: Request<SolveBatchRequest>,
    ) -> Result<Response<SolveBatchResponse>> {
        Err(Status::unimplemented("the benchmark does not compare batches"))
    }

    async fn solve_one(&self, _: Request<SolveOneRequest>) -> Result<Response<SolveOneResponse>> {
        Ok(Response::new(SolveOneResponse { moves: Some(MOVES), ..SolveOneResponse::default() }))
    }

    async fn map_distances(
        &self,
        _: Request<MapDistancesRequest>,
    ) -> Result<Response<Self::MapDistancesStream>> {
        Err(Status::unimplemented("the benchmark does not compare maps"))
    }
}
