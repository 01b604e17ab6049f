//! Making a board.

use std::{fmt, sync::Arc};

use crate::{
    Error, MAX_SEARCH_AREA, Square,
    board::{BoardSize, Obstacles},
};

/// A rectangle of squares, some of which may be blocked. A piece may jump over a blocked square,
/// but not land on it. Clones are cheap.
#[derive(Clone)]
pub struct Board {
    pub(super) size: BoardSize,
    pub(super) obstacles: Option<Arc<Obstacles>>,
}

impl Board {
    /// A board with nothing blocked.
    ///
    /// # Errors
    ///
    /// [`Error::SizeOutOfRange`].
    pub fn open(width: i32, height: i32) -> Result<Self, Error> {
        let size = BoardSize::new(width, height).ok_or(Error::SizeOutOfRange)?;
        Ok(Self { size, obstacles: None })
    }

    /// A board on which the given squares are blocked.
    ///
    /// # Errors
    ///
    /// [`Error::SizeOutOfRange`], [`Error::AreaOverLimit`], or [`Error::OffBoard`] for one of the
    /// squares.
    pub fn with_blocked(
        width: i32,
        height: i32,
        blocked: impl IntoIterator<Item = impl Into<Square>>,
    ) -> Result<Self, Error> {
        let size = Self::open(width, height)?.size;
        if size.area() > MAX_SEARCH_AREA.into() {
            return Err(Error::AreaOverLimit);
        }
        let mut bitmap = vec![0_u8; (size.width() * size.height()).div_ceil(8)];
        for square in blocked.into_iter().map(Into::into) {
            let index = size.index_of(square).ok_or(Error::OffBoard(square))?;
            bitmap[index / 8] |= 1 << (index % 8);
        }
        Ok(Self { size, obstacles: Obstacles::new(size, Vec::new(), bitmap.into()) })
    }

    /// A board on which a square is blocked if `is_blocked` says so. It is asked row by row.
    ///
    /// ```
    /// use knight_solver::{Board, Leaper, Solver};
    ///
    /// let rows = [b"..##.", b"..##.", b"..##."];
    /// let board = Board::from_fn(5, 3, |at| rows[at.y as usize][at.x as usize] == b'#')?;
    /// assert_eq!(Solver::new(&board, Leaper::KNIGHT).distance((0, 0), (4, 0))?, None);
    /// # Ok::<(), knight_solver::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::SizeOutOfRange`] or [`Error::AreaOverLimit`].
    pub fn from_fn(
        width: i32,
        height: i32,
        mut is_blocked: impl FnMut(Square) -> bool,
    ) -> Result<Self, Error> {
        let squares = (0..height).flat_map(|y| (0..width).map(move |x| Square { x, y }));
        Self::with_blocked(width, height, squares.filter(|&square| is_blocked(square)))
    }

    /// The number of columns.
    #[must_use]
    pub fn width(&self) -> i32 {
        self.size.sides().0
    }

    /// The number of rows.
    #[must_use]
    pub fn height(&self) -> i32 {
        self.size.sides().1
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Board")
            .field("width", &self.width())
            .field("height", &self.height())
            .finish_non_exhaustive()
    }
}
