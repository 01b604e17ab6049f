//! Errors that stop the reading, and the parsing of numbers with a reason for each failure.

use std::{
    fmt::Display,
    io,
    num::{IntErrorKind, ParseIntError},
    str::FromStr,
};

use crate::wording::quoted;

pub type Result<T, E = InputError> = std::result::Result<T, E>;

/// Input that cannot be read, or cannot be read any further.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct InputError {
    message: String,
    is_usage: bool,
}

impl InputError {
    /// Whether the fault is in the options: a [`ColumnMap`](crate::ColumnMap) does not fit the input.
    #[must_use]
    pub fn is_usage(&self) -> bool {
        self.is_usage
    }

    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_usage: false }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_usage: true }
    }

    pub(crate) fn at(line: u64, problem: impl Display) -> Self {
        Self::new(format!("line {line}: {problem}"))
    }

    /// Puts the label of the source in front of the message.
    pub(crate) fn labelled(self, label: &str) -> Self {
        Self { message: format!("{label}{self}"), ..self }
    }
}

impl From<io::Error> for InputError {
    fn from(error: io::Error) -> Self {
        Self::new(format!("cannot read the input: {error}"))
    }
}

/// Reads a whole number, or says why the word is not the `expected` one.
pub fn number<T: FromStr<Err = ParseIntError>>(word: &str, expected: &str) -> Result<T, String> {
    word.parse().map_err(|error: ParseIntError| {
        let found = quoted(word);
        if word.contains('\0') {
            format!("found NUL bytes, expected {expected}; the input must be UTF-8 or UTF-16 text")
        } else if word.parse::<f64>().is_ok() && word.contains(['.', 'e', 'E']) {
            format!("found the decimal {found}, expected {expected} as a whole number")
        } else if matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) {
            format!("the number {found} is too large, expected {expected}")
        } else if word.parse::<i128>().is_ok() {
            format!("found the negative number {found}, expected {expected}")
        } else {
            format!("found the word {found}, expected {expected} as a number")
        }
    })
}
