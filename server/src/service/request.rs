//! Validation: where request messages become the solver's types.
//!
//! A malformed request is a [`Status`], which ends the call. A case that makes no sense is a
//! [`BadCase`], which is an answer like any other.

use std::sync::Arc;

use knight_proto::v1::{self, solve_request};
use knight_server_runtime::{Call, Reserved};
use knight_solver::internal::{
    BadCase, BoardRules, BoardSize, Case, CaseEnd, Leaper, Obstacles, Square,
};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::board::SharedBoard;

/// The label in the metrics of a batch that has too many cases.
const TOO_MANY_CASES: &str = "max_batch_cases";

/// The service's own reasons for rejecting a call. The runtime has the others.
pub const REJECTION_REASONS: &[&str] = &[TOO_MANY_CASES];

/// Validates the requests of one call, in order, and reserves the memory of what it returns. It has
/// a method for each RPC.
pub struct RequestValidator {
    call: Arc<Call>,
    max_batch_cases: usize,
    /// The board of the previous request, which is what `same_board` refers to.
    previous: Option<(Arc<SharedBoard>, SizeSource)>,
}

pub struct ValidRequest {
    pub id: u64,
    /// Whether the request has a board, either its own or by `same_board`.
    pub has_board: bool,
    pub board: Arc<SharedBoard>,
    pub form: Form,
}

pub enum Form {
    Single(Single),
    Batch(BatchColumns),
}

#[derive(Clone, Copy)]
pub struct Single {
    pub case: Result<Case, BadCase>,
    pub with_route: bool,
}

/// A batch whose columns are known to have the same length.
pub struct BatchColumns {
    size_source: SizeSource,
    columns: Reserved<v1::Batch>,
}

/// Where a request's cases get the size of their board from.
#[derive(Clone, Copy)]
enum SizeSource {
    EachCase,
    /// `None` if a side is out of range.
    Board(Option<BoardSize>),
}

impl RequestValidator {
    pub fn new(call: Arc<Call>, max_batch_cases: usize) -> Self {
        Self { call, max_batch_cases, previous: None }
    }

    /// The request's case and whether it wants a route, if it is a valid one of the commonest kind: a
    /// knight on an open square board. The request is borrowed, since moving it would cost more than
    /// answering it.
    #[inline]
    pub fn plain_case(&self, request: &v1::SolveRequest) -> Option<(Case, bool)> {
        let v1::SolveRequest { board: None, leaper: None, same_board: false, form, .. } = request
        else {
            return None;
        };
        let Some(solve_request::Form::Single(case)) = form else { return None };
        let is_plain = !matches!(self.previous, Some((_, SizeSource::Board(_))));
        let size = BoardSize::new(case.size, case.size).filter(|_| is_plain)?;
        Some((Case::new(size, square(case.start?), square(case.target?)).ok()?, case.with_route))
    }

    pub fn solve(&mut self, request: v1::SolveRequest) -> Result<ValidRequest, Status> {
        let v1::SolveRequest { id, board, leaper, same_board, form } = request;
        let (board, size_source) = match &self.previous {
            _ if !same_board => self.board(board, leaper)?,
            _ if board.is_some() => return Err(conflicts_with_same_board("board")),
            _ if leaper.is_some() => return Err(conflicts_with_same_board("leaper")),
            Some(previous @ (_, SizeSource::Board(_))) => previous.clone(),
            _ => {
                let problem = "the request before this one on its stream had no `board`";
                return Err(malformed("same_board", problem));
            }
        };
        let form = match form {
            Some(solve_request::Form::Single(case)) => {
                Form::Single(single(size_source, case, "single.size")?)
            }
            Some(solve_request::Form::Batch(columns)) => {
                Form::Batch(self.batch(size_source, columns)?)
            }
            None => return Err(malformed("form", "a request needs either `single` or `batch`")),
        };
        Ok(ValidRequest { id, has_board: matches!(size_source, SizeSource::Board(_)), board, form })
    }

    pub fn solve_one(
        &mut self,
        request: v1::SolveOneRequest,
    ) -> Result<(Arc<SharedBoard>, Single), Status> {
        let v1::SolveOneRequest { size, start, target, with_route, board, leaper } = request;
        let (board, size_source) = self.board(board, leaper)?;
        Ok((board, single(size_source, v1::Case { size, start, target, with_route }, "size")?))
    }

    pub fn solve_batch(
        &mut self,
        request: v1::SolveBatchRequest,
    ) -> Result<(Arc<SharedBoard>, BatchColumns), Status> {
        let v1::SolveBatchRequest { board, leaper, batch } = request;
        let (board, size_source) = self.board(board, leaper)?;
        Ok((
            board,
            self.batch(size_source, batch.ok_or_else(|| malformed("batch", "is required"))?)?,
        ))
    }

    /// A map's request is validated as a case whose target is its start.
    pub fn map_distances(
        &mut self,
        request: v1::MapDistancesRequest,
    ) -> Result<(Arc<SharedBoard>, Single), Status> {
        let v1::MapDistancesRequest { size, start, board, leaper } = request;
        self.solve_one(v1::SolveOneRequest {
            size,
            start,
            target: start,
            with_route: false,
            board,
            leaper,
        })
    }

    /// Validates a board and piece. If they equal the previous request's, that request's board is
    /// returned, so that its cache is kept.
    fn board(
        &mut self,
        board: Option<v1::Board>,
        leaper: Option<v1::Leaper>,
    ) -> Result<(Arc<SharedBoard>, SizeSource), Status> {
        let (rules, size_source) = rules(board, leaper)?;
        let unchanged =
            self.previous.take().map(|(board, _)| board).filter(|board| *board.rules == rules);
        let board = unchanged.map_or_else(|| SharedBoard::new(rules, &self.call), Ok)?;
        Ok(self.previous.insert((board, size_source)).clone())
    }

