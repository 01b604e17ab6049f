//! Reading a distance map.

use crate::{Leaper, Square, bfs::route, board::BoardSize};

/// The fewest moves from one square to every square of a board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DistanceMap {
    pub(crate) size: BoardSize,
    pub(crate) leaper: Leaper,
    /// Row by row, and -1 where no route leads.
    pub(crate) distances: Vec<i32>,
}

impl DistanceMap {
    /// The fewest moves to a square, or `None` if it is unreachable, blocked or off the board.
    #[must_use]
    pub fn get(&self, square: impl Into<Square>) -> Option<u32> {
        self.distances[self.size.index_of(square.into())?].try_into().ok()
    }

    /// A shortest route from the map's start to a square, with the start first, or `None` where
    /// [`Self::get`] gives `None`. It takes time in proportion to its length, which has no limit.
    #[must_use]
    pub fn route_to(&self, target: impl Into<Square>) -> Option<Vec<Square>> {
        let target = target.into();
        let is_at = |square, moves| self.get(square) == Some(moves);
        Some(route::walk_back(target, self.size, self.leaper, self.get(target)?, is_at))
    }

    /// Every square that can be reached, with its fewest moves, row by row.
    ///
    /// ```
    /// use knight_solver::{Board, Leaper, Solver, Square};
    ///
    /// let map = Solver::new(&Board::open(8, 8)?, Leaper::KNIGHT).distance_map((0, 0))?;
    /// let farthest = map.reachable().max_by_key(|&(_, moves)| moves);
    /// assert_eq!(farthest, Some((Square { x: 7, y: 7 }, 6)));
    /// # Ok::<(), knight_solver::Error>(())
    /// ```
    pub fn reachable(&self) -> impl Iterator<Item = (Square, u32)> {
        let rows = self.distances.chunks(self.size.width()).zip(0..);
        rows.flat_map(|(row, y)| {
            let squares = row.iter().zip(0..);
            squares.filter_map(move |(&moves, x)| Some((Square { x, y }, moves.try_into().ok()?)))
        })
    }

    /// The fewest moves to each square, row by row, and -1 where no route leads.
    #[doc(hidden)]
    #[must_use]
    pub fn into_vec(self) -> Vec<i32> {
        self.distances
    }
}
