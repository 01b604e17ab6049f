//! A board file: a row of marks a line, with an optional `N` or `W H` above.

use knight_client_core::{Board, Square};

use super::{
    error::{InputError, Result, number},
    lexer::{self, is_separator},
    lines::{Lines, Source},
};
use crate::wording::{count, quoted};

/// The bitmap of a larger board would not fit in a request.
const MAX_SQUARES: usize = 30_000_000;

/// Room for all of them in one row, with separators.
const MAX_LINE_MIB: usize = 128;

const MARKS: &str = ". (open), # or * (blocked), K or S (start), H or T (target)";

#[derive(Debug, PartialEq)]
pub struct BoardFile {
    pub board: Board,
    pub start: Option<Square>,
    pub target: Option<Square>,
}

pub fn read(source: Source) -> Result<BoardFile> {
    let (label, mut parser) = (source.label.clone(), BoardParser::default());
    let outcome = Lines::new(source, MAX_LINE_MIB).and_then(|mut lines| {
        while lines.fill()? {
            parser.read(&mut lines)?;
            lines.forget();
        }
        parser.finish().map_err(InputError::new)
    });
    outcome.map_err(|error| error.between(&label, ""))
}

/// Whether what has arrived could be how a board begins. A few marks could as well be a comment.
pub(super) fn is_start_of_board(lines: &mut Lines) -> bool {
    let mut parser = BoardParser::default();
    parser.read(lines).is_ok() && parser.squares >= 4
}

#[derive(Default)]
struct BoardParser {
    /// From the size line, or the first row.
    width: Option<i32>,
    /// From the size line.
    height: Option<i32>,
    next: Square,
    squares: usize,
    bitmap: Vec<u8>,
    start: Option<Square>,
    target: Option<Square>,
}

impl BoardParser {
    fn read(&mut self, lines: &mut Lines) -> Result<()> {
        while let (line, Some(text)) = (lines.place.line, lines.line().map(lexer::text)) {
            let first = text.chars().find(|&mark| !is_separator(mark));
            if self.width.is_none() && first.is_some_and(|mark| mark.is_ascii_digit()) {
                self.size_line(&text).map_err(|problem| InputError::at(line, problem))?;
            } else if first.is_some() {
                self.row(text.trim_end_matches(is_separator)).map_err(|(column, problem)| {
                    InputError::new(format!("line {line}, column {column}: {problem}"))
                })?;
            }
        }
        Ok(())
    }

    fn size_line(&mut self, text: &str) -> Result<(), String> {
        let sides = text.split(|it| is_separator(it) || it == 'x').filter(|side| !side.is_empty());
        let sides = sides.take(3).map(|side| number(side, "a side"));
        (self.width, self.height) = match sides.collect::<Result<Vec<i32>, _>>()?[..] {
            [side @ (1..)] => (Some(side), Some(side)),
            [width @ (1..), height @ (1..)] => (Some(width), Some(height)),
            _ => {
                return Err(format!("found {}, expected \"N\" or \"W H\" from 1 up", quoted(text)));
            }
        };
        Ok(())
    }

    /// A problem comes with its column.
    fn row(&mut self, text: &str) -> Result<(), (i32, String)> {
        let (mut column, mut commas) = (0, 0);
        for mark in text.chars() {
            column += 1;
            if is_separator(mark) {
                commas += i32::from(matches!(mark, ',' | ';'));
            } else if std::mem::take(&mut commas) > 1 && self.next.x > 0 {
                return Err((column, "found an empty cell before this one, expected .".into()));
            } else {
                self.mark(mark).map_err(|problem| (column, problem))?;
            }
        }
        let (width, found) = (*self.width.get_or_insert(self.next.x), self.next.x);
        self.next = Square { x: 0, y: self.next.y + 1 };
        let hint =
            if column > found { "; a space is no square: write . for an open one" } else { "" };
        let problem = || format!("the row ends after {}, expected {width}{hint}", squares(found));
        if found < width { Err((column + 1, problem())) } else { Ok(()) }
    }

    fn mark(&mut self, mark: char) -> Result<(), String> {
        let second = |end| Err(format!("found a second {end}, \"{mark}\", expected at most one"));
        match mark.to_ascii_uppercase() {
            '.' | '#' | '*' => {}
            'K' | 'S' if self.start.is_none() => self.start = Some(self.next),
            'H' | 'T' if self.target.is_none() => self.target = Some(self.next),
            'K' | 'S' => return second("start"),
            'H' | 'T' => return second("target"),
            _ => return Err(format!("found \"{mark}\", expected {MARKS}")),
        }
        let Square { x, y } = self.next;
        if Some(x) == self.width {
            return Err(format!("the row is too long, expected {}", squares(x)));
        } else if Some(y) == self.height {
            return Err(format!("found another row, expected the {y} that the size line gives"));
        } else if self.squares == MAX_SQUARES {
            return Err(format!("the board is over the limit of {MAX_SQUARES} squares"));
        }
        self.bitmap.resize(self.squares / 8 + 1, 0);
        self.bitmap[self.squares / 8] |= u8::from(matches!(mark, '#' | '*')) << (self.squares % 8);
        self.squares += 1;
        self.next.x += 1;
        Ok(())
    }

    fn finish(self) -> Result<BoardFile, String> {
        let Self { width, height, next: Square { y: rows, .. }, bitmap, start, target, .. } = self;
        let width = width.ok_or("the board is empty, expected rows of . and #")?;
        if let Some(height) = height.filter(|&height| rows < height) {
            let found = count(rows.unsigned_abs().into(), "row");
            return Err(format!("the board ends after {found}, expected the {height} of its size"));
        }
        Ok(BoardFile { board: Board::with_bitmap(width, rows, bitmap), start, target })
    }
}

fn squares(number: i32) -> String {
    count(number.unsigned_abs().into(), "square")
}
