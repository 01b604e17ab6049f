//! What the columns of a table mean, and so what case a row holds.

use std::ops::Range;

use super::row::Row;
use crate::{
    fast_path, lexer,
    notation::WrittenSquare,
    squares,
    wording::{count, quoted},
};

#[derive(Clone)]
pub struct Header {
    pub separator: u8,
    /// One for each column.
    pub names: Vec<String>,
    pub columns: Columns,
    /// Where each name stands in its line, if the table is aligned with spaces.
    pub places: Vec<Range<usize>>,
}

/// The indices of each part: none, one for the whole, or two for x and y or for width and height.
#[derive(Clone, Default)]
pub struct Columns {
    pub size: Vec<usize>,
    pub start: Vec<usize>,
    pub target: Vec<usize>,
}

pub struct RowCase {
    pub side: Option<i32>,
    /// If the table has one end only, both are that.
    pub ends: [WrittenSquare; 2],
}

#[derive(Clone, Copy)]
pub enum Fault {
    /// Its index, and what was expected there.
    Cell(usize, &'static str),
    /// Its cells may have moved into their neighbours' columns.
    Length,
}

impl Columns {
    /// In the order of judge input.
    pub fn used(&self) -> impl Iterator<Item = usize> {
        self.size.iter().chain(&self.start).chain(&self.target).copied()
    }

    pub fn last(&self) -> usize {
        self.used().max().unwrap_or(0)
    }

    pub fn has_coordinates(&self) -> bool {
        self.start.len() == 2 || self.target.len() == 2
    }

    pub fn has_both_ends(&self) -> bool {
        !self.start.is_empty() && !self.target.is_empty()
    }

    /// Whether they come first, and in the order of judge input or pairs.
    pub fn are_in_usual_order(&self) -> bool {
        self.used().enumerate().all(|(position, index)| position == index)
    }
}

impl Header {
    #[inline(always)]
    pub fn case(&self, row: &Row) -> Result<RowCase, Fault> {
        self.by_cells(row).or_else(|fault| self.by_words(row).ok_or(fault))
    }

    /// Whether no column that has a name is left over.
    pub fn uses_all(&self) -> bool {
        self.columns.used().count() >= self.width()
    }

    /// The problem in full, and in brief without a word of the user's own.
    pub fn describe(&self, fault: Fault, row: &Row) -> (String, String) {
        let Fault::Cell(index, expected) = fault else {
            let (found, expected) = (count(row.cells.len() as u64, "cell"), self.names.len());
            let problem = if row.cells.len() == expected {
                "found cells that are not under their names, expected no spaces in a cell".into()
            } else {
                format!("found {found}, expected {expected} as in the header")
            };
            return (problem.clone(), problem);
        };
        let (number, name, cell) = (index + 1, &self.names[index], row.cell_text(index));
        let name = if name.is_empty() { String::new() } else { format!(" ({})", quoted(name)) };
        let found = if cell.is_empty() { "an empty cell".into() } else { quoted(&cell) };
        let problem = format!("column {number}{name}: found {found}, expected {expected}");
        (problem, format!("column {number}: expected {expected}"))
    }

    /// The columns up to the last that has a name.
    fn width(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(usize::MAX, |last| last + 1)
    }

    #[inline(always)]
    fn by_cells(&self, row: &Row) -> Result<RowCase, Fault> {
        let is_doubtful = row.cells.len() != self.names.len() || !self.places.is_empty();
        if is_doubtful && self.may_be_shifted(row) {
            return Err(Fault::Length);
        }
        let Columns { size, start, target } = &self.columns;
        let side = match size[..] {
            [width, height] if number(row, width)? != number(row, height)? => {
                return Err(Fault::Cell(height, "a square board, or else --size WxH"));
            }
            [side, ..] => Some(number(row, side)?),
            [] => None,
        };
        let first = square(row, if start.is_empty() { target } else { start })?;
        let second = if target.is_empty() { first } else { square(row, target)? };
        Ok(RowCase { side, ends: [first, second] })
    }

