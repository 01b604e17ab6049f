//! Splits a record into its cells. `csv-core` knows the quoting rules, and reports how many bytes
//! each cell took, so a cell is kept as its place in the user's text.

use std::{collections::BTreeMap, ops::Range};

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::memchr2;

use crate::lexer;

/// The comma is last, because it also occurs inside cells, as in `3,4;5,6` and `7,0;2,0`.
pub const DELIMITERS: [u8; 4] = [b'\t', b'|', b';', b','];

/// The delimiter of a table whose cells are separated by runs of spaces. Only such a table may
/// have comments.
pub const SPACES: u8 = b' ';

pub struct Splitter {
    csv: csv_core::Reader,
    delimiter: u8,
    /// Where `csv-core` writes a cell without its quotes. Nothing reads it.
    unquoted: [u8; 256],
    cells: Vec<Range<usize>>,
}

/// A splitter for each delimiter that has been asked for. Making one builds a table of transitions,
/// which takes as long as splitting hundreds of lines.
#[derive(Default)]
pub struct Splitters(BTreeMap<u8, Splitter>);

/// A line of cells, or several lines if a cell has a line break in quotes.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// The text from the start of the record. It may go on past the record's end.
    pub text: &'a [u8],
    /// The place of each cell in `text`, with its quotes and without the spaces before it.
    pub cells: &'a [Range<usize>],
    /// The length of the record, without its line end.
    pub length: usize,
    pub has_quotes: bool,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let csv = ReaderBuilder::new().delimiter(delimiter).build();
        Self { csv, delimiter, unquoted: [0; 256], cells: Vec::new() }
    }

    /// The record that the text starts with. Returns `None` if the record does not end within the
    /// text: either more must arrive, or `is_all` and a quote is never closed.
    #[inline]
    pub fn record<'a>(&'a mut self, text: &'a [u8], is_all: bool) -> Option<Record<'a>> {
        let mut cells = std::mem::take(&mut self.cells);
        cells.clear();
        let length = self.for_each_cell(text, is_all, |cell| cells.push(cell));
        let has_quotes = cells.iter().any(|cell| text.get(cell.start) == Some(&b'"'));
        self.cells = cells;
        Some(Record { text, cells: &self.cells, length: length?, has_quotes })
    }

    /// Like [`Self::record`], but keeps no cells, and returns only the record's length.
    #[inline]
    pub fn for_each_cell(
        &mut self,
        text: &[u8],
        is_all: bool,
        mut visit: impl FnMut(Range<usize>),
    ) -> Option<usize> {
        self.csv.reset();
        let mut start = 0;
        loop {
            // People type a space after a comma, and CSV would then not see the quote after it.
            while text.get(start) == Some(&b' ') {
                start += 1;
            }
            // `csv-core` would skip a blank line, and take a run of spaces for an empty cell.
            if matches!(text.get(start), Some(b'\n' | b'\r')) || (is_all && start == text.len()) {
                if self.delimiter != SPACES {
                    visit(start..start);
                }
                return Some(start);
            }
            if self.delimiter == SPACES && matches!(text[start..], [b'#', b' ' | b'\n' | b'\r', ..])
            {
                let comment = memchr2(b'\n', b'\r', &text[start..]).map(|length| start + length);
                return comment.or(is_all.then_some(text.len()));
            }
            let (length, is_last) = self.cell_length(&text[start..], is_all)?;
            visit(start..start + length);
            if is_last {
                return Some(start + length);
            }
            start += length + 1;
        }
    }

    /// The length of the cell that the text starts with, and whether the cell ends its record.
    #[inline]
    fn cell_length(&mut self, text: &[u8], is_all: bool) -> Option<(usize, bool)> {
        let mut consumed = 0;
        while consumed < text.len() {
            let (result, bytes, _) = self.csv.read_field(&text[consumed..], &mut self.unquoted);
            consumed += bytes;
            // Markdown writes a bar inside a cell as `a \| b`. With no space, it may end a path.
            if let ReadFieldResult::Field { record_end } = result
                && !(self.delimiter == b'|' && text[..consumed].ends_with(b" \\|"))
            {
                return Some((consumed - 1, record_end));
            }
        }
        // Unlike the end of the input, a line end does not close a quote that was left open.
        let (result, ..) = is_all.then(|| self.csv.read_field(b"\n", &mut self.unquoted))?;
        matches!(result, ReadFieldResult::Field { .. }).then_some((consumed, true))
    }
}

impl Splitters {
    pub fn get(&mut self, delimiter: u8) -> &mut Splitter {
        self.0.entry(delimiter).or_insert_with(|| Splitter::new(delimiter))
    }

    /// The cells of one line. A line with an open quote has none.
    pub fn cell_texts(&mut self, line: &str, delimiter: u8) -> Vec<String> {
        let record = self.get(delimiter).record(line.as_bytes(), true);
        record.map(|record| record.cell_texts()).unwrap_or_default()
    }
}

impl<'a> Record<'a> {
    pub fn bytes(&self) -> &'a [u8] {
        &self.text[..self.length]
    }

    /// The lines of the record, without their ends.
    pub fn lines(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let lines = self.bytes().split(|&byte| byte == b'\n');
        lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
    }

    #[inline]
    pub fn line_count(&self) -> u64 {
        let has_break =
            self.has_quotes && self.bytes().iter().any(|byte| matches!(byte, b'\n' | b'\r'));
        if has_break { self.lines().count() as u64 } else { 1 }
    }

    /// A cell without the space and the quotes around it. A missing cell is empty.
    #[inline]
    pub fn cell(&self, index: usize) -> &'a [u8] {
        self.cells.get(index).map_or(&[], |cell| unquote(&self.text[cell.clone()]))
    }

    pub fn cell_text(&self, index: usize) -> String {
        let is_padding = |mark: char| mark.is_whitespace() || mark == '\u{feff}';
        lexer::text(self.cell(index)).trim_matches(is_padding).into()
    }

    pub fn cell_texts(&self) -> Vec<String> {
        (0..self.cells.len()).map(|index| self.cell_text(index)).collect()
    }
}

#[inline]
pub fn unquote(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', quoted @ .., b'"'] => quoted,
        cell => cell,
    }
}

/// The delimiters that this text has, and then [`SPACES`].
pub fn delimiters_in(text: &str) -> impl Iterator<Item = u8> {
    DELIMITERS.into_iter().filter(|delimiter| text.as_bytes().contains(delimiter)).chain([SPACES])
}
