//! Everything that can be set, as flags and variables.

use std::{num::NonZeroUsize, ops::RangeInclusive, path::PathBuf, thread, time::Duration};

use bytesize::ByteSize;
use knight_proto::MAX_BATCH_CASES;
use knight_server_runtime::{Budget, Config, TlsFiles};

use crate::error::Error;

// The defaults.
const MAX_SEARCH_AREA: u32 = 4096 * 4096;
const MAX_MESSAGE_SIZE: ByteSize = ByteSize::mib(4);
const MAX_CONNECTIONS: usize = 1024;
const MAX_STREAMS: u32 = 2048;
const WORK_BUDGET: ByteSize = ByteSize::mib(512);
const STREAM_WINDOW: ByteSize = ByteSize::kib(256);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const IDLE_TIMEOUT: Duration = Duration::from_mins(5);
const MAX_CONNECTION_AGE: Duration = Duration::from_mins(5);
const DRAIN_DELAY: Duration = Duration::ZERO;
const GRACE_PERIOD: Duration = Duration::from_secs(10);

// The valid ranges, which flags and fields are both held to.
const WORKERS_CAP: usize = 4096;
const SEARCH_AREA_CAP: u32 = 1 << 30;
const CONCURRENCY_CAP: u32 = 1_000_000;
/// HTTP/2 lets a caller send 64 KiB before it has received the server's settings.
const STREAM_WINDOWS: RangeInclusive<ByteSize> = ByteSize::kib(64)..=ByteSize::mib(16);

/// How a [`Server`](crate::Server) behaves. Start from [`Settings::default`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
#[non_exhaustive]
#[rustfmt::skip]
pub struct Settings {
    /// Threads that run searches [default: one for each core]
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_WORKERS", value_name = "N",
        value_parser = parse::workers))]
    pub workers: Option<NonZeroUsize>,

    /// How cases are answered
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_SOLVER", value_enum,
        default_value_t))]
    pub solver: SolverMode,

    /// Do not describe the API to callers; ghz and grpcurl then need the .proto file
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_NO_REFLECTION",
        value_parser = parse::yes_or_no()))]
    pub no_reflection: bool,

    /// Serve TLS with this certificate chain (PEM)
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_CERT", value_name = "FILE",
        requires = "key", help_heading = "TLS"))]
    pub cert: Option<PathBuf>,

    /// The certificate's private key (PEM)
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_KEY", value_name = "FILE",
        requires = "cert", help_heading = "TLS"))]
    pub key: Option<PathBuf>,

    /// Admit only callers with a certificate from one of these authorities (PEM)
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_CACERT", value_name = "FILE",
        requires = "cert", help_heading = "TLS"))]
    pub cacert: Option<PathBuf>,

    /// Squares on a board that needs a search or a map
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_MAX_SEARCH_AREA", value_name = "N",
        help_heading = "Limits", default_value_t = MAX_SEARCH_AREA,
        value_parser = parse::up_to::<u32>(SEARCH_AREA_CAP as usize)))]
    pub max_search_area: u32,

    /// Size of a request, before and after decompression
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_MAX_MESSAGE_SIZE",
        value_name = "SIZE", help_heading = "Limits", default_value_t = MAX_MESSAGE_SIZE))]
    pub max_message_size: ByteSize,

    /// Cases in a batch
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_MAX_BATCH_CASES", value_name = "N",
        help_heading = "Limits", default_value_t = MAX_BATCH_CASES,
        value_parser = parse::up_to::<usize>(MAX_BATCH_CASES)))]
    pub max_batch_cases: usize,

    /// Open connections
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_MAX_CONNECTIONS", value_name = "N",
        help_heading = "Limits", default_value_t = MAX_CONNECTIONS,
        value_parser = parse::up_to::<usize>(CONCURRENCY_CAP as usize)))]
    pub max_connections: usize,

    /// Open calls, over all connections
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_MAX_STREAMS", value_name = "N",
        help_heading = "Limits", default_value_t = MAX_STREAMS,
        value_parser = parse::up_to::<u32>(CONCURRENCY_CAP as usize)))]
    pub max_streams: u32,

    /// Memory for work in flight and cached boards; the program lowers the default to half of the
    /// memory of its container or machine
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_WORK_BUDGET", value_name = "SIZE",
        help_heading = "Limits", default_value_t = WORK_BUDGET))]
    pub work_budget: ByteSize,

    /// What a caller may send on one stream ahead of what the server has read; grows on a long link
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_STREAM_WINDOW", value_name = "SIZE",
        help_heading = "Limits", default_value_t = STREAM_WINDOW, value_parser = parse::window))]
    pub stream_window: ByteSize,

    /// Time for a new connection to get through TLS and start HTTP/2
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_HANDSHAKE_TIMEOUT",
        value_name = "TIME", help_heading = "Limits",
        default_value = parse::format(HANDSHAKE_TIMEOUT), value_parser = parse::timeout))]
    pub handshake_timeout: Duration,

    /// Time that a call may go without a request, a connection without a call, and a cached
    /// board without a use
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_IDLE_TIMEOUT", value_name = "TIME",
        help_heading = "Limits", default_value = parse::format(IDLE_TIMEOUT),
        value_parser = parse::timeout))]
    pub idle_timeout: Duration,

    /// Time after which a caller is asked to connect again, so that it finds new replicas. Its open
    /// calls run to their end; 0 is never
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_MAX_CONNECTION_AGE",
        value_name = "TIME", help_heading = "Limits",
        default_value = parse::format(MAX_CONNECTION_AGE), value_parser = humantime::parse_duration))]
    pub max_connection_age: Duration,

    /// Time to keep serving after health turns to not serving, for balancers to notice
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_DRAIN_DELAY", value_name = "TIME",
        help_heading = "Shutdown", default_value = parse::format(DRAIN_DELAY),
        value_parser = humantime::parse_duration))]
    pub drain_delay: Duration,

    /// Time after that for accepted requests to be answered
    #[cfg_attr(feature = "cli", arg(long, env = "KNIGHT_SERVER_GRACE_PERIOD", value_name = "TIME",
        help_heading = "Shutdown", default_value = parse::format(GRACE_PERIOD),
        value_parser = humantime::parse_duration))]
    pub grace_period: Duration,
}

