//! TLS and mutual TLS, from PEM.

use std::{fmt::Display, io, sync::Arc, time::SystemTime};

use tokio_rustls::{
    TlsConnector,
    rustls::{self, ClientConfig, RootCertStore, pki_types::ServerName},
};

use crate::{error::Error, options::TlsOptions};

pub fn connector(options: &TlsOptions) -> Result<TlsConnector, Error> {
    let config = ClientConfig::builder_with_provider(pem_files::provider().into())
        .with_safe_default_protocol_versions()
        .map_err(unusable("protocol versions"))?
        .with_root_certificates(roots(options)?);
    let mut config = match &options.identity {
        None => config.with_no_client_auth(),
        Some((chain, key)) => {
            let chain = pem_files::chain(chain).map_err(unusable("certificate"))?;
            let chain = chain.into_iter().map(|certificate| certificate.der).collect();
            let key = pem_files::private_key(key).map_err(unusable("key"))?;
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

fn roots(options: &TlsOptions) -> Result<RootCertStore, Error> {
    let mut roots = RootCertStore::empty();
    let (whose, problem) = if let Some(pem) = &options.authorities {
        // rustls would trust an authority whatever its dates.
        let now = SystemTime::now();
        let authorities = pem_files::authorities(pem).map_err(unusable("authorities"))?;
        let valid = authorities.into_iter().filter(|authority| authority.validity.contains(&now));
        roots.add_parsable_certificates(valid.map(|authority| authority.der));
        ("authorities", "each has expired, or is not valid yet")
    } else {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        ("system's roots", "no certificate was found")
    };
    if roots.is_empty() { Err(unusable(whose)(problem)) } else { Ok(roots) }
}

fn unusable<E: Display>(what: &str) -> impl FnOnce(E) -> Error {
    move |problem| Error::Options(format!("cannot use the {what} for TLS: {problem}"))
}