    fn batch(
        &self,
        size_source: SizeSource,
        mut columns: v1::Batch,
    ) -> Result<BatchColumns, Status> {
        let cases = columns.start_x.len();
        let sizes = match size_source {
            SizeSource::EachCase => columns.size.len(),
            SizeSource::Board(_) if columns.size.is_empty() => cases,
            SizeSource::Board(_) => return Err(conflicts_with_board("batch.size")),
        };
        let lengths = [
            ("batch.size", sizes),
            ("batch.start_y", columns.start_y.len()),
            ("batch.target_x", columns.target_x.len()),
            ("batch.target_y", columns.target_y.len()),
        ];
        if let Some((field, length)) = lengths.into_iter().find(|&(_, length)| length != cases) {
            return Err(malformed(
                field,
                &format!("has {length} values, but `start_x` has {cases}"),
            ));
        }
        if cases > self.max_batch_cases {
            let limit = self.max_batch_cases;
            let problem = format!(
                "the batch has {cases} cases, and the limit is {limit} (--max-batch-cases)"
            );
            return Err(self.call.reject_with(TOO_MANY_CASES, Status::resource_exhausted(problem)));
        }
        let v1::Batch { size, start_x, start_y, target_x, target_y } = &mut columns;
        let bytes = [size, start_x, start_y, target_x, target_y].map(|column| {
            column.shrink_to_fit();
            size_of_val(&column[..])
        });
        let reservation = self.call.reserve_now(bytes.into_iter().sum())?;
        Ok(BatchColumns { size_source, columns: reservation.attach(columns) })
    }
}

impl BatchColumns {
    pub fn len(&self) -> usize {
        self.columns.start_x.len()
    }

    /// The case at an index, which must be below [`Self::len`].
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "returning through memory costs as much as a look-up")]
    pub fn case(&self, index: u32) -> Result<Case, BadCase> {
        let v1::Batch { size, start_x, start_y, target_x, target_y } = &*self.columns;
        let at = index as usize;
        let size = self.size_source.size(size.get(at).copied().unwrap_or(0))?;
        let square = |x: &[i32], y: &[i32]| Square { x: x[at], y: y[at] };
        Case::new(size, square(start_x, start_y), square(target_x, target_y))
    }
}

impl SizeSource {
    #[inline]
    fn size(self, own_side: i32) -> Result<BoardSize, BadCase> {
        match self {
            Self::EachCase => BoardSize::new(own_side, own_side),
            Self::Board(size) => size,
        }
        .ok_or(BadCase::SizeOutOfRange)
    }
}

#[inline]
fn single(size_source: SizeSource, case: v1::Case, size_field: &str) -> Result<Single, Status> {
    if case.size != 0 && matches!(size_source, SizeSource::Board(_)) {
        return Err(conflicts_with_board(size_field));
    }
    let end =
        |given: Option<v1::Square>, end: CaseEnd| given.map(square).ok_or(BadCase::Missing(end));
    Ok(Single {
        case: (size_source.size(case.size)).and_then(|size| {
            Case::new(size, end(case.start, CaseEnd::Start)?, end(case.target, CaseEnd::Target)?)
        }),
        with_route: case.with_route,
    })
}

#[inline]
fn rules(
    board: Option<v1::Board>,
    leaper: Option<v1::Leaper>,
) -> Result<(BoardRules, SizeSource), Status> {
    let leaper = leaper.map_or(Some(Leaper::KNIGHT), |v1::Leaper { a, b }| Leaper::new(a, b).ok());
    let leaper = leaper.ok_or_else(|| malformed("leaper", "a (0, 0) leaper cannot move"))?;
    let Some(board) = board else {
        return Ok((BoardRules { leaper, obstacles: None }, SizeSource::EachCase));
    };
    let size = BoardSize::new(board.width, board.height);
    let obstacles = size.map_or(Ok(None), |size| obstacles(size, board))?;
    Ok((BoardRules { leaper, obstacles }, SizeSource::Board(size)))
}

fn obstacles(size: BoardSize, board: v1::Board) -> Result<Option<Arc<Obstacles>>, Status> {
    let (found, expected) = (board.blocked_bitmap.len() as u64, size.area().div_ceil(8));
    if found != 0 && found != expected {
        return Err(malformed(
            "board.blocked_bitmap",
            &format!("has {found} bytes, but this board needs {expected}"),
        ));
    }
    let list: Vec<Square> = board.blocked.iter().copied().map(square).collect();
    if let Some(index) = list.iter().position(|&blocked| !size.contains(blocked)) {
        return Err(malformed(
            &format!("board.blocked[{index}]"),
            "is off the board; squares count from 0",
        ));
    }
    Ok(Obstacles::new(size, list, board.blocked_bitmap))
}

fn square(v1::Square { x, y }: v1::Square) -> Square {
    Square { x, y }
}

fn conflicts_with_board(field: &str) -> Status {
    malformed(field, "must be absent when there is a `board`")
}

fn conflicts_with_same_board(field: &str) -> Status {
    malformed(field, "must be absent when `same_board` is set")
}

#[cold]
fn malformed(field: &str, problem: &str) -> Status {
    let details = ErrorDetails::with_bad_request_violation(field, problem);
    Status::with_error_details(Code::InvalidArgument, format!("{field}: {problem}"), details)
}
