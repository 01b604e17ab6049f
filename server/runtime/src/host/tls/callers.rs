//! Holds callers to the dates of every certificate that vouches for them.
//!
//! rustls checks the dates of a caller's own chain, but only at the handshake, and its authorities
//! have no dates at all. So the chain is verified once more here, to find its path and its end.

use std::{cmp::Reverse, io, time::SystemTime};

use pem_files::Certificate;
use tokio_rustls::rustls::pki_types::{CertificateDer, TrustAnchor, UnixTime};
use webpki::{EndEntityCert, KeyUsage};

const NO_VALID_AUTHORITY: &str = "the caller's authority has expired, or is not valid yet";

/// When the first certificate on the path from the caller to an authority expires. A chain may carry
/// certificates that are on no path, and their dates do not count.
pub fn expiry(chain: &[CertificateDer<'_>], authorities: &[Certificate]) -> io::Result<SystemTime> {
    let refusal = || io::Error::new(io::ErrorKind::InvalidData, NO_VALID_AUTHORITY);
    earliest_end_on_path(chain, authorities).ok_or_else(refusal)
}

fn earliest_end_on_path(
    chain: &[CertificateDer<'_>],
    authorities: &[Certificate],
) -> Option<SystemTime> {
    let parse = |der: &CertificateDer| Certificate::parse(der.clone().into_owned()).ok();
    let (leaf, intermediates) = chain.split_first()?;
    let intermediates: Vec<Certificate> = intermediates.iter().filter_map(parse).collect();
    let [intermediates, authorities] = [&intermediates[..], authorities].map(valid_now);

    let anchors: Vec<(TrustAnchor, SystemTime)> = authorities
        .iter()
        .filter_map(|it| Some((webpki::anchor_from_trusted_cert(&it.der).ok()?, it.validity.end)))
        .collect();
    let (anchors, anchor_ends): (Vec<_>, Vec<_>) = anchors.into_iter().unzip();
    let issuers: Vec<CertificateDer> = intermediates.iter().map(|it| it.der.clone()).collect();
    let algorithms = pem_files::provider().signature_verification_algorithms.all;
    let caller = EndEntityCert::try_from(leaf).ok()?;
    let (now, usage) = (UnixTime::now(), KeyUsage::client_auth());
    let path =
        caller.verify_for_usage(algorithms, &anchors, &issuers, now, usage, None, None).ok()?;

    let is_on_path =
        |it: &&&Certificate| path.intermediate_certificates().any(|on| on.der() == it.der);
    let ends = intermediates.iter().filter(is_on_path).map(|it| it.validity.end);
    let anchor_end = anchor_ends[anchors.iter().position(|anchor| anchor == path.anchor())?];
    ends.chain([parse(leaf)?.validity.end, anchor_end]).min()
}

/// webpki takes the first path that works, so a renewed certificate is put before the one that it
/// replaces.
fn valid_now(certificates: &[Certificate]) -> Vec<&Certificate> {
    let now = SystemTime::now();
    let mut valid: Vec<_> = certificates.iter().filter(|it| it.validity.contains(&now)).collect();
    valid.sort_by_key(|certificate| Reverse(certificate.validity.end));
    valid
}
