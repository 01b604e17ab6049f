//! The rectangle of a board that a picture shows.

use knight_client_core::{Board, Square};

/// This many squares are shown around a route when the whole board does not fit.
const SURROUNDINGS: i32 = 2;

/// A rectangle of squares, which is never empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Region {
    /// The top left square.
    pub first: Square,
    /// The bottom right square.
    pub last: Square,
}

impl Region {
    pub fn whole(board: &Board) -> Self {
        let last = Square { x: board.width() - 1, y: board.height() - 1 };
        Self { first: Square::default(), last }
    }

    /// The part of this region that holds the squares and their surroundings.
    pub fn around(self, squares: impl Iterator<Item = Square>) -> Self {
        let mut first = self.last;
        let mut last = self.first;
        for Square { x, y } in squares {
            first.x = first.x.min(x - SURROUNDINGS).max(self.first.x);
            first.y = first.y.min(y - SURROUNDINGS).max(self.first.y);
            last.x = last.x.max(x + SURROUNDINGS).min(self.last.x);
            last.y = last.y.max(y + SURROUNDINGS).min(self.last.y);
        }
        Self { first, last }
    }

    pub fn width(self) -> i32 {
        self.last.x - self.first.x + 1
    }

    pub fn height(self) -> i32 {
        self.last.y - self.first.y + 1
    }

    pub fn area(self) -> i64 {
        i64::from(self.width()) * i64::from(self.height())
    }

    /// The squares, row by row.
    pub fn squares(self) -> impl Iterator<Item = Square> {
        let Self { first, last } = self;
        (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| Square { x, y }))
    }

    /// The blocks of `side` squares each way that `inner` touches, within this region.
    pub fn blocks_around(self, inner: Self, side: i32) -> Self {
        let block_of =
            |Square { x, y }| self.cell((x - self.first.x) / side, (y - self.first.y) / side, side);
        Self { first: block_of(inner.first).first, last: block_of(inner.last).last }
    }

    /// The squares of one cell of a scaled picture, in which a cell is `scale` squares each way.
    /// A cell at the right or bottom edge may have fewer.
    pub fn cell(self, column: i32, row: i32, scale: i32) -> Self {
        let first = Square { x: self.first.x + column * scale, y: self.first.y + row * scale };
        let last = Square {
            x: self.last.x.min(first.x + scale - 1),
            y: self.last.y.min(first.y + scale - 1),
        };
        Self { first, last }
    }
}

/// How many cells of `scale` squares cover `squares`.
pub fn cells(squares: i32, scale: i32) -> i32 {
    (squares - 1) / scale + 1
}
