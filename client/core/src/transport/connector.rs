//! Opens an HTTP/2 connection and checks that the server answers on it, or diagnoses why not.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use h2::Ping;
use http::uri::{Authority, Scheme};
use tokio_rustls::{
    TlsConnector,
    rustls::{self, CertificateError, pki_types::ServerName},
};

use super::{
    connection::Connection,
    socket::{self, Duplex, Socket},
    tls,
};
use crate::{
    address::{Address, Endpoint, Host},
    error::{Error, HandshakeError},
    options::TlsOptions,
};

/// The stream window holds the counts of the most cases that may be in flight.
const STREAM_WINDOW: u32 = 4 << 20;

/// The connection window is so large that a paused stream holds up no other. h2 also allows unread
/// small frames in proportion to it, and drops the connection beyond that.
const CONNECTION_WINDOW: u32 = 1 << 30;

/// How to connect to the replicas of one host.
pub struct Connector {
    pub host: Host,
    /// The `:authority` of every call.
    authority: Authority,
    tls: Option<(TlsConnector, ServerName<'static>)>,
}

impl Connector {
    pub fn for_each_host(address: Address, options: &TlsOptions) -> Result<Vec<Arc<Self>>, Error> {
        let hosts = address.hosts;
        let is_asked_for = *options != TlsOptions::default();
        if is_asked_for && hosts.iter().any(|host| host.tls == Some(false)) {
            return Err(Error::Options("TLS options cannot apply to an http:// address".into()));
        }
        let uses_tls = is_asked_for || hosts.iter().any(|host| host.tls == Some(true));
        let connector = uses_tls.then(|| tls::connector(options)).transpose()?;
        let for_host = |host: Host| {
            let name = || tls::server_name(options.server_name.as_deref().unwrap_or(host.name()));
            let tls = connector.clone().map(|connector| Ok((connector, name()?))).transpose()?;
            // A proxy chooses its virtual host by this, and may insist that TLS names the same one.
            let authority = match &tls {
                Some((_, ServerName::DnsName(name))) if options.server_name.is_some() => {
                    name.as_ref().parse().ok()
                }
                _ => None,
            };
            let authority = authority.unwrap_or_else(|| host.authority.clone());
            Ok(Arc::new(Self { host, authority, tls }))
        };
        hosts.into_iter().map(for_host).collect()
    }

    /// The error's kind is `InvalidData` if TLS failed.
    pub async fn connect(&self, endpoint: &Endpoint) -> io::Result<Connection> {
        let received: Arc<AtomicUsize> = Arc::default();
        let socket = Socket::connect(endpoint, Arc::clone(&received)).await?;
        self.handshake(socket, Arc::clone(&received)).await.map_err(|error| {
            match self.diagnose(&error, received.load(Relaxed) > 0) {
                Some(cause) if error.kind() == io::ErrorKind::InvalidData => {
                    io::Error::new(error.kind(), cause)
                }
                Some(cause) => io::Error::other(cause),
                None => error,
            }
        })
    }

    async fn handshake(
        &self,
        socket: Socket,
        received: Arc<AtomicUsize>,
    ) -> io::Result<Connection> {
        let (scheme, io): (Scheme, Box<dyn Duplex>) = match &self.tls {
            Some((tls, name)) => {
                (Scheme::HTTPS, Box::new(tls.connect(name.clone(), socket).await?))
            }
            None => (Scheme::HTTP, Box::new(socket)),
        };
        let (requests, mut driver) = h2::client::Builder::new()
            .initial_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(64 << 10)
            .enable_push(false)
            .handshake(io)
            .await
            .map_err(as_io)?;
        let mut pings = driver.ping_pong().ok_or(io::ErrorKind::Other)?;
        // The kernel of a frozen server takes connections too, so wait for a pong.
        tokio::select! {
            biased;
            ended = &mut driver => {
                return Err(ended.map_or_else(as_io, |()| io::ErrorKind::UnexpectedEof.into()));
            }
            pong = pings.ping(Ping::opaque()) => pong.map(|_| ()).map_err(as_io)?,
        }
        let origin = (scheme, self.authority.clone());
        Ok(Connection::start(requests, driver, pings, origin, received))
    }

    fn diagnose(&self, error: &io::Error, has_replied: bool) -> Option<HandshakeError> {
        match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidMessage(_)) => Some(HandshakeError::NotTls),
            Some(rustls::Error::InvalidCertificate(CertificateError::Other(other))) => {
                let cause: Option<&webpki::Error> = other.0.downcast_ref();
                matches!(cause, Some(webpki::Error::CaUsedAsEndEntity))
                    .then_some(HandshakeError::AuthorityAsServer)
            }
            Some(rustls::Error::AlertReceived(_)) => Some(HandshakeError::TlsRefused),
            Some(_) => None,
            None if !has_replied => socket::is_hang_up(error).then_some(HandshakeError::HungUp),
            // With TLS 1.3, a server judges our certificate only after our handshake has ended.
            None if self.tls.is_some() && error.kind() != io::ErrorKind::Unsupported => {
                Some(HandshakeError::TlsRefused)
            }
            None => Some(HandshakeError::NotHttp2),
        }
    }
}

fn as_io(error: h2::Error) -> io::Error {
    error.into_io().unwrap_or_else(|| io::ErrorKind::Unsupported.into())
}
