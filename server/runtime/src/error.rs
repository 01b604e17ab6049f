//! Why a server could not start.

use std::path::PathBuf;

use tower::BoxError;

/// Why a [`Server`](crate::Server) could not start.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A TLS file could not be read, or does not fit the others.
    #[error("cannot use {} for TLS", path.display())]
    Tls {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        source: BoxError,
    },

    /// The service's descriptors could not be decoded.
    #[error("cannot read the service's descriptors")]
    Descriptors(#[source] BoxError),
}
