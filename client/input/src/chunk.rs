//! What the reader delivers after each read of its source.

use encoding_rs::Encoding;

use crate::notation::WrittenCase;

/// Everything that one read of the source completed.
#[derive(Default)]
pub struct Chunk {
    /// The cases, in the order of the input.
    pub cases: Vec<WrittenCase>,
    /// The rows of a table that stand among those cases and could not be read.
    pub bad_rows: Vec<BadRow>,
    /// The text of those rows, if the input is a table and the options ask for it.
    pub table_text: Option<TableText>,
    /// Lines that were skipped and guesses that were made, each as a message for the user.
    pub notes: Vec<String>,
    /// The number of cases in the whole input, if the input states it.
    pub count: Option<u64>,
}

/// A row that should be a case, and cannot be read as one.
pub struct BadRow {
    /// The line on which the row starts.
    pub line: u64,
    /// The row's number among all the cases, from 1.
    pub number: u64,
    /// What is wrong with the row. It may quote the user's text.
    pub problem: String,
    /// The same problem without any of the user's text, so that it is safe to write into a cell.
    pub brief: String,
}

/// Some rows of a table as they were written, with the places where new cells belong.
pub struct TableText {
    /// The rows byte for byte, except that UTF-16 is held as UTF-8.
    pub text: Vec<u8>,
    /// The encoding of the source, if it had a byte order mark.
    pub encoding: Option<&'static Encoding>,
    /// The byte between two cells.
    pub delimiter: u8,
    /// One slot for each row of cells, in order.
    pub slots: Vec<Slot>,
}

/// The place in a row where new cells belong.
#[derive(Clone, Copy)]
pub struct Slot {
    /// What kind of row it is.
    pub kind: SlotKind,
    /// The offset in [`TableText::text`] at which the row's last column ends.
    pub offset: usize,
    /// How many empty cells a short row needs before the new ones.
    pub missing_cells: usize,
}

/// The kinds of row that get different new cells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    /// The header, or a repetition of it.
    Header,
    /// A line of dashes, as Markdown has under its header.
    HorizontalRule,
    /// A case or a bad row.
    Case,
    /// Any other row of cells, such as an empty row or a row of totals.
    Skipped,
}
