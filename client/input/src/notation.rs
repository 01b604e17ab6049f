//! A case as the user wrote it, and the ways of writing a square.

use std::fmt::{self, Display};

use knight_client_core::{Board, Square, batch::BareCase};

/// A case with what is needed to talk about it in the user's own terms.
///
/// Its squares count from 0 at the top left, however they were written. They may be off the board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WrittenCase {
    /// The side of the case's own board, or 0 if the cases share a board.
    pub side: i32,
    /// Where the piece starts.
    pub start: Square,
    /// Where the piece is to go.
    pub target: Square,
    /// How the squares were written.
    pub notation: Notation,
    /// The input lines of the side, the start and the target.
    pub lines: [u64; 3],
}

/// A way of writing squares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    /// `0,0` is the top left.
    #[default]
    FromZero,
    /// `1,1` is the top left.
    FromOne,
    /// `a1` is the bottom left. The files after `z` are `aa`, `ab` and so on.
    Chess,
}

/// A square as it was written, which means little until the board and the origin are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrittenSquare {
    /// Two numbers, such as `3,4`.
    Numbers {
        /// The column.
        x: i32,
        /// The row.
        y: i32,
    },
    /// A file and a rank, such as `e2`.
    Chess {
        /// The file, from 0 for `a`.
        x: i32,
        /// The rank, from 1 at the bottom.
        rank: i32,
    },
}

/// The parts that all the cases share, and that their text leaves out.
#[derive(Clone, Copy, Default)]
pub struct Shared {
    /// How numeric squares are written.
    pub numbers: Notation,
    /// The height of the shared board. It is not used if each case has a side of its own.
    pub height: i32,
    /// The start of every case, if that endpoint is fixed.
    pub start: Option<WrittenSquare>,
    /// The target of every case, if that endpoint is fixed.
    pub target: Option<WrittenSquare>,
}

impl WrittenCase {
    /// A case of judge input that came from no file.
    #[must_use]
    pub fn new(side: i32, start: (i32, i32), target: (i32, i32)) -> Self {
        let [start, target] = [start, target].map(|(x, y)| Square { x, y });
        Self { side, start, target, ..Self::default() }
    }

    /// The width and height of the shared board, or else of the case's own.
    #[must_use]
    pub fn board_size(&self, shared: Option<&Board>) -> (i32, i32) {
        shared.map_or((self.side, self.side), |board| (board.width(), board.height()))
    }
}

impl From<WrittenCase> for BareCase {
    #[inline]
    fn from(WrittenCase { side, start, target, .. }: WrittenCase) -> Self {
        Self { side, start, target }
    }
}

impl Shared {
    /// Completes the case of one line. A line that has one square gives it for both endpoints.
    #[inline]
    pub(crate) fn case(
        &self,
        side: Option<i32>,
        [start, target]: [WrittenSquare; 2],
        line: u64,
    ) -> WrittenCase {
        let height = side.unwrap_or(self.height);
        let locate = |square: WrittenSquare| square.locate(self.numbers, height);
        let is_written_in_chess =
            locate(start).1 == Notation::Chess && locate(target).1 == Notation::Chess;
        let (start, _) = locate(self.start.unwrap_or(start));
        let (target, _) = locate(self.target.unwrap_or(target));
        // Chess has no name for a column left of the board.
        let is_chess = is_written_in_chess && start.x >= 0 && target.x >= 0;
        let notation = if is_chess { Notation::Chess } else { self.numbers };
        WrittenCase { side: side.unwrap_or(0), start, target, notation, lines: [line; 3] }
    }
}

impl Notation {
    /// The number of the first column and row.
    #[must_use]
    pub fn origin(self) -> i32 {
        (self == Self::FromOne).into()
    }

    /// The square that two numbers stand for.
    #[inline]
    pub(crate) fn square(self, x: i32, y: i32) -> Square {
        Square { x: x.saturating_sub(self.origin()), y: y.saturating_sub(self.origin()) }
    }

    /// The square as it is written on a board of this height.
    #[must_use]
    pub fn name(self, Square { x, y }: Square, height: i32) -> impl Display {
        let row = self.row(y, height);
        fmt::from_fn(move |f| match self {
            Self::Chess => write!(f, "{}{row}", self.column(x)),
            _ => write!(f, "{},{row}", i64::from(x) + i64::from(self.origin())),
        })
    }

    /// The label of a column.
    #[must_use]
    pub fn column(self, x: i32) -> String {
        if self != Self::Chess {
            return (i64::from(x) + i64::from(self.origin())).to_string();
        }
        let (mut letters, mut rest) = (String::new(), x);
        while rest >= 0 {
            letters.insert(0, char::from(b'a' + (rest % 26).to_le_bytes()[0]));
            rest = rest / 26 - 1;
        }
        letters
    }

    /// The label of a row, on a board of this height.
    #[must_use]
    pub fn row(self, y: i32, height: i32) -> i64 {
        match self {
            Self::Chess => i64::from(height) - i64::from(y),
            _ => i64::from(y) + i64::from(self.origin()),
        }
    }
}

impl WrittenSquare {
    /// Reads a square such as `e2`, in either letter case.
    #[inline]
    pub(crate) fn chess(word: &[u8]) -> Option<Self> {
        let (file, rank) = word.split_at(word.iter().position(|it| !it.is_ascii_alphabetic())?);
        let file = file.iter().try_fold(0_i32, |x, letter| {
            x.checked_mul(26)?.checked_add(i32::from(letter.to_ascii_lowercase() - b'a') + 1)
        })?;
        let rank = rank.iter().try_fold(0_i32, |rank, &digit| {
            rank.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.cast_signed())
        })?;
        (file > 0).then_some(Self::Chess { x: file - 1, rank })
    }

    pub(crate) fn is_numeric(self) -> bool {
        matches!(self, Self::Numbers { .. })
    }

    /// Where the square is on a board of this height, and the notation that it was written in.
    #[inline]
    #[must_use]
    pub fn locate(self, numbers: Notation, height: i32) -> (Square, Notation) {
        match self {
            Self::Numbers { x, y } => (numbers.square(x, y), numbers),
            Self::Chess { x, rank } => {
                (Square { x, y: height.saturating_sub(rank) }, Notation::Chess)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chess_square(word: &str, height: i32) -> Option<Square> {
        Some(WrittenSquare::chess(word.as_bytes())?.locate(Notation::FromZero, height).0)
    }

    #[test]
    fn chess_names_read_back() {
        for (name, x, y) in
            [("a1", 0, 7), ("h8", 7, 0), ("z9", 25, -1), ("aa2", 26, 6), ("aaa0", 702, 8)]
        {
            assert_eq!(chess_square(name, 8), Some(Square { x, y }));
            assert_eq!(chess_square(&name.to_uppercase(), 8), Some(Square { x, y }));
            assert_eq!(Notation::Chess.name(Square { x, y }, 8).to_string(), name);
        }
    }

    #[test]
    fn other_words_are_not_squares() {
        for word in ["", "e", "2", "e-2", "e+2", "2e", "e2e", "é2", "zzzzzzzzz1", "a99999999999"] {
            assert_eq!(chess_square(word, 8), None, "{word}");
        }
    }
}
