//! Where the service is, and how to connect to it.

use std::{
    error::Error as StdError,
    fs, future, io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use humantime::format_duration;
use hyper_util::rt::TokioIo;
use knight_server::{Server, Settings};
use tokio::time;
use tonic::{
    Status,
    transport::{Certificate, Channel, ClientTlsConfig, Endpoint, Identity},
};

use crate::{
    cli::{Address, ConnectionArgs},
    error::{Error, Result},
};

const STREAM_WINDOW: u32 = 1024 * 1024;

/// h2 allows unread small frames in proportion to this, and drops the connection beyond that.
const CONNECTION_WINDOW: u32 = 64 * 1024 * 1024;

pub struct Link {
    endpoint: Endpoint,
    in_process: Option<Arc<Server>>,
    name: String,
    began: Instant,
    timeout: Option<Duration>,
    connect_timeout: Duration,
    pub reconnect_timeout: Duration,
    /// Whether the service has ever taken a call.
    was_reached: AtomicBool,
}

impl Link {
    pub async fn new(args: &ConnectionArgs) -> Result<Self> {
        let (began, is_tls) = (Instant::now(), args.uses_tls().map_err(Error::Usage)?);
        let (endpoint, in_process, name) = if let Some(address) = &args.addr {
            (remote(address, is_tls, args)?, None, address.to_string())
        } else {
            let mut settings = Settings::default();
            // Setting it up would take a third of a short run.
            settings.no_reflection = true;
            let server =
                Server::new(&settings).await.map_err(|error| Error::Service(causes(&error)))?;
            (
                Endpoint::from_static("http://in-process"),
                Some(Arc::new(server)),
                "the in-process service".into(),
            )
        };
        Ok(Self {
            endpoint: endpoint
                .initial_stream_window_size(STREAM_WINDOW)
                .initial_connection_window_size(CONNECTION_WINDOW),
            in_process,
            name,
            began,
            timeout: args.timeout,
            connect_timeout: args.connect_timeout,
            reconnect_timeout: args.reconnect_timeout,
            was_reached: AtomicBool::new(false),
        })
    }

    /// A new connection, so that a proxy or DNS may choose another replica.
    pub async fn connect(&self) -> Result<Channel, Status> {
        let connect = async {
            let Some(server) = self.in_process.clone() else {
                return self.endpoint.connect().await;
            };
            let pipe =
                move |_| future::ready(io::Result::Ok(TokioIo::new(server.connect_in_memory())));
            self.endpoint.connect_with_connector(tower::service_fn(pipe)).await
        };
        self.promptly(async { connect.await.map_err(lost) }).await
    }

    /// Bounds a step that a live server takes no time over.
    pub async fn promptly<T>(
        &self,
        step: impl Future<Output = Result<T, Status>>,
    ) -> Result<T, Status> {
        time::timeout(self.connect_timeout, step).await.unwrap_or_else(|_| {
            let waited = format_duration(self.connect_timeout);
            Err(lost(io::Error::other(format!("no reply within {waited} (--connect-timeout)"))))
        })
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(self.timeout?)
    }

    pub async fn within_timeout<T>(&self, run: impl Future<Output = Result<T>>) -> Result<T> {
        let Some((deadline, timeout)) = self.deadline().zip(self.timeout) else { return run.await };
        let expired = |_| {
            Err(Error::Service(format!("timed out after {} (--timeout)", format_duration(timeout))))
        };
        time::timeout_at(deadline.into(), run).await.unwrap_or_else(expired)
    }

    pub fn note_reached(&self) {
        self.was_reached.store(true, Ordering::Relaxed);
    }

    pub fn was_reached(&self) -> bool {
        self.was_reached.load(Ordering::Relaxed)
    }

    /// One line for the user.
    pub fn failure(&self, status: &Status) -> Error {
        let name = &self.name;
        Error::Service(match status.source() {
            None => format!("{name} failed: {} ({:?})", status.message(), status.code()),
            Some(source) if self.was_reached() => format!("lost {name}: {}", root_cause(source)),
            Some(source) => {
                format!("cannot reach {name}: {}{}", root_cause(source), self.hint(source))
            }
        })
    }

    /// A server that takes the connection and then hangs up most likely disagrees about TLS.
    fn hint(&self, error: &(dyn StdError + 'static)) -> &'static str {
        let cause = root_cause(error).to_string().to_lowercase();
        let hung_up = ["reset", "closed", "broken pipe", "eof", "frame", "corrupt"]
            .iter()
            .any(|sign| cause.contains(sign));
        match self.endpoint.uri().scheme_str() {
            Some("http") if hung_up => "; if the server uses TLS, give https:// or --cacert",
            Some("https") if hung_up => "; the server may not use TLS, or may want another --cert",
            _ => "",
        }
    }
}

fn remote(address: &Address, is_tls: bool, args: &ConnectionArgs) -> Result<Endpoint> {
    let unusable = |error: tonic::transport::Error| {
        Error::Usage(format!("cannot use these connection settings: {}", causes(&error)))
    };
    // Pings tell a frozen server from one that is busy with a long search.
    let patience = args.connect_timeout.min(Duration::from_hours(24)) * 2;
    let endpoint =
        Endpoint::from_shared(format!("{}://{address}", if is_tls { "https" } else { "http" }))
            .map_err(unusable)?
            .http2_keep_alive_interval(patience)
            .keep_alive_timeout(patience)
            .keep_alive_while_idle(true);
    if !is_tls {
        return Ok(endpoint);
    }
    let mut tls = match &args.cacert {
        Some(cacert) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem(cacert)?)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    if let (Some(cert), Some(key)) = (&args.cert, &args.key) {
        tls = tls.identity(Identity::from_pem(pem(cert)?, pem(key)?));
    }
    let host = address.authority.host().trim_matches(['[', ']']);
    endpoint.tls_config(tls.domain_name(args.tls_name.as_deref().unwrap_or(host))).map_err(unusable)
}

fn pem(path: &Path) -> Result<String> {
    let read = fs::read_to_string(path).and_then(|text| {
        if text.contains("-----BEGIN ") {
            Ok(text)
        } else {
            Err(io::Error::other("it is not a PEM file"))
        }
    });
    read.map_err(|error| Error::Usage(format!("cannot use {}: {error}", path.display())))
}

/// A failure of the connection. Having a source tells it from a status that the server sent.
fn lost(error: impl StdError + Send + Sync + 'static) -> Status {
    let mut status = Status::unavailable("no connection");
    status.set_source(Arc::new(error));
    status
}

fn root_cause<'a>(error: &'a (dyn StdError + 'static)) -> &'a (dyn StdError + 'static) {
    error.source().map_or(error, root_cause)
}

fn causes(error: &dyn StdError) -> String {
    error
        .source()
        .map_or_else(|| error.to_string(), |source| format!("{error}: {}", causes(source)))
}
