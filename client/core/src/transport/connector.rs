//! From an address to an HTTP/2 connection that has answered, or to the reason why not.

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
    channel::Carrier,
    connection::Connection,
    socket::{self, Duplex, Socket},
    tls,
};
use crate::{
    address::{Address, Endpoint, Host},
    error::Error,
    options::TlsOptions,
};

/// Room for the answers to the most cases that may be in flight.
const STREAM_WINDOW: u32 = 4 << 20;

/// So large that a paused stream holds up no other. h2 also allows unread small frames in
/// proportion to it, and drops the connection beyond that.
const CONNECTION_WINDOW: u32 = 1 << 30;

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

/// How to connect to the replicas of one host.
pub struct Dialer {
    pub host: Host,
    /// What calls are addressed to.
    authority: Authority,
    tls: Option<(TlsConnector, ServerName<'static>)>,
}

impl Dialer {
    /// One for each host of the address.
    pub fn all(address: Address, options: &TlsOptions) -> Result<Vec<Arc<Self>>, Error> {
        let hosts = address.hosts;
        let is_asked_for = *options != TlsOptions::default();
        if is_asked_for && hosts.iter().any(|host| host.tls == Some(false)) {
            return Err(Error::Options("TLS options cannot apply to an http:// address".into()));
        }
        let uses_tls = is_asked_for || hosts.iter().any(|host| host.tls == Some(true));
        let connector = uses_tls.then(|| tls::connector(options)).transpose()?;
        let dialer = |host: Host| {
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
        hosts.into_iter().map(dialer).collect()
    }

    pub async fn connect(&self, endpoint: &Endpoint) -> io::Result<Carrier> {
        let heard: Arc<AtomicUsize> = Arc::default();
        let socket = Socket::connect(endpoint, Arc::clone(&heard)).await?;
        let greeted = self.greet(socket, Arc::clone(&heard)).await;
        greeted.map(|connection| Carrier::Ours(Arc::new(connection))).map_err(|error| {
            self.diagnose(&error, heard.load(Relaxed) > 0).map_or(error, io::Error::other)
        })
    }

    async fn greet(&self, socket: Socket, heard: Arc<AtomicUsize>) -> io::Result<Connection> {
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
        // The kernel of a frozen server takes connections too.
        tokio::select! {
            biased;
            ended = &mut driver => {
                return Err(ended.map_or_else(as_io, |()| io::ErrorKind::UnexpectedEof.into()));
            }
            pong = pings.ping(Ping::opaque()) => pong.map(|_| ()).map_err(as_io)?,
        }
        let origin = (scheme, self.authority.clone());
        Ok(Connection::start(requests, driver, pings, origin, heard))
    }

    fn diagnose(&self, error: &io::Error, has_spoken: bool) -> Option<HandshakeError> {
        match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidMessage(_)) => Some(HandshakeError::NotTls),
            Some(rustls::Error::InvalidCertificate(CertificateError::Other(other))) => {
                let cause: Option<&webpki::Error> = other.0.downcast_ref();
                matches!(cause, Some(webpki::Error::CaUsedAsEndEntity))
                    .then_some(HandshakeError::AuthorityAsServer)
            }
            Some(rustls::Error::AlertReceived(_)) => Some(HandshakeError::TlsRefused),
            Some(_) => None,
            None if !has_spoken => socket::is_hang_up(error).then_some(HandshakeError::HungUp),
            // With TLS 1.3, a server judges our certificate only after we think all is well.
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
