//! Cases in bulk, for [`Client::solve_batches`](super::Client::solve_batches).
//!
//! A batch states its rules once, and its answers come in columns, so nothing is done for each case
//! but to send it. A case may be of your own type, and comes back beside its answer.

use std::{mem, sync::Arc};

use knight_proto::{
    BAD_CASE,
    v1::{self, SolveRequest, solve_request, solve_response},
};

use super::{
    answer::{Answer, BadCase},
    board::{Board, Leaper, Square},
};

/// What the cases of a batch share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rules {
    /// `None` if each case has an open square board of its own.
    pub board: Option<Board>,
    /// The piece.
    pub leaper: Leaper,
    /// Asks for a shortest route for each case as well.
    pub with_route: bool,
}

impl Rules {
    pub(super) fn has_same_board_and_piece(&self, other: &Self) -> bool {
        self.leaper == other.leaper
            && match (&self.board, &other.board) {
                (Some(ours), Some(theirs)) => ours.is_clone_of(theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            }
    }
}

/// A case without its [`Rules`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BareCase {
    /// The side of its open square board. It is not used if the rules have a board.
    pub side: i32,
    /// Where the piece starts.
    pub start: Square,
    /// Where it is to go.
    pub target: Square,
}

/// Any number of cases that share their rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch<T = BareCase> {
    /// What they share.
    pub rules: Rules,
    /// Anything that converts into a [`BareCase`].
    pub cases: Vec<T>,
}

/// What the response to a request must fit.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    cases: usize,
    with_route: bool,
    pub has_board: bool,
}

impl<T: Copy> Batch<T> {
    /// As few parts of at most so many cases as it takes, of about equal length.
    pub(super) fn into_parts(self, most_cases: usize) -> impl Iterator<Item = Self> {
        let Self { rules, mut cases } = self;
        let parts = cases.len().div_ceil(most_cases.max(1));
        let length = cases.len().div_ceil(parts.max(1)).max(1);
        (0..cases.len()).step_by(length).map(move |start| {
            let part = match cases.len() {
                all if all <= length => mem::take(&mut cases),
                all => cases[start..all.min(start + length)].to_vec(),
            };
            Self { rules: rules.clone(), cases: part }
        })
    }

    pub(super) fn shape(&self) -> Shape {
        let Rules { ref board, with_route, .. } = self.rules;
        Shape { cases: self.cases.len(), with_route, has_board: board.is_some() }
    }
}

impl<T: Copy + Into<BareCase>> Batch<T> {
    /// `same_board` leaves out the board and piece, which the stream has.
    pub(super) fn request(&self, id: u64, same_board: bool) -> SolveRequest {
        let Rules { board, leaper, with_route } = &self.rules;
        let form = if let (true, &[case]) = (with_route, &self.cases[..]) {
            let BareCase { side, start, target } = case.into();
            let [start, target] = [start, target].map(|square| Some(square.to_wire()));
            let size = if board.is_some() { 0 } else { side };
            solve_request::Form::Single(v1::Case { size, start, target, with_route: true })
        } else {
            solve_request::Form::Batch(v1::Batch {
                size: if board.is_some() { Vec::new() } else { self.column(|case| case.side) },
                start_x: self.column(|case| case.start.x),
                start_y: self.column(|case| case.start.y),
                target_x: self.column(|case| case.target.x),
                target_y: self.column(|case| case.target.y),
            })
        };
        let (board, leaper) = if same_board {
            (None, None)
        } else {
            (board.as_ref().map(Board::to_wire), leaper.to_wire())
        };
        SolveRequest { id, board, leaper, same_board, form: Some(form) }
    }

    fn column(&self, field: impl Fn(BareCase) -> i32) -> Vec<i32> {
        self.cases.iter().map(|&case| field(case.into())).collect()
    }
}

/// What the service said of a batch, in columns.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcomes {
    /// For each case: the fewest moves, -1 if the target cannot be reached, or -2 for a bad case.
    pub moves: Vec<i32>,
    /// Each bad case with its index, in order.
    pub bad_cases: Vec<(usize, BadCase)>,
    /// One for each case, if routes were asked for.
    pub routes: Vec<Vec<Square>>,
}

impl Outcomes {
    /// `None` if the response does not fit its request.
    pub(super) fn of(request: Shape, form: solve_response::Form) -> Option<Self> {
        match (form, request.with_route) {
            (solve_response::Form::Single(v1::Answer { moves, route, error }), true) => {
                Some(Self {
                    moves: vec![moves.filter(|&moves| (moves == BAD_CASE) == error.is_some())?],
                    bad_cases: error.map(|it| (0, BadCase::of_single(it))).into_iter().collect(),
                    routes: vec![route.into_iter().map(|it| Square { x: it.x, y: it.y }).collect()],
                })
            }
            (solve_response::Form::Batch(answer), false) => {
                let v1::BatchAnswer { moves, errors, max_search_area } = answer;
                let errors_fit = errors.is_sorted_by(|a, b| a.index < b.index)
                    && errors.last().is_none_or(|last| (last.index as usize) < moves.len());
                let indexed = |error: v1::BatchError| {
                    (error.index as usize, BadCase::of_batch(error, max_search_area))
                };
                let bad_cases = errors.into_iter().map(indexed).collect();
                let fits = moves.len() == request.cases && errors_fit;
                fits.then_some(Self { moves, bad_cases, routes: Vec::new() })
            }
            _ => None,
        }
    }

    /// About how much memory they take.
    pub(super) fn bytes(&self) -> usize {
        let routes: usize = self.routes.iter().map(|route| size_of_val(&route[..])).sum();
        size_of_val(&self.moves[..]) + size_of_val(&self.bad_cases[..]) + routes
    }
}

/// A batch, or the next part of one, with its outcomes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answered<T = BareCase> {
    /// The cases, as they were given.
    pub batch: Arc<Batch<T>>,
    /// What the service said of them.
    pub outcomes: Outcomes,
}

impl<T> Answered<T> {
    /// The outcomes a case at a time, as [`Client::solve`](super::Client::solve) gives them.
    pub fn into_answers(self) -> impl Iterator<Item = Answer> {
        let Outcomes { moves, bad_cases, routes } = self.outcomes;
        let (mut bad_cases, mut routes) = (bad_cases.into_iter().peekable(), routes.into_iter());
        moves.into_iter().enumerate().map(move |(index, moves)| {
            let route = routes.next().unwrap_or_default();
            match (bad_cases.next_if(|bad| bad.0 == index), u32::try_from(moves)) {
                (Some((_, bad)), _) => Answer::Bad(bad),
                (None, Ok(moves)) => Answer::Solved { moves, route },
                (None, Err(_)) => Answer::Unreachable,
            }
        })
    }
}
