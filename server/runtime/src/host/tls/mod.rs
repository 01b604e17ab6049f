//! TLS and mutual TLS, from PEM files that may change.

mod expiry;

use std::{
    convert::Infallible, error::Error as StdError, fs, io, mem, path::Path, sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    sync::Notify,
    task, time,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, CertificateError, RootCertStore, ServerConfig,
        crypto::ring,
        pki_types::{
            CertificateDer, PrivateKeyDer,
            pem::{self, PemObject},
        },
        server::{NoServerSessionStorage, WebPkiClientVerifier, danger::ClientCertVerifier},
    },
    server::TlsStream,
};
use tracing::{info, warn};

use crate::{config::TlsFiles, error::Error};

/// The files' contents are polled, since a file watcher misses Kubernetes' swap of symbolic links.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub struct Tls {
    files: TlsFiles,
    acceptor: Mutex<Acceptor>,
    /// The files' contents when they were last loaded, whether or not that succeeded.
    contents: Mutex<Contents>,
    reload_requested: Notify,
}

#[derive(Clone)]
struct Acceptor {
    tls: TlsAcceptor,
    client_verifier: Arc<dyn ClientCertVerifier>,
}

type Contents = [Option<Vec<u8>>; 3];

impl Tls {
    pub fn load(files: TlsFiles) -> Result<Arc<Self>, Error> {
        let contents = read_contents(&files).into();
        let acceptor = acceptor(&files)?.into();
        Ok(Arc::new(Self { files, acceptor, contents, reload_requested: Notify::new() }))
    }

    /// Also returns how much longer the caller's certificate is valid, if it presented one.
    pub async fn accept<T: AsyncRead + AsyncWrite + Unpin>(
        &self,
        io: T,
    ) -> io::Result<(TlsStream<T>, Option<Duration>)> {
        let acceptor = self.acceptor.lock().clone();
        let stream = acceptor.tls.accept(io).await.map_err(|error| {
            if is_ca_used_as_client(&error) {
                io::Error::new(error.kind(), CA_USED_AS_CLIENT)
            } else {
                error
            }
        })?;
        let chain = stream.get_ref().1.peer_certificates().unwrap_or_default();
        let time_left = expiry::time_left(&*acceptor.client_verifier, chain);
        Ok((stream, time_left))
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
        let current = read_contents(&self.files);
        let previous = mem::replace(&mut *self.contents.lock(), current.clone());
        if previous == current && !even_if_unchanged {
            return;
        }
        let mut paths = [&self.files.cert, &self.files.key].into_iter().chain(&self.files.cacert);
        if paths.any(|path| path.exists() && !path.is_file()) {
            return warn!("keeping the old certificates: a pipe cannot be read again");
        }
        match acceptor(&self.files) {
            Ok(fresh) => {
                *self.acceptor.lock() = fresh;
                info!("reloaded the certificates");
            }
            Err(error) => {
                let cause = error.source().map(ToString::to_string).unwrap_or_default();
                let error = format!("{error}: {cause}");
                warn!(error, "keeping the old certificates");
            }
        }
    }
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

fn acceptor(TlsFiles { cert, key, cacert }: &TlsFiles) -> Result<Acceptor, Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(ring::default_provider());
    let client_verifier = match cacert {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(cacert) => {
            let mut roots = RootCertStore::empty();
            for authority in certificates(cacert)? {
                roots.add(authority).map_err(file_error(cacert))?;
            }
            let verifier =
                WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider));
            verifier.build().map_err(file_error(cacert))?
        }
    };
    let chain = certificates(cert)?;
    let private_key = PrivateKeyDer::from_pem_file(key).map_err(pem_error(key, "private key"))?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|config| {
            config
                .with_client_cert_verifier(Arc::clone(&client_verifier))
                .with_single_cert(chain, private_key)
        })
        .map_err(|error| match error {
            rustls::Error::InvalidCertificate(problem) => file_error(cert)(format!(
                "it is not a valid X.509 version 3 certificate: {problem}"
            )),
            error => file_error(key)(error),
        })?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    if cacert.is_some() {
        // rustls does not verify a caller's certificate again when it resumes a session.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
    }
    Ok(Acceptor { tls: Arc::new(config).into(), client_verifier })
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let found = found.and_then(|found| match found[..] {
        [] => Err(pem::Error::NoItemsFound),
        _ => Ok(found),
    });
    found.map_err(pem_error(path, "certificate"))
}

fn pem_error(path: &Path, wanted: &str) -> impl FnOnce(pem::Error) -> Error {
    move |error| match error {
        pem::Error::NoItemsFound => file_error(path)(format!("it holds no PEM {wanted}")),
        pem::Error::Io(error) => file_error(path)(error),
        error => file_error(path)(error),
    }
}

fn file_error<E: Into<Box<dyn StdError + Send + Sync>>>(path: &Path) -> impl FnOnce(E) -> Error {
    |source| Error::Tls { path: path.to_owned(), source: source.into() }
}
