//! What a search is asked: boards, pieces and cases.

mod case;
mod geometry;
mod piece;

use std::{fmt, sync::Arc};

pub use self::{
    case::{Case, Moves, Route, Solution},
    geometry::{BoardSize, Square},
    piece::Leaper,
};
use crate::Error;

/// The longest side of a board.
pub const MAX_SIDE: i32 = 1_000_000_000;

/// The most moves in a route.
pub const MAX_ROUTE_MOVES: u32 = 100_000;

/// The most squares of a board that has to be searched: 8192x8192.
///
/// A knight's counts and routes on an open board need no search if both sides are at least 5, so
/// such a board may be larger.
pub const MAX_SEARCH_AREA: u32 = 1 << 26;

/// A rectangle of squares, some of which may be blocked. A piece may jump over a blocked square,
/// but not land on it. Clones are cheap.
#[derive(Clone)]
pub struct Board {
    pub(crate) size: BoardSize,
    /// `None` if nothing has been blocked.
    pub(crate) obstacles: Option<Arc<Obstacles>>,
}

/// The blocked squares of a board, as a list, a bitmap or both.
#[derive(Clone, Default)]
pub struct Obstacles {
    pub list: Vec<Square>,
    /// Empty, or a bit for every square, row by row and least significant bit first.
    pub bitmap: Vec<u8>,
}

impl Board {
    /// A board with nothing blocked.
    ///
    /// # Errors
    ///
    /// [`Error::SizeOutOfRange`].
    #[inline]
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
        let board = Self::open(width, height)?;
        let mut bitmap = vec![0_u8; board.bitmap_bytes()?];
        for square in blocked.into_iter().map(Into::into) {
            let index = board.size.index_of(square).ok_or(Error::OffBoard(square))?;
            bitmap[index / 8] |= 1 << (index % 8);
        }
        Ok(board.with_obstacles(Vec::new(), bitmap))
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

    /// Whether a piece may not land on a square, because it is blocked or off the board.
    #[must_use]
    pub fn is_blocked(&self, square: impl Into<Square>) -> bool {
        let square = square.into();
        let Some(index) = self.size.index_of(square) else { return true };
        self.obstacles.as_deref().is_some_and(|Obstacles { list, bitmap }| {
            bitmap.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
                || list.contains(&square)
        })
    }

    /// Blocks or opens a square, and returns whether that has changed the board. The first change
    /// copies the blocked squares if a clone shares them.
    pub(crate) fn set_blocked(&mut self, square: Square, is_blocked: bool) -> Result<bool, Error> {
        let index = self.size.index_of(square).ok_or(Error::OffBoard(square))?;
        if self.is_blocked(square) == is_blocked {
            return Ok(false);
        }
        let bitmap_bytes = self.bitmap_bytes()?;
        let Obstacles { list, bitmap } = Arc::make_mut(self.obstacles.get_or_insert_default());
        list.retain(|&listed| listed != square);
        bitmap.resize(bitmap_bytes, 0);
        bitmap[index / 8] &= !(1 << (index % 8));
        bitmap[index / 8] |= u8::from(is_blocked) << (index % 8);
        Ok(true)
    }

    fn bitmap_bytes(&self) -> Result<usize, Error> {
        if self.size.area() > MAX_SEARCH_AREA.into() {
            return Err(Error::AreaOverLimit);
        }
        Ok((self.size.width() * self.size.height()).div_ceil(8))
    }

    /// A board of this size with other blocked squares, and no limit on its area. The listed squares
    /// must be on the board. The bitmap must be empty, or have a bit for every square, row by row
    /// and least significant bit first.
    #[doc(hidden)]
    #[must_use]
    pub fn with_obstacles(&self, list: Vec<Square>, bitmap: Vec<u8>) -> Self {
        let any_blocked = !list.is_empty() || bitmap.iter().any(|&byte| byte != 0);
        Self { size: self.size, obstacles: any_blocked.then(|| Obstacles { list, bitmap }.into()) }
    }

    /// The memory that the blocked squares take.
    #[doc(hidden)]
    #[must_use]
    pub fn bytes(&self) -> usize {
        self.obstacles.as_ref().map_or(0, |it| size_of_val(&it.list[..]) + it.bitmap.len())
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
