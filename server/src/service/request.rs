//! Where wire types become validated domain types.
//!
//! A malformed request is a [`Status`], which ends the call. A case that makes no sense is a
//! [`BadCase`], which is an answer like any other.

use std::sync::Arc;

use knight_proto::v1::{self, solve_request};
use knight_solver::internal::{
    BadCase, BoardRules, BoardSize, Case, CaseEnd, Leaper, Obstacles, Square,
};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use super::board::HeldBoard;
use crate::{
    budget::Held,
    call::{Call, Refusal},
};

/// Reads the requests of one call, in order. What it returns is paid for.
pub struct RequestReader {
    call: Arc<Call>,
    max_batch_cases: usize,
    /// Those of the request before. They are what `same_board` stands for, if it had a board.
    last: Option<(Arc<HeldBoard>, Sizing)>,
}

pub struct ValidRequest {
    pub id: u64,
    /// Its own, or by `same_board`.
    pub has_board: bool,
    pub board: Arc<HeldBoard>,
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

/// Columns of equal length.
pub struct BatchColumns {
    sizing: Sizing,
    columns: Held<v1::Batch>,
}

/// Where a request's cases get their board from.
#[derive(Clone, Copy)]
enum Sizing {
    OwnSize,
    /// `None` if a side is out of range.
    Board(Option<BoardSize>),
}

impl RequestReader {
    pub fn new(call: Arc<Call>, max_batch_cases: usize) -> Self {
        Self { call, max_batch_cases, last: None }
    }

    /// The commonest request, a knight's count on an open square board, if this is a good one. It
    /// is read where it lies, since moving a request costs more than answering it.
    #[inline]
    pub fn read_plain(&self, request: &v1::SolveRequest) -> Option<Case> {
        let v1::SolveRequest { board: None, leaper: None, same_board: false, form, .. } = request
        else {
            return None;
        };
        let Some(solve_request::Form::Single(case)) = form else { return None };
        let is_plain = !case.with_route && !matches!(self.last, Some((_, Sizing::Board(_))));
        let size = BoardSize::new(case.size, case.size).filter(|_| is_plain)?;
        Case::new(size, square(case.start?), square(case.target?)).ok()
    }

    pub fn read(&mut self, request: v1::SolveRequest) -> Result<ValidRequest, Status> {
        let v1::SolveRequest { id, board, leaper, same_board, form } = request;
        let (board, sizing) = match &self.last {
            _ if !same_board => self.board(board, leaper)?,
            _ if board.is_some() => return Err(beside_same_board("board")),
            _ if leaper.is_some() => return Err(beside_same_board("leaper")),
            Some(last @ (_, Sizing::Board(_))) => last.clone(),
            _ => {
                let problem = "the request before this one on its stream had no `board`";
                return Err(malformed("same_board", problem));
            }
        };
        let form = match form {
            Some(solve_request::Form::Single(case)) => {
                Form::Single(single(sizing, case, "single.size")?)
            }
            Some(solve_request::Form::Batch(columns)) => Form::Batch(self.batch(sizing, columns)?),
            None => return Err(malformed("form", "a request needs either `single` or `batch`")),
        };
        Ok(ValidRequest { id, has_board: matches!(sizing, Sizing::Board(_)), board, form })
    }

    pub fn read_one(
        &mut self,
        request: v1::SolveOneRequest,
    ) -> Result<(Arc<HeldBoard>, Single), Status> {
        let v1::SolveOneRequest { size, start, target, with_route, board, leaper } = request;
        let (board, sizing) = self.board(board, leaper)?;
        Ok((board, single(sizing, v1::Case { size, start, target, with_route }, "size")?))
    }

    pub fn read_batch(
        &mut self,
        request: v1::SolveBatchRequest,
    ) -> Result<(Arc<HeldBoard>, BatchColumns), Status> {
        let v1::SolveBatchRequest { board, leaper, batch } = request;
        let (board, sizing) = self.board(board, leaper)?;
        Ok((board, self.batch(sizing, batch.ok_or_else(|| malformed("batch", "is required"))?)?))
    }

    /// A map is a case whose target is its start.
    pub fn read_map(
        &mut self,
        request: v1::MapDistancesRequest,
    ) -> Result<(Arc<HeldBoard>, Single), Status> {
        let v1::MapDistancesRequest { size, start, board, leaper } = request;
        let (target, with_route) = (start, false);
        self.read_one(v1::SolveOneRequest { size, start, target, with_route, board, leaper })
    }

