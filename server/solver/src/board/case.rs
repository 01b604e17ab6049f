//! A validated case, its answer, and the reasons why a case can be invalid.

use std::fmt;

use super::{BoardSize, MAX_ROUTE_MOVES, MAX_SIDE, Square};
use crate::task::Interrupted;

/// A start and a target, both on a board of a known size.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(crate) size: BoardSize,
    pub(crate) start: Square,
    pub(crate) target: Square,
}

impl Case {
    /// Checks that both squares are on the board.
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

    /// The size of the case's board.
    pub fn size(self) -> BoardSize {
        self.size
    }

    pub(crate) fn ends(self) -> [Square; 2] {
        [self.start, self.target]
    }
}

/// The fewest moves, or `None` if the target cannot be reached.
pub type Moves = Option<u32>;

/// A route with its start and target, or no squares if there is none.
pub type Route = Vec<Square>;

/// The answer to a valid case.
#[derive(Debug, PartialEq, Eq)]
pub struct Solution {
    /// The fewest moves.
    pub moves: Moves,
    /// A shortest route. It is empty unless one was asked for and exists.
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

/// One of a case's two endpoints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseEnd {
    /// The square that the piece starts on.
    Start,
    /// The square that it must reach.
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

/// Why a case has no answer. The messages are the ones that the server sends to its callers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadCase {
    /// A side is not from 1 to [`MAX_SIDE`].
    #[error("each side of the board must be from 1 to {MAX_SIDE}")]
    SizeOutOfRange,
    /// The request left an endpoint out.
    #[error("the case has no {0}")]
    Missing(CaseEnd),
    /// An endpoint is off the board.
    #[error("the {0} is off the board; squares count from 0")]
    OffBoard(CaseEnd),
    /// An endpoint is blocked.
    #[error("the {0} is a blocked square")]
    Blocked(CaseEnd),
    /// The board is too large to search.
    #[error(
        "the case needs a search, which is limited to {limit} squares (the server's --max-search-area)"
    )]
    AreaOverLimit {
        /// The most squares that a search may cover.
        limit: u32,
    },
    /// The route is longer than [`MAX_ROUTE_MOVES`].
    #[error("the route has {moves} moves, and routes are limited to {MAX_ROUTE_MOVES}")]
    RouteOverLimit {
        /// The length of the route.
        moves: u32,
    },
}

/// The outer error means that the search did not finish. The inner one is its verdict on the case.
pub type SearchResult<T> = Result<Result<T, BadCase>, Interrupted>;
