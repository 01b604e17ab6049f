//! Validation: where request messages become the solver's types.
//!
//! A malformed request is a [`Status`], which ends the call. A case that makes no sense is a
//! [`BadCase`], which is an answer like any other.

use std::borrow::Cow;

use knight_proto::v1::{self, solve_request};
use knight_server_runtime::{Call, Reserved};
use knight_solver::{Board, Square};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::{
    response::{BadCase, CaseEnd},
    rules::Rules,
};
use crate::boards::{self, BoardId, Piece};

/// The label in the metrics of a batch that has too many cases.
const TOO_MANY_CASES: &str = "max_batch_cases";

/// The service's own reasons for rejecting a call. The runtime has the others.
pub const REJECTION_REASONS: &[&str] = &[TOO_MANY_CASES];

/// A request's `board` and `leaper`.
pub struct RulesFields {
    pub board: BoardField,
    pub piece: Piece,
}

pub enum BoardField {
    Absent,
    /// Nothing is blocked, or a side is out of range, which makes every case bad.
    Open {
        width: i32,
        height: i32,
    },
    Blocked(BoardId, Board),
    /// `None` if the text cannot be the id of any board.
    Id(Option<BoardId>),
}

/// One request of a stream.
pub struct StreamRequest {
    pub id: u64,
    /// `None` for `same_board`.
    pub rules: Option<RulesFields>,
    pub form: Form,
}

pub enum Form {
    Single(Single),
    Batch(BatchColumns),
}

#[derive(Clone, Copy)]
pub struct Single {
    side: i32,
    start: Option<Square>,
    target: Option<Square>,
    pub with_route: bool,
}

/// A batch whose columns are known to have the same length.
pub struct BatchColumns(Reserved<v1::Batch>);

pub fn solve_one(request: v1::SolveOneRequest) -> Result<(RulesFields, Single), Status> {
    let v1::SolveOneRequest { size, start, target, with_route, board, leaper } = request;
    let has_board = board.is_some();
    let case = v1::Case { size, start, target, with_route };
    Ok((rules(board, leaper)?, single(case, has_board, "size")?))
}

/// A map's request is validated as a case whose target is its start.
pub fn map_distances(request: v1::MapDistancesRequest) -> Result<(RulesFields, Single), Status> {
    let v1::MapDistancesRequest { size, start, board, leaper } = request;
    solve_one(v1::SolveOneRequest { size, start, target: start, with_route: false, board, leaper })
}

pub fn solve_batch(
    request: v1::SolveBatchRequest,
    call: &Call,
    max_cases: usize,
) -> Result<(RulesFields, BatchColumns), Status> {
    let v1::SolveBatchRequest { board, leaper, batch: columns } = request;
    let has_board = board.is_some();
    let rules = rules(board, leaper)?;
    let columns = columns.ok_or_else(|| malformed("batch", "is required"))?;
    Ok((rules, batch(columns, has_board, call, max_cases)?))
}

/// `follows_a_board` says whether the request before this one on its stream had a board.
pub fn solve(
    request: v1::SolveRequest,
    follows_a_board: bool,
    call: &Call,
    max_cases: usize,
) -> Result<StreamRequest, Status> {
    let v1::SolveRequest { id, board, leaper, same_board, form } = request;
    let has_board = same_board || board.is_some();
    let rules = if !same_board {
        Some(rules(board, leaper)?)
    } else if board.is_some() {
        return Err(conflicts_with_same_board("board"));
    } else if leaper.is_some() {
        return Err(conflicts_with_same_board("leaper"));
    } else if follows_a_board {
        None
    } else {
        let problem = "the request before this one on its stream had no `board`";
        return Err(malformed("same_board", problem));
    };
    let form = match form {
        Some(solve_request::Form::Single(case)) => {
            Form::Single(single(case, has_board, "single.size")?)
        }
        Some(solve_request::Form::Batch(columns)) => {
            Form::Batch(batch(columns, has_board, call, max_cases)?)
        }
        None => return Err(malformed("form", "a request needs either `single` or `batch`")),
    };
    Ok(StreamRequest { id, rules, form })
}

/// The request's case, if it is of the commonest kind: one for [`Rules::PLAIN`]. The request is
/// borrowed, since moving it would cost more than answering it.
#[inline]
pub fn plain_single(request: &v1::SolveRequest) -> Option<Single> {
    match request {
        &v1::SolveRequest {
            board: None,
            leaper: None,
            same_board: false,
            form: Some(solve_request::Form::Single(case)),
            ..
        } => Some(case.into()),
        _ => None,
    }
}

impl RulesFields {
    /// The `board_id` of the response, which is empty unless blocked squares were sent in full.
    pub fn id_to_return(&self) -> String {
        if let BoardField::Blocked(id, _) = self.board { id.to_string() } else { String::new() }
    }
}

