//! Splits a record into its cells, each of which is kept as its place in the user's text.
//!
//! `csv-core` reads a cell that starts with a quote, and reports how many bytes it took. Any other
//! cell ends at the next delimiter, which a vector search finds. Giving those to `csv-core` too
//! makes a table take over twice as long, since it mispredicts a branch for each cell.

use std::{collections::BTreeMap, ops::Range};

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::memchr2;
use wide::u8x32;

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
    spans_lines: bool,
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
    /// Whether a cell has a line break in quotes.
    spans_lines: bool,
}

impl Splitter {
    pub fn new(delimiter: u8) -> Self {
        let csv = ReaderBuilder::new().delimiter(delimiter).build();
        Self { csv, delimiter, unquoted: [0; 256], cells: Vec::new(), spans_lines: false }
    }

    /// The record that the text starts with. Returns `None` if the record does not end within the
    /// text: either more must arrive, or `is_all` and a quote is never closed.
    #[inline(always)]
    pub fn record<'a>(&'a mut self, text: &'a [u8], is_all: bool) -> Option<Record<'a>> {
        let mut cells = std::mem::take(&mut self.cells);
        cells.clear();
        let length = self.for_each_cell(text, is_all, |cell| cells.push(cell));
        self.cells = cells;
        Some(Record { text, cells: &self.cells, length: length?, spans_lines: self.spans_lines })
    }

    /// Like [`Self::record`], but keeps no cells, and returns only the record's length.
    #[inline(always)]
    pub fn for_each_cell(
        &mut self,
        text: &[u8],
        is_all: bool,
        mut visit: impl FnMut(Range<usize>),
    ) -> Option<usize> {
        let (mut ends, mut start) = (Ends::new(text, self.delimiter), 0);
        self.spans_lines = false;
        loop {
            // People type a space after a comma, and CSV would then not see the quote after it.
            while text.get(start) == Some(&b' ') {
                start += 1;
            }
            let end = match text[start..] {
                [b'"', ..] => {
                    let end = start + self.quoted_length(&text[start..], is_all)?;
                    self.spans_lines |= memchr2(b'\n', b'\r', &text[start..end]).is_some();
                    end
                }
                [b'#', b' ' | b'\n' | b'\r', ..] if self.delimiter == SPACES => {
                    let comment = memchr2(b'\n', b'\r', &text[start..]);
                    return comment.map(|length| start + length).or(is_all.then_some(text.len()));
                }
                _ => ends.first_from(start).or(is_all.then_some(text.len()))?,
            };
            if end > start || self.delimiter != SPACES {
                visit(start..end);
            }
            if text.get(end) != Some(&self.delimiter) {
                return Some(end);
            }
            start = end + 1;
        }
    }

    fn quoted_length(&mut self, text: &[u8], is_all: bool) -> Option<usize> {
        self.csv.reset();
        let mut consumed = 0;
        while consumed < text.len() {
            let (result, bytes, _) = self.csv.read_field(&text[consumed..], &mut self.unquoted);
            consumed += bytes;
            if let ReadFieldResult::Field { .. } = result {
                return Some(consumed - 1);
            }
        }
        // Unlike the end of the input, a line end does not close a quote that was left open.
        let (result, ..) = is_all.then(|| self.csv.read_field(b"\n", &mut self.unquoted))?;
        matches!(result, ReadFieldResult::Field { .. }).then_some(consumed)
    }
}

/// Finds the delimiters and the line ends of a text, 32 bytes at a time. Most cells are so short that
/// a search for each would cost several times as much.
struct Ends<'a> {
    text: &'a [u8],
    delimiter: u8,
    /// The offset of the bytes that were compared last, and a bit for each end among them.
    block: usize,
    found: u32,
}

impl<'a> Ends<'a> {
    #[inline]
    fn new(text: &'a [u8], delimiter: u8) -> Self {
        let mut ends = Self { text, delimiter, block: 0, found: 0 };
        ends.compare_block();
        ends
    }

    /// The first end at `start` or after it. Each end is returned only once.
    #[inline]
    fn first_from(&mut self, start: usize) -> Option<usize> {
        loop {
            while self.found == 0 {
                self.block = start.max(self.block + 32);
                self.compare_block()?;
            }
            let end = self.block + self.found.trailing_zeros() as usize;
            self.found &= self.found - 1;
            // Markdown writes a bar inside a cell as `a \| b`. With no space, it may end a path.
            let is_escaped = self.delimiter == b'|' && self.text[..=end].ends_with(b" \\|");
            if end >= start && !is_escaped {
                return Some(end);
            }
        }
    }

    /// Returns `None` past the end of the text.
    #[inline]
    fn compare_block(&mut self) -> Option<()> {
        let rest = self.text.get(self.block..)?;
        let bytes = rest.first_chunk().copied().map_or_else(|| rest.into(), u8x32::from_array);
        let [a, b, c] = [self.delimiter, b'\n', b'\r'].map(|it| bytes.simd_eq(u8x32::splat(it)));
        self.found = (a | b | c).to_bitmask();
        Some(())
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
        if self.spans_lines { self.lines().count() as u64 } else { 1 }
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
