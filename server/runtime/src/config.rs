//! What a server is made from.

use std::{path::PathBuf, sync::Arc, time::Duration};

use crate::limits::Budget;

/// A server's limits and options. The program that fills it in checks that they make sense.
#[derive(Clone, Debug)]
pub struct Config {
    /// The most open connections.
    pub max_connections: usize,
    /// The most open calls, over all connections.
    pub max_streams: u32,
    /// The largest request message, before and after decompression.
    pub max_message_bytes: usize,
    /// The memory that all calls and the service's cache together may reserve.
    pub budget: Arc<Budget>,
    /// The HTTP/2 flow-control window that each stream starts with.
    pub stream_window_bytes: u32,
    /// How long a new connection has to get through TLS and start HTTP/2.
    pub handshake_timeout: Duration,
    /// How long a call may go without a request, and a connection without a call.
    pub idle_timeout: Duration,
    /// About how long a TCP connection takes new calls. `None` is for ever.
    pub max_connection_age: Option<Duration>,
    /// How long to keep serving after health turns to not serving, so that balancers can notice.
    pub drain_delay: Duration,
    /// How long accepted requests then have to be answered.
    pub grace_period: Duration,
    /// `None` serves plaintext.
    pub tls: Option<TlsFiles>,
    /// Whether to serve gRPC reflection.
    pub reflection: bool,
}

/// The PEM files for TLS. They are read again when they change.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The server's certificate chain.
    pub cert: PathBuf,
    /// The certificate's private key.
    pub key: PathBuf,
    /// For mutual TLS, the authorities whose certificates callers must present.
    pub cacert: Option<PathBuf>,
}

/// The service to serve, and what the runtime must know of it.
#[derive(Debug)]
pub struct ServiceSpec<S> {
    /// A server that tonic has generated. It needs no compression, which the runtime does for it.
    pub service: S,
    /// The service's encoded `FileDescriptorSet`. Reflection serves it, and the methods' names and
    /// kinds are taken from it.
    pub descriptors: &'static [u8],
    /// Every reason that the service gives to [`Call::reject_with`](crate::Call::reject_with), so
    /// that each has its metric series from the start.
    pub rejection_reasons: &'static [&'static str],
}
