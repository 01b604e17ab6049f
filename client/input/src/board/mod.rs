//! Reads a board file.
//!
//! A board is written in one of two ways. A *drawing* has one mark for each square, such as `.` or
//! `#`, and separators mean nothing in it. A *grid* is a table with one cell for each square, as a
//! spreadsheet, numpy or pandas saves it. Which of the two a file is may only show on its last
//! line, so each line goes to both parsers until one of them is ruled out.

mod bitmap;
mod cell;
mod drawing;
mod frame;
mod grid;
mod mark;

use knight_client_core::{Board, Square};

pub use self::mark::Digit;
use self::{
    bitmap::Bitmap,
    drawing::Drawing,
    grid::{Grid, GridLines},
};
use crate::{
    error::{InputError, Result},
    lexer,
    lines::Lines,
    source::Source,
};

/// Enough for the largest board in one row, with separators.
const MAX_LINE_MIB: usize = 128;

/// A board, with the squares that are marked on it.
#[derive(Debug, PartialEq)]
pub struct BoardFile {
    /// The board and its blocked squares.
    pub board: Board,
    /// The square marked `K` or `S`.
    pub start: Option<Square>,
    /// The square marked `H` or `T`.
    pub target: Option<Square>,
    /// Whether the file has 0s or 1s for squares.
    pub has_digits: bool,
    /// The guesses that the reading rests on, as a message for the user.
    pub note: Option<String>,
}

/// Reads a board. In a grid of 0s and 1s, `blocked` is the digit of a blocked square. Without it,
/// that digit is taken to be 1, and the note says so.
///
/// # Errors
///
/// Fails if the source cannot be read, is no board, or has over 30,000,000 squares.
pub fn read(source: Source, blocked: Option<Digit>) -> Result<BoardFile, InputError> {
    let label = source.label.clone();
    let mut file = parse(source, blocked).map_err(|error| error.labelled(&label))?;
    file.note = file.note.map(|note| format!("{label}{note}"));
    Ok(file)
}

/// Whether the text that has arrived could be the start of a drawing. A few marks could as well be
/// a comment.
pub(crate) fn is_start_of_board(lines: &mut Lines) -> bool {
    let mut drawing = Drawing::default();
    while let Some(text) = lines.line().map(lexer::text) {
        if drawing.line(&text, 0).is_err() {
            return false;
        }
    }
    drawing.squares() >= 4
}

/// The parsers that the file has not yet ruled out.
enum Parsers {
    Both(Drawing, GridLines),
    Drawing(Drawing),
    Grid(GridLines),
}

fn parse(source: Source, blocked: Option<Digit>) -> Result<BoardFile> {
    let mut lines = Lines::new(source, MAX_LINE_MIB)?;
    let mut parsers = Parsers::Both(Drawing::default(), GridLines::default());
    while lines.fill()? {
        while let (line, Some(text)) = (lines.position.line, lines.line().map(lexer::text)) {
            parsers = parsers.line(&text, line)?;
        }
        lines.drain_consumed();
    }
    match parsers {
        Parsers::Drawing(drawing) => Ok(BoardFile::of(drawing.finish()?, None)),
        Parsers::Grid(grid) => from_grid(grid.finish(), blocked),
        Parsers::Both(drawing, grid) => from_either(drawing, grid.finish(), blocked),
    }
}

/// Reads a file that both parsers have accepted so far. It has no `.`, so the readings differ only
/// in whether its empty cells are squares.
fn from_either(drawing: Drawing, grid: Grid, blocked: Option<Digit>) -> Result<BoardFile> {
    if drawing.squares() == 0 {
        return from_grid(grid, blocked);
    }
    let note = "skipped the empty cells around the marks; write . for an open square";
    let note = grid.has_empty_cells().then(|| note.into());
    let as_drawing = drawing.finish().map(|bitmap| BoardFile::of(bitmap, note));
    if grid.has_open_cells() {
        // A spreadsheet pads every row to one width. Ragged commas were typed around a drawing.
        from_grid(grid, blocked).or_else(|error| as_drawing.or(Err(error)))
    } else {
        as_drawing
    }
}

fn from_grid(grid: Grid, blocked: Option<Digit>) -> Result<BoardFile> {
    let has_digits = grid.has_digits();
    let (bitmap, note) = grid.into_bitmap(blocked)?;
    Ok(BoardFile { has_digits, ..BoardFile::of(bitmap, note) })
}

impl BoardFile {
    fn of(bitmap: Bitmap, note: Option<String>) -> Self {
        let Bitmap { start, target, .. } = bitmap;
        Self { board: bitmap.into_board(), start, target, has_digits: false, note }
    }
}

impl From<Board> for BoardFile {
    /// A board with no marked squares.
    fn from(board: Board) -> Self {
        Self { board, start: None, target: None, has_digits: false, note: None }
    }
}

impl Parsers {
    fn line(mut self, text: &str, line: u64) -> Result<Self> {
        match self {
            Self::Drawing(ref mut drawing) => drawing.line(text, line)?,
            Self::Grid(ref mut grid) => grid.line(text, line)?,
            Self::Both(mut drawing, mut grid) => {
                let as_drawing = drawing.line(text, line);
                if drawing.rules_out_grid() {
                    return as_drawing.map(|()| Self::Drawing(drawing));
                }
                return match (as_drawing, grid.line(text, line)) {
                    (Ok(()), Ok(())) => Ok(Self::Both(drawing, grid)),
                    (Ok(()), Err(_)) => Ok(Self::Drawing(drawing)),
                    (Err(_), Ok(())) => Ok(Self::Grid(grid)),
                    (Err(_), Err(error)) => Err(error),
                };
            }
        }
        Ok(self)
    }
}
