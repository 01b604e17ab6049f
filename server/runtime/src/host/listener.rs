//! Accepting connections, on a port or a Unix socket.

use std::{future, io, net::SocketAddr, task::Poll, time::Duration};

use prometheus_client::metrics::counter::Counter;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    time,
};
use tracing::warn;

const INITIAL_BACKOFF: Duration = Duration::from_millis(5);
const MAX_BACKOFF: Duration = Duration::from_secs(1);

/// TCP listeners, or a Unix one. A connection comes with its peer's address, if it has one.
pub trait Listener: Sync {
    type Socket: AsyncRead + AsyncWrite + Send + Unpin + 'static;

    fn accept_one(
        &self,
    ) -> impl Future<Output = io::Result<(Self::Socket, Option<SocketAddr>)>> + Send;
}

/// The addresses of one name, such as `127.0.0.1` and `::1`, are served as one.
impl Listener for Vec<TcpListener> {
    type Socket = TcpStream;

    async fn accept_one(&self) -> io::Result<(TcpStream, Option<SocketAddr>)> {
        // Starting anywhere keeps a busy listener from starving the others.
        let (before, after) = self.split_at(fastrand::usize(..=self.len()));
        let (socket, address) = future::poll_fn(|cx| {
            let mut polls = after.iter().chain(before).map(|listener| listener.poll_accept(cx));
            polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
        })
        .await?;
        // Nagle's algorithm would hold a small response back for 40 ms.
        _ = socket.set_nodelay(true);
        Ok((socket, Some(address)))
    }
}

#[cfg(unix)]
impl Listener for tokio::net::UnixListener {
    type Socket = tokio::net::UnixStream;

    async fn accept_one(&self) -> io::Result<(Self::Socket, Option<SocketAddr>)> {
        Ok((self.accept().await?.0, None))
    }
}

/// Waits for the next connection. A failure usually means that the process has no free file
/// descriptor, so this backs off rather than spin.
pub async fn accept<L: Listener>(
    listener: &L,
    errors: &Counter,
) -> (L::Socket, Option<SocketAddr>) {
    let mut backoff = INITIAL_BACKOFF;
    loop {
        match listener.accept_one().await {
            Ok(accepted) => return accepted,
            Err(error) => {
                errors.inc();
                warn!(%error, pause = backoff.as_secs_f64(), "cannot accept a connection");
                time::sleep(backoff).await;
                backoff = (backoff * 2).min(MAX_BACKOFF);
            }
        }
    }
}
