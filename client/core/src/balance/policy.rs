//! The retry policy: which failures are retried, for how long, and with what backoff.
//!
//! Nothing here keeps state or reads a clock. [`retry`](super::retry) applies the timeouts, and a
//! [`Subchannel`](super::Subchannel) keeps its own backoff. `dispatch/dispatcher.rs` also classifies
//! each failure, to decide whether a batch is sent again, is split, or ends the stream.

use std::{io, time::Duration};

use tonic::Code;

use crate::{
    error::{Error, HandshakeError},
    options::Options,
    transport::PUSHBACK,
};

const MIN_BACKOFF: Duration = Duration::from_millis(20);
const MAX_BACKOFF: Duration = Duration::from_secs(2);

/// How long to retry a server that has never been reached, in case it is just starting.
const START_UP_TIMEOUT: Duration = Duration::from_secs(1);

/// How long to retry [`FailureKind::Internal`]. With the backoff, this is about ten quick attempts.
const INTERNAL_TIMEOUT: Duration = Duration::from_secs(2);

/// What a failure means for a retry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FailureKind {
    /// The replica cannot be used at present. It is retried until the reconnect timeout.
    Outage,
    /// The status `INTERNAL`. A proxy sends it when it loses a replica, which a retry cures. The
    /// server sends it for a panic, which a retry would repeat. So it is retried only briefly.
    Internal,
    /// The request is over one of the server's limits. A batch is retried in smaller pieces.
    TooLarge,
    /// A retry cannot help, or the server has forbidden one.
    Fatal,
}

impl FailureKind {
    pub fn of(error: &Error) -> Self {
        let code = match error {
            Error::Connect { .. } | Error::Lost { .. } | Error::GaveUp { .. } => {
                return Self::Outage;
            }
            Error::Options(_) | Error::BadMap(_) | Error::Internal(_) => return Self::Fatal,
            Error::Status { status, .. } => status.code(),
        };
        match (code, Pushback::of(error)) {
            (_, Pushback::Forbidden) => Self::Fatal,
            // A proxy sends `CANCELLED`, `UNKNOWN` or `DEADLINE_EXCEEDED` when it loses a replica, or
            // reaches its own time limit.
            (Code::Unavailable | Code::Cancelled | Code::Unknown | Code::DeadlineExceeded, _)
            | (Code::ResourceExhausted, Pushback::Wait(_)) => Self::Outage,
            (Code::ResourceExhausted, Pushback::Absent) => Self::TooLarge,
            (Code::Internal, _) => Self::Internal,
            _ => Self::Fatal,
        }
    }

    /// Whether the same request is sent again after a backoff.
    pub fn is_retried(self) -> bool {
        matches!(self, Self::Outage | Self::Internal)
    }
}

/// What a status says in its [`PUSHBACK`] header.
enum Pushback {
    Absent,
    Wait(Duration),
    Forbidden,
}

impl Pushback {
    fn of(error: &Error) -> Self {
        let Error::Status { status, .. } = error else { return Self::Absent };
        let Some(value) = status.metadata().get(PUSHBACK) else { return Self::Absent };
        match value.to_str().map(str::parse::<u32>) {
            Ok(Ok(milliseconds)) => Self::Wait(Duration::from_millis(milliseconds.into())),
            _ => Self::Forbidden,
        }
    }
}

/// How long a replica may keep failing with this error before an operation gives up on it.
///
/// Until the client `has_connected` to some replica, a failure most likely means a wrong address.
pub fn retry_timeout(error: &Error, options: &Options, has_connected: bool) -> Duration {
    let may_be_starting =
        error.is_unreachable() || error.handshake() == Some(HandshakeError::HungUp);
    let timeout = match FailureKind::of(error) {
        FailureKind::Outage if has_connected => options.reconnect_timeout,
        FailureKind::Outage if may_be_starting => START_UP_TIMEOUT,
        FailureKind::Internal => INTERNAL_TIMEOUT,
        _ => Duration::ZERO,
    };
    timeout.min(options.reconnect_timeout)
}

/// How long to leave a subchannel alone after a failure, when it has been failing for `down_for`.
///
/// The backoff is the server's pushback, or else a random time of up to `down_for`. Each wait lengthens
/// the outage, so the backoff grows exponentially. Counting failures instead would make it grow faster
/// when many calls fail at once.
pub fn backoff(error: &Error, down_for: Duration, options: &Options) -> Duration {
    let backoff = if let Pushback::Wait(pushback) = Pushback::of(error) {
        pushback
    } else {
        // Jitter keeps the clients of a restarted server from all coming back at once.
        down_for.clamp(MIN_BACKOFF, MAX_BACKOFF).mul_f64(0.5 + fastrand::f64() / 2.0)
    };
    backoff.min(longest_wait(options))
}

/// The longest wait before any attempt, whatever the server's pushback.
pub fn longest_wait(options: &Options) -> Duration {
    options.reconnect_timeout.max(MIN_BACKOFF)
}

impl Error {
    /// Whether the same call may work later, because the connection failed or the service was
    /// unavailable or overloaded. It is false if the service rejected the request itself, or if TLS
    /// failed, as it does for a bad certificate on either side.
    #[must_use]
    pub fn is_transient(&self) -> bool {
        match self {
            // `InvalidData` is how TLS fails. The retry loop treats it as an outage all the same, so
            // that one replica with a bad certificate does not fail a call that others can answer.
            Self::Connect { source, .. } | Self::Lost { source, .. } => {
                source.kind() != io::ErrorKind::InvalidData
            }
            Self::GaveUp { source, .. } => source.is_transient(),
            _ => FailureKind::of(self) == FailureKind::Outage,
        }
    }
}

#[cfg(test)]
mod tests {
    use tonic::Status;

    use super::*;

    fn error(code: Code, pushback: Option<&str>) -> Error {
        let mut status = Status::new(code, "");
        if let Some(value) = pushback {
            status.metadata_mut().insert(PUSHBACK, value.parse().unwrap());
        }
        Error::Status { address: String::new(), status }
    }

    #[test]
    fn a_status_is_classified_by_its_code_and_its_pushback() {
        for (code, pushback, kind) in [
            (Code::Unavailable, None, FailureKind::Outage),
            (Code::Unavailable, Some("-1"), FailureKind::Fatal),
            (Code::Internal, None, FailureKind::Internal),
            (Code::Internal, Some("-1"), FailureKind::Fatal),
            (Code::ResourceExhausted, None, FailureKind::TooLarge),
            (Code::ResourceExhausted, Some("10"), FailureKind::Outage),
            (Code::Unauthenticated, Some("10"), FailureKind::Fatal),
        ] {
            assert_eq!(FailureKind::of(&error(code, pushback)), kind, "{code:?} {pushback:?}");
        }
    }

    #[test]
    fn the_backoff_grows_with_the_outage_and_is_at_most_the_timeout() {
        let (error, options) = (error(Code::Unavailable, None), Options::default());
        for (down_for, longest) in [(0, 20), (400, 400), (10_000, 2000)] {
            let backoff = backoff(&error, Duration::from_millis(down_for), &options);
            assert!((longest / 2..=longest).contains(&backoff.as_millis()), "{backoff:?}");
        }
        let one_hour = self::error(Code::Unavailable, Some("3600000"));
        assert_eq!(backoff(&one_hour, Duration::ZERO, &options), options.reconnect_timeout);
    }
}
