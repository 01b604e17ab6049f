//! A file or standard input, as lines. Only [`Lines::fill`] waits, and what is held can be read again.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Cursor, IsTerminal, Read},
    path::Path,
    vec::Drain,
};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::{
    error::{InputError, Result},
    fast_path::positions,
    lexer,
};

/// One read becomes one batch, so this also sets the size of requests.
const READ_BYTES: usize = 64 * 1024;

const LINE_ENDS: [&str; 5] = ["\n", "\r", "\u{85}", "\u{2028}", "\u{2029}"];
const FIRST_BYTES_OF_LINE_ENDS: [u8; 4] = [b'\n', b'\r', 0xc2, 0xe2];

pub struct Source {
    /// What messages about it start with.
    pub label: String,
    /// Someone is typing it.
    pub is_terminal: bool,
    pub(super) bytes: Box<dyn Read + Send>,
}

pub struct Lines {
    /// The encoding that a byte order mark gave.
    pub mark: Option<&'static Encoding>,
    /// UTF-16 comes as UTF-8, and anything else as it is.
    text: BufReader<Box<dyn Read + Send>>,
    held: Vec<u8>,
    max_held_mib: usize,
    pub place: Place,
    pub has_ended: bool,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// In the text that is held.
    pub offset: usize,
    pub line: u64,
    /// A CR ends its line at once, so that no answer waits for an LF that may never come.
    after_cr: bool,
}

impl Source {
    /// `-` is standard input. Nothing is read yet.
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            let is_terminal = io::stdin().is_terminal();
            return Ok(Self { label: String::new(), is_terminal, bytes: Box::new(io::stdin()) });
        }
        let name = path.display();
        let file =
            File::open(path).map_err(|it| InputError::new(format!("cannot read {name}: {it}")))?;
        Ok(Self {
            label: format!("{name}: "),
            is_terminal: file.is_terminal(),
            bytes: Box::new(file),
        })
    }
}

impl Lines {
    pub fn new(source: Source, max_held_mib: usize) -> Result<Self> {
        let (mut text, mut opening) = (source.bytes, Vec::new());
        // A mark has three bytes, which is more than a typed line may have.
        if !source.is_terminal {
            let mut bytes = BufReader::with_capacity(READ_BYTES, text);
            bytes.by_ref().take(3).read_to_end(&mut opening)?;
            let bytes = Cursor::new(opening.clone()).chain(bytes);
            let mut decoder = DecodeReaderBytesBuilder::new();
            text = Box::new(decoder.utf8_passthru(true).strip_bom(true).build(bytes));
        }
        let mark = Encoding::for_bom(&opening).map(|(encoding, _)| encoding);
        let held = mark.map_or(Vec::new(), |_| "\u{feff}".into());
        let place = Place { offset: held.len(), line: 1, after_cr: false };
        let text = BufReader::with_capacity(READ_BYTES, text);
        Ok(Self { mark, text, held, max_held_mib, place, has_ended: false })
    }

    /// Waits for more text, or for its end. Returns false after the end.
    pub fn fill(&mut self) -> Result<bool> {
        while !self.has_ended {
            if self.held.len() > self.max_held_mib << 20 {
                let problem = format!("the line is over the limit of {} MiB", self.max_held_mib);
                return Err(InputError::at(self.place.line, problem));
            }
            let piece = self.text.fill_buf()?;
            let (length, first_end) =
                (piece.len(), positions(piece, FIRST_BYTES_OF_LINE_ENDS).next());
            self.held.extend_from_slice(piece);
            self.text.consume(length);
            self.has_ended = length == 0;
            self.go_to(self.place);
            // A long line is not worth searching again until it may have ended, or has doubled.
            let unread = self.unread().len();
            let is_due = unread < 2 * READ_BYTES || unread.ilog2() > (unread - length).ilog2();
            if self.has_ended || first_end.is_some() || is_due {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn go_to(&mut self, place: Place) {
        self.place = place;
        if place.after_cr {
            self.place.offset += match self.unread() {
                [] | [0] => return,
                [b'\n', ..] => 1,
                // As UTF-16 with no byte order mark spells it.
                [0, b'\n', ..] => 2,
                _ => 0,
            };
            self.place.after_cr = false;
        }
    }

    pub fn unread(&self) -> &[u8] {
        &self.held[self.place.offset..]
    }

    /// Whether the last line ended as in a word processor, which no row of a table does.
    pub fn is_after_soft_break(&self) -> bool {
        LINE_ENDS[2..].iter().any(|end| self.held[..self.place.offset].ends_with(end.as_bytes()))
    }

    /// Gives up what has been read, byte for byte. There is no going back over it.
    pub fn forget(&mut self) -> Drain<'_, u8> {
        self.held.drain(..std::mem::take(&mut self.place.offset))
    }

    /// The next line, if all of it has arrived.
    pub fn line(&mut self) -> Option<&[u8]> {
        let (start, text) = (self.place.offset, self.unread());
        let end_at = |at: usize| {
            let end = LINE_ENDS.iter().find(|end| text[at..].starts_with(end.as_bytes()))?;
            Some((at, end.len()))
        };
        let last = (self.has_ended && !text.is_empty()).then_some((text.len(), 0));
        let (length, end) = positions(text, FIRST_BYTES_OF_LINE_ENDS).find_map(end_at).or(last)?;
        self.advance(length + end, 1);
        Some(&self.held[start..start + length])
    }

    /// For a line that is still arriving: as much of it as ends in a separator, so in no word.
    pub fn part(&mut self) -> &[u8] {
        let is_boundary = |&byte: &u8| byte.is_ascii() && lexer::is_separator(byte.into());
        let start = self.place.offset;
        if let Some(last) = self.unread().iter().rposition(is_boundary) {
            self.advance(last + 1, 0);
        }
        &self.held[start..self.place.offset]
    }

    /// Moves past text that the caller has read for itself, with this many line ends in it.
    pub fn advance(&mut self, bytes: usize, line_ends: u64) {
        if let Some(&last) = self.unread()[..bytes].last() {
            let Place { offset, line, .. } = self.place;
            let after_cr = last == b'\r';
            self.go_to(Place { offset: offset + bytes, line: line + line_ends, after_cr });
        }
    }
}
