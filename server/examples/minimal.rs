//! The streaming `Solve` RPC on stock tonic, for batches of the judge's cases.
//!
//!     cargo run --example minimal -- 127.0.0.1:50051
//!
//! docs/guide/building.md builds this up in steps, and lists what a real server needs besides.

use std::{env, error::Error, thread};

use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
use knight_proto::v1::{
    self, ErrorCode,
    knight_service_server::{KnightService, KnightServiceServer},
    solve_request, solve_response,
};
use knight_solver::{Board, Error as SolverError, Leaper, Solver, Square};
use tokio::{runtime, task};
use tonic::{
    Request, Response, Result, Status, Streaming,
    transport::{Server, server::TcpIncoming},
};

/// How many requests of one stream may be read and not yet answered.
const READ_AHEAD: usize = 4;

fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).ok_or("usage: minimal IP:PORT")?;
    // By default, tokio would start up to 512 threads for blocking tasks.
    let cores = thread::available_parallelism()?.get();
    let runtime =
        runtime::Builder::new_multi_thread().max_blocking_threads(cores).enable_all().build()?;
    runtime.block_on(async {
        // Nagle's algorithm would hold a small response back for 40 ms.
        let incoming = TcpIncoming::bind(address.parse()?)?.with_nodelay(Some(true));
        println!("listening on {}", incoming.local_addr()?);
        let service = KnightServiceServer::new(Minimal);
        Ok(Server::builder().serve_with_incoming(service, incoming).await?)
    })
}

struct Minimal;

#[tonic::async_trait]
impl KnightService for Minimal {
    type SolveStream = BoxStream<'static, Result<v1::SolveResponse>>;
    type MapDistancesStream = BoxStream<'static, Result<v1::MapDistancesResponse>>;

    async fn solve(
        &self,
        request: Request<Streaming<v1::SolveRequest>>,
    ) -> Result<Response<Self::SolveStream>> {
        // `try_buffered` keeps the order, and reads no further while its buffer is full.
        let responses = request.into_inner().map_ok(on_a_worker).try_buffered(READ_AHEAD);
        Ok(Response::new(responses.boxed()))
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
async fn on_a_worker(request: v1::SolveRequest) -> Result<v1::SolveResponse> {
    let task = task::spawn_blocking(|| respond(request));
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
        Err(SolverError::OffBoard(_)) => Err(ErrorCode::TargetOffBoard),
        Err(_) => Err(ErrorCode::Unspecified),
    }
}

fn unsupported() -> Status {
    Status::unimplemented("this server answers only batches of a knight on open boards, by Solve")
}
