//! Internal to `knight-client`: its API may change in any release.
//!
//! From bytes to cases, in constant memory.
//!
//! [`lines`] makes lines of the bytes, and [`lexer`] words of a line. [`sniff`]
//! decides once how the input is laid out. Then [`judge`], [`pairs`] or [`table`] reads it, with no
//! more guessing. None waits for more text than a case needs, and the cases do not depend on where
//! one read ends and the next begins.

#![allow(missing_docs, clippy::missing_errors_doc, clippy::must_use_candidate)]

pub mod board;
mod collector;
mod error;
mod fast_path;
mod judge;
mod lexer;
mod lines;
pub mod notation;
mod pairs;
mod sniff;
mod squares;
mod table;
#[cfg(test)]
mod tests;
pub mod wording;

use std::mem;

pub use self::{
    collector::Parsed,
    error::InputError,
    lines::Source,
    sniff::{ChosenColumns, Flags, Given},
    squares::square,
    table::{BadRow, SlotKind, TableText},
};
use self::{
    collector::Reading,
    error::Result,
    judge::Judge,
    lines::Lines,
    sniff::Layout,
    table::{Columns, Table},
};
use crate::notation::Shared;

/// Room for a title, a header and a row, each at its limit.
const MAX_HELD_MIB: usize = 4;

/// Input whose layout is decided, and none of whose cases has been read.
pub struct Cases {
    label: String,
    is_terminal: bool,
    lines: Lines,
    layout: Layout,
}

enum Format {
    Judge(Judge),
    Pairs,
    /// One square a line.
    Squares,
    Table(Box<Table>),
}

/// The parts of a case that the input gives. Flags give the rest.
#[derive(Clone, Copy)]
pub struct Parts {
    pub size: bool,
    pub start: bool,
    pub target: bool,
}

impl Cases {
    /// Waits for enough of the input to tell what it holds.
    pub fn open(source: Source, flags: &Flags) -> Result<Self> {
        let (label, is_terminal) = (source.label.clone(), source.is_terminal);
        let labelled = |error: InputError| error.between(&label, "");
        let mut lines = Lines::new(source, MAX_HELD_MIB).map_err(labelled)?;
        let layout = sniff::decide(&mut lines, flags).map_err(labelled)?;
        Ok(Self { label, is_terminal, lines, layout })
    }

    pub fn is_table(&self) -> bool {
        matches!(self.layout.format, Format::Table(_))
    }

    /// What the user may have meant, as the end of a message.
    pub fn hint(&self) -> &'static str {
        self.layout.hint
    }

    pub fn parts(&self) -> Parts {
        let (size, start, target) = match &self.layout.format {
            Format::Judge(_) => (true, true, true),
            Format::Pairs => (false, true, true),
            Format::Squares => (false, false, false),
            Format::Table(table) => {
                let Columns { size, start, target } = &table.header.columns;
                (!size.is_empty(), !start.is_empty(), !target.is_empty())
            }
        };
        Parts { size, start, target }
    }

    /// Reads to the end, and hands over what each read gave without waiting for more.
    ///
    /// Stops early if `deliver` returns false. The cases before a malformed line are still delivered.
    pub fn read(self, shared: Shared, mut deliver: impl FnMut(Parsed) -> bool) -> Result<()> {
        let (is_table, Self { label, is_terminal, mut lines, layout }) = (self.is_table(), self);
        let Layout { mut format, count, notes, hint } = layout;
        let announced = count.map_err(|error| error.between(&label, hint))?;
        let parsed = Parsed { notes, ..Parsed::default() };
        let mut reading = Reading { shared, parsed, announced, read: 0 };
        let if_empty = if is_table { "the table has no rows" } else { "the input is empty" };
        let mut last_line = lines.place.line;
        let mut read_all = || loop {
            let outcome = match &mut format {
                Format::Judge(judge) => judge.read(&mut lines, &mut reading),
                Format::Pairs | Format::Squares => pairs::read(&mut lines, &mut reading),
                Format::Table(table) => table.read(&mut lines, &mut reading),
            };
            if let Format::Table(table) = &mut format {
                reading.parsed.table_text = table.copy.as_mut().map(|copy| copy.take(&mut lines));
            }
            lines.forget();
            last_line = reading.parsed.cases.last().map_or(last_line, |case| case.lines[2]);
            let is_wanted = deliver(Parsed { announced, ..mem::take(&mut reading.parsed) });
            // Nobody at a terminal expects to have to end the input by hand.
            if outcome.is_err() || !is_wanted || (is_terminal && reading.room() == 0) {
                return outcome;
            }
            if !lines.fill()? {
                return reading.check_end(last_line, if_empty);
            }
        };
        read_all().map_err(|error| error.between(&label, if reading.read == 0 { hint } else { "" }))
    }
}
