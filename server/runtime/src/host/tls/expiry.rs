//! When a caller's certificate stops being valid.

use std::time::{Duration, SystemTime};

use tokio_rustls::rustls::{
    self, CertificateError,
    pki_types::{CertificateDer, UnixTime},
    server::danger::ClientCertVerifier,
};

/// The end of the year 9999, which is the latest date that a certificate can state.
const END_OF_TIME: Duration = Duration::from_secs(253_402_300_799);

/// How much longer a verified chain stays valid, or `None` if there is no chain.
///
/// rustls has no accessor for a certificate's dates, but it names the date when it rejects one as
/// expired. So the chain is verified at the end of time, and then at each date that is named, until
/// it passes. That finds the earliest expiry, whichever certificate of the chain has it.
pub fn time_left(
    verifier: &dyn ClientCertVerifier,
    chain: &[CertificateDer<'_>],
) -> Option<Duration> {
    let (leaf, intermediates) = chain.split_first()?;
    let mut last_valid = UnixTime::since_unix_epoch(END_OF_TIME);
    while let Err(rustls::Error::InvalidCertificate(CertificateError::ExpiredContext {
        not_after,
        ..
    })) = verifier.verify_client_cert(leaf, intermediates, last_valid)
        && not_after < last_valid
    {
        last_valid = not_after;
    }
    // A certificate is valid to the end of the second that it names.
    let expiry = Duration::from_secs(last_valid.as_secs() + 1);
    Some(expiry.saturating_sub(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
}
