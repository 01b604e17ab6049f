//! The contents of the TLS files, ready for handshakes.

use std::{fs, ops::Range, path::Path, sync::Arc, time::SystemTime};

use humantime::format_rfc3339_seconds;
use pem_files::Certificate;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{
        self, RootCertStore, ServerConfig,
        server::{NoServerSessionStorage, WebPkiClientVerifier, danger::ClientCertVerifier},
    },
};
use tower::BoxError;

use crate::{config::TlsFiles, error::Error};

pub struct Credentials {
    pub acceptor: TlsAcceptor,
    /// The authorities of callers. There are none unless TLS is mutual.
    pub authorities: Vec<Certificate>,
    /// When the server's own certificate is valid.
    pub validity: Range<SystemTime>,
}

impl Credentials {
    pub fn load(TlsFiles { cert, key, cacert }: &TlsFiles) -> Result<Self, Error> {
        let (authorities, verifier) = match cacert {
            None => (Vec::new(), WebPkiClientVerifier::no_client_auth()),
            Some(path) => {
                let authorities = read(path, pem_files::authorities)?;
                let verifier = client_verifier(&authorities).map_err(file_error(path))?;
                (authorities, verifier)
            }
        };
        let chain = read(cert, pem_files::chain)?;
        let private_key = read(key, pem_files::private_key)?;
        let validity = chain[0].validity.clone();
        let chain = chain.into_iter().map(|certificate| certificate.der).collect();
        let mut config = ServerConfig::builder_with_provider(pem_files::provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|it| {
                it.with_client_cert_verifier(verifier).with_single_cert(chain, private_key)
            })
            .map_err(|error| match error {
                rustls::Error::InvalidCertificate(problem) => file_error(cert)(format!(
                    "it is not a valid X.509 version 3 certificate: {problem}"
                )),
                rustls::Error::InconsistentKeys(_) => {
                    file_error(key)("it is not the key of the first certificate")
                }
                error => file_error(key)(error),
            })?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        if cacert.is_some() {
            // rustls does not verify a caller's certificate again when it resumes a session.
            config.session_storage = Arc::new(NoServerSessionStorage {});
            config.send_tls13_tickets = 0;
        }
        Ok(Self { acceptor: Arc::new(config).into(), authorities, validity })
    }

    /// Fails if callers would refuse the server's certificate now. rustls checks only its key.
    pub fn check_dates(&self, files: &TlsFiles) -> Result<(), Error> {
        let Range { start, end } = self.validity;
        let problem = match SystemTime::now() {
            now if now < start => {
                format!("it is not valid until {}", format_rfc3339_seconds(start))
            }
            now if now >= end => format!("it expired at {}", format_rfc3339_seconds(end)),
            _ => return Ok(()),
        };
        Err(file_error(&files.cert)(problem))
    }
}

fn client_verifier(authorities: &[Certificate]) -> Result<Arc<dyn ClientCertVerifier>, BoxError> {
    let mut roots = RootCertStore::empty();
    for authority in authorities {
        roots.add(authority.der.clone())?;
    }
    let provider = pem_files::provider().into();
    Ok(WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build()?)
}

fn read<T>(path: &Path, parse: fn(&[u8]) -> Result<T, pem_files::Error>) -> Result<T, Error> {
    parse(&fs::read(path).map_err(file_error(path))?).map_err(file_error(path))
}

fn file_error<E: Into<BoxError>>(path: &Path) -> impl FnOnce(E) -> Error {
    |source| Error::Tls { path: path.to_owned(), source: source.into() }
}
