//! The options that a [`ClientBuilder`](crate::ClientBuilder) sets. Their defaults are in `builder.rs`,
//! beside the methods that document them.

use std::{io, sync::Arc, time::Duration};

use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::time;

use crate::error::Error;

pub type OnReconnect = Arc<dyn Fn(&Error) + Send + Sync>;
pub type HeaderSource = Arc<dyn Fn() -> HeaderValue + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    pub connect_timeout: Duration,
    pub reconnect_timeout: Duration,
    pub resolve_interval: Duration,
    pub streams: usize,
    pub max_batch_cases: usize,
    pub max_pending_bytes: usize,
    pub compress: bool,
    pub headers: Vec<(HeaderName, HeaderSource)>,
    pub on_reconnect: Option<OnReconnect>,
    pub tls: TlsOptions,
}

/// Any of these turns TLS on. Certificates and keys are PEM.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct TlsOptions {
    pub authorities: Option<Vec<u8>>,
    /// A chain of certificates, and its key.
    pub identity: Option<(Vec<u8>, Vec<u8>)>,
    pub server_name: Option<String>,
}

impl Options {
    /// The user's headers, with the values that they have now.
    pub fn current_headers(&self) -> HeaderMap {
        let current = |(name, source): &(HeaderName, HeaderSource)| {
            let mut value = source();
            value.set_sensitive(true);
            (name.clone(), value)
        };
        self.headers.iter().map(current).collect()
    }

    /// Calls `on_reconnect`, if it is set.
    pub fn report(&self, error: &Error) {
        self.on_reconnect.as_ref().inspect(|callback| callback(error));
    }

    /// Runs a step that a live server takes no time over, such as resolving, connecting or a health
    /// check. A failure or a timeout is an [`Error::Connect`].
    pub async fn within_connect_timeout<T>(
        &self,
        address: &str,
        step: impl Future<Output = io::Result<T>>,
    ) -> Result<T, Error> {
        let timeout = self.connect_timeout;
        let outcome = time::timeout(timeout, step).await.unwrap_or_else(|_| {
            Err(io::Error::new(io::ErrorKind::TimedOut, format!("no reply within {timeout:?}")))
        });
        outcome.map_err(|source| Error::Connect { address: address.into(), source })
    }
}
