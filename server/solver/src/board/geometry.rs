//! Squares and board sizes.

use std::fmt;

use super::MAX_SIDE;

/// A column and a row, counted from 0 at the top left. Any `(x, y)` converts into a square, whether
/// or not it is on a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Square {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

impl Square {
    /// The column and row of a square that is on a board, as indices.
    pub(crate) fn indices(self) -> (usize, usize) {
        (self.x.cast_unsigned() as usize, self.y.cast_unsigned() as usize)
    }

    /// How far apart two squares are, along each axis.
    pub(crate) fn gap(self, other: Self) -> (u32, u32) {
        (self.x.abs_diff(other.x), self.y.abs_diff(other.y))
    }
}

impl From<(i32, i32)> for Square {
    fn from((x, y): (i32, i32)) -> Self {
        Self { x, y }
    }
}

impl fmt::Display for Square {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// A board's width and height, each from 1 to [`MAX_SIDE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoardSize {
    width: u32,
    height: u32,
}

impl BoardSize {
    /// Returns `None` if a side is out of range.
    #[inline]
    pub const fn new(width: i32, height: i32) -> Option<Self> {
        if 1 <= width && width <= MAX_SIDE && 1 <= height && height <= MAX_SIDE {
            Some(Self { width: width.cast_unsigned(), height: height.cast_unsigned() })
        } else {
            None
        }
    }

    /// The number of columns.
    pub fn width(self) -> usize {
        self.width as usize
    }

    /// The number of rows.
    pub fn height(self) -> usize {
        self.height as usize
    }

    /// The number of squares.
    pub fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// Whether the square is on the board.
    pub fn contains(self, square: Square) -> bool {
        // A negative coordinate wraps to more than any side.
        square.x.cast_unsigned() < self.width && square.y.cast_unsigned() < self.height
    }

    /// The width and the height, as they were given.
    pub(crate) fn sides(self) -> (i32, i32) {
        (self.width.cast_signed(), self.height.cast_signed())
    }

    /// A square's index in row-major order, or `None` if it is off the board.
    pub(crate) fn index_of(self, square: Square) -> Option<usize> {
        let (x, y) = square.indices();
        self.contains(square).then(|| y * self.width() + x)
    }

    pub(crate) fn is_corner(self, square: Square) -> bool {
        let at_end = |at: i32, side: u32| at == 0 || at.cast_unsigned() == side - 1;
        at_end(square.x, self.width) && at_end(square.y, self.height)
    }
}
