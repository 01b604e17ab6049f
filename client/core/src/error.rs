//! How a call can fail.

use std::{error::Error as _, io, time::Duration};

use tonic::{Code, Status};

use super::{answer::BadCase, transport::HandshakeError};

/// In a status: the milliseconds to wait before calling again. Anything else means not to.
pub const PUSHBACK: &str = "grpc-retry-pushback-ms";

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
        /// What it said.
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
    /// Whether the same call may work later: the connection failed, or the service was unable
    /// rather than unwilling.
    #[must_use]
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Connect { .. } | Self::Lost { .. } | Self::GaveUp { .. } => true,
            Self::Status { status, .. } if status.metadata().contains_key(PUSHBACK) => {
                let may_pass = is_outage(status.code()) || status.code() == Code::ResourceExhausted;
                may_pass && self.pushback().is_some()
            }
            Self::Status { status, .. } => is_outage(status.code()),
            Self::Options(_) | Self::BadMap(_) | Self::Internal(_) => false,
        }
    }

    /// What went wrong, if a server took the connection and then did not go on as gRPC does.
    #[must_use]
    pub fn handshake(&self) -> Option<HandshakeError> {
        let Self::Connect { source, .. } = self else { return None };
        source.get_ref()?.downcast_ref().copied()
    }

    /// tonic reports a failure of the transport as a status too, but only that has a source.
    pub(super) fn of_call(address: &str, status: Status) -> Self {
        let address = address.to_owned();
        let root_cause = std::iter::successors(status.source(), |&cause| cause.source()).last();
        match root_cause {
            Some(cause) => Self::Lost { address, source: io::Error::other(cause.to_string()) },
            None => Self::Status { address, status },
        }
    }

    /// How long the server has asked to be left alone.
    pub(super) fn pushback(&self) -> Option<Duration> {
        let Self::Status { status, .. } = self else { return None };
        let milliseconds: u32 = status.metadata().get(PUSHBACK)?.to_str().ok()?.parse().ok()?;
        Some(Duration::from_millis(milliseconds.into()))
    }

    /// Whether a smaller request might be taken.
    pub(super) fn is_over_a_limit(&self) -> bool {
        matches!(self, Self::Status { status, .. }
            if status.code() == Code::ResourceExhausted && !status.metadata().contains_key(PUSHBACK))
    }

    /// Whether nothing listens at the address, or there is no way to it.
    pub(super) fn found_no_server(&self) -> bool {
        use io::ErrorKind::{
            AddrNotAvailable, ConnectionRefused, HostUnreachable, NetworkUnreachable, NotFound,
        };
        let Self::Connect { source, .. } = self else { return false };
        matches!(
            source.kind(),
            ConnectionRefused | NotFound | AddrNotAvailable | NetworkUnreachable | HostUnreachable
        )
    }

    /// Of several replicas' failures, the one to report. `localhost` often has an address that
    /// nothing listens on, which is not what went wrong.
    pub(super) fn most_telling(errors: impl IntoIterator<Item = Self>) -> Self {
        let telling = errors.into_iter().min_by_key(Self::found_no_server);
        telling.unwrap_or_else(|| Self::Options("the address names no server".into()))
    }
}

/// All but the first are what a proxy makes of losing its replica, or of its own time limit.
fn is_outage(code: Code) -> bool {
    matches!(code, Code::Unavailable | Code::Cancelled | Code::Unknown | Code::DeadlineExceeded)
}