    fn may_be_shifted(&self, row: &Row) -> bool {
        let (cells, last) = (row.cells.len(), self.columns.last());
        if cells > self.names.len() {
            let has_surplus = (self.names.len()..cells).any(|at| !row.cell_text(at).is_empty());
            return has_surplus || number(row, last + 1).is_ok();
        }
        let is_under = |cell: usize, name: usize| {
            let both = row.cells.get(cell).zip(self.places.get(name));
            both.is_some_and(|(cell, name)| cell.start == name.start || cell.end == name.end)
        };
        let is_in_line = self.columns.used().all(|name| is_under(name, name));
        // A square that has moved leaves a cell that is no square, but numbers are all alike.
        let is_doubtful = last < cells && self.columns.has_coordinates() && !is_in_line;
        // A cell of two words and an empty one make up for each other, so only their places tell.
        let has_some_cell = |name| (0..cells).any(|cell| is_under(cell, name));
        is_doubtful && (cells < self.width() || self.columns.used().all(has_some_cell))
    }

    /// With no empty cell and no other column, a row may be spelled as freely as a line of pairs.
    fn by_words(&self, row: &Row) -> Option<RowCase> {
        let (cells, used) = (row.cell_texts(), self.columns.used().count());
        let line = cells.join(" ");
        let words: Vec<&str> = lexer::words(&line).collect();
        // An empty cell beside `e2 e4` hides nothing.
        let has_numbers = words.iter().any(|word| !word.starts_with(char::is_alphabetic));
        let has_gap = has_numbers && cells.iter().take(used).any(String::is_empty);
        if has_gap || !(self.uses_all() || cells.len() == 1) {
            return None;
        }
        if words.len() == self.width() {
            return self.by_cells(&Row::of(words.join(" ").as_bytes(), b' ')).ok();
        }
        let one_end = || squares::one(&words).map(|square| [square; 2]);
        let ends = if self.columns.has_both_ends() { squares::two(&words) } else { one_end() }?;
        let is_plain = self.columns.size.is_empty() && self.columns.are_in_usual_order();
        is_plain.then_some(RowCase { side: None, ends })
    }
}

#[inline(always)]
fn square(row: &Row, indices: &[usize]) -> Result<WrittenSquare, Fault> {
    match *indices {
        [x, y] => Ok(WrittenSquare::Numbers { x: number(row, x)?, y: number(row, y)? }),
        [index] => WrittenSquare::chess(row.cell(index))
            .or_else(|| squares::square(&row.cell_text(index)))
            .ok_or(Fault::Cell(index, "a square such as e2 or 3,4")),
        _ => Err(Fault::Length),
    }
}

#[inline(always)]
fn number(row: &Row, index: usize) -> Result<i32, Fault> {
    let short = |cell: &Range<usize>| fast_path::short_number(&row.text[cell.start..], cell.len());
    match row.cells.get(index).and_then(short) {
        Some(number) => Ok(number),
        None => spelled_number(row.cell(index)).map_err(|expected| Fault::Cell(index, expected)),
    }
}

/// A column of floats spells seven `7.0` or `7.000e+00`, or in much of Europe `7,0`.
fn spelled_number(cell: &[u8]) -> Result<i32, &'static str> {
    let text = lexer::text(cell);
    if let Ok(number) = text.strip_suffix(".0").unwrap_or(&text).parse() {
        return Ok(number);
    }
    let text = text.replace(',', ".");
    let words: Vec<&str> = lexer::words(&text).collect();
    if has_thousands_separator(&words.join(".")) {
        return Err("plain digits with no thousands separator");
    }
    let number = if let [word] = words[..] { word.parse().ok() } else { None };
    let number = number.filter(|number: &f64| number.fract() == 0.0).ok_or("a whole number")?;
    number.to_string().parse().map_err(|_| "a smaller number")
}

/// `2.000` is two in one country and two thousand in another.
fn has_thousands_separator(number: &str) -> bool {
    let is_group = |group: &str| group.len() == 3 && group.bytes().all(|it| it.is_ascii_digit());
    number.split_once('.').is_some_and(|(first, rest)| {
        matches!(first.parse(), Ok(1..1000_u32)) && rest.split('.').all(is_group)
    })
}
