//! The one place that decides whether a case needs a search.

use crate::{
    Board, Error, Leaper, MAX_ROUTE_MOVES, MAX_SEARCH_AREA, Square,
    bfs::{bitboard::Bitboard, route},
    board::{Case, Moves},
    knight_table::KnightTable,
};

/// Which ways of answering are allowed.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// `None` when every case must get a plain search.
    pub(crate) table: Option<&'static KnightTable>,
    max_area: u32,
}

impl Options {
    /// Without `shortcuts`, every case gets one unpruned bidirectional search. The counts are the
    /// same, but a route may be another shortest one. `max_area` limits the boards to search.
    #[must_use]
    pub fn new(shortcuts: bool, max_area: u32) -> Self {
        Self { table: shortcuts.then(KnightTable::shared), max_area }
    }

    /// The outcome of a case, in constant time, or `None` if the case needs a solver. Looking up
    /// takes none, so a caller with a new size of board for each case makes none.
    #[inline]
    #[must_use]
    pub fn look_up(
        self,
        board: &Board,
        leaper: Leaper,
        start: Square,
        target: Square,
    ) -> Option<Result<Moves, Error>> {
        let case = match Case::new(board.size, start, target) {
            Ok(case) => case,
            Err(error) => return Some(Err(error)),
        };
        let is_plain = leaper == Leaper::KNIGHT && board.obstacles.is_none();
        match self.table {
            Some(table) if is_plain && KnightTable::covers(board.size) => {
                Some(Ok(Some(table.on_board(case))))
            }
            _ => self.check_area(board).err().map(Err),
        }
    }

    /// Like [`Self::look_up`], for a route. That takes time in proportion to its length, so a route
    /// of more than `max_moves` is left to a solver.
    #[must_use]
    pub fn look_up_route(
        self,
        board: &Board,
        leaper: Leaper,
        (start, target): (Square, Square),
        max_moves: u32,
    ) -> Option<Result<Option<Vec<Square>>, Error>> {
        match self.look_up(board, leaper, start, target)? {
            Err(error) => Some(Err(error)),
            Ok(Some(moves)) if max_moves < moves && moves <= MAX_ROUTE_MOVES => None,
            Ok(_) => {
                let case = Case { size: board.size, start, target };
                Some(route::by_table(self.table?, case).map(Some))
            }
        }
    }

    /// Checks what can be checked of a distance map without a solver.
    ///
    /// # Errors
    ///
    /// [`Error::OffBoard`] or [`Error::AreaOverLimit`].
    pub fn check_map(self, board: &Board, start: Square) -> Result<(), Error> {
        Case::new(board.size, start, start)?;
        self.check_area(board)
    }

    /// The memory of the bitboard that a solver fills at its first search of this board.
    #[must_use]
    pub fn bitboard_bytes(self, board: &Board) -> usize {
        let has_bitboard = board.obstacles.is_some() && self.check_area(board).is_ok();
        if has_bitboard { Bitboard::bytes(board.size) } else { 0 }
    }

    #[inline]
    fn check_area(self, board: &Board) -> Result<(), Error> {
        if board.size.area() <= self.max_area.into() { Ok(()) } else { Err(Error::AreaOverLimit) }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(true, MAX_SEARCH_AREA)
    }
}
