//! Builds a board square by square, and holds it to its size line and to the limit.

use knight_client_core::{Board, Square};

use super::mark::Mark;
use crate::{
    error::{InputError, Result, number},
    lexer::is_separator,
    wording::{count, quoted},
};

/// The bitmap of a larger board would not fit in a request.
pub const MAX_SQUARES: usize = 30_000_000;

/// The size that a line `N` or `W H` above the rows states.
#[derive(Clone, Copy)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

#[derive(Default)]
pub struct Bitmap {
    pub start: Option<Square>,
    pub target: Option<Square>,
    /// The width, once the size line or the first row has given it.
    width: Option<i32>,
    /// The height, if a size line gives it.
    height: Option<i32>,
    next: Square,
    squares: usize,
    bits: Vec<u8>,
}

impl Size {
    pub fn read(text: &str) -> Result<Self, String> {
        let sides = text.split(|it| is_separator(it) || it == 'x').filter(|side| !side.is_empty());
        let sides = sides.take(3).map(|side| number(side, "a side"));
        match sides.collect::<Result<Vec<i32>, _>>()?[..] {
            [side @ (1..)] => Ok(Self { width: side, height: side }),
            [width @ (1..), height @ (1..)] => Ok(Self { width, height }),
            _ => Err(format!("found {}, expected \"N\" or \"W H\" from 1 up", quoted(text))),
        }
    }
}

impl Bitmap {
    pub fn with_size(Size { width, height }: Size) -> Self {
        Self { width: Some(width), height: Some(height), ..Self::default() }
    }

    /// Whether neither a size nor a whole row has been given yet.
    pub fn is_new(&self) -> bool {
        self.width.is_none()
    }

    pub fn squares(&self) -> usize {
        self.squares
    }

    /// Adds the next square of the current row.
    #[inline]
    pub fn push(&mut self, mark: Mark) -> Result<(), String> {
        let second = |end| Err(format!("found a second {end}, expected at most one"));
        match mark {
            Mark::Start if self.start.is_some() => return second("start"),
            Mark::Target if self.target.is_some() => return second("target"),
            Mark::Start => self.start = Some(self.next),
            Mark::Target => self.target = Some(self.next),
            Mark::Open | Mark::Blocked => {}
        }
        let Square { x, y } = self.next;
        if Some(x) == self.width {
            return Err(format!("the row is too long, expected {}", squares(x)));
        } else if Some(y) == self.height {
            return Err(format!("found another row, expected the {y} that the size line gives"));
        } else if self.squares == MAX_SQUARES {
            return Err(over_the_limit());
        }
        self.bits.resize(self.squares / 8 + 1, 0);
        self.bits[self.squares / 8] |= u8::from(mark == Mark::Blocked) << (self.squares % 8);
        self.squares += 1;
        self.next.x += 1;
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<(), String> {
        let found = self.next.x;
        let width = *self.width.get_or_insert(found);
        self.next = Square { x: 0, y: self.next.y + 1 };
        if found < width {
            return Err(format!("the row ends after {}, expected {width}", squares(found)));
        }
        Ok(())
    }

    /// Refuses a board that is empty, or that has fewer rows than its size line gives.
    pub fn finish(self) -> Result<Self> {
        let rows = self.next.y;
        if let Some(height) = self.height.filter(|&height| rows < height) {
            let found = count(rows.unsigned_abs().into(), "row");
            let problem =
                format!("the board ends after {found}, expected the {height} of its size");
            return Err(InputError::new(problem));
        } else if self.squares == 0 {
            return Err(InputError::new("the board is empty, expected rows of . and #"));
        }
        Ok(self)
    }

    /// The size so far, as `WxH`.
    pub fn size(&self) -> String {
        format!("{}x{}", self.width.unwrap_or(0), self.next.y)
    }

    pub fn into_board(self) -> Board {
        Board::with_bitmap(self.width.unwrap_or(0), self.next.y, self.bits)
    }
}

pub fn over_the_limit() -> String {
    format!("the board is over the limit of {MAX_SQUARES} squares")
}

pub fn error_at(line: u64, column: usize, problem: &str) -> InputError {
    InputError::new(format!("line {line}, column {column}: {problem}"))
}

fn squares(number: i32) -> String {
    count(number.unsigned_abs().into(), "square")
}
