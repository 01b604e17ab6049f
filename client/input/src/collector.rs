//! What every format makes of its text: cases, which are held against the count.

use super::{
    error::{InputError, Result},
    table::{BadRow, TableText},
};
use crate::{
    notation::{Shared, WrittenCase},
    wording::{count, quoted},
};

/// What one read gave.
#[derive(Default)]
pub struct Parsed {
    pub cases: Vec<WrittenCase>,
    pub bad_rows: Vec<BadRow>,
    /// If the input is a table that is to be written back.
    pub table_text: Option<TableText>,
    pub notes: Vec<String>,
    /// The count, if the input has one.
    pub announced: Option<u64>,
}

pub struct Reading {
    pub shared: Shared,
    pub parsed: Parsed,
    pub announced: Option<u64>,
    /// The cases so far, bad rows among them.
    pub read: u64,
}

impl Reading {
    pub fn push(&mut self, case: WrittenCase) {
        self.parsed.cases.push(case);
        self.read += 1;
    }

    /// How many more cases may come.
    pub fn room(&self) -> u64 {
        self.announced.map_or(u64::MAX, |announced| announced - self.read)
    }

    /// A problem with the case that is being read.
    pub fn problem(&self, line: u64, problem: &str) -> InputError {
        InputError::new(format!("line {line}, case {}: {problem}", self.read + 1))
    }

    /// For text that comes when there is no room.
    pub fn left_over(&self, line: u64, text: &str) -> InputError {
        let (text, cases) = (quoted(text), count(self.read, "case"));
        let found = format!("found {text} left over after the {cases} that the count announced");
        InputError::at(line, format!("{found}, expected the end of the input"))
    }

    /// Refuses an end that comes before the last case, or before any.
    pub fn check_end(&self, line: u64, if_empty: &str) -> Result<()> {
        match self.announced {
            None if self.read == 0 => Err(InputError::at(line, if_empty)),
            Some(announced) if self.read < announced => {
                let found = count(self.read, "case");
                let expected = format!("expected the {announced} that the count announced");
                Err(self.problem(line, &format!("the input ends after {found}, {expected}")))
            }
            _ => Ok(()),
        }
    }
}
