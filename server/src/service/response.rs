//! Where the solver's results become response messages.

use std::{collections::HashMap, fmt};

use knight_proto::{
    BAD_CASE, MAX_ROUTE_MOVES, MAX_SIDE, UNREACHABLE,
    v1::{self, ErrorCode},
};
use knight_solver::{Error, Square};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// The most squares of a map in one response. A longer row is split.
pub const MAX_SQUARES_PER_RESPONSE: usize = 65_536;

/// Why a case has no answer, in the words that its caller is sent.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum BadCase {
    #[error("each side of the board must be from 1 to {MAX_SIDE}")]
    SizeOutOfRange,
    #[error("the case has no {0}")]
    Missing(CaseEnd),
    #[error("the {0} is off the board; squares count from 0")]
    OffBoard(CaseEnd),
    #[error("the {0} is a blocked square")]
    Blocked(CaseEnd),
    #[error(
        "the case needs a search, which is limited to {limit} squares (the server's --max-search-area)"
    )]
    AreaOverLimit { limit: u32 },
    #[error("the route has {moves} moves, and routes are limited to {MAX_ROUTE_MOVES}")]
    RouteOverLimit { moves: u32 },
    /// The solver's other errors are of a piece or of a cancelled search, and reach no caller.
    #[error(transparent)]
    Other(Error),
}

#[derive(Clone, Copy, Debug)]
pub enum CaseEnd {
    Start,
    Target,
}

impl BadCase {
    /// The solver's error names a square. Comparing it with `start` shows which end is at fault.
    #[cold]
    pub fn new(error: Error, start: Square, max_search_area: u32) -> Self {
        let end = |square| if square == start { CaseEnd::Start } else { CaseEnd::Target };
        match error {
            Error::SizeOutOfRange => Self::SizeOutOfRange,
            Error::OffBoard(square) => Self::OffBoard(end(square)),
            Error::Blocked(square) => Self::Blocked(end(square)),
            Error::AreaOverLimit => Self::AreaOverLimit { limit: max_search_area },
            Error::RouteOverLimit { moves } => Self::RouteOverLimit { moves },
            other => Self::Other(other),
        }
    }
}

impl fmt::Display for CaseEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Start => "start",
            Self::Target => "target",
        })
    }
}

#[inline]
pub fn count(fewest: Option<u32>) -> v1::Answer {
    v1::Answer { moves: Some(moves(fewest)), route: Vec::new(), error: None }
}

pub fn route(route: Option<Vec<Square>>) -> v1::Answer {
    let route: Vec<_> =
        route.unwrap_or_default().into_iter().map(|Square { x, y }| v1::Square { x, y }).collect();
    let fewest = route.len().checked_sub(1).and_then(|moves| moves.try_into().ok());
    v1::Answer { route, ..count(fewest) }
}

pub fn bad_case(bad: BadCase) -> v1::Answer {
    v1::Answer { moves: Some(BAD_CASE), route: Vec::new(), error: Some(case_error(bad)) }
}

/// In `SolveOne`, a bad case becomes the status of the call.
pub fn solve_one(answer: v1::Answer, board_id: String) -> Result<v1::SolveOneResponse, Status> {
    let v1::Answer { moves, route, error } = answer;
    error.map_or(Ok(v1::SolveOneResponse { moves, route, board_id }), |it| Err(status_for(it)))
}

/// The message leaves the id out, since a status may be logged.
pub fn unknown_id() -> Status {
    Status::not_found("board.id: the server does not have this board; send the board again in full")
}

/// The status of a call whose only case is bad.
pub fn bad_case_status(bad: BadCase) -> Status {
    status_for(case_error(bad))
}

fn status_for(error: v1::CaseError) -> Status {
    let details =
        ErrorDetails::with_error_info(error.code().as_str_name(), "knight.v1", HashMap::new());
    Status::with_error_details(Code::InvalidArgument, error.message, details)
}

fn case_error(bad: BadCase) -> v1::CaseError {
    v1::CaseError { code: code(bad).into(), message: bad.to_string() }
}

pub fn blank_batch(cases: usize) -> v1::BatchAnswer {
    v1::BatchAnswer { moves: vec![0; cases], ..v1::BatchAnswer::default() }
}

/// Fills in one case of a [`blank_batch`].
#[inline]
pub fn fill(answer: &mut v1::BatchAnswer, index: u32, outcome: Result<Option<u32>, BadCase>) {
    answer.moves[index as usize] = outcome.map_or(BAD_CASE, moves);
    if let Err(bad) = outcome {
        let code = code(bad).into();
        answer.errors.push(v1::BatchError { index, code });
        if let BadCase::AreaOverLimit { limit } = bad {
            answer.max_search_area = limit.into();
        }
    }
}

/// Splits a distance map into responses, a row at a time.
pub fn rows(distances: Vec<i32>, width: usize) -> impl Iterator<Item = v1::MapDistancesResponse> {
    let coordinate = |index: usize| i32::try_from(index).unwrap_or(i32::MAX);
    let mut next = 0;
    std::iter::from_fn(move || {
        let (x, y) = (next % width, next / width);
        let moves = distances.get(next..next + (width - x).min(MAX_SQUARES_PER_RESPONSE))?.to_vec();
        next += moves.len();
        Some(v1::MapDistancesResponse { x: coordinate(x), y: coordinate(y), moves })
    })
}

fn moves(moves: Option<u32>) -> i32 {
    moves.map_or(UNREACHABLE, u32::cast_signed)
}

fn code(bad: BadCase) -> ErrorCode {
    match bad {
        BadCase::SizeOutOfRange => ErrorCode::SizeOutOfRange,
        BadCase::Missing(CaseEnd::Start) => ErrorCode::StartMissing,
        BadCase::Missing(CaseEnd::Target) => ErrorCode::TargetMissing,
        BadCase::OffBoard(CaseEnd::Start) => ErrorCode::StartOffBoard,
        BadCase::OffBoard(CaseEnd::Target) => ErrorCode::TargetOffBoard,
        BadCase::Blocked(CaseEnd::Start) => ErrorCode::StartBlocked,
        BadCase::Blocked(CaseEnd::Target) => ErrorCode::TargetBlocked,
        BadCase::AreaOverLimit { .. } => ErrorCode::AreaOverLimit,
        BadCase::RouteOverLimit { .. } => ErrorCode::RouteOverLimit,
        BadCase::Other(_) => ErrorCode::Unspecified,
    }
}
