//! A batch as a request, a response as the batch's outcomes, and the memory that a response can take.

use knight_proto::{
    BAD_CASE, MAX_ROUTE_MOVES,
    v1::{self, SolveRequest, solve_request, solve_response},
};

use crate::types::{
    BadCase, Leaper, Square,
    batch::{BareCase, Batch, Outcomes, Rules},
};

/// On an open board, a knight needs at most this many moves more than the longer of the two gaps
/// between its start and its target. Only short gaps near an edge need any.
const KNIGHT_DETOUR_MOVES: u64 = 8;

/// A case of the user's own type, which is handed back beside its answer.
pub trait UserCase: Copy + Into<BareCase> + Send + Sync + 'static {}

impl<T: Copy + Into<BareCase> + Send + Sync + 'static> UserCase for T {}

/// How a request gives its board.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BoardForm {
    InFull,
    ByIdIfKnown,
    /// The board and the piece are those of the request before.
    Same,
}

pub fn request<T: UserCase>(batch: &Batch<T>, id: u64, board_form: BoardForm) -> SolveRequest {
    let Rules { board, leaper, with_route } = &batch.rules;
    let form = if let (true, &[case]) = (with_route, &batch.cases[..]) {
        let BareCase { side, start, target } = case.into();
        solve_request::Form::Single(v1::Case {
            size: if board.is_some() { 0 } else { side },
            start: Some(start.to_wire()),
            target: Some(target.to_wire()),
            with_route: true,
        })
    } else {
        solve_request::Form::Batch(v1::Batch {
            size: if board.is_some() { Vec::new() } else { column(batch, |case| case.side) },
            start_x: column(batch, |case| case.start.x),
            start_y: column(batch, |case| case.start.y),
            target_x: column(batch, |case| case.target.x),
            target_y: column(batch, |case| case.target.y),
        })
    };
    let same_board = board_form == BoardForm::Same;
    let (board, leaper) = if same_board {
        (None, None)
    } else {
        let may_use_id = board_form == BoardForm::ByIdIfKnown;
        (board.as_ref().map(|board| board.to_wire(may_use_id)), leaper.to_wire())
    };
    SolveRequest { id, board, leaper, same_board, form: Some(form) }
}

fn column<T: UserCase>(batch: &Batch<T>, field: impl Fn(BareCase) -> i32) -> Vec<i32> {
    batch.cases.iter().map(|&case| field(case.into())).collect()
}

/// The facts about a request that its response must fit.
#[derive(Clone, Copy)]
pub struct RequestShape {
    cases: usize,
    with_route: bool,
}

impl RequestShape {
    pub fn of<T>(Batch { rules, cases }: &Batch<T>) -> Self {
        Self { cases: cases.len(), with_route: rules.with_route }
    }
}

/// A response that fits its request. It stays in this form until it is delivered, because a bad case
/// takes several times the memory in [`Outcomes`].
pub enum Reply {
    Counts(v1::BatchAnswer),
    Route { moves: i32, route: Vec<v1::Square>, error: Option<v1::CaseError> },
}

impl Reply {
    /// Returns `None` if the response does not fit the request.
    pub fn validate(request: RequestShape, form: solve_response::Form) -> Option<Self> {
        // Decoding leaves spare capacity, for which no memory is reserved.
        match (form, request.with_route) {
            (solve_response::Form::Single(v1::Answer { moves, mut route, error }), true) => {
                let moves = moves.filter(|&moves| (moves == BAD_CASE) == error.is_some())?;
                route.shrink_to_fit();
                Some(Self::Route { moves, route, error })
            }
            (solve_response::Form::Batch(mut answer), false) => {
                let v1::BatchAnswer { moves, errors, .. } = &mut answer;
                moves.shrink_to_fit();
                errors.shrink_to_fit();
                let errors_fit = errors.is_sorted_by(|a, b| a.index < b.index)
                    && errors.last().is_none_or(|last| (last.index as usize) < moves.len());
                (errors_fit && moves.len() == request.cases).then_some(Self::Counts(answer))
            }
            _ => None,
        }
    }

    pub fn cases(&self) -> usize {
        match self {
            Self::Counts(answer) => answer.moves.len(),
            Self::Route { .. } => 1,
        }
    }

    /// The memory that this reply takes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Counts(answer) => {
                size_of_val(&answer.moves[..]) + size_of_val(&answer.errors[..])
            }
            Self::Route { route, .. } => size_of_val(&route[..]),
        }
    }

    /// The most that [`Self::bytes`] can be for the reply to `batch`.
    pub fn max_bytes<T: UserCase>(Batch { rules, cases }: &Batch<T>) -> usize {
        if rules.with_route {
            let squares: usize = cases.iter().map(|&case| max_moves(rules, case.into()) + 1).sum();
            squares * size_of::<v1::Square>()
        } else {
            cases.len() * (size_of::<i32>() + size_of::<v1::BatchError>())
        }
    }

    pub fn into_outcomes(self) -> Outcomes {
        match self {
            Self::Counts(v1::BatchAnswer { moves, errors, max_search_area }) => {
                let indexed = |error: v1::BatchError| {
                    (error.index as usize, BadCase::from_batch(error, max_search_area))
                };
                let bad_cases = errors.into_iter().map(indexed).collect();
                Outcomes { moves, bad_cases, routes: Vec::new() }
            }
            Self::Route { moves, route, error } => Outcomes {
                moves: vec![moves],
                bad_cases: error
                    .map(|error| (0, BadCase::from_single(error)))
                    .into_iter()
                    .collect(),
                routes: vec![route.into_iter().map(|it| Square { x: it.x, y: it.y }).collect()],
            },
        }
    }
}

/// An upper bound on the length of a shortest route.
fn max_moves(rules: &Rules, BareCase { side, start, target }: BareCase) -> usize {
    let board = rules.board.as_ref();
    let is_open = board.is_none_or(|board| board.bitmap_bytes() == 0);
    let moves = if is_open && rules.leaper == Leaper::KNIGHT {
        let gap = start.x.abs_diff(target.x).max(start.y.abs_diff(target.y));
        u64::from(gap) + KNIGHT_DETOUR_MOVES
    } else {
        // A shortest route visits no square twice.
        let (width, height) = board.map_or((side, side), |board| (board.width(), board.height()));
        u64::from(width.unsigned_abs()) * u64::from(height.unsigned_abs())
    };
    u32::try_from(moves).unwrap_or(u32::MAX).min(MAX_ROUTE_MOVES) as usize
}
