//! What the reader delivers after each read of its source.

use encoding_rs::Encoding;

use crate::notation::WrittenCase;

/// Everything that one read of the source completed.
#[derive(Default)]
pub struct Chunk {
    /// The cases, in the order of the input.
    pub cases: Vec<WrittenCase>,
    /// The rows of a table, if any of them is bad or the options ask for their text.
    pub rows: Option<Rows>,
    /// Messages for the user, each of which names a line that holds no case.
    pub notes: Vec<String>,
    /// The number of cases in the whole input, if the input states it.
    pub count: Option<u64>,
}

/// Consecutive rows of a table. The nth row of kind [`RowKind::Case`] is the chunk's nth case.
#[derive(Default)]
pub struct Rows {
    /// How many cases and bad rows come before these.
    pub cases_before: u64,
    /// The encoding to write the text in, if the source had a byte order mark.
    pub encoding: Option<&'static Encoding>,
    pub(crate) delimiter: u8,
    /// The rows byte for byte, except that UTF-16 is held as UTF-8. It is empty unless asked for.
    pub(crate) text: Vec<u8>,
    pub(crate) spans: Vec<RowSpan>,
}

/// Where a row is in the text. Each row starts where the one before it ends.
pub(crate) struct RowSpan {
    pub kind: RowKind,
    /// Where the row's last column ends.
    pub cut: usize,
    pub end: usize,
    pub missing_cells: usize,
}

/// A row of a table, cut in two at the place where new cells belong.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// What the row holds.
    pub kind: &'a RowKind,
    /// The text up to the end of the last column.
    pub before: &'a [u8],
    /// How many empty cells a short row needs before the new ones.
    pub missing_cells: usize,
    /// The rest of the text, with the line end.
    pub after: &'a [u8],
    /// The byte between two cells.
    pub delimiter: u8,
}

/// What a row of a table holds.
pub enum RowKind {
    /// A case, which is in [`Chunk::cases`].
    Case,
    /// A row that should be a case, and cannot be read as one.
    Bad(Box<BadRow>),
    /// The header, or a repetition of it.
    Header,
    /// A line of dashes, as Markdown has under its header.
    HorizontalRule,
    /// Any other row of cells, such as an empty row or a row of totals.
    Skipped,
    /// Lines that have no cells, such as titles and blank lines.
    Text,
}

/// Why a row cannot be read as a case.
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

impl Rows {
    /// The row at this index, from 0.
    #[inline]
    #[must_use]
    pub fn get(&self, index: usize) -> Option<Row<'_>> {
        let RowSpan { kind, cut, end, missing_cells } = self.spans.get(index)?;
        let start = index.checked_sub(1).map_or(0, |previous| self.spans[previous].end);
        let text = |range| self.text.get(range).unwrap_or_default();
        let (before, after) = (text(start..*cut), text(*cut..*end));
        Some(Row { kind, before, missing_cells: *missing_cells, after, delimiter: self.delimiter })
    }

    /// The kind of each row, from this index on.
    pub fn kinds_from(&self, index: usize) -> impl Iterator<Item = &RowKind> {
        self.spans.iter().skip(index).map(|span| &span.kind)
    }
}
