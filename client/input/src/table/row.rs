//! Splits a row of a table into its cells. Quotes are as in CSV, with spaces allowed around them.

use std::ops::Range;

use crate::{lexer, scan::positions};

/// Far more than a spreadsheet's cell may hold. It bounds what an open quote can swallow.
pub const MAX_ROW_BYTES: usize = 1024 * 1024;

pub struct Row<'a> {
    /// The text from the start of the row. It may go on past the row's end.
    pub text: &'a [u8],
    /// The span of each cell in `text`. If the delimiter is a space, these are the words.
    pub cells: Vec<Range<usize>>,
    /// The length without the line end. A row that is over the limit is cut just past the limit.
    pub length: usize,
    /// Whether a cell has a line break in quotes.
    pub spans_lines: bool,
}

impl<'a> Row<'a> {
    /// Splits the row that the text starts with. Returns `None` if more text must arrive, which
    /// `is_all` rules out. `cells` is passed in so that its allocation is reused.
    #[inline(always)]
    pub fn split(
        text: &'a [u8],
        delimiter: u8,
        is_all: bool,
        mut cells: Vec<Range<usize>>,
    ) -> Option<Self> {
        let is_all = is_all || text.len() > MAX_ROW_BYTES;
        let text = &text[..text.len().min(MAX_ROW_BYTES + 1)];
        let (mut start, mut quoted_until, mut spans_lines) = (0, 0, false);
        let mut length = is_all.then_some(text.len());
        cells.clear();
        for at in positions(text, [delimiter, b'"', b'\n', b'\r']) {
            // A cell of a Markdown table may hold a bar, as `\|`.
            let is_escaped = delimiter == b'|' && text[0] == b'|' && text[..=at].ends_with(b"\\|");
            if at < quoted_until || is_escaped {
                continue;
            }
            if text[at] == delimiter {
                cells.push(start..at);
                start = at + 1;
            } else if text[at] != b'"' {
                length = Some(at);
                break;
            } else if is_blank(&text[start..at]) {
                // A quote that is never closed, or only within a later line's cell, is plain text.
                let end = closing_quote(text, at).or(is_all.then_some(at))?;
                let has_break = text[at..end].iter().any(|it| matches!(it, b'\n' | b'\r'));
                if !has_break || ends_cell(&text[end + 1..], delimiter) {
                    (quoted_until, spans_lines) = (end + 1, spans_lines || has_break);
                }
            }
        }
        cells.push(start..length?);
        if delimiter == b' ' {
            cells.retain(|cell| !is_blank(&text[cell.clone()]));
        }
        Some(Self { text, cells, length: length?, spans_lines })
    }

    /// Splits the first row of a complete text.
    pub fn of(text: &'a [u8], delimiter: u8) -> Self {
        let empty = Self { text, cells: Vec::new(), length: 0, spans_lines: false };
        Self::split(text, delimiter, true, Vec::new()).unwrap_or(empty)
    }

    /// The first line as a row of its own, in which a quote that is left open is plain text.
    pub fn first_line(&self, delimiter: u8) -> Self {
        let line = self.lines().next().unwrap_or_default();
        Self { text: self.text, ..Self::of(line, delimiter) }
    }

    pub fn has_lone_quote(&self) -> bool {
        (0..self.cells.len()).any(|index| self.cell(index) == b"\"")
    }

    pub fn bytes(&self) -> &'a [u8] {
        &self.text[..self.length]
    }

    pub fn length_with_line_end(&self) -> usize {
        self.text.len().min(self.length + 1)
    }

    pub fn line_count(&self) -> u64 {
        if self.spans_lines { self.lines().count() as u64 } else { 1 }
    }

    pub fn lines(&self) -> impl Iterator<Item = &'a [u8]> {
        let lines = self.bytes().split(|&byte| byte == b'\n');
        lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
    }

    /// A cell without the space and the quotes around it. A missing cell is empty.
    pub fn cell(&self, index: usize) -> &'a [u8] {
        match self.cells.get(index).map_or(&[][..], |cell| self.text[cell.clone()].trim_ascii()) {
            [b'"', quoted @ .., b'"'] => quoted,
            cell => cell,
        }
    }

    pub fn cell_text(&self, index: usize) -> String {
        let is_around = |mark: char| mark.is_whitespace() || matches!(mark, '"' | '\u{feff}');
        lexer::text(self.cell(index)).trim_matches(is_around).into()
    }

    pub fn cell_texts(&self) -> Vec<String> {
        (0..self.cells.len()).map(|index| self.cell_text(index)).collect()
    }
}

fn closing_quote(text: &[u8], opening: usize) -> Option<usize> {
    let mut quotes = positions(&text[opening + 1..], [b'"'; 4]).map(|at| opening + 1 + at);
    loop {
        let at = quotes.next()?;
        // Two quotes in a row stand for one quote in the cell.
        if !matches!(text[at + 1..], [b'"', ..] | [0, b'"', ..]) {
            return Some(at);
        }
        quotes.next();
    }
}

fn ends_cell(rest: &[u8], delimiter: u8) -> bool {
    let next = rest.iter().find(|&&byte| byte == delimiter || !is_blank(&[byte]));
    next.is_none_or(|byte| [delimiter, b'\n', b'\r'].contains(byte))
}

fn is_blank(text: &[u8]) -> bool {
    text.iter().rev().all(|byte| matches!(byte, b' ' | b'\t' | 0))
}
