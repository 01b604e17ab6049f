//! One case of judge input.

/// A square. (0, 0) is the top left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Square {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

/// A knight on an open square board.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The side of the board.
    pub side: i32,
    /// Where the knight starts.
    pub start: Square,
    /// Where the knight is to go.
    pub target: Square,
}

impl Case {
    /// Each square is given as (x, y).
    #[must_use]
    pub fn new(side: i32, start: (i32, i32), target: (i32, i32)) -> Self {
        let [start, target] = [start, target].map(|(x, y)| Square { x, y });
        Self { side, start, target }
    }

    pub(crate) fn is_on_board(&self) -> bool {
        let Self { side, start, target } = *self;
        [start.x, start.y, target.x, target.y].iter().all(|at| (0..side).contains(at))
    }
}