/// How cases are answered. The counts are the same either way, but a route may be another shortest one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum SolverMode {
    /// Look up a knight on an open board, and let other cases share their searches
    #[default]
    Auto,
    /// Run a fresh search for every case, with no shortcut
    Search,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            workers: None,
            solver: SolverMode::default(),
            no_reflection: false,
            cert: None,
            key: None,
            cacert: None,
            max_search_area: MAX_SEARCH_AREA,
            max_message_size: MAX_MESSAGE_SIZE,
            max_batch_cases: MAX_BATCH_CASES,
            max_connections: MAX_CONNECTIONS,
            max_streams: MAX_STREAMS,
            work_budget: WORK_BUDGET,
            stream_window: STREAM_WINDOW,
            handshake_timeout: HANDSHAKE_TIMEOUT,
            idle_timeout: IDLE_TIMEOUT,
            max_connection_age: MAX_CONNECTION_AGE,
            drain_delay: DRAIN_DELAY,
            grace_period: GRACE_PERIOD,
        }
    }
}

impl Settings {
    /// Rejects the values that the flags would reject.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        let invalid = |name: &'static str, expected: String| Err(Error::Setting { name, expected });
        for (name, value, max) in [
            ("workers", self.workers.map_or(1, NonZeroUsize::get), WORKERS_CAP),
            ("max_search_area", self.max_search_area as usize, SEARCH_AREA_CAP as usize),
            ("max_batch_cases", self.max_batch_cases, MAX_BATCH_CASES),
            ("max_connections", self.max_connections, CONCURRENCY_CAP as usize),
            ("max_streams", self.max_streams as usize, CONCURRENCY_CAP as usize),
        ] {
            if !(1..=max).contains(&value) {
                return invalid(name, format!("from 1 to {max}"));
            }
        }
        if !STREAM_WINDOWS.contains(&self.stream_window) {
            return invalid("stream_window", "from 64KiB to 16MiB".into());
        }
        let timeouts =
            [("handshake_timeout", self.handshake_timeout), ("idle_timeout", self.idle_timeout)];
        let zero = timeouts.into_iter().find(|(_, timeout)| timeout.is_zero());
        zero.map_or(Ok(()), |(name, _)| invalid(name, "more than zero".into()))
    }

    pub(crate) fn worker_count(&self) -> NonZeroUsize {
        self.workers.or_else(|| thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    /// The settings that the runtime enforces.
    pub(crate) fn runtime_config(&self) -> Result<Config, Error> {
        let tls = match (self.cert.clone(), self.key.clone(), self.cacert.clone()) {
            (None, None, None) => None,
            (Some(cert), Some(key), cacert) => Some(TlsFiles { cert, key, cacert }),
            _ => return Err(Error::IncompleteTls),
        };
        let bytes = |size: ByteSize| size.as_u64().try_into().unwrap_or(usize::MAX);
        Ok(Config {
            max_connections: self.max_connections,
            max_streams: self.max_streams,
            max_message_bytes: bytes(self.max_message_size),
            budget: Budget::new(bytes(self.work_budget)),
            stream_window_bytes: self.stream_window.as_u64().try_into().unwrap_or(u32::MAX),
            handshake_timeout: self.handshake_timeout,
            idle_timeout: self.idle_timeout,
            max_connection_age: Some(self.max_connection_age).filter(|age| !age.is_zero()),
            drain_delay: self.drain_delay,
            grace_period: self.grace_period,
            tls,
            reflection: !self.no_reflection,
        })
    }
}

/// Converts between a flag's text and its value.
#[cfg(feature = "cli")]
mod parse {
    use clap::builder::{BoolishValueParser, RangedI64ValueParser};

    use super::{ByteSize, Duration, NonZeroUsize, STREAM_WINDOWS, WORKERS_CAP};

    pub fn format(duration: Duration) -> String {
        humantime::format_duration(duration).to_string()
    }

    pub fn yes_or_no() -> BoolishValueParser {
        BoolishValueParser::new()
    }

    pub fn up_to<T: TryFrom<i64> + Clone + Send + Sync>(max: usize) -> RangedI64ValueParser<T> {
        (1..=max.try_into().unwrap_or(i64::MAX)).into()
    }

    pub fn workers(text: &str) -> Result<NonZeroUsize, &'static str> {
        let count: Option<NonZeroUsize> = text.parse().ok();
        count.filter(|count| count.get() <= WORKERS_CAP).ok_or("expected a number from 1 to 4096")
    }

    pub fn window(text: &str) -> Result<ByteSize, &'static str> {
        text.parse()
            .ok()
            .filter(|size| STREAM_WINDOWS.contains(size))
            .ok_or("expected 64KiB to 16MiB")
    }

    pub fn timeout(text: &str) -> Result<Duration, String> {
        match humantime::parse_duration(text) {
            Ok(Duration::ZERO) => Err("must be more than zero".into()),
            parsed => parsed.map_err(|error| error.to_string()),
        }
    }
}
