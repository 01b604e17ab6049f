//! What all the cases of a run share, and how they go to the service and come back.

use knight_proto::v1::{
    self, ErrorCode, SolveRequest, SolveResponse, solve_request, solve_response,
};

use crate::{
    board::Board,
    case::{Case, Notation, Square},
};

#[derive(Clone, Debug, Default)]
pub struct Puzzle {
    /// `None` for judge input, where each case has a side.
    pub board: Option<Board>,
    pub leaper: Option<v1::Leaper>,
    /// How numeric squares are written.
    pub numbers: Notation,
    /// A batch has no routes, so these cases must be sent one at a time.
    pub with_route: bool,
}

/// Some cases, and what the service said of them.
#[derive(Debug)]
pub struct Answers {
    pub cases: Vec<Case>,
    pub moves: Vec<i32>,
    /// The bad cases, by index, in order.
    pub faults: Vec<(usize, Fault)>,
    /// The route of the only case, if it was asked for.
    pub route: Vec<Square>,
}

/// Why a case is bad.
#[derive(Debug)]
pub struct Fault {
    pub code: ErrorCode,
    /// What only the service knows, such as its limit.
    pub detail: String,
}

impl Puzzle {
    pub fn board_of(&self, case: &Case) -> Board {
        self.board.clone().unwrap_or_else(|| Board::open(case.side, case.side))
    }

    pub fn request(&self, cases: &[Case]) -> SolveRequest {
        let form = match cases {
            [case] if self.with_route => solve_request::Form::Single(v1::Case {
                size: case.side,
                start: Some(case.start),
                target: Some(case.target),
                with_route: true,
            }),
            _ => solve_request::Form::Batch(v1::Batch {
                size: if self.board.is_some() {
                    Vec::new()
                } else {
                    column(cases, |case| case.side)
                },
                start_x: column(cases, |case| case.start.x),
                start_y: column(cases, |case| case.start.y),
                target_x: column(cases, |case| case.target.x),
                target_y: column(cases, |case| case.target.y),
            }),
        };
        SolveRequest {
            id: 0,
            board: self.board.as_ref().map(Board::to_wire),
            leaper: self.leaper,
            form: Some(form),
        }
    }
}

fn column(cases: &[Case], field: impl Fn(&Case) -> i32) -> Vec<i32> {
    cases.iter().map(field).collect()
}

impl Answers {
    /// `None` if the response does not fit the cases.
    pub fn new(cases: Vec<Case>, response: SolveResponse) -> Option<Self> {
        let answers = match response.form? {
            solve_response::Form::Single(v1::Answer { moves, route, error }) => {
                let fault =
                    |error: v1::CaseError| (0, Fault { code: error.code(), detail: error.message });
                Self {
                    cases,
                    moves: vec![moves?],
                    faults: error.into_iter().map(fault).collect(),
                    route,
                }
            }
            solve_response::Form::Batch(v1::BatchAnswer { moves, errors, max_search_area }) => {
                let fault = |error: v1::BatchError| {
                    let detail = match error.code() {
                        ErrorCode::AreaOverLimit => format!(
                            "the case needs a search, which is limited to {max_search_area} squares (the server's --max-search-area)"
                        ),
                        _ => format!("the service refused the case with code {}", error.code),
                    };
                    (error.index as usize, Fault { code: error.code(), detail })
                };
                Self {
                    cases,
                    moves,
                    faults: errors.into_iter().map(fault).collect(),
                    route: Vec::new(),
                }
            }
        };
        let Self { cases, moves, faults, .. } = &answers;
        let faults_fit = faults.is_sorted_by(|a, b| a.0 < b.0)
            && faults.last().is_none_or(|last| last.0 < cases.len());
        (moves.len() == cases.len() && faults_fit).then_some(answers)
    }
}
