//! `--append`: the user's table with the answers in new columns, or else a table of our own.
//!
//! What is added is ASCII, so it suits any encoding, and has none of the user's text, so it cannot be
//! made into a formula.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use encoding_rs::{UTF_16BE, UTF_16LE};
use knight_input::{
    SlotKind, TableText,
    notation::{Notation, WrittenCase},
};

use crate::commands::numbers;

/// The new cells of a row.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Header,
    Rule,
    Answer { moves: i32, route: &'a [u8] },
    Error(&'a str),
}

/// One read's worth of the user's table, on its way out.
pub struct UsersTable {
    table: TableText,
    with_route: bool,
    next_slot: usize,
    copied: usize,
}

/// A CSV of cases that came as no table.
pub struct OwnTable {
    with_route: bool,
    /// Once the header is written: whether a square has one column, as the first case is in chess.
    is_chess: Option<bool>,
}

impl UsersTable {
    pub fn new(table: TableText, with_route: bool) -> Self {
        Self { table, with_route, next_slot: 0, copied: 0 }
    }

    /// Copies all that waits for no answer, and returns how many rows do.
    pub fn catch_up(&mut self, out: &mut Vec<u8>) -> usize {
        while let Some(slot) = self.table.slots.get(self.next_slot) {
            match slot.kind {
                SlotKind::Header => self.row(out, Cells::Header),
                SlotKind::Rule => self.row(out, Cells::Rule),
                SlotKind::Case | SlotKind::BadRow => {
                    self.end_line(out);
                    return self.table.slots.len() - self.next_slot;
                }
            }
        }
        self.copy_to(out, self.table.text.len());
        0
    }

    /// Copies the next row as far as its last column, and adds its new cells.
    #[inline]
    pub fn row(&mut self, out: &mut Vec<u8>, cells: Cells) {
        let Some(&slot) = self.table.slots.get(self.next_slot) else { return };
        self.next_slot += 1;
        self.copy_to(out, slot.offset);
        for _ in 0..slot.missing_cells {
            write_cell(out, self.table.separator, b"");
        }
        cells.write(out, self.table.separator, self.with_route);
    }

    /// Copies the rest of the line, so that a message can stand under it.
    pub fn end_line(&mut self, out: &mut Vec<u8>) {
        let next = self.table.slots.get(self.next_slot);
        let end = next.map_or(self.table.text.len(), |slot| slot.offset);
        if let Some(at) = self.table.text[self.copied..end].iter().position(|&it| it == b'\n') {
            self.copy_to(out, self.copied + at + 1);
        }
    }

    /// In the encoding that the table came in.
    pub fn encode<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let bytes_of = match self.table.mark {
            Some(mark) if mark == UTF_16LE => u16::to_le_bytes,
            Some(mark) if mark == UTF_16BE => u16::to_be_bytes,
            _ => return text.into(),
        };
        String::from_utf8_lossy(text).encode_utf16().flat_map(bytes_of).collect()
    }

    #[inline]
    fn copy_to(&mut self, out: &mut Vec<u8>, end: usize) {
        out.extend_from_slice(&self.table.text[self.copied..end]);
        self.copied = end;
    }
}

impl OwnTable {
    pub fn new(with_route: bool) -> Self {
        Self { with_route, is_chess: None }
    }

    /// Writes the header, unless it has been written. Returns whether its squares are whole.
    pub fn head(&mut self, out: &mut Vec<u8>, has_size: bool, is_chess: bool) -> bool {
        *self.is_chess.get_or_insert_with(|| {
            let squares =
                if is_chess { "start,target" } else { "start_x,start_y,target_x,target_y" };
            out.extend([if has_size { "size," } else { "" }, squares].concat().bytes());
            Cells::Header.write(out, b',', self.with_route);
            out.push(b'\n');
            is_chess
        })
    }

    /// `height` is that of a board that the cases share. `numbers` is how numeric squares are written.
    pub fn row(
        &mut self,
        out: &mut Vec<u8>,
        case: &WrittenCase,
        (height, numbers): (Option<i32>, Notation),
        cells: Cells,
    ) -> io::Result<()> {
        let is_chess = self.head(out, height.is_none(), case.notation == Notation::Chess);
        if height.is_none() {
            numbers::write(out, &[case.side], b',');
        }
        for square in [case.start, case.target] {
            let name = case.notation.name(square, height.unwrap_or(case.side));
            match (is_chess, case.notation) {
                (true, Notation::Chess) => write!(out, "{name},")?,
                // With no brackets, a spreadsheet would take `-1,0` for a formula.
                (true, _) => write!(out, "\"({name})\",")?,
                (false, _) => {
                    let written =
                        [square.x, square.y].map(|it| it.saturating_add(numbers.origin()));
                    numbers::write(out, &written, b',');
                }
            }
        }
        out.pop();
        cells.write(out, b',', self.with_route);
        out.push(b'\n');
        Ok(())
    }
}

impl Cells<'_> {
    /// Each after a separator.
    #[inline]
    fn write(self, out: &mut Vec<u8>, separator: u8, with_route: bool) {
        let (route, error) = match self {
            Self::Answer { moves, route } => {
                out.push(separator);
                numbers::write(out, &[moves], separator);
                out.pop();
                (route, Cow::from(""))
            }
            Self::Header => {
                write_cell(out, separator, b"moves");
                (&b"route"[..], "error".into())
            }
            Self::Rule => {
                write_cell(out, separator, b"---");
                (&b"---"[..], "---".into())
            }
            Self::Error(cause) => {
                write_cell(out, separator, b"");
                (&b""[..], inert(cause).into())
            }
        };
        if with_route && route.contains(&separator) {
            out.extend([separator, b'"'].iter().chain(route).chain(b"\""));
        } else if with_route {
            write_cell(out, separator, route);
        }
        write_cell(out, separator, error.as_bytes());
    }
}

#[inline]
fn write_cell(out: &mut Vec<u8>, separator: u8, cell: &[u8]) {
    out.push(separator);
    if !cell.is_empty() {
        out.extend_from_slice(cell);
    } else if separator == b' ' {
        out.extend_from_slice(b"\"\"");
    }
}

/// A cause as a cell that is only text. It may be a server's, so nothing is taken on trust.
fn inert(cause: &str) -> String {
    let from_a_letter = cause.trim_start_matches(|first: char| !first.is_ascii_alphabetic());
    let is_unsafe = |mark| !matches!(mark, ' '..='~') || matches!(mark, '"' | '|');
    format!("\"{}\"", from_a_letter.replace(is_unsafe, "?"))
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn a_servers_message_cannot_become_a_formula_or_leave_its_cell() {
        assert_eq!(inert("=@cmd|\"é\"\n"), "\"cmd?????\"");
    }
}
