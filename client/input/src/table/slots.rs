//! Finds where new cells belong in each row of a table that is to be written back.

use std::mem;

use super::{columns::RowCase, header::Header, row::Row};
use crate::{
    chunk::{Slot, SlotKind, TableText},
    lines::Lines,
};

/// The slots of the rows that have been read since the last chunk. Each method takes the offset at
/// which its row starts.
pub struct Slots {
    slots: Vec<Slot>,
    /// The number of cells that come before the new ones.
    width: usize,
}

impl Slots {
    pub fn new(header: &Header) -> Self {
        // A Markdown row ends in a bar, and the new cells go before it.
        let has_borders = header.delimiter == b'|'
            && matches!(&header.names[..], [first, .., last] if first.is_empty() && last.is_empty());
        Self { slots: Vec::new(), width: header.names.len() - usize::from(has_borders) }
    }

    /// Puts the slot after the table's last column, filling up a short row.
    #[inline(always)]
    pub fn add(&mut self, kind: SlotKind, offset: usize, row: &Row) {
        let cells = &row.cells[..self.width.min(row.cells.len())];
        let offset = offset + cells.last().map_or(0, |cell| cell.end);
        // A header has no cell for an index that it leaves unnamed.
        let missing_cells = if kind == SlotKind::Header { 0 } else { self.width - cells.len() };
        self.slots.push(Slot { kind, offset, missing_cells });
    }

    /// Like [`Self::add`], but goes after the whole row if its cells do not match its columns.
    #[inline(always)]
    pub fn add_case(&mut self, header: &Header, case: RowCase, offset: usize, row: &Row) {
        let spacing = header.spacing.as_ref();
        let end = if spacing.is_some_and(|spacing| spacing.has_gaps(&header.columns, row, case)) {
            row.length
        } else if (self.width..row.cells.len()).any(|index| !row.cell(index).is_empty()) {
            // The case is spelled freely, such as `(0,0),(7,0)`, and must not be cut in two.
            row.cells.last().map_or(0, |cell| cell.end)
        } else {
            return self.add(SlotKind::Case, offset, row);
        };
        self.slots.push(Slot { kind: SlotKind::Case, offset: offset + end, missing_cells: 0 });
    }

    /// Takes the slots so far, with the text that has been consumed.
    pub fn take(&mut self, lines: &mut Lines, delimiter: u8) -> TableText {
        let next = Vec::with_capacity(self.slots.len());
        let slots = mem::replace(&mut self.slots, next);
        let text = lines.drain_consumed().as_slice().into();
        TableText { text, encoding: lines.encoding, delimiter, slots }
    }
}
