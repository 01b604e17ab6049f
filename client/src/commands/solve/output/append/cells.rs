//! The cells that `--append` adds to a row.
//!
//! They are ASCII, so that they suit a table in any encoding. None starts as a formula does, and
//! none copies any text from the table, though a cause may name a square that was read from it.

use std::str::FromStr;

use crate::commands::numbers;

const MAX_PREFIX_BYTES: usize = 100;

/// Text for the start of each new column's name, which a spreadsheet cannot take for a formula.
#[derive(Clone, Default)]
pub struct Prefix(String);

/// The columns that are added: `moves`, perhaps `route`, and `error`.
pub struct NewColumns {
    pub with_route: bool,
    pub prefix: Prefix,
}

/// The contents of the new columns in one row.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Names,
    HorizontalRule,
    Empty,
    Answer { moves: i32, route: &'a [u8] },
    Error(&'a str),
}

impl FromStr for Prefix {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let is_safe = text.chars().next().is_none_or(is_word)
            && text.chars().all(|it| is_word(it) || matches!(it, '-' | '.' | ' '));
        if is_safe && text.len() <= MAX_PREFIX_BYTES {
            return Ok(Self(text.into()));
        }
        Err(format!(
            "expected up to {MAX_PREFIX_BYTES} ASCII letters, digits and _, with - . or a space only \
             after the first, so that a spreadsheet takes it for text"
        ))
    }
}

impl Prefix {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl NewColumns {
    pub fn names(&self) -> impl Iterator<Item = String> {
        let names = [Some("moves"), self.with_route.then_some("route"), Some("error")];
        names.into_iter().flatten().map(|name| format!("{}{name}", self.prefix.0))
    }

    /// Writes the new cells of a row, each after a delimiter.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, delimiter: u8, cells: Cells) {
        match cells {
            Cells::Answer { moves, route } => {
                out.push(delimiter);
                numbers::write(out, &[moves], delimiter);
                out.pop();
                if self.with_route {
                    write_cell(out, delimiter, route);
                }
                write_cell(out, delimiter, b"");
            }
            Cells::Error(problem) => {
                for _ in 0..=usize::from(self.with_route) {
                    write_cell(out, delimiter, b"");
                }
                out.push(delimiter);
                out.extend_from_slice(sanitize(problem).as_bytes());
            }
            Cells::Names => self.names().for_each(|it| write_cell(out, delimiter, it.as_bytes())),
            Cells::HorizontalRule => self.fill(out, delimiter, b"---"),
            Cells::Empty => self.fill(out, delimiter, b""),
        }
    }

    fn fill(&self, out: &mut Vec<u8>, delimiter: u8, cell: &[u8]) {
        for _ in 0..2 + usize::from(self.with_route) {
            write_cell(out, delimiter, cell);
        }
    }
}

/// Writes a delimiter and a cell, in quotes if it needs them. The cell has no quote in it.
#[inline]
pub fn write_cell(out: &mut Vec<u8>, delimiter: u8, cell: &[u8]) {
    out.push(delimiter);
    let needs_quotes = if cell.is_empty() { delimiter == b' ' } else { cell.contains(&delimiter) };
    if needs_quotes {
        out.push(b'"');
        out.extend_from_slice(cell);
        out.push(b'"');
    } else if !cell.is_empty() {
        out.extend_from_slice(cell);
    }
}

/// A problem as a quoted cell that is only text. The problem may come from a server, so nothing
/// about it is taken on trust.
fn sanitize(problem: &str) -> String {
    let from_a_letter = problem.trim_start_matches(|first: char| !first.is_ascii_alphabetic());
    let is_unsafe = |mark| !matches!(mark, ' '..='~') || matches!(mark, '"' | '|');
    format!("\"{}\"", from_a_letter.replace(is_unsafe, "?"))
}

#[cfg(test)]
mod tests {
    use super::sanitize;

    #[test]
    fn a_servers_message_cannot_become_a_formula_or_leave_its_cell() {
        assert_eq!(sanitize("=@cmd|\"é\"\n"), "\"cmd?????\"");
    }
}
