//! TLS and mutual TLS, from PEM files that may change.

use std::{
    convert::Infallible,
    error::Error as StdError,
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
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
        server::WebPkiClientVerifier,
    },
    server::TlsStream,
};
use tracing::{info, warn};

use crate::{error::Error, settings::Settings};

/// The files are compared rather than watched, which also sees through Kubernetes' swapped links.
const LOOK_EVERY: Duration = Duration::from_secs(1);

pub struct Tls {
    cert: PathBuf,
    key: PathBuf,
    cacert: Option<PathBuf>,
    acceptor: Mutex<TlsAcceptor>,
    /// What the files held when they were last tried.
    contents: Mutex<Contents>,
    reload: Notify,
}

type Contents = [Option<Vec<u8>>; 3];

impl Tls {
    /// `None` if the settings ask for plaintext.
    pub fn load(settings: &Settings) -> Result<Option<Arc<Self>>, Error> {
        let (cert, key, cacert) = match (&settings.cert, &settings.key, &settings.cacert) {
            (None, None, None) => return Ok(None),
            (Some(cert), Some(key), cacert) => (cert.clone(), key.clone(), cacert.clone()),
            _ => return Err(Error::IncompleteTls),
        };
        let contents = contents(&cert, &key, cacert.as_deref()).into();
        let acceptor = acceptor(&cert, &key, cacert.as_deref())?.into();
        Ok(Some(Arc::new(Self { cert, key, cacert, acceptor, contents, reload: Notify::new() })))
    }

    pub async fn accept<T: AsyncRead + AsyncWrite + Unpin>(
        &self,
        io: T,
    ) -> io::Result<TlsStream<T>> {
        let acceptor = self.acceptor.lock().clone();
        acceptor.accept(io).await.map_err(|error| {
            if is_authority_as_caller(&error) {
                io::Error::new(error.kind(), AUTHORITY_AS_CALLER)
            } else {
                error
            }
        })
    }

    /// Has [`Self::keep_fresh`] read the files now, changed or not.
    pub fn request_reload(&self) {
        self.reload.notify_one();
    }

    /// Gives new connections the files as they are now, for as long as it runs.
    pub async fn keep_fresh(self: Arc<Self>) -> Infallible {
        loop {
            let was_requested = time::timeout(LOOK_EVERY, self.reload.notified()).await.is_ok();
            let this = Arc::clone(&self);
            _ = task::spawn_blocking(move || this.refresh(was_requested)).await;
        }
    }

    fn refresh(&self, even_if_unchanged: bool) {
        let now = contents(&self.cert, &self.key, self.cacert.as_deref());
        if std::mem::replace(&mut *self.contents.lock(), now.clone()) == now && !even_if_unchanged {
            return;
        }
        let mut paths = [&self.cert, &self.key].into_iter().chain(&self.cacert);
        if paths.any(|path| path.exists() && !path.is_file()) {
            return warn!("keeping the old certificates: a pipe cannot be read again");
        }
        match acceptor(&self.cert, &self.key, self.cacert.as_deref()) {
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

const AUTHORITY_AS_CALLER: &str =
    "the caller's certificate is an authority's; make it again with basicConstraints=CA:FALSE";

fn is_authority_as_caller(error: &io::Error) -> bool {
    let cause: Option<&rustls::Error> = error.get_ref().and_then(|inner| inner.downcast_ref());
    let Some(rustls::Error::InvalidCertificate(CertificateError::Other(other))) = cause else {
        return false;
    };
    matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

/// Only of plain files: a pipe, as from `<(...)`, can be read just once.
fn contents(cert: &Path, key: &Path, cacert: Option<&Path>) -> Contents {
    [Some(cert), Some(key), cacert].map(|path| fs::read(path.filter(|path| path.is_file())?).ok())
}

fn acceptor(cert: &Path, key: &Path, cacert: Option<&Path>) -> Result<TlsAcceptor, Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(ring::default_provider());
    let callers = match cacert {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(cacert) => {
            let mut roots = RootCertStore::empty();
            for authority in certificates(cacert)? {
                roots.add(authority).map_err(in_file(cacert))?;
            }
            let verifier =
                WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider));
            verifier.build().map_err(in_file(cacert))?
        }
    };
    let chain = certificates(cert)?;
    let secret = PrivateKeyDer::from_pem_file(key).map_err(unreadable(key, "private key"))?;
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .and_then(|config| {
            config.with_client_cert_verifier(callers).with_single_cert(chain, secret)
        })
        .map_err(|error| match error {
            rustls::Error::InvalidCertificate(problem) => {
                in_file(cert)(format!("it is not a valid X.509 version 3 certificate: {problem}"))
            }
            error => in_file(key)(error),
        })?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .and_then(
            |found: Vec<_>| {
                if found.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(found) }
            },
        )
        .map_err(unreadable(path, "certificate"))
}

fn unreadable(path: &Path, wanted: &str) -> impl FnOnce(pem::Error) -> Error {
    move |error| match error {
        pem::Error::NoItemsFound => in_file(path)(format!("it holds no PEM {wanted}")),
        pem::Error::Io(error) => in_file(path)(error),
        error => in_file(path)(error),
    }
}

fn in_file<E: Into<Box<dyn StdError + Send + Sync>>>(path: &Path) -> impl FnOnce(E) -> Error {
    |source| Error::Tls { path: path.to_owned(), source: source.into() }
}
