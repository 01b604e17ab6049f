//! Tables whose cells are separated by spaces.
//!
//! Spaces can separate cells in three ways, which differ once a cell is empty or holds two words:
//!
//! | Reading | Written by | An empty cell is |
//! |---|---|---|
//! | in runs | people, and programs that quote | `""` |
//! | one by one | pandas' `to_csv(sep=' ')` | an extra space |
//! | aligned | `column -t`, and pandas' `print` | a gap under its name |
//!
//! Each row is read in every way that fits it. If those readings disagree, the row is bad.

use std::ops::Range;

use super::{
    columns::{Columns, Fault, RowCase},
    row::Row,
};

/// The cell index of a column that has no word in the row.
const EMPTY: usize = usize::MAX;

/// How the names are laid out in the header's line.
#[derive(Clone)]
pub struct Spacing {
    /// Whether the first column is an index with no name, under the indent of the header.
    has_index: bool,
    /// The span of each name, in each of the [`UNITS`].
    spans: [Vec<Range<usize>>; 2],
    /// For a header with single spaces between its names: the spaces before and after them.
    margins: Option<(usize, usize)>,
}

/// Programs pad cells to a number of characters or to a number of bytes.
const UNITS: [fn(&[u8]) -> usize; 2] = [characters, <[u8]>::len];

type Reading = Result<RowCase, Fault>;

impl Spacing {
    pub fn of(header: &Row) -> Self {
        let gaps = gaps(header);
        let margins = match gaps[..] {
            [before, ref inner @ .., after] if inner.iter().all(|&gap| gap == 1) => {
                Some((before, after))
            }
            _ => None,
        };
        Self { has_index: false, spans: UNITS.map(|unit| spans(header, unit)), margins }
    }

    pub fn has_index(&self) -> bool {
        self.has_index
    }

    /// Whether the row has a cell under the indent of the header, where pandas puts its index.
    pub fn shows_index(&self, columns: &Columns, row: &Row) -> bool {
        let (Some(first_cell), Some(first_name)) = (row.cells.first(), self.spans[1].first())
        else {
            return false;
        };
        let is_left_of_names = first_cell.end < first_name.start;
        let is_indexed_one_by_one = self.is_left_of_header(row)
            && self.one_by_one(columns, row).is_some_and(|reading| {
                // A stray space before the header and another after the row look the same.
                reading.is_ok() || columns.read(row).is_err()
            });
        (is_left_of_names && row.cells.len() > columns.last() + 1) || is_indexed_one_by_one
    }

    /// Adds an index as the first column.
    pub fn add_index(&mut self) {
        self.has_index = true;
        self.spans.iter_mut().for_each(|spans| spans.insert(0, 0..0));
    }

    /// The case on which the readings that fit the row agree, or `None` if no reading fits.
    pub fn read(&self, columns: &Columns, row: &Row) -> Option<Reading> {
        let is_full = row.cells.len() == self.spans[0].len();
        if self.has_one_reading(columns, row) {
            return Some(columns.read(row));
        }
        let in_runs = is_full.then(|| columns.read(row)).filter(Result::is_ok);
        // Padding can add up to the right number of spaces by chance.
        let one_by_one = self
            .one_by_one(columns, row)
            .filter(|reading| reading.is_ok() || in_runs.is_none())
            .filter(|_| self.has_index || !self.is_left_of_header(row));
        let aligned =
            (0..UNITS.len()).find_map(|unit| self.aligned(columns, row, unit, in_runs.is_some()));
        let fitting = [in_runs, one_by_one, aligned].into_iter().flatten();
        fitting.reduce(agree).or_else(|| self.gap_in_doubt(columns, row))
    }

    /// Whether a case's cells have gaps among them, so that counting words does not find its columns.
    pub fn has_gaps(&self, columns: &Columns, row: &Row, case: RowCase) -> bool {
        row.cells.len() < self.spans[0].len()
            && matches!(self.read(columns, row), Some(Ok(_)))
            && ((self.has_index && self.one_by_one(columns, row).is_some())
                || columns.read(row).ok() != Some(case))
    }

    fn is_left_of_header(&self, row: &Row) -> bool {
        row.cells
            .first()
            .zip(self.spans[1].first())
            .is_some_and(|(cell, name)| cell.start < name.start)
    }

    /// Whether the nth word is plainly the nth column's, so that no other reading need be tried.
    /// That is so if neither line is padded, or if the words are under their names.
    #[inline(always)]
    pub fn has_one_reading(&self, columns: &Columns, row: &Row) -> bool {
        let names = &self.spans[1];
        let is_under_name =
            |column: usize| row.cells.get(column).is_some_and(|it| shares_edge(it, &names[column]));
        let is_in_line = || columns.used().all(is_under_name);
        match self.margins {
            Some(_) if row.cells.len() != names.len() => false,
            Some((0, _)) => !is_padded(row) || is_in_line(),
            _ => row.cells.len() <= names.len() && is_in_line(),
        }
    }

