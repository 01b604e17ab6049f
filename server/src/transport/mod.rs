//! From a socket to calls: accepting, TLS, HTTP/2, and closing.
//!
//! This stands in for `tonic::transport::Server`, which has no limit on connections, handshakes or
//! idle time, drops a caller that sends small frames faster than it reads, spins when descriptors
//! run out, and waits for ever at shutdown.

mod connection;
mod http2;
mod inbox;
mod peer;
mod rationed;
mod respond;
pub mod tls;

use std::{net::SocketAddr, time::Duration};

use prometheus_client::metrics::counter::Counter;
use tokio::{
    net::{TcpListener, TcpStream},
    time,
};
use tracing::warn;

pub use self::{
    connection::Connections,
    inbox::Inbox,
    peer::{Peer, Visit},
    respond::Deadline,
};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// The next connection. A failure usually means that no descriptor is free, so it pauses.
pub async fn accept(listener: &TcpListener, errors: &Counter) -> (TcpStream, SocketAddr) {
    let mut pause = FIRST_PAUSE;
    loop {
        match listener.accept().await {
            Ok((socket, address)) => {
                // Nagle's algorithm would hold a small answer back for 40 ms.
                _ = socket.set_nodelay(true);
                return (socket, address);
            }
            Err(error) => {
                errors.inc();
                warn!(%error, ?pause, "cannot accept a connection");
                time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
    }
}
