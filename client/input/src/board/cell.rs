//! The ways of writing one square of a board, and the splitting of a line into its cells.

use crate::{
    lexer::is_separator,
    record::{Splitters, unquote},
};

/// What every message about an unknown mark shows.
pub const ACCEPTED: &str = ". (open), # or * or X (blocked), K or S (start), H or T (target), \
                            or a grid of 0 and 1, or of X and empty cells";

/// A file with semicolons or tabs may have commas in its numbers, so the comma is last.
const DELIMITERS: [char; 3] = ['\t', ';', ','];

/// A value in a grid of 0s and 1s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Digit {
    /// `0`, `0.0` or `False`.
    Zero,
    /// `1`, `1.0` or `True`.
    One,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Open,
    Blocked,
    Start,
    Target,
    Digit(Digit),
}

impl Mark {
    /// The square that a cell spells, if it spells exactly one.
    #[inline]
    pub fn of(cell: &str) -> Option<Self> {
        match cell {
            "." => Some(Self::Open),
            "#" | "*" | "X" | "x" => Some(Self::Blocked),
            "K" | "k" | "S" | "s" => Some(Self::Start),
            "H" | "h" | "T" | "t" => Some(Self::Target),
            "0" => Some(Self::Digit(Digit::Zero)),
            "1" => Some(Self::Digit(Digit::One)),
            _ => spelled_digit(cell).map(Self::Digit),
        }
    }

    /// Whether this is the file's way of writing an open square.
    pub fn is_open(self, blocked: Option<Digit>) -> bool {
        match self {
            Self::Digit(digit) => digit != blocked.unwrap_or(Digit::One),
            mark => mark == Self::Open,
        }
    }
}

/// A digit as a float or a boolean. `01` is two squares, and no spelling of 1.
fn spelled_digit(cell: &str) -> Option<Digit> {
    let is_float = cell.starts_with(['0', '1']) && cell.contains(['.', ',', 'e', 'E']);
    match is_float.then(|| cell.replace(',', ".").parse::<f64>()) {
        Some(Ok(0.0)) => Some(Digit::Zero),
        Some(Ok(1.0)) => Some(Digit::One),
        _ if cell.eq_ignore_ascii_case("false") => Some(Digit::Zero),
        _ if cell.eq_ignore_ascii_case("true") => Some(Digit::One),
        _ => None,
    }
}

/// How the cells of a line are told apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separation {
    /// Each character is a cell.
    Adjacent,
    Spaces,
    Delimiter(char),
}

/// Splits lines into cells, without keeping them: a row may have millions.
#[derive(Default)]
pub struct CellSplitter(Splitters);

impl CellSplitter {
    /// Calls `visit` with the text of each cell. In a grid with an index, `10` is a row's number and
    /// not two squares.
    pub fn for_each(&mut self, line: &str, has_index: bool, mut visit: impl FnMut(&str)) {
        match Separation::of(line, has_index) {
            Separation::Adjacent => {
                let marks = line.trim_matches(is_separator);
                marks.split_inclusive(|_| true).for_each(visit);
            }
            // numpy's brackets may stand alone, and are no cells.
            Separation::Spaces => line
                .split_whitespace()
                .enumerate()
                .map(|(index, word)| without_brackets(word, index))
                .filter(|word| !word.is_empty())
                .for_each(visit),
            Separation::Delimiter(delimiter) => {
                let mut index = 0;
                let visit_cell = |cell| {
                    let text = String::from_utf8_lossy(unquote(&line.as_bytes()[cell]));
                    visit(without_brackets(&text, index));
                    index += 1;
                };
                let splitter = self.0.get(delimiter as u8);
                if splitter.for_each_cell(line.as_bytes(), true, visit_cell).is_none() {
                    visit("\"");
                }
            }
        }
    }
}

impl Separation {
    pub fn of(line: &str, has_index: bool) -> Self {
        // A spreadsheet may have put quotes around a row of marks, or empty cells after it.
        let content = line.trim_matches(is_separator);
        let is_one_word = !content.contains(is_separator) && !line.starts_with(DELIMITERS);
        if is_one_word && !has_index && content.len() > 1 && is_run_of_marks(content) {
            return Self::Adjacent;
        }
        let delimiter = DELIMITERS.into_iter().find(|&delimiter| line.contains(delimiter));
        delimiter.map_or(Self::Spaces, Self::Delimiter)
    }
}

/// A word that starts like a row of marks is taken for one, so that a fault is named by its column.
fn is_run_of_marks(word: &str) -> bool {
    let first = word.split_inclusive(|_| true).next();
    Mark::of(word).is_none() && first.and_then(Mark::of).is_some()
}

/// A bracket that opens within a line begins another row, as in `[[0, 1], [1, 0]]`. It stays in its
/// cell, so that the line is refused and not read as one long row.
fn without_brackets(cell: &str, index: usize) -> &str {
    if index > 0 && cell.starts_with('[') { cell } else { cell.trim_matches(is_separator) }
}
