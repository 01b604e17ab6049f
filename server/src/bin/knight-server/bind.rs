//! Binds a listener to an address as the user wrote it.

use std::io;

use anyhow::Context;
use tokio::net::{TcpListener, TcpSocket};

/// Connections that may wait to be accepted. A load test opens many at once.
const BACKLOG: u32 = 4096;

pub enum Bound {
    Tcp(TcpListener),
    #[cfg(unix)]
    Unix(tokio::net::UnixListener, unix::SocketFile),
}

impl Bound {
    pub fn address(&self) -> io::Result<String> {
        match self {
            Self::Tcp(listener) => Ok(listener.local_addr()?.to_string()),
            #[cfg(unix)]
            Self::Unix(_, file) => Ok(format!("unix:{}", file.0.display())),
        }
    }

    /// Whether only this machine can connect.
    pub fn is_local(&self) -> io::Result<bool> {
        match self {
            Self::Tcp(listener) => Ok(listener.local_addr()?.ip().to_canonical().is_loopback()),
            #[cfg(unix)]
            Self::Unix(..) => Ok(true),
        }
    }
}

pub async fn tcp_or_unix(address: &str) -> anyhow::Result<Bound> {
    // `unix:80` means port 80 on a host named unix.
    #[cfg(unix)]
    if let Some(path) = address.strip_prefix("unix:").filter(|path| path.parse::<u16>().is_err()) {
        let path = path.strip_prefix("//").unwrap_or(path);
        anyhow::ensure!(!path.is_empty(), "{}: expected unix:PATH", cannot_listen(address));
        return unix::bind(path.as_ref()).with_context(|| cannot_listen(address));
    }
    tcp(address).await.map(Bound::Tcp)
}

pub async fn tcp(address: &str) -> anyhow::Result<TcpListener> {
    let listen = async {
        let address = tokio::net::lookup_host(address)
            .await?
            .next()
            .ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // Lets a restarted server have its port back. On Windows it would let others steal it.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen.await.with_context(|| cannot_listen(address))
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
