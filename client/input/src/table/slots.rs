//! The text of a table as it came, with the places where cells can be added to it.

use std::mem;

use encoding_rs::Encoding;

use super::row::Row;
use crate::lines::Lines;

pub struct TableText {
    /// Byte for byte, except that UTF-16 is held as UTF-8.
    pub text: Vec<u8>,
    /// The encoding that a byte order mark gave.
    pub mark: Option<&'static Encoding>,
    pub separator: u8,
    pub slots: Vec<Slot>,
    columns: usize,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub kind: SlotKind,
    /// Where the table's last column ends in this row, and how many cells the row falls short of it.
    pub offset: usize,
    pub missing_cells: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    Header,
    /// The line drawn under the header.
    Rule,
    Case,
    BadRow,
}

impl TableText {
    pub(super) fn new(names: &[String], separator: u8) -> Self {
        // As in Markdown.
        let has_borders = separator == b'|'
            && matches!(names, [first, .., last] if first.is_empty() && last.is_empty());
        let columns = names.len() - usize::from(has_borders);
        Self { text: Vec::new(), mark: None, separator, slots: Vec::new(), columns }
    }

    /// For a row that starts at `offset`.
    pub(super) fn add_slot(&mut self, kind: SlotKind, offset: usize, row: &Row) {
        // A case that is spelled freely, such as `(0,0),(7,0)`, is not cut in two.
        let is_free = kind == SlotKind::Case
            && (self.columns..row.cells.len()).any(|index| !row.cell(index).is_empty());
        let cells =
            if is_free { &row.cells } else { &row.cells[..self.columns.min(row.cells.len())] };
        let offset = offset + cells.last().map_or(0, |cell| cell.end);
        // A header has no cell for an index that it leaves unnamed.
        let columns = if kind == SlotKind::Header { 0 } else { self.columns };
        self.slots.push(Slot { kind, offset, missing_cells: columns.saturating_sub(cells.len()) });
    }

    /// The slots so far, with the text that has been read.
    pub(crate) fn take(&mut self, lines: &mut Lines) -> Self {
        let slots = mem::take(&mut self.slots);
        self.slots.reserve(slots.len());
        Self { mark: lines.mark, text: lines.forget().as_slice().into(), slots, ..*self }
    }
}
