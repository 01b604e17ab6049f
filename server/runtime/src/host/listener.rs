//! Accepting connections, on a port or a Unix socket.

use std::{io, net::SocketAddr, time::Duration};

use prometheus_client::metrics::counter::Counter;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time,
};
use tracing::warn;

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

pub trait Listener: Sync {
    type Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static;

    fn next(&self) -> impl Future<Output = io::Result<(Self::Socket, Option<SocketAddr>)>> + Send;
}

impl Listener for TcpListener {
    type Socket = TcpStream;

    async fn next(&self) -> io::Result<(TcpStream, Option<SocketAddr>)> {
        let (socket, address) = self.accept().await?;
        // Nagle's algorithm would hold a small answer back for 40 ms.
        _ = socket.set_nodelay(true);
        Ok((socket, Some(address)))
    }
}

#[cfg(unix)]
impl Listener for tokio::net::UnixListener {
    type Socket = tokio::net::UnixStream;

    async fn next(&self) -> io::Result<(Self::Socket, Option<SocketAddr>)> {
        Ok((self.accept().await?.0, None))
    }
}

/// The next connection. A failure usually means that no descriptor is free, so it pauses.
pub async fn accept<L: Listener>(
    listener: &L,
    errors: &Counter,
) -> (L::Socket, Option<SocketAddr>) {
    let mut pause = FIRST_PAUSE;
    loop {
        match listener.next().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                errors.inc();
                warn!(%error, pause = pause.as_secs_f64(), "cannot accept a connection");
                time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
    }
}
