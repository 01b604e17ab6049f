//! How a call can fail. Which failures are retried is decided in `balance/policy.rs`.

use std::{io, time::Duration};

use tonic::Status;

use crate::types::BadCase;

/// Why there is no answer. The client has already retried where that could help.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address or an option cannot be used.
    #[error("{0}")]
    Options(String),

    /// No connection could be made.
    #[error("cannot reach {address}")]
    #[non_exhaustive]
    Connect {
        /// The server, as it was given.
        address: String,
        /// What the system or the handshake said.
        source: io::Error,
    },

    /// A connection broke, or went silent, during a call.
    #[error("lost {address}")]
    #[non_exhaustive]
    Lost {
        /// The server, as it was given.
        address: String,
        /// What the transport said.
        source: io::Error,
    },

    /// The server, or a proxy in front of it, ended the call.
    #[error("{address} failed: {} ({:?})", status.message(), status.code())]
    #[non_exhaustive]
    Status {
        /// The server, as it was given.
        address: String,
        /// The status that ended the call.
        status: Status,
    },

    /// Every replica kept failing for the whole of the time allowed for reconnecting.
    #[error("gave up after {after:?}")]
    #[non_exhaustive]
    GaveUp {
        /// The time allowed.
        after: Duration,
        /// The last failure.
        source: Box<Self>,
    },

    /// The board or the start of a map is bad.
    #[error(transparent)]
    BadMap(BadCase),

    /// A task of the client panicked, or its runtime was shut down.
    #[error("the client failed: {0}")]
    Internal(String),
}

impl Error {
    /// What went wrong, if a server took the connection and then did not go on as gRPC does.
    #[must_use]
    pub fn handshake(&self) -> Option<HandshakeError> {
        let Self::Connect { source, .. } = self else { return None };
        source.get_ref()?.downcast_ref().copied()
    }

    /// Whether nothing listens at the address, or there is no way to it.
    pub(crate) fn is_unreachable(&self) -> bool {
        use io::ErrorKind::{
            AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable, NotFound,
        };
        let Self::Connect { source, .. } = self else { return false };
        matches!(
            source.kind(),
            ConnectionRefused | NotFound | AddrNotAvailable | NetworkUnreachable | HostUnreachable
        )
    }

    /// Chooses which of several replicas' failures to report. `localhost` often has an address that
    /// nothing listens on, which is not what went wrong.
    pub(crate) fn most_informative(errors: impl IntoIterator<Item = Self>) -> Self {
        let best = errors.into_iter().min_by_key(Self::is_unreachable);
        best.unwrap_or_else(|| Self::Options("the address names no server".into()))
    }
}

/// A server took the connection, and did not go on as gRPC does. See [`Error::handshake`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HandshakeError {
    /// A proxy also does this if one side uses TLS and the other does not.
    #[error("the server hung up without a word, so it may be full or restarting")]
    HungUp,
    /// The server may use TLS.
    #[error("the server's reply is not HTTP/2")]
    NotHttp2,
    /// The server may not use TLS.
    #[error("the server's reply is not TLS")]
    NotTls,
    /// The server may want a certificate, or another one.
    #[error("the server ended the TLS session")]
    TlsRefused,
    /// A self-signed certificate is often made so.
    #[error(
        "the server's certificate is an authority's; make it again with basicConstraints=CA:FALSE"
    )]
    AuthorityAsServer,
}
