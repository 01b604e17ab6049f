//! Collects the cases that a parser finds, and checks their number against the count.

use crate::{
    chunk::Chunk,
    error::{InputError, Result},
    notation::{Shared, WrittenCase},
    wording::{count, quoted},
};

pub struct Collector {
    pub shared: Shared,
    /// The chunk that is being filled.
    pub chunk: Chunk,
    /// The number of cases that the input says it has.
    pub count: Option<u64>,
    /// The number of cases so far, including bad rows.
    pub cases_read: u64,
}

impl Collector {
    pub fn push(&mut self, case: WrittenCase) {
        self.chunk.cases.push(case);
        self.cases_read += 1;
    }

    /// How many more cases the count allows.
    pub fn remaining(&self) -> u64 {
        self.count.map_or(u64::MAX, |count| count - self.cases_read)
    }

    /// The error for a problem in the case that is being read.
    pub fn error(&self, line: u64, problem: &str) -> InputError {
        InputError::new(format!("line {line}, case {}: {problem}", self.cases_read + 1))
    }

    /// The error for text that follows the last case that the count allows.
    pub fn left_over(&self, line: u64, text: &str) -> InputError {
        let (text, cases) = (quoted(text), count(self.cases_read, "case"));
        let found = format!("found {text} left over after the {cases} that the count announced");
        InputError::at(line, format!("{found}, expected the end of the input"))
    }

    /// Refuses input that ends before its count is reached, or that has neither a count nor a case.
    pub fn check_end(&self, line: u64, if_empty: &str) -> Result<()> {
        match self.count {
            None if self.cases_read == 0 => Err(InputError::at(line, if_empty)),
            Some(announced) if self.cases_read < announced => {
                let found = count(self.cases_read, "case");
                let expected = format!("expected the {announced} that the count announced");
                Err(self.error(line, &format!("the input ends after {found}, {expected}")))
            }
            _ => Ok(()),
        }
    }
}
