//! A valid question, its answer, and the ways in which one can be bad.

use std::fmt;

use super::{BoardSize, MAX_ROUTE_MOVES, MAX_SIDE, Square};
use crate::task::Interrupted;

/// Two squares that are on their board.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(crate) size: BoardSize,
    pub(crate) start: Square,
    pub(crate) target: Square,
}

impl Case {
    #[inline]
    pub fn new(size: BoardSize, start: Square, target: Square) -> Result<Self, BadCase> {
        if !size.contains(start) {
            Err(BadCase::OffBoard(CaseEnd::Start))
        } else if !size.contains(target) {
            Err(BadCase::OffBoard(CaseEnd::Target))
        } else {
            Ok(Self { size, start, target })
        }
    }

    pub fn size(self) -> BoardSize {
        self.size
    }

    pub(crate) fn ends(self) -> [Square; 2] {
        [self.start, self.target]
    }
}

/// A case, and whether its route is wanted.
#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    pub case: Case,
    pub with_route: bool,
    /// The cases that are known to follow it. They affect only the speed.
    pub upcoming: &'a [Case],
}

/// The fewest moves, or `None` if the target cannot be reached.
pub type Moves = Option<u32>;

/// A route with its start and target, or no squares if there is none.
pub type Route = Vec<Square>;

/// The answer to a good case. The route is empty unless it was asked for.
#[derive(Debug, PartialEq, Eq)]
pub struct Solution {
    pub moves: Moves,
    pub route: Route,
}

impl From<Moves> for Solution {
    fn from(moves: Moves) -> Self {
        Self { moves, route: Route::new() }
    }
}

impl From<Route> for Solution {
    fn from(route: Route) -> Self {
        let moves = route.len().checked_sub(1).and_then(|moves| moves.try_into().ok());
        Self { moves, route }
    }
}

/// One of a case's two squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseEnd {
    Start,
    Target,
}

impl fmt::Display for CaseEnd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Start => "start",
            Self::Target => "target",
        })
    }
}

/// Why a case has no answer. It does not affect the cases around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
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
}

/// The result of a search that ran to its end, or word that it did not.
pub type SearchResult<T> = Result<Result<T, BadCase>, Interrupted>;
