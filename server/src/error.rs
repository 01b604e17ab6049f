//! Why a server could not start.

use std::{
    error::Error as StdError,
    io,
    path::{Path, PathBuf},
};

use knight_server_runtime as runtime;

/// Why a [`Server`](crate::Server) could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside the range that its flag allows.
    #[error("{name} must be {expected}")]
    #[non_exhaustive]
    Setting {
        /// The field of [`Settings`](crate::Settings).
        name: &'static str,
        /// What it may be.
        expected: String,
    },

    /// Only some of the TLS settings were given.
    #[error("TLS needs both a certificate and its key")]
    IncompleteTls,

    /// A TLS file could not be read, or does not fit the others.
    #[error("cannot use {} for TLS", shown(path))]
    Tls {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: Box<dyn StdError + Send + Sync>,
    },

    /// The system would not start a thread.
    #[error("cannot start the workers")]
    Workers(#[source] io::Error),

    /// The API's descriptors, which are built in, could not be read.
    #[error("cannot set up reflection")]
    Reflection(#[source] Box<dyn StdError + Send + Sync>),
}

/// The path for a message, unless it may be the text of a key that was given in place of its file.
fn shown(path: &Path) -> String {
    let text = path.display().to_string();
    let is_file_name = text.len() < 40 || (path.extension().is_some() && !text.contains("-----"));
    if is_file_name || path.exists() {
        text
    } else {
        "a value that is no file's name (not shown)".into()
    }
}

impl Error {
    /// This is not a `From` impl, which would put the internal crate's type in the public API.
    pub(crate) fn from_runtime(error: runtime::Error) -> Self {
        match error {
            runtime::Error::Tls { path, source } => Self::Tls { path, source },
            runtime::Error::Descriptors(source) => Self::Reflection(source),
        }
    }
}
