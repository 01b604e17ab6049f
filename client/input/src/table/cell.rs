//! Reads the number or the square in one cell.

use std::ops::Range;

use super::row::Row;
use crate::{lexer, notation::WrittenSquare, scan, squares};

/// What a cell should have held.
#[derive(Clone, Copy)]
pub enum Expected {
    Square,
    WholeNumber,
    SmallerNumber,
    NoThousandsSeparator,
}

#[derive(Clone, Copy)]
pub struct Number {
    pub value: i32,
    /// The cell is in scientific notation, with fewer digits than the value has.
    pub may_be_rounded: bool,
}

impl Expected {
    pub fn text(self) -> &'static str {
        match self {
            Self::Square => "a square such as e2 or 3,4",
            Self::WholeNumber => "a whole number",
            Self::SmallerNumber => "a smaller number",
            Self::NoThousandsSeparator => "plain digits with no thousands separator",
        }
    }
}

#[inline(always)]
pub fn square(row: &Row, index: usize) -> Option<WrittenSquare> {
    WrittenSquare::chess(row.cell(index)).or_else(|| squares::square(&row.cell_text(index)))
}

#[inline(always)]
pub fn number(row: &Row, index: usize) -> Result<Number, Expected> {
    let short = |cell: &Range<usize>| scan::short_number(&row.text[cell.start..], cell.len());
    match row.cells.get(index).and_then(short) {
        Some(value) => Ok(Number { value, may_be_rounded: false }),
        None => any_number(row.cell(index)),
    }
}

/// A column of floats spells seven as `7.0` or `7.000e+00`, or in much of Europe as `7,0`.
fn any_number(cell: &[u8]) -> Result<Number, Expected> {
    let text = lexer::text(cell);
    if let Ok(value) = text.strip_suffix(".0").unwrap_or(&text).parse() {
        return Ok(Number { value, may_be_rounded: false });
    }
    let text = text.replace(',', ".");
    let words: Vec<&str> = lexer::words(&text).collect();
    if has_thousands_separator(&words.join(".")) {
        return Err(Expected::NoThousandsSeparator);
    }
    let [word] = words[..] else { return Err(Expected::WholeNumber) };
    let float = word.parse().ok().filter(|float: &f64| float.fract() == 0.0);
    let float = float.ok_or(Expected::WholeNumber)?;
    let value = float.to_string().parse().map_err(|_| Expected::SmallerNumber)?;
    Ok(Number { value, may_be_rounded: may_be_rounded(word, value) })
}

/// `2.000` is two in one country and two thousand in another.
fn has_thousands_separator(number: &str) -> bool {
    let is_group = |group: &str| group.len() == 3 && group.bytes().all(|it| it.is_ascii_digit());
    number.split_once('.').is_some_and(|(first, rest)| {
        matches!(first.parse(), Ok(1..1000_u32)) && rest.split('.').all(is_group)
    })
}

/// `printf("%g")` and spreadsheets write 123456789 as `1.23457e+08`. Programs keep at least three
/// digits, so `1E+02` has lost none.
fn may_be_rounded(word: &str, value: i32) -> bool {
    let Some((mantissa, _)) = word.split_once(['e', 'E']) else { return false };
    let digits_written = mantissa.bytes().filter(u8::is_ascii_digit).count();
    value.unsigned_abs().to_string().len() > digits_written.max(3)
}
