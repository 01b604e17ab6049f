//! Short ways to write requests and read responses.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use futures_util::{StreamExt, stream};
use knight_proto::v1::{
    self, Answer, BatchAnswer, SolveOneRequest, SolveRequest, SolveResponse, Square,
    knight_service_client::KnightServiceClient, solve_request, solve_response,
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{
    Code, Status, Streaming,
    transport::{Channel, Endpoint},
};

use crate::{
    oracle::{Board, Xy},
    patiently,
};

pub type Stub = KnightServiceClient<Channel>;

/// A side (0 if the request has a board), a start and a target.
pub type Case = (i32, Xy, Xy);

/// Five moves.
pub const EASY: Case = (8, (0, 0), (7, 0));

/// The server's flags for a test that needs work that no shortcut can spare.
pub const ALWAYS_SEARCH: &[&str] = &["--solver", "search"];

/// With the windows that the docs advise for a tonic caller.
pub fn endpoint(address: &str) -> Endpoint {
    let endpoint = Endpoint::from_shared(format!("http://{address}")).unwrap();
    endpoint.initial_stream_window_size(256 << 10).initial_connection_window_size(1 << 30)
}

pub fn square((x, y): Xy) -> Square {
    Square { x, y }
}

pub fn leaper((a, b): Xy) -> v1::Leaper {
    v1::Leaper { a: a as u32, b: b as u32 }
}

pub fn rectangle(width: i32, height: i32) -> v1::Board {
    v1::Board { width, height, ..Default::default() }
}

pub fn with_bitmap(board: &Board) -> v1::Board {
    let byte = |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    v1::Board {
        blocked_bitmap: board.blocked.chunks(8).map(byte).collect(),
        ..rectangle(board.width, board.height)
    }
}

pub fn with_list(board: &Board) -> v1::Board {
    let blocked = board.squares().filter(|&at| !board.is_open(at)).map(square).collect();
    v1::Board { blocked, ..rectangle(board.width, board.height) }
}

pub fn by_id(id: &str) -> v1::Board {
    v1::Board { id: id.into(), ..Default::default() }
}

/// A board that no server has cached, on which a knight has the same counts and routes. It has three
/// more rows: a wall, and behind that a serial number. An open board is returned as it is.
pub fn new_each_time(board: &v1::Board) -> v1::Board {
    static SERIAL: AtomicU32 = AtomicU32::new(0);
    if board.blocked_bitmap.iter().all(|&byte| byte == 0) {
        return board.clone();
    }
    let (width, serial) = (board.width as usize, SERIAL.fetch_add(1, Relaxed));
    let (area, mut bitmap) = (width * board.height as usize, board.blocked_bitmap.to_vec());
    bitmap.resize((area + 3 * width).div_ceil(8), 0);
    for at in 0..3 * width {
        let is_open = at >= 2 * width && serial.unbounded_shr((at - 2 * width) as u32) & 1 == 1;
        bitmap[(area + at) / 8] |= u8::from(!is_open) << ((area + at) % 8);
    }
    v1::Board { blocked_bitmap: bitmap.into(), ..rectangle(board.width, board.height + 3) }
}

/// A knight's request, on [`new_each_time`] of its board.
pub fn cold(request: &SolveRequest) -> SolveRequest {
    assert!(request.leaper.is_none_or(|piece| piece == leaper((1, 2))));
    SolveRequest { board: request.board.as_ref().map(new_each_time), ..request.clone() }
}

pub fn one((size, start, target): Case) -> SolveOneRequest {
    SolveOneRequest {
        size,
        start: Some(square(start)),
        target: Some(square(target)),
        ..Default::default()
    }
}

pub fn single(case: Case) -> SolveRequest {
    single_with(case, false)
}

pub fn single_with((size, start, target): Case, with_route: bool) -> SolveRequest {
    let case =
        v1::Case { size, start: Some(square(start)), target: Some(square(target)), with_route };
    SolveRequest { form: Some(solve_request::Form::Single(case)), ..Default::default() }
}

pub fn batch(cases: &[Case]) -> SolveRequest {
    let column = |field: fn(&Case) -> i32| cases.iter().map(field).collect();
    let batch = v1::Batch {
        size: column(|case| case.0),
        start_x: column(|case| case.1.0),
        start_y: column(|case| case.1.1),
        target_x: column(|case| case.2.0),
        target_y: column(|case| case.2.1),
    };
    SolveRequest { form: Some(solve_request::Form::Batch(batch)), ..Default::default() }
}

/// A stream's batch as a call of its own.
pub fn plain(request: SolveRequest) -> v1::SolveBatchRequest {
    let Some(solve_request::Form::Batch(batch)) = request.form else { panic!("{request:?}") };
    v1::SolveBatchRequest { board: request.board, leaper: request.leaper, batch: Some(batch) }
}

/// The request on a board, in place of its cases' own sizes.
pub fn on(board: v1::Board, piece: Xy, mut request: SolveRequest) -> SolveRequest {
    match request.form.as_mut().unwrap() {
        solve_request::Form::Single(case) => case.size = 0,
        solve_request::Form::Batch(batch) => batch.size.clear(),
    }
    SolveRequest { board: Some(board), leaper: Some(leaper(piece)), ..request }
}

/// The request on the board and piece of the one before it.
pub fn on_same_board(request: SolveRequest) -> SolveRequest {
    let request = on(v1::Board::default(), (0, 0), request);
    SolveRequest { same_board: true, board: None, leaper: None, ..request }
}

/// Far more searching than any test waits for, a few milliseconds at a time. No two cases on one
/// board share an endpoint, so each needs a search of its own.
pub fn heavy_batch() -> SolveRequest {
    let case = |at: i32| {
        let (x, y) = (at / 50 % 40, at / 50 / 40);
        (1000 + at % 50, (x, y), (999 - x, 999 - y))
    };
    let cases: Vec<Case> = (0..60_000).map(case).collect();
    SolveRequest { leaper: Some(leaper((0, 1))), ..batch(&cases) }
}

/// One search of 16 million steps.
pub fn long_search() -> SolveRequest {
    on(rectangle(1, 1 << 24), (0, 1), single((0, (0, 0), (0, (1 << 24) - 1))))
}

/// From a corner of an open board.
pub fn map(size: i32) -> v1::MapDistancesRequest {
    v1::MapDistancesRequest { size, start: Some(Square::default()), ..Default::default() }
}

pub fn answer(response: SolveResponse) -> Answer {
    let Some(solve_response::Form::Single(answer)) = response.form else { panic!("{response:?}") };
    answer
}

pub fn batch_answer(response: SolveResponse) -> BatchAnswer {
    let Some(solve_response::Form::Batch(answer)) = response.form else { panic!("{response:?}") };
    answer
}

/// One whole call: its responses, and the status that ended it.
pub async fn exchange(
    stub: &mut Stub,
    requests: Vec<SolveRequest>,
) -> (Vec<SolveResponse>, Status) {
    match patiently(stub.solve(stream::iter(requests))).await {
        Ok(responses) => read_to_end(responses.into_inner()).await,
        Err(status) => (Vec::new(), status),
    }
}

pub async fn read_to_end<T>(mut responses: Streaming<T>) -> (Vec<T>, Status) {
    let mut all = Vec::new();
    while let Some(response) = patiently(responses.next()).await {
        match response {
            Ok(response) => all.push(response),
            Err(status) => return (all, status),
        }
    }
    (all, Status::ok(""))
}

/// A whole call that must succeed.
pub async fn solve(stub: &mut Stub, requests: Vec<SolveRequest>) -> Vec<SolveResponse> {
    let count = requests.len();
    let (responses, status) = exchange(stub, requests).await;
    assert_eq!((status.code(), responses.len()), (Code::Ok, count), "{status:?}");
    responses
}

pub async fn solve_single(stub: &mut Stub, request: SolveRequest) -> Answer {
    answer(solve(stub, vec![request]).await.remove(0))
}

pub async fn solve_batch(stub: &mut Stub, request: SolveRequest) -> BatchAnswer {
    batch_answer(solve(stub, vec![request]).await.remove(0))
}

/// A call that stays open until it is dropped.
pub struct OpenCall {
    pub requests: mpsc::UnboundedSender<SolveRequest>,
    pub responses: Streaming<SolveResponse>,
}

impl OpenCall {
    pub async fn start(stub: &mut Stub) -> Result<Self, Status> {
        let (requests, outgoing) = mpsc::unbounded_channel();
        let responses = patiently(stub.solve(UnboundedReceiverStream::new(outgoing))).await?;
        Ok(Self { requests, responses: responses.into_inner() })
    }

    pub async fn sending(stub: &mut Stub, request: SolveRequest) -> Self {
        let call = Self::start(stub).await.unwrap();
        call.requests.send(request).unwrap();
        call
    }

    pub async fn next(&mut self) -> Result<SolveResponse, Status> {
        patiently(self.responses.message()).await.map(Option::unwrap)
    }
}

#[track_caller]
pub fn assert_status(status: &Status, code: Code, message: &str) {
    assert!(status.code() == code && status.message().contains(message), "{status:?}");
}
