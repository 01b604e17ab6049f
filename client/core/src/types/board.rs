//! Squares, pieces and boards.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use knight_proto::v1;

use super::learnt_id::LearntId;

/// A square. (0, 0) is the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Square {
    /// The column.
    pub x: i32,
    /// The row.
    pub y: i32,
}

impl Square {
    pub(crate) fn to_wire(self) -> v1::Square {
        v1::Square { x: self.x, y: self.y }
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

/// A piece that moves so many squares along either axis, and so many along the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Leaper(u32, u32);

impl Leaper {
    /// The (1, 2) leaper.
    pub const KNIGHT: Self = Self(1, 2);

    /// `None` for (0, 0), which does not move.
    #[must_use]
    pub fn new(a: u32, b: u32) -> Option<Self> {
        ((a, b) != (0, 0)).then_some(Self(a, b))
    }

    /// The two legs of its move, as they were given.
    #[must_use]
    pub fn legs(self) -> (u32, u32) {
        (self.0, self.1)
    }

    pub(crate) fn to_wire(self) -> Option<v1::Leaper> {
        (self != Self::KNIGHT).then_some(v1::Leaper { a: self.0, b: self.1 })
    }
}

impl Default for Leaper {
    fn default() -> Self {
        Self::KNIGHT
    }
}

impl fmt::Display for Leaper {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.0, self.1)
    }
}

/// A rectangle, some of whose squares may be blocked: a piece leaps over those, but cannot land on
/// them. Clones share their squares.
///
/// Keep a board for as long as you have questions about it. Once a server has it, later calls with
/// the board or its clones send only a short id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Board(Arc<Squares>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Squares {
    width: i32,
    height: i32,
    bitmap: Bytes,
    id: LearntId,
}

impl Board {
    /// A board with no blocked square.
    #[must_use]
    pub fn open(width: i32, height: i32) -> Self {
        Self::with_bitmap(width, height, Vec::new())
    }

    /// Asks `is_blocked` about each square, row by row.
    pub fn from_fn(width: i32, height: i32, mut is_blocked: impl FnMut(Square) -> bool) -> Self {
        let squares = (0..height).flat_map(|y| (0..width).map(move |x| Square { x, y }));
        let mut bitmap = Vec::new();
        for (index, square) in squares.enumerate() {
            bitmap.resize(index / 8 + 1, 0);
            bitmap[index / 8] |= u8::from(is_blocked(square)) << (index % 8);
        }
        Self::with_bitmap(width, height, bitmap)
    }

    /// With `i = y * width + x`, a square is blocked if `bitmap[i / 8] >> (i % 8) & 1` is set. The
    /// service refuses a bitmap that is neither empty nor `ceil(width * height / 8)` bytes long.
    #[must_use]
    pub fn with_bitmap(width: i32, height: i32, bitmap: Vec<u8>) -> Self {
        Self(Arc::new(Squares { width, height, bitmap: bitmap.into(), id: LearntId::default() }))
    }

    /// The number of columns.
    #[must_use]
    pub fn width(&self) -> i32 {
        self.0.width
    }

    /// The number of rows.
    #[must_use]
    pub fn height(&self) -> i32 {
        self.0.height
    }

    /// Whether the square is on the board, and blocked.
    #[must_use]
    pub fn is_blocked(&self, Square { x, y }: Square) -> bool {
        let Squares { width, height, bitmap, .. } = &*self.0;
        let bit = i64::from(y) * i64::from(*width) + i64::from(x);
        let byte = usize::try_from(bit / 8).ok().and_then(|at| bitmap.get(at));
        let is_on_board = (0..*width).contains(&x) && (0..*height).contains(&y);
        is_on_board && byte.is_some_and(|byte| byte >> (bit % 8) & 1 == 1)
    }

    /// The id by which the API can name this board, once a server has answered a case on it. A board
    /// with nothing blocked has none. Whoever has the id can read the board from that server.
    #[must_use]
    pub fn id(&self) -> Option<String> {
        self.0.id.get()
    }

    /// Whether the two boards share their squares, which is quicker to tell than whether they are equal.
    pub(crate) fn is_clone_of(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(crate) fn bitmap_bytes(&self) -> usize {
        self.0.bitmap.len()
    }

    pub(crate) fn learnt_id(&self) -> &LearntId {
        &self.0.id
    }

    /// With `may_use_id`, this is only the board's id, unless it is due to be sent whole.
    pub(crate) fn to_wire(&self, may_use_id: bool) -> v1::Board {
        let Squares { width, height, ref bitmap, .. } = *self.0;
        match may_use_id.then(|| self.0.id.for_request()).flatten() {
            Some(id) => v1::Board { id, ..v1::Board::default() },
            None => {
                v1::Board { width, height, blocked_bitmap: bitmap.clone(), ..Default::default() }
            }
        }
    }
}
