//! TLS and mutual TLS, from PEM files.

use std::{error::Error as StdError, path::Path, sync::Arc};

use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, RootCertStore, ServerConfig,
        crypto::ring,
        pki_types::{
            CertificateDer, PrivateKeyDer,
            pem::{self, PemObject},
        },
        server::WebPkiClientVerifier,
    },
};

use crate::{Error, Settings};

/// `None` if the settings ask for plaintext.
pub fn acceptor(settings: &Settings) -> Result<Option<TlsAcceptor>, Error> {
    let (cert, key) = match (&settings.cert, &settings.key, &settings.cacert) {
        (None, None, None) => return Ok(None),
        (Some(cert), Some(key), _) => (cert, key),
        _ => return Err(Error::IncompleteTls),
    };
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(ring::default_provider());
    let callers = match &settings.cacert {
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
    Ok(Some(Arc::new(config).into()))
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
