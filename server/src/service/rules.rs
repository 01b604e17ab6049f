//! A request's board and piece, once any id has been looked up.

use std::{borrow::Cow, sync::Arc};

use knight_solver::{Board, Error};

use crate::boards::{Piece, SharedSolver};

/// What the cases of a request share. A stream keeps it for `same_board`.
#[derive(Clone)]
pub struct Rules {
    pub piece: Piece,
    pub board: RulesBoard,
}

#[derive(Clone)]
pub enum RulesBoard {
    /// Each case is on an open square board, and gives its side.
    OfEachCase,
    /// An open board needs no solver for a look-up, so none is found until a case needs a search.
    Open {
        width: i32,
        height: i32,
    },
    Blocked(Arc<SharedSolver>),
}

impl Rules {
    /// A knight on open square boards.
    pub const PLAIN: Self = Self { piece: Piece::KNIGHT, board: RulesBoard::OfEachCase };

    pub fn has_board(&self) -> bool {
        !matches!(self.board, RulesBoard::OfEachCase)
    }

    /// The board of a case that gives this side, which counts only if the request has no board.
    #[inline]
    pub fn board_of_case(&self, side: i32) -> Result<Cow<'_, Board>, Error> {
        match &self.board {
            RulesBoard::OfEachCase => Board::open(side, side).map(Cow::Owned),
            &RulesBoard::Open { width, height } => Board::open(width, height).map(Cow::Owned),
            RulesBoard::Blocked(solver) => Ok(Cow::Borrowed(solver.board())),
        }
    }
}
