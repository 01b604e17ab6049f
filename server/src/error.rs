//! Why a server could not start.

use std::{error::Error as StdError, io, path::PathBuf};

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
    #[error("cannot use {} for TLS", pem_files::file_name(path))]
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

impl Error {
    /// This is not a `From` impl, which would put the internal crate's type in the public API.
    pub(crate) fn from_runtime(error: runtime::Error) -> Self {
        match error {
            runtime::Error::Tls { path, source } => Self::Tls { path, source },
            runtime::Error::Descriptors(source) => Self::Reflection(source),
        }
    }
}
