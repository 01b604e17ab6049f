//! Standard output, and the messages about it, held back so that they are written in large pieces.

use std::{
    borrow::Cow,
    fmt::Display,
    io::{self, Write},
};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use same_file::Handle;

use crate::commands::{error, progress::Progress};

/// Text is written once there is this much of it, without waiting for the end of its batch.
const MAX_HELD_BYTES: usize = 256 * 1024;

pub struct Buffer {
    /// The text for standard output that has not been written yet.
    pub text: Vec<u8>,
    /// If this is UTF-16, the text is converted as it is written.
    pub encoding: Option<&'static Encoding>,
    /// The text for standard error that has not been written yet. It is `None` if both streams are
    /// the same terminal or file. Messages then go into `text`, so that each directly follows the
    /// output of its case.
    messages: Option<Vec<u8>>,
    progress: Progress,
}

impl Buffer {
    pub fn new(progress: Progress) -> Self {
        let is_one_place = Handle::stdout().ok() == Handle::stderr().ok();
        Self {
            text: Vec::new(),
            encoding: None,
            messages: (!is_one_place).then(Vec::new),
            progress,
        }
    }

    /// Adds a line for standard error.
    pub fn add_message(&mut self, message: impl Display) {
        error::push_message(self.messages.as_mut().unwrap_or(&mut self.text), message);
    }

    #[inline]
    pub fn write_if_long(&mut self) -> io::Result<()> {
        if self.text.len() > MAX_HELD_BYTES { self.write() } else { Ok(()) }
    }

    pub fn write(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(&self.encoded())?;
        stdout.flush()?;
        self.text.clear();
        if let Some(messages) = self.messages.as_mut().filter(|messages| !messages.is_empty()) {
            self.progress.without_bar(|| _ = io::stderr().write_all(messages));
            messages.clear();
        }
        Ok(())
    }

    fn encoded(&self) -> Cow<'_, [u8]> {
        let bytes_of = match self.encoding {
            Some(encoding) if encoding == UTF_16LE => u16::to_le_bytes,
            Some(encoding) if encoding == UTF_16BE => u16::to_be_bytes,
            _ => return Cow::Borrowed(&self.text),
        };
        String::from_utf8_lossy(&self.text).encode_utf16().flat_map(bytes_of).collect()
    }
}
