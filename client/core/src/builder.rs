//! How a [`Client`] is set up.

use std::{fmt, sync::Arc, time::Duration};

use http::{HeaderName, HeaderValue};
use knight_proto::MAX_BATCH_CASES;

use crate::{
    balance::{ReplicaSet, retry},
    client::Client,
    error::Error,
    options::{Options, TlsOptions},
    transport::{Connector, GrpcChannel, Transport},
};

const MAX_STREAMS: usize = 256;

impl Client {
    /// Connects with the default options. See [`ClientBuilder::connect`] for the address.
    ///
    /// # Errors
    ///
    /// If the address is malformed, or no server there can be reached.
    pub async fn connect(address: impl AsRef<str>) -> Result<Self, Error> {
        Self::builder().connect(address).await
    }

    /// Like [`Self::connect`], but makes no connection until the client is used.
    ///
    /// # Errors
    ///
    /// If the address is malformed.
    pub fn connect_lazy(address: impl AsRef<str>) -> Result<Self, Error> {
        Self::builder().connect_lazy(address)
    }

    /// Calls through a tonic `Channel` of your own, or `knight_server::Server::service()`.
    pub fn with_channel(channel: impl GrpcChannel) -> Self {
        Self::builder().with_channel(channel)
    }

    /// For other options than the default ones.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }
}

/// A [`Client`]'s options. Start from [`Client::builder`].
#[derive(Clone, Default)]
#[must_use]
pub struct ClientBuilder(Options);

impl Default for Options {
    fn default() -> Self {
        Self {
            connect_timeout: Duration::from_secs(5),
            reconnect_timeout: Duration::from_secs(30),
            resolve_interval: Duration::from_secs(5),
            streams: 1,
            max_batch_cases: MAX_BATCH_CASES,
            max_pending_bytes: 64 << 20,
            compress: false,
            headers: Vec::new(),
            on_reconnect: None,
            tls: TlsOptions::default(),
        }
    }
}

impl ClientBuilder {
    /// Time for a server to take a connection, 5 s by default. A server with requests in flight
    /// that sends nothing for three or four times this long is taken for dead.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.0.connect_timeout = timeout;
        self
    }

    /// Time to keep reconnecting without getting an answer, 30 s by default.
    pub fn reconnect_timeout(mut self, timeout: Duration) -> Self {
        self.0.reconnect_timeout = timeout;
        self
    }

    /// How often names are resolved again while the client is in use, 5 s by default. They also are
    /// after a failure.
    pub fn resolve_interval(mut self, interval: Duration) -> Self {
        self.0.resolve_interval = interval;
        self
    }

    /// Calls to spread the cases over at each address, each on its own connection, so that a proxy
    /// can give them to different replicas. It is kept between 1, the default, and 256.
    pub fn streams(mut self, streams: usize) -> Self {
        self.0.streams = streams.clamp(1, MAX_STREAMS);
        self
    }

    /// The most cases in one request, at most the API's 65,536. Without it, a server's lower
    /// limit is found by trial.
    pub fn max_batch_cases(mut self, cases: usize) -> Self {
        self.0.max_batch_cases = cases.clamp(1, MAX_BATCH_CASES);
        self
    }

    /// The memory for one stream's cases, boards and answers, 64 MiB by default. Only a distant
    /// server, many streams or routes on a large board call for as much.
    ///
    /// An answer counts at its largest possible size from before it is asked for. For a route, unless
    /// it is a knight's on an open board, that is 8 bytes for each square of the board, up to 800 kB.
    /// Only the batch that is next to be delivered may exceed the limit.
    pub fn max_pending_bytes(mut self, bytes: usize) -> Self {
        self.0.max_pending_bytes = bytes.max(1);
        self
    }

    /// Whether to use gzip, which pays on a slow link. It is off by default.
    pub fn compress(mut self, compress: bool) -> Self {
        self.0.compress = compress;
        self
    }

    /// Adds a header to every call. Its value is kept out of errors and of `Debug`.
    pub fn header(self, name: HeaderName, value: HeaderValue) -> Self {
        self.header_with(name, move || value.clone())
    }

    /// Like [`Self::header`], for a value that changes, such as a token. `value` is asked for it as
    /// each call starts, and should not block.
    pub fn header_with(
        mut self,
        name: HeaderName,
        value: impl Fn() -> HeaderValue + Send + Sync + 'static,
    ) -> Self {
        self.0.headers.push((name, Arc::new(value)));
        self
    }

    /// Uses TLS, and trusts the authorities in this PEM instead of the system's.
    pub fn tls_authorities(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.0.tls.authorities = Some(pem.into());
        self
    }

    /// Uses TLS, and presents this certificate chain. Both it and its key are PEM.
    pub fn tls_identity(mut self, chain: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        self.0.tls.identity = Some((chain.into(), key.into()));
        self
    }

    /// Uses TLS, and expects this name in the server's certificate instead of the address's host.
    /// Calls are addressed to it too, as their `:authority`.
    pub fn tls_name(mut self, name: impl Into<String>) -> Self {
        self.0.tls.server_name = Some(name.into());
        self
    }

    /// Calls `callback` with the failure when a replica is lost or cannot be used, once for each
    /// outage.
    pub fn on_reconnect(mut self, callback: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        self.0.on_reconnect = Some(Arc::new(callback));
        self
    }

    /// Connects to `HOST:PORT`, `https://HOST[:PORT]`, `dns:///HOST:PORT` or `unix:PATH`, or to
    /// several of them with commas between. Work is spread over every address of every name.
    ///
    /// # Errors
    ///
    /// If the address or the TLS options cannot be used, or no server can be reached. One that
    /// refuses is tried for about a second, in case it is just starting.
    pub async fn connect(self, address: impl AsRef<str>) -> Result<Client, Error> {
        let client = self.connect_lazy(address)?;
        retry::first_connection(&client.replicas).await?;
        Ok(client)
    }

    /// Like [`Self::connect`], but makes no connection until the client is used. So a service can
    /// start before this one does, and needs no runtime yet.
    ///
    /// # Errors
    ///
    /// If the address or the TLS options cannot be used.
    pub fn connect_lazy(self, address: impl AsRef<str>) -> Result<Client, Error> {
        let connectors = Connector::for_each_host(address.as_ref().parse()?, &self.0.tls)?;
        Ok(Client { replicas: Arc::new(ReplicaSet::new(connectors, self.0)) })
    }

    /// Like [`Client::with_channel`]. Connecting, TLS and keep-alive are then the channel's job.
    #[must_use]
    pub fn with_channel(self, channel: impl GrpcChannel) -> Client {
        Client { replicas: Arc::new(ReplicaSet::custom(Transport::custom(channel), self.0)) }
    }
}

impl fmt::Debug for ClientBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientBuilder").finish_non_exhaustive()
    }
}
