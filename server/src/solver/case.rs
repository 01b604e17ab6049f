//! A valid question, and the ways in which one can be bad.

use std::fmt;

use knight_proto::{MAX_ROUTE_MOVES, MAX_SIDE};

use super::{Size, Square};

/// Two squares that are on their board.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(super) size: Size,
    pub(super) start: Square,
    pub(super) target: Square,
}

impl Case {
    #[inline]
    pub fn new(size: Size, start: Square, target: Square) -> Result<Self, BadCase> {
        if !size.contains(start) {
            Err(BadCase::OffBoard(End::Start))
        } else if !size.contains(target) {
            Err(BadCase::OffBoard(End::Target))
        } else {
            Ok(Self { size, start, target })
        }
    }

    pub fn size(self) -> Size {
        self.size
    }
}

/// One of a case's two squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Start,
    Target,
}

impl fmt::Display for End {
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
    Missing(End),
    #[error("the {0} is off the board; squares count from 0")]
    OffBoard(End),
    #[error("the {0} is a blocked square")]
    Blocked(End),
    #[error(
        "the case needs a search, which is limited to {limit} squares (the server's --max-search-area)"
    )]
    AreaOverLimit { limit: u32 },
    #[error("the route has {moves} moves, and routes are limited to {MAX_ROUTE_MOVES}")]
    RouteOverLimit { moves: u32 },
}
