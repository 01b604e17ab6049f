//! Writes the user's table back byte for byte, with new cells in the slots that the reader found.

use std::io;

use knight_input::{Slot, SlotKind, TableText};

use super::cells::{Cells, NewColumns, write_cell};
use crate::commands::solve::output::buffer::Buffer;

/// The rows of one chunk of the table, some of which have been written.
pub struct UsersTable {
    table: TableText,
    next_slot: usize,
    /// The offset in the table's text up to which it has been written.
    copied: usize,
    rows_waiting: usize,
}

impl UsersTable {
    pub fn new(table: TableText) -> Self {
        let rows_waiting = table.slots.iter().filter(|slot| slot.kind == SlotKind::Case).count();
        Self { table, next_slot: 0, copied: 0, rows_waiting }
    }

    pub fn rows_waiting(&self) -> usize {
        self.rows_waiting
    }

    /// Writes everything before the next row that waits for an answer.
    pub fn copy_text(&mut self, out: &mut Buffer, columns: &NewColumns) -> io::Result<()> {
        match self.skip_to_case(out, columns)? {
            Some(_) => self.end_line(&mut out.text),
            None => self.copy_to(&mut out.text, self.table.text.len()),
        }
        Ok(())
    }

    /// Writes the next case's row as far as its last column, and then its new cells.
    #[inline]
    pub fn row(&mut self, out: &mut Buffer, columns: &NewColumns, cells: Cells) -> io::Result<()> {
        if let Some(slot) = self.skip_to_case(out, columns)? {
            self.fill_slot(&mut out.text, slot, columns, cells);
            self.rows_waiting -= 1;
        }
        Ok(())
    }

    /// Writes the rest of the line, so that a message can stand under it.
    pub fn end_line(&mut self, out: &mut Vec<u8>) {
        let next = self.table.slots.get(self.next_slot);
        let end = next.map_or(self.table.text.len(), |slot| slot.offset);
        if let Some(at) = self.table.text[self.copied..end].iter().position(|&it| it == b'\n') {
            self.copy_to(out, self.copied + at + 1);
        }
    }

    /// Writes the rows that need no answer, and returns the slot of the next case.
    #[inline]
    fn skip_to_case(&mut self, out: &mut Buffer, columns: &NewColumns) -> io::Result<Option<Slot>> {
        while let Some(&slot) = self.table.slots.get(self.next_slot) {
            let cells = match slot.kind {
                SlotKind::Case => return Ok(Some(slot)),
                SlotKind::Header => Cells::Names,
                SlotKind::HorizontalRule => Cells::HorizontalRule,
                SlotKind::Skipped => Cells::Empty,
            };
            self.fill_slot(&mut out.text, slot, columns, cells);
            out.write_if_long()?;
        }
        Ok(None)
    }

    #[inline]
    fn fill_slot(&mut self, out: &mut Vec<u8>, slot: Slot, columns: &NewColumns, cells: Cells) {
        self.next_slot += 1;
        self.copy_to(out, slot.offset);
        for _ in 0..slot.missing_cells {
            write_cell(out, self.table.delimiter, b"");
        }
        columns.write(out, self.table.delimiter, cells);
    }

    #[inline]
    fn copy_to(&mut self, out: &mut Vec<u8>, end: usize) {
        out.extend_from_slice(&self.table.text[self.copied..end]);
        self.copied = end;
    }
}
