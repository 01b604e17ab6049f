//! Splits a line of a grid into cells, and reads each cell.

use super::mark::{Digit, Mark};
use crate::{
    lexer::is_separator,
    table::{MAX_ROW_BYTES, Row},
};

/// In order of precedence. A file with semicolons or tabs may have commas in its numbers.
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cell {
    Empty,
    Digit(Digit),
    Mark(Mark),
    /// Text that is no square. It may be a label in a header or an index.
    Label,
}

impl Cell {
    pub fn of(text: &str) -> Self {
        let mut characters = text.chars();
        match (characters.next(), characters.next()) {
            (None, _) => Self::Empty,
            (Some('0'), None) => Self::Digit(Digit::Zero),
            (Some('1'), None) => Self::Digit(Digit::One),
            (Some(mark), None) => Mark::of(mark).map_or(Self::Label, Self::Mark),
            _ => spelled_digit(text).map_or(Self::Label, Self::Digit),
        }
    }
}

/// Calls `visit` with the text of each cell of a line. A blank line has none.
pub fn for_each(line: &str, mut visit: impl FnMut(&str)) {
    let word = line.trim_end_matches(is_separator).trim_start_matches([' ', '"', '\u{feff}']);
    let is_run_together = word.len() > 1
        && word.chars().all(|it| matches!(it, '0' | '1') || Mark::of(it).is_some())
        && spelled_digit(word).is_none();
    if is_run_together {
        return (0..word.len()).for_each(|at| visit(&word[at..=at]));
    }
    let delimiter = DELIMITERS.into_iter().find(|&it| line.contains(char::from(it)));
    for piece in pieces(line.as_bytes(), delimiter.unwrap_or(b' ')) {
        let row = Row::of(piece, delimiter.unwrap_or(b' '));
        for index in 0..row.cells.len() {
            let cell = String::from_utf8_lossy(row.cell(index));
            // A bracket that opens within a line begins another row, as in `[[0, 1], [1, 0]]`. It
            // stays in its cell, so that the line is refused and not read as one long row.
            let opens_row = index > 0 && cell.starts_with('[');
            let cell = if opens_row { &cell } else { cell.trim_matches(is_separator) };
            // Between spaces, a bracket of numpy's is no cell.
            if delimiter.is_some() || !cell.is_empty() {
                visit(cell);
            }
        }
    }
}

/// Cuts a line at delimiters into pieces that are within the limit for a row of a table.
fn pieces(line: &[u8], delimiter: u8) -> Vec<&[u8]> {
    let (mut pieces, mut rest) = (Vec::new(), line);
    while rest.len() > MAX_ROW_BYTES
        && let Some(at) = rest[MAX_ROW_BYTES / 2..].iter().position(|&byte| byte == delimiter)
    {
        let (piece, after) = rest.split_at(MAX_ROW_BYTES / 2 + at);
        pieces.push(piece);
        rest = &after[1..];
    }
    pieces.push(rest);
    pieces
}

/// A digit as a float or a boolean. `01` is two squares, and no spelling of 1.
fn spelled_digit(text: &str) -> Option<Digit> {
    if text.eq_ignore_ascii_case("false") {
        return Some(Digit::Zero);
    } else if text.eq_ignore_ascii_case("true") {
        return Some(Digit::One);
    }
    let is_float = text.contains(['.', ',', 'e', 'E']);
    match text.replace(',', ".").parse::<f64>() {
        Ok(0.0) if is_float => Some(Digit::Zero),
        Ok(1.0) if is_float => Some(Digit::One),
        _ => None,
    }
}

/// The cells from the first that is not empty to the last.
pub fn filled(row: &[Cell]) -> &[Cell] {
    let is_filled = |&cell: &Cell| cell != Cell::Empty;
    let ends = row.iter().position(is_filled).zip(row.iter().rposition(is_filled));
    ends.map_or(&[], |(first, last)| &row[first..=last])
}
