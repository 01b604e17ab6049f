//! A validated case, and its answer.

use super::{BoardSize, Square};
use crate::Error;

/// A start and a target, both on a board of a known size.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub size: BoardSize,
    pub start: Square,
    pub target: Square,
}

impl Case {
    /// Checks that both squares are on the board.
    #[inline]
    pub fn new(size: BoardSize, start: Square, target: Square) -> Result<Self, Error> {
        if !size.contains(start) {
            Err(Error::OffBoard(start))
        } else if !size.contains(target) {
            Err(Error::OffBoard(target))
        } else {
            Ok(Self { size, start, target })
        }
    }

    pub fn ends(self) -> [Square; 2] {
        [self.start, self.target]
    }

    /// The endpoint that `end` is not.
    pub fn other_end(self, end: Square) -> Square {
        if self.start == end { self.target } else { self.start }
    }

    /// How far apart the endpoints are, along the axis on which they are farther apart.
    pub fn span(self) -> u64 {
        let (dx, dy) = self.start.gap(self.target);
        dx.max(dy).into()
    }
}

/// The fewest moves, or `None` if the target cannot be reached.
pub type Moves = Option<u32>;

/// A route with its start and target, or no squares if there is none.
pub type Route = Vec<Square>;

/// The answer to a valid case.
#[derive(Debug, PartialEq, Eq)]
pub struct Solution {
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
