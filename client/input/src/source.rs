//! Where the bytes come from.

use std::{
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use crate::error::{InputError, Result};

/// A file or a stream, none of which has been read yet.
pub struct Source {
    /// The prefix for messages about this source, such as `cases.csv: `. A stream has none.
    pub label: String,
    /// Whether someone is typing the input.
    pub is_terminal: bool,
    pub(crate) bytes: Box<dyn Read + Send>,
}

impl Source {
    /// Opens a file, or standard input if the path is `-`.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be opened.
    pub fn open(path: &Path) -> Result<Self> {
        if path == "-" {
            let is_terminal = io::stdin().is_terminal();
            return Ok(Self { is_terminal, ..Self::from_reader(io::stdin()) });
        }
        let name = path.display();
        let file = File::open(path)
            .map_err(|error| InputError::new(format!("cannot read {name}: {error}")))?;
        Ok(Self {
            label: format!("{name}: "),
            is_terminal: file.is_terminal(),
            bytes: Box::new(file),
        })
    }

    /// A source that reads from any stream of bytes.
    pub fn from_reader(bytes: impl Read + Send + 'static) -> Self {
        Self { label: String::new(), is_terminal: false, bytes: Box::new(bytes) }
    }
}
