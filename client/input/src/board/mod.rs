//! Reads a board file: a rectangle of marks or digits, drawn by hand or saved as a grid of cells.
//!
//! A spreadsheet's grid may leave its open squares empty. Exporters add and drop empty cells at the
//! edges, so such a grid is read only if something else gives its size.

mod bitmap;
mod cell;
mod frame;
mod grid;

use knight_client_core::{Board, Square};

pub use self::cell::Digit;
use self::{
    bitmap::{Bitmap, MAX_SQUARES, over_the_limit},
    cell::{CellSplitter, Mark},
    frame::Frame,
    grid::{EmptyCells, Grid},
};
use crate::{
    error::{InputError, Result},
    lexer,
    lines::Lines,
    source::Source,
};

/// Enough for the largest board with a separator after each square.
const MAX_BUFFER_MIB: usize = 128;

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
}

/// The size of a board, in squares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Size {
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

/// Reads a board, which must have `size` if that is given. In a grid of 0s and 1s, `blocked` is the
/// digit of a blocked square, by default 1.
///
/// # Errors
///
/// Fails if the source cannot be read, is no board, could be read in two ways, or has over
/// 30,000,000 squares.
pub fn read(source: Source, size: Option<Size>, blocked: Option<Digit>) -> Result<BoardFile> {
    let label = source.label.clone();
    parse(source, size, blocked).map_err(|error| error.labelled(&label))
}

fn parse(source: Source, size: Option<Size>, blocked: Option<Digit>) -> Result<BoardFile> {
    let (mut lines, mut splitter) = (Lines::new(source, MAX_BUFFER_MIB)?, CellSplitter::default());
    let frame = Frame::read(&mut lines, &mut splitter, size)?;
    let own_width = frame.header_width.or(frame.size.map(|it| it.width));
    let own_height = frame.size.map(|it| it.height);
    if let Some(Size { width, height }) = size
        && (own_width.is_some_and(|it| it != width) || own_height.is_some_and(|it| it != height))
    {
        return Err(InputError::new("the file's first line gives another size than --size"));
    }
    let width = own_width.or(size.map(|it| it.width));
    let height = own_height.or(size.map(|it| it.height));
    let bitmap = Bitmap::new(width, height)?;

    let has_size = width.is_some() && (height.is_some() || frame.has_index);
    let is_sparse =
        has_size && leaves_open_squares_empty(&mut lines, &mut splitter, &frame, blocked)?;
    let empty_cells = if is_sparse { EmptyCells::Open } else { EmptyCells::Margin };
    let mut grid = Grid::new(bitmap, empty_cells, frame.has_index, blocked);
    loop {
        while let (line, Some(text)) = (lines.position.line, lines.line().map(lexer::text)) {
            grid.line(&text, line, &mut splitter)?;
        }
        lines.drain_consumed();
        if !lines.fill()? {
            return grid.finish();
        }
    }
}

/// Looks ahead for a `.` or an open digit. In most files that have one, it is in the first rows. A
/// file with nothing in it is a failed export, and not a board of open squares.
fn leaves_open_squares_empty(
    lines: &mut Lines,
    splitter: &mut CellSplitter,
    frame: &Frame,
    blocked: Option<Digit>,
) -> Result<bool> {
    let (start, mut marks, mut is_found) = (lines.position, 0, false);
    while !is_found && let Some(text) = lines.wait_for_line()?.map(lexer::text) {
        let mut is_index = frame.has_index;
        splitter.for_each(&text, frame.has_index, |cell| {
            let mark = Mark::of(cell).filter(|_| !is_index);
            is_found |= mark.is_some_and(|mark| mark.is_open(blocked));
            marks += usize::from(mark.is_some());
            is_index = false;
        });
        if marks > MAX_SQUARES {
            return Err(InputError::new(over_the_limit()));
        }
    }
    lines.seek(start);
    Ok(!is_found && (marks > 0 || frame.has_index))
}

impl From<Board> for BoardFile {
    /// A board with no marked squares.
    fn from(board: Board) -> Self {
        Self { board, start: None, target: None, has_digits: false }
    }
}
