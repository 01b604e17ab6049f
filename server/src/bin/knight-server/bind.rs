//! Binds a listener to an address as the user wrote it.

use std::{io, net::SocketAddr};

use anyhow::Context;
use tokio::net::{TcpListener, TcpSocket};

/// Connections that may wait to be accepted. A load test opens many at once.
const BACKLOG: u32 = 4096;

pub enum Bound {
    /// One listener for each address of the name.
    Tcp(Vec<TcpListener>),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, unix::SocketFile),
}

impl Bound {
    /// The address, or several with commas.
    pub fn address(&self) -> io::Result<String> {
        match self {
            Self::Tcp(listeners) => list(listeners),
            #[cfg(unix)]
            Self::Unix(_, file) => Ok(format!("unix:{}", file.0.display())),
        }
    }

    /// Whether only this machine can connect.
    pub fn is_local(&self) -> io::Result<bool> {
        match self {
            Self::Tcp(listeners) => Ok(local_addresses(listeners)?
                .iter()
                .all(|it| it.ip().to_canonical().is_loopback())),
            #[cfg(unix)]
            Self::Unix(..) => Ok(true),
        }
    }
}

pub async fn tcp_or_unix(address: &str) -> anyhow::Result<Bound> {
    #[cfg(unix)]
    if let Some(path) = address.strip_prefix("unix:") {
        let path = path.strip_prefix("//").unwrap_or(path);
        anyhow::ensure!(!path.is_empty(), "{}: expected unix:PATH", cannot_listen(address));
        return unix::bind(path.as_ref()).with_context(|| cannot_listen(address));
    }
    tcp(address).await.map(Bound::Tcp)
}

/// Binds every address of the name, all on one port. `localhost` often has two, and a caller may
/// try only one of them.
pub async fn tcp(address: &str) -> anyhow::Result<Vec<TcpListener>> {
    let listen_on_all = async {
        let mut addresses: Vec<SocketAddr> = tokio::net::lookup_host(address).await?.collect();
        addresses.sort_unstable();
        addresses.dedup();
        let mut listeners: Vec<TcpListener> = Vec::new();
        let mut unavailable = io::ErrorKind::AddrNotAvailable.into();
        for mut address in addresses {
            if let Some(first) = listeners.first() {
                address.set_port(first.local_addr()?.port());
            }
            match listen(address) {
                Ok(listener) => listeners.push(listener),
                Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
                // A name may have addresses that this machine lacks, as when IPv6 is turned off.
                Err(error) => unavailable = error,
            }
        }
        if listeners.is_empty() { Err(unavailable) } else { Ok(listeners) }
    };
    listen_on_all.await.with_context(|| cannot_listen(address))
}

/// The listeners' addresses, with commas between them.
pub fn list(listeners: &[TcpListener]) -> io::Result<String> {
    Ok(local_addresses(listeners)?.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
}

fn local_addresses(listeners: &[TcpListener]) -> io::Result<Vec<SocketAddr>> {
    listeners.iter().map(TcpListener::local_addr).collect()
}

fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Lets a restarted server have its port back. On Windows it would let others steal it.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn cannot_listen(address: &str) -> String {
    format!("cannot listen on {}", address.escape_debug())
}

#[cfg(unix)]
mod unix {
    use std::{
        fs, io,
        os::unix::fs::FileTypeExt,
        path::{Path, PathBuf},
    };

    use tokio::net::UnixListener;

    use super::Bound;

    /// Dropping this removes the file, unless the next server has taken it over during our drain.
    pub struct SocketFile(pub PathBuf);

    pub fn bind(path: &Path) -> io::Result<Bound> {
        remove_if_stale(path)?;
        Ok(Bound::Unix(UnixListener::bind(path)?, SocketFile(path.into())))
    }

    /// A server that was killed leaves its socket behind.
    fn remove_if_stale(path: &Path) -> io::Result<()> {
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        let is_refused = |error: io::Error| error.kind() == io::ErrorKind::ConnectionRefused;
        if is_socket && std::os::unix::net::UnixStream::connect(path).is_err_and(is_refused) {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    impl Drop for SocketFile {
        fn drop(&mut self) {
            _ = remove_if_stale(&self.0);
        }
    }
}