    /// The one place where boards are compared: one that is sent again becomes the last one.
    fn board(
        &mut self,
        board: Option<v1::Board>,
        leaper: Option<v1::Leaper>,
    ) -> Result<(Arc<HeldBoard>, Sizing), Status> {
        let (rules, sizing) = rules(board, leaper)?;
        let last = self.last.take().map(|(board, _)| board).filter(|board| board.rules == rules);
        let board = last.map_or_else(|| HeldBoard::new(rules, &self.call), Ok)?;
        Ok(self.last.insert((board, sizing)).clone())
    }

    fn batch(&self, sizing: Sizing, mut columns: v1::Batch) -> Result<BatchColumns, Status> {
        let cases = columns.start_x.len();
        let sizes = match sizing {
            Sizing::OwnSize => columns.size.len(),
            Sizing::Board(_) if columns.size.is_empty() => cases,
            Sizing::Board(_) => return Err(two_sizes("batch.size")),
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
            return Err(self
                .call
                .refuse(Refusal::BatchCases { cases, most: self.max_batch_cases }));
        }
        let v1::Batch { size, start_x, start_y, target_x, target_y } = &mut columns;
        let bytes = [size, start_x, start_y, target_x, target_y].map(|column| {
            column.shrink_to_fit();
            size_of_val(&column[..])
        });
        let room = self.call.reserve_at_once(bytes.into_iter().sum())?;
        Ok(BatchColumns { sizing, columns: room.holding(columns) })
    }
}

impl BatchColumns {
    pub fn len(&self) -> usize {
        self.columns.start_x.len()
    }

    /// For an index below [`Self::len`].
    #[inline(always)]
    #[expect(clippy::inline_always, reason = "a result in memory costs as much as its look-up")]
    pub fn case(&self, index: u32) -> Result<Case, BadCase> {
        let (v1::Batch { size, start_x, start_y, target_x, target_y }, at) =
            (&*self.columns, index as usize);
        let size = self.sizing.size(size.get(at).copied().unwrap_or(0))?;
        let square = |x: &[i32], y: &[i32]| Square { x: x[at], y: y[at] };
        Case::new(size, square(start_x, start_y), square(target_x, target_y))
    }
}

impl Sizing {
    #[inline]
    fn size(self, own_side: i32) -> Result<BoardSize, BadCase> {
        match self {
            Self::OwnSize => BoardSize::new(own_side, own_side),
            Self::Board(size) => size,
        }
        .ok_or(BadCase::SizeOutOfRange)
    }
}

#[inline]
fn single(sizing: Sizing, case: v1::Case, size_field: &str) -> Result<Single, Status> {
    if case.size != 0 && matches!(sizing, Sizing::Board(_)) {
        return Err(two_sizes(size_field));
    }
    let end =
        |given: Option<v1::Square>, end: CaseEnd| given.map(square).ok_or(BadCase::Missing(end));
    Ok(Single {
        case: (sizing.size(case.size)).and_then(|size| {
            Case::new(size, end(case.start, CaseEnd::Start)?, end(case.target, CaseEnd::Target)?)
        }),
        with_route: case.with_route,
    })
}

#[inline]
fn rules(
    board: Option<v1::Board>,
    leaper: Option<v1::Leaper>,
) -> Result<(BoardRules, Sizing), Status> {
    let leaper = leaper.map_or(Some(Leaper::KNIGHT), |v1::Leaper { a, b }| Leaper::new(a, b));
    let leaper = leaper.ok_or_else(|| malformed("leaper", "a (0, 0) leaper cannot move"))?;
    let Some(board) = board else {
        return Ok((BoardRules { leaper, obstacles: None }, Sizing::OwnSize));
    };
    let size = BoardSize::new(board.width, board.height);
    let obstacles = size.map_or(Ok(None), |size| obstacles(size, board))?;
    Ok((BoardRules { leaper, obstacles }, Sizing::Board(size)))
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

fn two_sizes(field: &str) -> Status {
    malformed(field, "must be absent when there is a `board`")
}

fn beside_same_board(field: &str) -> Status {
    malformed(field, "must be absent when `same_board` is set")
}

#[cold]
fn malformed(field: &str, problem: &str) -> Status {
    let details = ErrorDetails::with_bad_request_violation(field, problem);
    Status::with_error_details(Code::InvalidArgument, format!("{field}: {problem}"), details)
}
