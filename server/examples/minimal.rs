//! The streaming `Solve` RPC on stock tonic, for batches of the judge's cases.
//!
//!     cargo run --example minimal -- 127.0.0.1:50051
//!
//! docs/guide/building.md builds this up in steps, and lists what a real server needs besides.

use std::{env, error::Error, sync::Arc, thread};

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use knight_proto::v1::{
    self, ErrorCode,
    knight_service_server::{KnightService, KnightServiceServer},
    solve_request, solve_response,
};
use knight_solver::{Board, Error as SolverError, Leaper, Solver, Square};
use tokio::{sync::Semaphore, task};
use tonic::{
    Request, Response, Result, Status, Streaming,
    transport::{Server, server::TcpIncoming},
};

/// How many requests of one stream may be read and not yet answered.
const READ_AHEAD: usize = 4;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).ok_or("usage: minimal IP:PORT")?;
    // Nagle's algorithm would hold a small response back for 40 ms.
    let incoming = TcpIncoming::bind(address.parse()?)?.with_nodelay(Some(true));
    println!("listening on {}", incoming.local_addr()?);

    let workers = Arc::new(Semaphore::new(thread::available_parallelism()?.get()));
    let service = KnightServiceServer::new(Minimal { workers });
    Ok(Server::builder().serve_with_incoming(service, incoming).await?)
}

struct Minimal {
    /// A permit for each core. Without these, tokio would start hundreds of blocking threads.
    workers: Arc<Semaphore>,
}

#[tonic::async_trait]
impl KnightService for Minimal {
    type SolveStream = BoxStream<'static, Result<v1::SolveResponse>>;
    type MapDistancesStream = BoxStream<'static, Result<v1::MapDistancesResponse>>;

    async fn solve(
        &self,
        request: Request<Streaming<v1::SolveRequest>>,
    ) -> Result<Response<Self::SolveStream>> {
        let workers = Arc::clone(&self.workers);
        let jobs = request.into_inner().map_ok(move |it| on_a_worker(Arc::clone(&workers), it));
        // `try_buffered` keeps the order, and reads no further while its buffer is full.
        Ok(Response::new(jobs.try_buffered(READ_AHEAD).boxed()))
    }

    async fn solve_batch(
        &self,
        _: Request<v1::SolveBatchRequest>,
    ) -> Result<Response<v1::SolveBatchResponse>> {
        Err(unsupported())
    }

    async fn solve_one(
        &self,
        _: Request<v1::SolveOneRequest>,
    ) -> Result<Response<v1::SolveOneResponse>> {
        Err(unsupported())
    }

    async fn map_distances(
        &self,
        _: Request<v1::MapDistancesRequest>,
    ) -> Result<Response<Self::MapDistancesStream>> {
        Err(unsupported())
    }
}

/// Keeps the work off the async threads, where it would hold up every other call.
async fn on_a_worker(
    workers: Arc<Semaphore>,
    request: v1::SolveRequest,
) -> Result<v1::SolveResponse> {
    // The task holds the permit, because it runs on even if the call is cancelled.
    let permit = workers.acquire_owned().await;
    let task = task::spawn_blocking(move || {
        let _permit = permit;
        respond(request)
    });
    task.await.map_err(|_| Status::internal("the search panicked"))?
}

fn respond(request: v1::SolveRequest) -> Result<v1::SolveResponse> {
    let is_plain = request.board.is_none() && request.leaper.is_none() && !request.same_board;
    let Some(solve_request::Form::Batch(batch)) = request.form.filter(|_| is_plain) else {
        return Err(unsupported());
    };
    let columns = [&batch.start_x, &batch.start_y, &batch.target_x, &batch.target_y];
    if columns.iter().any(|column| column.len() != batch.size.len()) {
        return Err(Status::invalid_argument("the batch's columns differ in length"));
    }
    let mut answer = v1::BatchAnswer::default();
    for (index, &size) in (0..).zip(&batch.size) {
        let [start_x, start_y, target_x, target_y] = columns.map(|it| it[index as usize]);
        // A bad case is a part of the answer. A `Status` would end the whole stream.
        let moves = fewest_moves(size, (start_x, start_y).into(), (target_x, target_y).into());
        answer.moves.push(moves.unwrap_or(knight_proto::BAD_CASE));
        answer.errors.extend(moves.err().map(|code| v1::BatchError { index, code: code.into() }));
    }
    let form = Some(solve_response::Form::Batch(answer));
    Ok(v1::SolveResponse { id: request.id, form, ..Default::default() })
}

fn fewest_moves(size: i32, start: Square, target: Square) -> Result<i32, ErrorCode> {
    let board = Board::open(size, size).map_err(|_| ErrorCode::SizeOutOfRange)?;
    match Solver::new(&board, Leaper::KNIGHT).distance(start, target) {
        Ok(moves) => Ok(moves.map_or(knight_proto::UNREACHABLE, u32::cast_signed)),
        Err(SolverError::OffBoard(square)) if square == start => Err(ErrorCode::StartOffBoard),
        Err(_) => Err(ErrorCode::TargetOffBoard),
    }
}

fn unsupported() -> Status {
    Status::unimplemented("this server answers only batches of a knight on open boards, by Solve")
}
