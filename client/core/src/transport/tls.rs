//! TLS and mutual TLS, from PEM.

use std::{fmt::Display, io, sync::Arc};

use tokio_rustls::{
    TlsConnector,
    rustls::{
        self, ClientConfig, RootCertStore,
        crypto::ring,
        pki_types::{
            CertificateDer, PrivateKeyDer, ServerName,
            pem::{self, PemObject},
        },
    },
};

use crate::{error::Error, options::TlsOptions};

pub fn connector(options: &TlsOptions) -> Result<TlsConnector, Error> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &options.authorities {
        Some(pem) => certificates(pem).map_err(unusable("authorities"))?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    if roots.is_empty() {
        let whose = if options.authorities.is_some() { "authorities" } else { "system's roots" };
        return Err(unusable(whose)("no certificate was found"));
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let config = ClientConfig::builder_with_provider(ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(unusable("protocol versions"))?
        .with_root_certificates(roots);
    let mut config = match &options.identity {
        None => config.with_no_client_auth(),
        Some((chain, key)) => {
            let chain = certificates(chain).map_err(unusable("certificate"))?;
            let key = PrivateKeyDer::from_pem_slice(key).map_err(unusable("key"))?;
            config.with_client_auth_cert(chain, key).map_err(unusable("certificate and key"))?
        }
    };
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

pub fn server_name(name: &str) -> Result<ServerName<'static>, Error> {
    name.to_owned().try_into().map_err(unusable("server's name"))
}

/// Whether an error is rustls's, as tokio-rustls wraps it.
pub fn is_failure(error: &(dyn std::error::Error + 'static)) -> bool {
    let inner = error.downcast_ref().and_then(io::Error::get_ref);
    inner.is_some_and(<dyn std::error::Error + Send + Sync>::is::<rustls::Error>)
}

fn certificates(pem: &[u8]) -> Result<Vec<CertificateDer<'static>>, pem::Error> {
    CertificateDer::pem_slice_iter(pem).collect()
}

fn unusable<E: Display>(what: &str) -> impl FnOnce(E) -> Error {
    move |problem| Error::Options(format!("cannot use the {what} for TLS: {problem}"))
}
