//! Reads the rows of a board into its bitmap.

use super::{
    BoardFile,
    bitmap::{Bitmap, Fault, over_the_limit},
    cell::{ACCEPTED, CellSplitter, Digit, Mark, Separation},
    frame::label,
};
use crate::{
    error::{InputError, Result},
    wording::quoted,
};

const SPACE_ADVICE: &str = "a space is no square: write . for an open one";
const SIZE_ADVICE: &str = "empty cells cannot show where a board ends, so if they are open squares, \
                           give the board's size, as in --size 12x8";

/// What the empty cells of a file are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EmptyCells {
    /// They lie around the board, and one inside it is an error.
    Margin,
    /// They are open squares, and a blank line is a row of them. The board's size is known.
    Open,
}

pub struct Grid {
    bitmap: Bitmap,
    empty_cells: EmptyCells,
    has_index: bool,
    /// The digit of a blocked square, if the user gave it.
    blocked: Option<Digit>,
    /// The number of empty cells before the first square of each row.
    margin: Option<usize>,
    /// Whether the file has shown that it leaves no square out: by writing an open one, or by
    /// writing marks with no cells around them.
    writes_every_square: bool,
    highest_digit: Option<Digit>,
}

/// The progress through one line.
#[derive(Default)]
struct Row {
    column: usize,
    squares: usize,
    empty_cells: usize,
}

impl Grid {
    pub fn new(
        bitmap: Bitmap,
        empty_cells: EmptyCells,
        has_index: bool,
        blocked: Option<Digit>,
    ) -> Self {
        Self {
            bitmap,
            empty_cells,
            has_index,
            blocked,
            margin: has_index.then_some(0),
            writes_every_square: false,
            highest_digit: None,
        }
    }

    pub fn line(&mut self, text: &str, line: u64, splitter: &mut CellSplitter) -> Result<()> {
        let (mut row, mut outcome) = (Row::default(), Ok(()));
        splitter.for_each(text, self.has_index, |cell| {
            if outcome.is_ok() {
                row.column += 1;
                outcome = self.cell(cell, &mut row);
            }
        });
        let separation = Separation::of(text, self.has_index);
        self.writes_every_square |= separation == Separation::Adjacent && !text.contains(' ');
        if outcome.is_ok() {
            row.column = row.column - row.empty_cells + 1;
            outcome = self.end_row(text, &row, separation);
        }
        outcome.map_err(|fault| {
            let (Fault::Shape(problem) | Fault::Other(problem)) = &fault;
            let error = InputError::new(format!("line {line}, column {}: {problem}", row.column));
            match (fault, separation) {
                (Fault::Shape(_), Separation::Spaces) if text.contains(' ') => {
                    error.advise(SPACE_ADVICE)
                }
                (Fault::Shape(_), _) if self.may_need_size() => error.advise(SIZE_ADVICE),
                _ => error,
            }
        })
    }

    pub fn finish(mut self) -> Result<BoardFile> {
        if self.empty_cells == EmptyCells::Open {
            self.bitmap.fill_with_open_rows().map_err(|_| InputError::new(over_the_limit()))?;
        }
        let may_need_size = self.may_need_size();
        let file = self.bitmap.finish()?;
        // Where the user gives the start, the wrong digit shows itself by blocking that square.
        if file.start.is_some() && self.highest_digit == Some(Digit::One) && self.blocked.is_none()
        {
            let problem = "the board marks its start and has 1s, which may be open or blocked";
            return Err(InputError::new(problem).advise("add --blocked 1 or --blocked 0"));
        }
        if may_need_size {
            return Err(
                InputError::new("the board has no mark for an open square").advise(SIZE_ADVICE)
            );
        }
        Ok(BoardFile { has_digits: self.highest_digit.is_some(), ..file })
    }

    fn may_need_size(&self) -> bool {
        self.empty_cells == EmptyCells::Margin && !self.writes_every_square
    }

    fn cell(&mut self, cell: &str, row: &mut Row) -> Result<(), Fault> {
        if self.has_index && row.column == 1 {
            let expected = self.bitmap.rows();
            let is_right = cell.is_empty() || label(cell) == Some(expected);
            row.empty_cells = usize::from(cell.is_empty());
            return is_right.then_some(()).ok_or_else(|| {
                Fault::Other(format!(
                    "found {}, expected the row's number, {expected}",
                    quoted(cell)
                ))
            });
        }
        if cell.is_empty() {
            row.empty_cells += 1;
            return Ok(());
        }
        let unknown = || Fault::Other(format!("found {}, expected {ACCEPTED}", quoted(cell)));
        let mark = Mark::of(cell).ok_or_else(unknown)?;
        self.empty_cells_before_square(row)?;
        row.squares += 1;
        match mark {
            Mark::Start => self.bitmap.mark_start()?,
            Mark::Target => self.bitmap.mark_target()?,
            Mark::Digit(digit) => self.highest_digit = self.highest_digit.max(Some(digit)),
            Mark::Open | Mark::Blocked => {}
        }
        let is_open = mark.is_open(self.blocked);
        self.writes_every_square |= is_open;
        self.bitmap.push(!is_open && !matches!(mark, Mark::Start | Mark::Target))
    }

    fn empty_cells_before_square(&mut self, row: &mut Row) -> Result<(), Fault> {
        let empty_cells = std::mem::take(&mut row.empty_cells);
        let lacks_its_number = self.has_index && empty_cells == row.column - 1;
        if self.empty_cells == EmptyCells::Open && !lacks_its_number {
            return (0..empty_cells).try_for_each(|_| self.bitmap.push(false));
        }
        let expected = if row.squares == 0 { *self.margin.get_or_insert(empty_cells) } else { 0 };
        if empty_cells == expected {
            return Ok(());
        }
        row.column -= empty_cells.saturating_sub(expected);
        Err(Fault::Shape("found an empty cell inside the board, expected a square".into()))
    }

    fn end_row(&mut self, text: &str, row: &Row, separation: Separation) -> Result<(), Fault> {
        if self.empty_cells == EmptyCells::Margin {
            return if row.squares == 0 { Ok(()) } else { self.bitmap.end_row() };
        }
        if separation == Separation::Spaces && row.squares > 0 && text.trim_end().contains(' ') {
            return Err(Fault::Shape("found marks among spaces, and no open square".into()));
        }
        // An exporter writes an empty row as nothing, or as nothing but delimiters.
        let is_exported = separation != Separation::Spaces || text.is_empty();
        let is_row = match (self.has_index, row.squares) {
            (_, 1..) => true,
            (true, 0) => row.column > 1,
            (false, 0) => is_exported && !self.bitmap.is_full(),
        };
        if is_row { self.bitmap.end_row_with_open_squares() } else { Ok(()) }
    }
}
