//! Errors that stop the reading, and the parsing of numbers with a reason for each failure.

use std::{
    fmt::Display,
    io,
    num::{IntErrorKind, ParseIntError},
    str::FromStr,
};

use crate::wording::quoted;

pub const COMMENT_ADVICE: &str = "a comment starts with # and a space";

pub type Result<T, E = InputError> = std::result::Result<T, E>;

/// Input that cannot be read, or cannot be read any further.
#[derive(Debug, thiserror::Error)]
#[error("{problem}{}", advice.iter().flat_map(|it| ["; ", it]).collect::<String>())]
pub struct InputError {
    problem: String,
    /// Things to try, each of which may name flags of the command.
    advice: Vec<String>,
    is_usage: bool,
}

impl InputError {
    /// Whether the fault is in the [`Options`](crate::Options), which do not fit the input.
    #[must_use]
    pub fn is_usage(&self) -> bool {
        self.is_usage
    }

    /// Drops the advice that names any other flag, for a command that has only these.
    #[must_use]
    pub fn for_flags(mut self, flags: &[&str]) -> Self {
        let is_usable = |word: &str| !word.starts_with("--") || flags.contains(&word);
        self.advice.retain(|advice| advice.split([' ', ',']).all(is_usable));
        self
    }

    pub(crate) fn new(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), advice: Vec::new(), is_usage: false }
    }

    pub(crate) fn at(line: u64, problem: impl Display) -> Self {
        Self::new(format!("line {line}: {problem}"))
    }

    pub(crate) fn into_usage(self) -> Self {
        Self { is_usage: true, ..self }
    }

    pub(crate) fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice.push(advice.into());
        self
    }

    /// Puts the label of the source in front of the message.
    pub(crate) fn labelled(self, label: &str) -> Self {
        Self { problem: format!("{label}{}", self.problem), ..self }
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
        if word.contains('#') {
            format!("found the word {found}, expected {expected}; {COMMENT_ADVICE}")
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
