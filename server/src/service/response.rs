//! Where the solver's results become response messages.

use std::collections::HashMap;

use knight_proto::{
    BAD_CASE, UNREACHABLE,
    v1::{self, ErrorCode},
};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use knight_solver::internal::{BadCase, CaseEnd, Moves, Solution, Square};

/// The most squares of a map in one response. A longer row is split.
pub const MAX_SQUARES_PER_RESPONSE: usize = 65_536;

#[inline]
pub fn single(outcome: Result<Solution, BadCase>) -> v1::Answer {
    match outcome {
        Ok(solution) => v1::Answer {
            moves: Some(moves(solution.moves)),
            route: solution.route.into_iter().map(|Square { x, y }| v1::Square { x, y }).collect(),
            error: None,
        },
        Err(bad) => {
            v1::Answer { moves: Some(BAD_CASE), route: Vec::new(), error: Some(case_error(bad)) }
        }
    }
}

/// In `SolveOne`, a bad case becomes the status of the call.
pub fn solve_one(answer: v1::Answer) -> Result<v1::SolveOneResponse, Status> {
    let v1::Answer { moves, route, error } = answer;
    error.map_or(Ok(v1::SolveOneResponse { moves, route }), |error| Err(status_for(error)))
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
pub fn fill(answer: &mut v1::BatchAnswer, index: u32, outcome: Result<Moves, BadCase>) {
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

fn moves(moves: Moves) -> i32 {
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
    }
}