    /// Every space separates two cells. This fits if the row has as many cells as the header.
    fn one_by_one(&self, columns: &Columns, row: &Row) -> Option<Reading> {
        let (before, after) = self.margins?;
        let index = usize::from(self.has_index);
        let gaps = gaps(row);
        let names = self.spans[0].len() - index;
        if gaps.iter().sum::<usize>() + 1 != before + names + after {
            return None;
        }
        let word_at = |position: usize| {
            let mut spaces = 0;
            gaps[..row.cells.len()].iter().position(|gap| {
                spaces += gap;
                spaces == position
            })
        };
        Some(columns.read_mapped(row, |column| word_at(before + column - index).unwrap_or(EMPTY)))
    }

    /// A word belongs to the name with which it starts or ends.
    fn aligned(
        &self,
        columns: &Columns,
        row: &Row,
        unit: usize,
        fits_in_runs: bool,
    ) -> Option<Reading> {
        let names = &self.spans[unit];
        let words = spans(row, UNITS[unit]);
        let column_of = |word: &Range<usize>| {
            let by_start = names.binary_search_by_key(&word.start, |name| name.start);
            by_start.or_else(|_| names.binary_search_by_key(&word.end, |name| name.end)).ok()
        };
        let owners: Vec<Option<usize>> = words.iter().map(column_of).collect();
        let word_of = |column| owners.iter().position(|&owner| owner == Some(column));
        let reading = columns.read_mapped(row, |column| word_of(column).unwrap_or(EMPTY));

        // A word under no name must be part of a longer cell in a column that is not used.
        let used_words: Vec<usize> = columns.used().filter_map(word_of).collect();
        let continues = |left: usize| {
            words.get(left + 1).is_some_and(|right| words[left].end + 1 == right.start)
                && !used_words.contains(&left)
                && !used_words.contains(&(left + 1))
        };
        let begins_cell = |word: usize| word == 0 || owners[word - 1] != owners[word];
        let is_placed = |word: usize| {
            used_words.contains(&word)
                || (owners[word].is_some_and(|column| !columns.uses(column)) && begins_cell(word))
                || continues(word)
                || word.checked_sub(1).is_some_and(continues)
        };
        let is_tidy = (0..words.len()).all(is_placed);
        let is_in_order = columns.used().all(|it| word_of(it) == Some(it));
        // Words also fall under names by chance, so an unusual row needs more evidence.
        let enough_words = if fits_in_runs { columns.used().count() - 1 } else { 0 };
        let fits = match reading {
            Ok(_) if words.len() > names.len() => is_tidy && is_padded(row),
            Ok(_) => is_tidy || is_in_order || fits_in_runs,
            Err(_) => is_tidy && is_padded(row) && used_words.len() >= enough_words.max(1),
        };
        fits.then_some(reading)
    }

    /// A short row that fits no reading is taken to lack its last cells. But if it is padded, the
    /// padding may hide an earlier gap, and the row is bad if that would give another case.
    fn gap_in_doubt(&self, columns: &Columns, row: &Row) -> Option<Reading> {
        let missing = self.spans[0].len().saturating_sub(row.cells.len());
        let without_gap = columns.read(row).ok().filter(|_| missing > 0 && is_padded(row))?;
        let with_gap_before = |first: usize| {
            let cell_of = |column: usize| match column {
                column if column < first => column,
                column => column.checked_sub(1).unwrap_or(EMPTY),
            };
            // The column before `first` is the empty one, so it cannot be a part of the case.
            let is_possible = first > 0 && !columns.uses(first - 1);
            columns.read_mapped(row, cell_of).ok().filter(|_| is_possible)
        };
        let differs = columns.used().filter_map(with_gap_before).any(|case| case != without_gap);
        differs.then_some(Err(Fault::Ambiguous))
    }
}

fn agree(first: Reading, second: Reading) -> Reading {
    match (first, second) {
        (Ok(first), Ok(second)) if first == second => Ok(first),
        (Err(fault), Err(_)) => Err(fault),
        _ => Err(Fault::Ambiguous),
    }
}

fn shares_edge(word: &Range<usize>, name: &Range<usize>) -> bool {
    word.start == name.start || word.end == name.end
}

/// Whether the row is indented, or has more than one space between two of its words.
#[inline(always)]
fn is_padded(row: &Row) -> bool {
    let unpadded_length = row.cells.iter().map(|word| word.len() + 1).sum::<usize>();
    row.cells.last().is_some_and(|last| last.end >= unpadded_length)
}

/// The number of spaces before each word of the row, and then the number after the last word.
fn gaps(row: &Row) -> Vec<usize> {
    let starts = row.cells.iter().map(|word| word.start).chain([row.length]);
    let ends = [0].into_iter().chain(row.cells.iter().map(|word| word.end));
    ends.zip(starts).map(|(end, start)| start - end).collect()
}

/// The span of each word of the row, measured in a unit.
fn spans(row: &Row, unit: fn(&[u8]) -> usize) -> Vec<Range<usize>> {
    let (mut bytes, mut units) = (0, 0);
    let mut measure_to = |offset: usize| {
        units += unit(&row.text[bytes..offset]);
        bytes = offset;
        units
    };
    row.cells.iter().map(|word| measure_to(word.start)..measure_to(word.end)).collect()
}

fn characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}