impl Single {
    /// The case's board, start and target. The solver checks that the squares are on the board.
    #[inline]
    pub fn place(self, rules: &Rules) -> Result<(Cow<'_, Board>, [Square; 2]), BadCase> {
        let board = rules.board_of_case(self.side).map_err(|_| BadCase::SizeOutOfRange)?;
        let start = self.start.ok_or(BadCase::Missing(CaseEnd::Start))?;
        let target = self.target.ok_or(BadCase::Missing(CaseEnd::Target))?;
        Ok((board, [start, target]))
    }
}

impl From<v1::Case> for Single {
    #[inline]
    fn from(v1::Case { size, start, target, with_route }: v1::Case) -> Self {
        Self { side: size, start: start.map(square), target: target.map(square), with_route }
    }
}

impl BatchColumns {
    pub fn len(&self) -> usize {
        self.0.start_x.len()
    }

    /// The side, the start and the target at an index, which must be below [`Self::len`].
    #[inline]
    pub fn case(&self, index: u32) -> (i32, Square, Square) {
        let v1::Batch { size, start_x, start_y, target_x, target_y } = &*self.0;
        let at = index as usize;
        let square = |x: &[i32], y: &[i32]| Square { x: x[at], y: y[at] };
        (size.get(at).copied().unwrap_or(0), square(start_x, start_y), square(target_x, target_y))
    }
}

fn single(case: v1::Case, has_board: bool, size_field: &str) -> Result<Single, Status> {
    if has_board && case.size != 0 {
        Err(conflicts_with_board(size_field))
    } else {
        Ok(case.into())
    }
}

fn batch(
    mut columns: v1::Batch,
    has_board: bool,
    call: &Call,
    max_cases: usize,
) -> Result<BatchColumns, Status> {
    let cases = columns.start_x.len();
    if has_board && !columns.size.is_empty() {
        return Err(conflicts_with_board("batch.size"));
    }
    let lengths = [
        ("batch.size", if has_board { cases } else { columns.size.len() }),
        ("batch.start_y", columns.start_y.len()),
        ("batch.target_x", columns.target_x.len()),
        ("batch.target_y", columns.target_y.len()),
    ];
    if let Some((field, length)) = lengths.into_iter().find(|&(_, length)| length != cases) {
        return Err(malformed(field, &format!("has {length} values, but `start_x` has {cases}")));
    }
    if cases > max_cases {
        let problem = format!(
            "the batch has {cases} cases, and the limit is {max_cases} (--max-batch-cases)"
        );
        return Err(call.reject_with(TOO_MANY_CASES, Status::resource_exhausted(problem)));
    }
    let v1::Batch { size, start_x, start_y, target_x, target_y } = &mut columns;
    let bytes = [size, start_x, start_y, target_x, target_y].map(|column| {
        column.shrink_to_fit();
        size_of_val(&column[..])
    });
    Ok(BatchColumns(call.reserve_now(bytes.into_iter().sum())?.attach(columns)))
}

fn rules(board: Option<v1::Board>, leaper: Option<v1::Leaper>) -> Result<RulesFields, Status> {
    let piece = leaper.map_or(Some(Piece::KNIGHT), |v1::Leaper { a, b }| Piece::new(a, b));
    let piece = piece.ok_or_else(|| malformed("leaper", "a (0, 0) leaper cannot move"))?;
    Ok(RulesFields { board: board.map_or(Ok(BoardField::Absent), board_field)?, piece })
}

fn board_field(board: v1::Board) -> Result<BoardField, Status> {
    let v1::Board { width, height, blocked, blocked_bitmap, id } = board;
    if !id.is_empty() {
        let is_alone = (width, height) == (0, 0) && blocked.is_empty() && blocked_bitmap.is_empty();
        if !is_alone {
            return Err(malformed(
                "board.id",
                "must be absent when the board's other fields are set",
            ));
        }
        return Ok(BoardField::Id(BoardId::parse(&id)));
    }
    let Ok(open) = Board::open(width, height) else {
        return Ok(BoardField::Open { width, height });
    };

    let area = u64::from(width.unsigned_abs()) * u64::from(height.unsigned_abs());
    let (found, expected) = (blocked_bitmap.len() as u64, area.div_ceil(8));
    if found != 0 && found != expected {
        let problem = format!("has {found} bytes, but this board needs {expected}");
        return Err(malformed("board.blocked_bitmap", &problem));
    }
    let is_off_board =
        |at: &v1::Square| !(0..width).contains(&at.x) || !(0..height).contains(&at.y);
    if let Some(index) = blocked.iter().position(is_off_board) {
        let field = format!("board.blocked[{index}]");
        return Err(malformed(&field, "is off the board; squares count from 0"));
    }
    let list = blocked.into_iter().map(square).collect();
    Ok(match boards::identify(&open, list, blocked_bitmap.into()) {
        Some((id, board)) => BoardField::Blocked(id, board),
        None => BoardField::Open { width, height },
    })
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
