//! Finds the parts of a board file that hold no squares: a size line, or pandas' header and index.

use super::{
    Size,
    cell::{CellSplitter, Mark},
};
use crate::{
    error::Result,
    lexer::{self, is_separator},
    lines::{Lines, Position},
};

/// A header and three rows: an index shows itself by reaching 2, which is no square.
const LINES_NEEDED: usize = 4;

#[derive(Default)]
pub struct Frame {
    /// The size that a line `N` or `W H` above the rows states.
    pub size: Option<Size>,
    /// The number of columns of squares that pandas' header names.
    pub header_width: Option<usize>,
    /// Whether each row starts with its number, from 0.
    pub has_index: bool,
}

/// What the frame needs to know of a line.
struct Summary {
    /// Where the next line starts.
    end: Position,
    /// The first cell as a number.
    first: Option<usize>,
    has_empty_corner: bool,
    /// The number of cells that are not empty.
    filled: usize,
    /// Whether those cells are 0, 1, 2 and so on.
    counts_from_zero: bool,
    is_all_squares: bool,
    size: Option<Size>,
}

impl Frame {
    /// Reads the frame, and leaves `lines` at the first row of squares. `given` is the size that the
    /// user gave.
    pub fn read(
        lines: &mut Lines,
        splitter: &mut CellSplitter,
        given: Option<Size>,
    ) -> Result<Self> {
        let (top, mut seen) = (lines.position, Vec::new());
        while seen.len() < LINES_NEEDED
            && let Some(text) = lines.wait_for_line()?.map(|it| lexer::text(it).into_owned())
        {
            let summary = Summary::of(&text, lines.position, splitter);
            seen.extend((summary.filled > 0).then_some(summary));
        }
        lines.seek(top);
        let [first, rows @ ..] = &seen[..] else { return Ok(Self::default()) };

        let has_index_column = first.has_empty_corner
            || rows.first().is_some_and(|row| row.filled == first.filled + 1);
        let has_index = is_numbered(rows) && (has_index_column || rows.len() > 2);
        let frame = if first.counts_from_zero
            && (first.filled > 2 || (has_index && has_index_column))
        {
            Self { size: None, header_width: Some(first.filled), has_index }
        } else if let Some(size) = first.as_size_line(rows.first(), given) {
            Self { size: Some(size), ..Self::default() }
        } else {
            return Ok(Self { has_index: seen.len() > 2 && is_numbered(&seen), ..Self::default() });
        };
        lines.seek(first.end);
        Ok(frame)
    }
}

fn is_numbered(rows: &[Summary]) -> bool {
    !rows.is_empty() && rows.iter().enumerate().all(|(index, row)| row.first == Some(index))
}

impl Summary {
    fn of(text: &str, end: Position, splitter: &mut CellSplitter) -> Self {
        let mut line = Self {
            end,
            first: None,
            has_empty_corner: false,
            filled: 0,
            counts_from_zero: true,
            is_all_squares: true,
            size: size(text),
        };
        let mut is_first = true;
        splitter.for_each(text, false, |cell| {
            if std::mem::take(&mut is_first) {
                (line.first, line.has_empty_corner) = (label(cell), cell.is_empty());
            }
            if !cell.is_empty() {
                line.counts_from_zero = line.counts_from_zero && label(cell) == Some(line.filled);
                line.is_all_squares &= Mark::of(cell).is_some();
                line.filled += 1;
            }
        });
        // Among empty cells, `,1,,1` is two blocked squares.
        if line.is_all_squares && text.contains([',', ';', '\t']) {
            line.size = None;
        }
        line
    }

    /// `10` and `1 1` could be a size or a row of squares, which the width of the next row settles.
    fn as_size_line(&self, next: Option<&Self>, given: Option<Size>) -> Option<Size> {
        let size = self.size?;
        let fits_only_as_size = |row: &Self| row.filled == size.width && row.filled != self.filled;
        let is_size = next.is_some_and(fits_only_as_size) && given.is_none_or(|it| it == size);
        (is_size || !self.is_all_squares).then_some(size)
    }
}

/// The number of a row or a column. Among floats, pandas may write that as a float too.
pub fn label(cell: &str) -> Option<usize> {
    cell.parse().ok().or_else(|| cell.parse::<f64>().ok()?.to_string().parse().ok())
}

fn size(text: &str) -> Option<Size> {
    let sides = text.split(|it| is_separator(it) || it == 'x').filter(|side| !side.is_empty());
    let side = |word: &str| word.parse().ok().filter(|&side| side > 0);
    match sides.take(3).map(side).collect::<Option<Vec<usize>>>()?[..] {
        [side] => Some(Size { width: side, height: side }),
        [width, height] => Some(Size { width, height }),
        _ => None,
    }
}
