//! The dates of certificates, and the forms in which people have them.

use std::{
    fs,
    time::{Duration, SystemTime},
};

use knight_tests::{Client, Finished, SAMPLE_ANSWERS, Server, binary, client, command};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use super::tls::{Pki, call};

type Authority = CertifiedIssuer<'static, KeyPair>;

/// The parameters of a certificate that is valid between these numbers of seconds from now.
fn valid(from: i64, until: i64) -> CertificateParams {
    let time = |seconds: i64| {
        let (now, offset) = (SystemTime::now(), Duration::from_secs(seconds.unsigned_abs()));
        if seconds < 0 { now - offset } else { now + offset }
    };
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    (params.not_before, params.not_after) = (time(from).into(), time(until).into());
    params
}

fn authority(mut params: CertificateParams, name: &str) -> CertificateParams {
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(DnType::CommonName, name);
    params
}

/// Writes a certificate from `issuer`, followed by `others`, and its key.
fn issue([cert, key]: &[String; 2], params: &CertificateParams, issuer: &Authority, others: &str) {
    let pair = KeyPair::generate().unwrap();
    fs::write(key, pair.serialize_pem()).unwrap();
    fs::write(cert, params.signed_by(&pair, issuer).unwrap().pem() + others).unwrap();
}

fn call_as_caller(server: &Server, pki: &Pki) -> Finished {
    call(server, &["--cacert", &pki.ca, "--cert", &pki.caller[0], "--key", &pki.caller[1]])
}

#[test]
fn a_caller_is_refused_once_its_authority_has_expired() {
    let pki = Pki::new("127.0.0.1");
    let callers_ca = pki.ca.clone() + ".callers";
    for until in [-10, 8] {
        let params = authority(valid(-100, until), "callers");
        let issuer = Authority::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        issue(&pki.caller, &valid(-100, 1000), &issuer, "");
        fs::write(&callers_ca, issuer.pem()).unwrap();
        let server = pki.serve(&["--cacert", &callers_ca]);
        if until > 0 {
            let tls = ["--cacert", &pki.ca, "--cert", &pki.caller[0], "--key", &pki.caller[1]];
            let mut open = Client::start(&[&["--addr", &server.address], &tls[..]].concat());
            open.write("2\n8 0 0 7 0\n");
            assert_eq!(open.read_line(), "5\n");
            server.logs_until("whose certificate has expired");
        }
        call_as_caller(&server, &pki).fails(3, "cannot reach");
        let line = server.logs_until("handshake failed").pop().unwrap();
        assert!(line["error"].as_str().unwrap().contains("authority has expired"), "{line}");
    }
    client(&["--addr", "127.0.0.1:1", "--cacert", &callers_ca], "").fails(2, "has expired");
}

#[test]
fn a_new_certificate_is_taken_only_when_it_is_valid() {
    let (old, new) = (Pki::new("127.0.0.1"), Pki::new("127.0.0.1"));
    let server = old.serve(&[]);
    for (params, problem) in
        [(valid(-100, -10), "it expired at"), (valid(8, 1000), "not valid until")]
    {
        issue(&old.server, &params, &new.authority, "");
        // The key and the certificate are two writes, so an earlier warning may be of a mismatch.
        let warning = || server.logs_until("keeping the old").pop().unwrap()["error"].to_string();
        while !warning().contains(problem) {}
        assert_eq!(call(&server, &["--cacert", &old.ca]).ok(), SAMPLE_ANSWERS);
    }
    server.logs_until("reloaded the certificates");
    assert_eq!(call(&server, &["--cacert", &new.ca]).ok(), SAMPLE_ANSWERS);
}

#[test]
fn an_expired_intermediate_beside_its_renewal_does_not_count() {
    let pki = Pki::new("127.0.0.1");
    let key = KeyPair::generate().unwrap();
    let expired = authority(valid(-100, -10), "middle").signed_by(&key, &pki.authority).unwrap();
    let renewed = Authority::signed_by(authority(valid(-50, 1000), "middle"), key, &pki.authority);
    let renewed = renewed.unwrap();
    let server = pki.serve(&["--cacert", &pki.ca]);

    issue(&pki.caller, &valid(-50, 1000), &renewed, &(expired.pem() + &renewed.pem()));
    assert_eq!(call_as_caller(&server, &pki).ok(), SAMPLE_ANSWERS);
    issue(&pki.caller, &valid(-50, 1000), &renewed, &expired.pem());
    call_as_caller(&server, &pki).fails(3, "cannot reach");
}

#[test]
fn a_byte_order_mark_makes_no_difference() {
    let encodings: [fn(&str) -> Vec<u8>; 2] =
        [|text| text.into(), |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for encode in encodings {
        let pki = Pki::new("127.0.0.1");
        for path in [&pki.ca].into_iter().chain(&pki.server).chain(&pki.caller) {
            // A chain is often joined from files that each have their own mark.
            let issuer = if path.ends_with("crt") { pki.authority.pem() } else { String::new() };
            let text = format!("\u{feff}{}\u{feff}{issuer}", fs::read_to_string(path).unwrap());
            fs::write(path, encode(&text.replace('\n', "\r\n"))).unwrap();
        }
        let server = pki.serve(&["--cacert", &pki.ca]);
        assert_eq!(call_as_caller(&server, &pki).ok(), SAMPLE_ANSWERS);
    }
}

#[test]
fn both_programs_say_the_same_of_a_key_that_they_cannot_use() {
    let pki = Pki::new("127.0.0.1");
    let [cert, key] = &pki.server;
    let pem = fs::read_to_string(key).unwrap();
    let traditional = "KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-256-CBC,00\n\n";
    for unusable in
        [pem.replace("PRIVATE", "ENCRYPTED PRIVATE"), pem.replacen("KEY-----\n", traditional, 1)]
    {
        fs::write(key, unusable).unwrap();
        let identity = ["--cert", cert, "--key", key];
        let message = format!("cannot use {key} for TLS: it holds no private key that can be used");
        Client::spawn(command(binary("knight-server")).args(identity)).finish().fails(1, &message);
        client(&[&["--addr", "127.0.0.1:1"], &identity[..]].concat(), "").fails(2, &message);
    }
}
