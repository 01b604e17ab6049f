//! The ways in which input can be bad.

use crate::{MAX_ROUTE_MOVES, MAX_SEARCH_AREA, MAX_SIDE, Square};

/// Why a board, a piece or a case was refused. A target that cannot be reached is not an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A side of the board is not from 1 to [`MAX_SIDE`].
    #[error("each side of the board must be from 1 to {MAX_SIDE}")]
    SizeOutOfRange,
    /// The board needs a search, and has more than [`MAX_SEARCH_AREA`] squares.
    #[error("the board needs a search, which is limited to {MAX_SEARCH_AREA} squares")]
    AreaOverLimit,
    /// Both legs of the piece are 0.
    #[error("a (0, 0) leaper cannot move")]
    ZeroLeaper,
    /// A start, a target or a square to block is off the board.
    #[error("the square {0} is off the board; squares count from 0")]
    OffBoard(Square),
    /// A start or a target is blocked.
    #[error("the square {0} is blocked")]
    Blocked(Square),
    /// The route has more than [`MAX_ROUTE_MOVES`] moves.
    #[error("the route has {moves} moves, and routes are limited to {MAX_ROUTE_MOVES}")]
    RouteOverLimit {
        /// The length of the route.
        moves: u32,
    },
    /// Only a search that was given a way to be cancelled ends with this.
    #[doc(hidden)]
    #[error("the search was cancelled")]
    Cancelled,
}
