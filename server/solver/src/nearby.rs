//! The questions that a game asks on each turn. Each costs what it explores, whatever the size of
//! the board.

use crate::{
    Error, Solver, Square,
    bfs::single_source::{self, Until},
    board::Case,
    search::{self, Search, Workspace},
};

impl Solver {
    /// Whether a piece may not land on a square, because it is blocked or off the board.
    #[must_use]
    pub fn is_blocked(&self, square: impl Into<Square>) -> bool {
        self.board.is_blocked(square)
    }

    /// Blocks a square, and drops all that is cached if the square was open. The [`Board`] that the
    /// solver was made from does not change.
    ///
    /// [`Board`]: crate::Board
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`] or [`Error::AreaOverLimit`].
    pub fn block(&mut self, square: impl Into<Square>) -> Result<(), Error> {
        self.set_blocked(square.into(), true)
    }

    /// Opens a square, and drops all that is cached if the square was blocked.
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`].
    pub fn unblock(&mut self, square: impl Into<Square>) -> Result<(), Error> {
        self.set_blocked(square.into(), false)
    }

    /// The open squares that are one move from a square, each once. The square itself may be blocked,
    /// and there are none if it is off the board.
    ///
    /// This is the successor function that a general graph library asks for.
    pub fn legal_moves(&self, from: impl Into<Square>) -> impl Iterator<Item = Square> {
        let from = from.into();
        let is_on_board = self.board.size.contains(from);
        (self.leaper.distinct_moves().filter(move |_| is_on_board))
            .map(move |(dx, dy)| Square { x: from.x + dx, y: from.y + dy })
            .filter(|&to| !self.is_blocked(to))
    }

    /// Every square within `max_moves` of `start`, with its fewest moves, nearest first. That begins
    /// with `start` itself.
    ///
    /// ```
    /// use knight_solver::{Board, Leaper, Solver};
    ///
    /// let solver = Solver::new(&Board::with_blocked(8, 8, [(2, 1)])?, Leaper::KNIGHT);
    /// let squares = solver.reachable_within((0, 0), 1)?;
    /// assert_eq!(squares, [((0, 0).into(), 0), ((1, 2).into(), 1)]);
    /// # Ok::<(), knight_solver::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`], [`Error::Blocked`] or [`Error::AreaOverLimit`].
    pub fn reachable_within(
        &self,
        start: impl Into<Square>,
        max_moves: u32,
    ) -> Result<Vec<(Square, u32)>, Error> {
        self.search_here(|search| search.reachable_within(start.into(), max_moves))
    }

    /// The target that takes the fewest moves from `start`, and its [route](Self::route). Of equally
    /// near targets, it is the first. Returns `None` if no target can be reached, as a blocked one
    /// cannot.
    ///
    /// ```
    /// use knight_solver::{Board, Leaper, Solver};
    ///
    /// let solver = Solver::new(&Board::open(8, 8)?, Leaper::KNIGHT);
    /// let (target, route) = solver.nearest((0, 0), [(1, 1), (2, 4), (7, 7)])?.unwrap();
    /// assert_eq!((target, route.len()), ((2, 4).into(), 3));
    /// # Ok::<(), knight_solver::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`] for any of the squares, [`Error::Blocked`] for `start`,
    /// [`Error::AreaOverLimit`] or [`Error::RouteOverLimit`].
    pub fn nearest(
        &self,
        start: impl Into<Square>,
        targets: impl IntoIterator<Item = impl Into<Square>>,
    ) -> Result<Option<(Square, Vec<Square>)>, Error> {
        let targets = targets.into_iter().map(Into::into).collect();
        self.search_here(|search| search.nearest(start.into(), targets))
    }
}

impl Search<'_> {
    pub(crate) fn reachable_within(
        &mut self,
        start: Square,
        max_moves: u32,
    ) -> Result<Vec<(Square, u32)>, Error> {
        let Workspace { bfs, open_board, .. } = self.workspace;
        let graph = search::graph_from(self.solver, start, open_board)?;
        // This holds all that a knight reaches in a few moves, so a small answer is never moved.
        let mut squares = Vec::with_capacity(12 * max_moves.min(6).pow(2) as usize + 1);
        single_source::trace(bfs, graph, start, max_moves, self.cancel, |square, moves| {
            squares.push((square, moves));
        })?;
        Ok(squares)
    }

    pub(crate) fn nearest(
        &mut self,
        start: Square,
        mut targets: Vec<Square>,
    ) -> Result<Option<(Square, Vec<Square>)>, Error> {
        let Workspace { bfs, open_board, .. } = self.workspace;
        let graph = search::graph_from(self.solver, start, open_board)?;
        for &target in &targets {
            Case::new(self.solver.board.size, start, target)?;
        }
        targets.retain(|&target| graph.may_join(start, target));

        let all = targets.iter().copied();
        let found = single_source::find(bfs, graph, start, all, Until::First, self.cancel)?;
        let is_found = |&target: &Square| found.moves_to(graph, target).flatten().is_some();
        let Some(target) = targets.into_iter().find(is_found) else { return Ok(None) };
        Ok(self.route(start, target)?.map(|route| (target, route)))
    }
}
