//! **Internal:** this crate has no stable API, and any release may change it.
//!
//! Reads certificates and keys from PEM, so that the server and the client accept the same files
//! and explain a bad one in the same words. rustls's own errors name a symptom, such as a character
//! that it did not expect, and it gives no access to a certificate's dates.

use std::{
    ops::Range,
    path::Path,
    time::{Duration, SystemTime},
};

use tokio_rustls::rustls::{
    crypto::{CryptoProvider, ring},
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use x509_parser::{parse_x509_certificate, time::ASN1Time};

/// Why a file cannot be used, and what is accepted. The message follows the file's name.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum Error {
    /// The file has no certificate, or a damaged one.
    #[error("it holds no PEM certificate, or a damaged one; expected X.509 in PEM")]
    Certificate,
    /// No certificate in the file has a key of a kind that can be checked.
    #[error("it holds no authority that can be used; expected one with a key that is {KEY_KINDS}")]
    Authority,
    /// The file has no key, or one that is encrypted or of another kind.
    #[error(
        "it holds no private key that can be used; expected PEM, not encrypted, that is \
         {KEY_KINDS}. An ECDSA key must include its public key, which Java's keytool leaves out"
    )]
    Key,
}

const KEY_KINDS: &str = "RSA of 2048 bits or more, ECDSA P-256 or P-384, or Ed25519";

/// A certificate with its dates.
#[derive(Clone)]
pub struct Certificate {
    /// The certificate itself.
    pub der: CertificateDer<'static>,
    /// When it is valid.
    pub validity: Range<SystemTime>,
    has_usable_key: bool,
}

impl Certificate {
    /// Reads the dates of a certificate.
    ///
    /// # Errors
    ///
    /// If it is not X.509.
    pub fn parse(der: CertificateDer<'static>) -> Result<Self, Error> {
        let (_, parsed) = parse_x509_certificate(&der).map_err(|_| Error::Certificate)?;
        let time = |time: ASN1Time| {
            SystemTime::UNIX_EPOCH + Duration::from_secs(time.timestamp().try_into().unwrap_or(0))
        };
        let dates = parsed.validity();
        // A certificate is valid to the end of the second that it names.
        let validity = time(dates.not_before)..time(dates.not_after) + Duration::from_secs(1);
        let has_usable_key = provider().signature_verification_algorithms.all.iter().any(|it| {
            let kind = it.public_key_alg_id();
            parsed.public_key().raw.windows(kind.len()).any(|bytes| bytes == &*kind)
        });
        Ok(Self { der, validity, has_usable_key })
    }
}

/// The cryptography of both programs.
#[must_use]
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
pub fn provider() -> CryptoProvider {
    ring::default_provider()
}

/// The certificates of a chain, the leaf first. There is at least one.
///
/// # Errors
///
/// If there is none, or one is damaged.
pub fn chain(pem: &[u8]) -> Result<Vec<Certificate>, Error> {
    let text = text(pem);
    let certificates: Vec<Certificate> = CertificateDer::pem_slice_iter(text.as_bytes())
        .map(|der| Certificate::parse(der.map_err(|_| Error::Certificate)?))
        .collect::<Result<_, _>>()?;
    if certificates.is_empty() { Err(Error::Certificate) } else { Ok(certificates) }
}

/// The authorities whose signatures can be checked. A system's bundle has a few that cannot.
///
/// # Errors
///
/// If there is no such authority.
pub fn authorities(pem: &[u8]) -> Result<Vec<Certificate>, Error> {
    let mut authorities = chain(pem)?;
    authorities.retain(|authority| authority.has_usable_key);
    if authorities.is_empty() { Err(Error::Authority) } else { Ok(authorities) }
}

/// The first private key.
///
/// # Errors
///
/// If there is none, or it cannot sign.
pub fn private_key(pem: &[u8]) -> Result<PrivateKeyDer<'static>, Error> {
    let key = PrivateKeyDer::from_pem_slice(text(pem).as_bytes()).map_err(|_| Error::Key)?;
    provider().key_provider.load_private_key(key.clone_key()).map_err(|_| Error::Key)?;
    Ok(key)
}

/// A path for a message, unless it may be the text of a key that was given in place of its file.
#[must_use]
pub fn file_name(path: &Path) -> String {
    let text = path.display().to_string();
    // The shortest key has 64 characters, and base64 has no dot.
    let is_like_a_path = !text.contains("-----") && (text.len() < 64 || path.extension().is_some());
    if is_like_a_path || path.exists() { text } else { "a value that names no file".into() }
}

/// Windows programs write a byte order mark, and a chain that is joined from their files has several.
fn text(pem: &[u8]) -> String {
    encoding_rs::UTF_8.decode(pem).0.replace('\u{feff}', "")
}
