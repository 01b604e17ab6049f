//! TLS and mutual TLS, from PEM files that may change.

mod callers;
mod credentials;

use std::{
    convert::Infallible,
    error::Error as _,
    fs, io,
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::Notify,
    task, time,
};
use tokio_rustls::{
    rustls::{self, CertificateError},
    server::TlsStream,
};
use tracing::{info, warn};

use self::credentials::Credentials;
use crate::{config::TlsFiles, error::Error};

/// The files' contents are polled, since a file watcher misses Kubernetes' swap of symbolic links.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Tls {
    files: TlsFiles,
    credentials: Mutex<Arc<Credentials>>,
    last_load: Mutex<LastLoad>,
    reload_requested: Notify,
}

/// The last attempt to load the files, whether or not it succeeded.
struct LastLoad {
    contents: Contents,
    /// When to try the same contents again, if their certificate was not valid yet.
    retry_at: Option<SystemTime>,
}

type Contents = [Option<Vec<u8>>; 3];

impl Tls {
    pub fn load(files: TlsFiles) -> Result<Arc<Self>, Error> {
        let last_load = LastLoad { contents: read_contents(&files), retry_at: None }.into();
        let credentials = Credentials::load(&files)?;
        // There is no other certificate to keep, and a renewal is loaded as soon as it is written.
        if let Err(error) = credentials.check_dates(&files) {
            warn!(error = describe(&error), "callers will refuse the server's certificate");
        }
        let credentials = Arc::new(credentials).into();
        Ok(Arc::new(Self { files, credentials, last_load, reload_requested: Notify::new() }))
    }

    /// Also returns how much longer the caller's certificate is valid, if it presented one.
    pub async fn accept<T: AsyncRead + AsyncWrite + Unpin>(
        &self,
        io: T,
    ) -> io::Result<(TlsStream<T>, Option<Duration>)> {
        let credentials = Arc::clone(&self.credentials.lock());
        let stream = credentials.acceptor.accept(io).await.map_err(|error| {
            if is_ca_used_as_client(&error) {
                io::Error::new(error.kind(), CA_USED_AS_CLIENT)
            } else {
                error
            }
        })?;
        let Some(chain) = stream.get_ref().1.peer_certificates() else { return Ok((stream, None)) };
        let expiry = callers::expiry(chain, &credentials.authorities)?;
        Ok((stream, Some(expiry.duration_since(SystemTime::now()).unwrap_or_default())))
    }

    /// Has [`Self::watch_files`] read the files now, changed or not.
    pub fn request_reload(&self) {
        self.reload_requested.notify_one();
    }

    /// Reloads the files whenever they change. Connections that are open already are not affected.
    pub async fn watch_files(self: Arc<Self>) -> Infallible {
        loop {
            let was_requested =
                time::timeout(POLL_INTERVAL, self.reload_requested.notified()).await.is_ok();
            let this = Arc::clone(&self);
            _ = task::spawn_blocking(move || this.reload(was_requested)).await;
        }
    }

    fn reload(&self, even_if_unchanged: bool) {
        let (contents, now) = (read_contents(&self.files), SystemTime::now());
        let mut last_load = self.last_load.lock();
        let is_retry_due = last_load.retry_at.is_some_and(|time| time <= now);
        if last_load.contents == contents && !is_retry_due && !even_if_unchanged {
            return;
        }
        *last_load = LastLoad { contents, retry_at: None };
        let mut paths = [&self.files.cert, &self.files.key].into_iter().chain(&self.files.cacert);
        if paths.any(|path| path.exists() && !path.is_file()) {
            return warn!("keeping the old certificates: a pipe cannot be read again");
        }
        let loaded = Credentials::load(&self.files).and_then(|fresh| {
            last_load.retry_at = Some(fresh.validity.start).filter(|&start| start > now);
            fresh.check_dates(&self.files).map(|()| fresh)
        });
        match loaded {
            Ok(fresh) => {
                *self.credentials.lock() = Arc::new(fresh);
                info!("reloaded the certificates");
            }
            Err(error) => warn!(error = describe(&error), "keeping the old certificates"),
        }
    }
}

fn describe(error: &Error) -> String {
    format!("{error}: {}", error.source().map(ToString::to_string).unwrap_or_default())
}

const CA_USED_AS_CLIENT: &str =
    "the caller's certificate is an authority's; make it again with basicConstraints=CA:FALSE";

fn is_ca_used_as_client(error: &io::Error) -> bool {
    let cause: Option<&rustls::Error> = error.get_ref().and_then(|inner| inner.downcast_ref());
    let Some(rustls::Error::InvalidCertificate(CertificateError::Other(other))) = cause else {
        return false;
    };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

/// Reads only regular files, because a pipe, as from the shell's `<(...)`, can be read just once.
fn read_contents(TlsFiles { cert, key, cacert }: &TlsFiles) -> Contents {
    [Some(cert), Some(key), cacert.as_ref()]
        .map(|path| fs::read(path.filter(|path| path.is_file())?).ok())
}
