//! A rectangle with its blocked squares.

use knight_proto::v1;

use crate::case::Square;

/// Cheap to clone: the bitmap is shared.
#[derive(Clone, Debug, PartialEq)]
pub struct Board(v1::Board);

impl Board {
    pub fn open(width: i32, height: i32) -> Self {
        Self::with_bitmap(width, height, Vec::new())
    }

    /// The bitmap is as the API has it: a bit a square, row by row.
    pub fn with_bitmap(width: i32, height: i32, bitmap: Vec<u8>) -> Self {
        Self(v1::Board { width, height, blocked_bitmap: bitmap.into(), ..v1::Board::default() })
    }

    pub fn width(&self) -> i32 {
        self.0.width
    }

    pub fn height(&self) -> i32 {
        self.0.height
    }

    /// Whether a square of the board is blocked.
    pub fn is_blocked(&self, Square { x, y }: Square) -> bool {
        let bit = i64::from(y) * i64::from(self.0.width) + i64::from(x);
        let byte = usize::try_from(bit / 8).ok().and_then(|at| self.0.blocked_bitmap.get(at));
        byte.is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }

    pub fn to_wire(&self) -> v1::Board {
        self.0.clone()
    }
}
