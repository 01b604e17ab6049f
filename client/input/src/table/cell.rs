//! Reads the number or the square in one cell.

use crate::{digits, lexer, notation::WrittenSquare, record::Record, squares};

/// What a cell should have held.
#[derive(Clone, Copy)]
pub enum Expected {
    Square,
    WholeNumber,
    SmallerNumber,
    NoThousandsSeparator,
    EveryDigit,
}

impl Expected {
    pub fn text(self) -> &'static str {
        match self {
            Self::Square => "a square such as e2 or 3,4",
            Self::WholeNumber => "a whole number",
            Self::SmallerNumber => "a smaller number",
            Self::NoThousandsSeparator => "plain digits with no thousands separator",
            Self::EveryDigit => "every digit of the number, not one that may have been rounded",
        }
    }
}

#[inline]
pub fn square(record: &Record, index: usize) -> Result<WrittenSquare, Expected> {
    WrittenSquare::chess(record.cell(index))
        .or_else(|| squares::square(&record.cell_text(index)))
        .ok_or(Expected::Square)
}

#[inline(always)]
pub fn number(record: &Record, index: usize) -> Result<i32, Expected> {
    let cell = record.cells.get(index);
    let short = cell.and_then(|cell| digits::short_number(&record.text[cell.start..], cell.len()));
    short.map_or_else(|| any_number(record.cell(index)), Ok)
}

/// A column of floats spells seven as `7.0` or `7.000e+00`, or in much of Europe as `7,0`.
#[cold]
fn any_number(cell: &[u8]) -> Result<i32, Expected> {
    let text = lexer::text(cell);
    if let Ok(value) = text.strip_suffix(".0").unwrap_or(&text).parse() {
        return Ok(value);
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
    if may_be_rounded(word, value) { Err(Expected::EveryDigit) } else { Ok(value) }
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
