//! A buffer that splits a source into lines.
//!
//! Only [`Lines::fill`] blocks. Text stays in the buffer until it is drained, so a parser can look
//! ahead and then seek back.

use std::{
    io::{BufRead, BufReader, Cursor, Read},
    mem,
    vec::Drain,
};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr2;

use crate::{
    error::{InputError, Result},
    lexer,
    source::Source,
};

/// One read becomes one batch, so this also sets the size of requests.
const READ_BYTES: usize = 64 * 1024;

pub struct Lines {
    /// The encoding of the source, if it has a byte order mark.
    pub encoding: Option<&'static Encoding>,
    /// UTF-16 with a byte order mark is decoded to UTF-8. Any other bytes pass through unchanged.
    text: BufReader<Box<dyn Read + Send>>,
    buffer: Vec<u8>,
    max_buffer_mib: usize,
    pub position: Position,
    pub has_ended: bool,
}

#[derive(Clone, Copy)]
pub struct Position {
    /// The offset in the buffer.
    pub offset: usize,
    pub line: u64,
    /// A CR ends its line at once, so that no answer waits for an LF that may never come.
    after_cr: bool,
}

impl Lines {
    pub fn new(source: Source, max_buffer_mib: usize) -> Result<Self> {
        let (mut text, mut first_bytes) = (source.bytes, Vec::new());
        // Looking for a byte order mark waits for three bytes, and a typed line may be shorter.
        if !source.is_terminal {
            let mut bytes = BufReader::with_capacity(READ_BYTES, text);
            bytes.by_ref().take(3).read_to_end(&mut first_bytes)?;
            let bytes = Cursor::new(first_bytes.clone()).chain(bytes);
            let mut decoder = DecodeReaderBytesBuilder::new();
            text = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(bytes));
        }
        let encoding = Encoding::for_bom(&first_bytes).map(|(encoding, _)| encoding);
        // The mark stays in the buffer, so that a table that is written back has it too.
        let buffer = encoding.map_or(Vec::new(), |_| "\u{feff}".into());
        let position = Position { offset: buffer.len(), line: 1, after_cr: false };
        let text = BufReader::with_capacity(READ_BYTES, text);
        Ok(Self { encoding, text, buffer, max_buffer_mib, position, has_ended: false })
    }

    /// Waits for more text, or for its end. Returns false after the end.
    pub fn fill(&mut self) -> Result<bool> {
        while !self.has_ended {
            if self.buffer.len() > self.max_buffer_mib << 20 {
                let problem = format!("the line is over the limit of {} MiB", self.max_buffer_mib);
                return Err(InputError::at(self.position.line, problem));
            }
            let piece = self.text.fill_buf()?;
            let (length, has_line_end) = (piece.len(), line_end(piece).is_some());
            self.buffer.extend_from_slice(piece);
            self.text.consume(length);
            self.has_ended = length == 0;
            self.seek(self.position);
            // A long line is not worth searching again until it may have ended, or has doubled.
            let unread = self.unread().len();
            let is_due = unread < 2 * READ_BYTES || unread.ilog2() > (unread - length).ilog2();
            if self.has_ended || has_line_end || is_due {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn seek(&mut self, position: Position) {
        self.position = position;
        if position.after_cr
            && let Some(&next) = self.unread().first()
        {
            self.position.offset += usize::from(next == b'\n');
            self.position.after_cr = false;
        }
    }

    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.position.offset..]
    }

    /// Removes the text before the position from the buffer. Earlier positions become invalid.
    pub fn drain_consumed(&mut self) -> Drain<'_, u8> {
        self.buffer.drain(..mem::take(&mut self.position.offset))
    }

    /// The length of the next line without its end, if all of the line has arrived.
    pub fn line_length(&self) -> Option<usize> {
        let text = self.unread();
        line_end(text).or((self.has_ended && !text.is_empty()).then_some(text.len()))
    }

    /// The next line, if all of it has arrived.
    pub fn line(&mut self) -> Option<&[u8]> {
        let (start, length) = (self.position.offset, self.line_length()?);
        self.advance(self.unread().len().min(length + 1), 1);
        Some(&self.buffer[start..start + length])
    }

    /// The next line, or `None` at the end of the input. Unlike [`Self::line`], this waits.
    pub fn wait_for_line(&mut self) -> Result<Option<&[u8]>> {
        while self.line_length().is_none() && self.fill()? {}
        Ok(self.line())
    }

    /// Consumes a line that is still arriving, up to its last separator so that no word is cut.
    pub fn partial_line(&mut self) -> &[u8] {
        let is_boundary = |&byte: &u8| byte.is_ascii() && lexer::is_separator(byte.into());
        let start = self.position.offset;
        let length = self.unread().iter().rposition(is_boundary).map_or(0, |last| last + 1);
        self.advance(length, 0);
        &self.buffer[start..start + length]
    }

    /// Moves past text that the caller has read for itself, with this many line ends in it.
    pub fn advance(&mut self, bytes: usize, line_ends: u64) {
        if let Some(&last) = self.unread()[..bytes].last() {
            let Position { offset, line, .. } = self.position;
            let after_cr = last == b'\r';
            self.seek(Position { offset: offset + bytes, line: line + line_ends, after_cr });
        }
    }
}

fn line_end(text: &[u8]) -> Option<usize> {
    memchr2(b'\n', b'\r', text)
}
