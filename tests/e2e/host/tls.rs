//! Who gets in, with certificates made for each test.

use std::{
    fs,
    io::Write,
    net::TcpStream,
    time::{Duration, SystemTime},
};

use knight_tests::{
    Client, Finished, SAMPLE, SAMPLE_ANSWERS, Server,
    api::{EASY, Stub, one},
    binary, client, command, patiently,
};
use nix::sys::signal::Signal;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

/// An authority, and a certificate from it for each side.
pub struct Pki {
    pub authority: CertifiedIssuer<'static, KeyPair>,
    pub ca: String,
    pub server: [String; 2],
    pub caller: [String; 2],
    _folder: TempDir,
}

impl Pki {
    pub fn new(server_name: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let save = |name: &str, pem: String| {
            let path = folder.path().join(name);
            fs::write(&path, pem).unwrap();
            path.to_str().unwrap().to_owned()
        };
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let issue = |name: &str| {
            let key = KeyPair::generate().unwrap();
            let certificate = CertificateParams::new([name.to_owned()])
                .unwrap()
                .signed_by(&key, &authority)
                .unwrap();
            [
                save(&format!("{name}.crt"), certificate.pem()),
                save(&format!("{name}.key"), key.serialize_pem()),
            ]
        };
        Self {
            ca: save("ca.crt", authority.pem()),
            server: issue(server_name),
            caller: issue("caller"),
            authority,
            _folder: folder,
        }
    }

    pub fn serve(&self, more_args: &[&str]) -> Server {
        Server::start(&[&["--cert", &self.server[0], "--key", &self.server[1]], more_args].concat())
    }
}

pub fn call(server: &Server, args: &[&str]) -> Finished {
    client(&[&["--addr", &server.address], args].concat(), SAMPLE)
}

#[test]
fn tls_refuses_plaintext() {
    let pki = Pki::new("127.0.0.1");
    let server = pki.serve(&[]);
    assert_eq!(call(&server, &["--cacert", &pki.ca]).ok(), SAMPLE_ANSWERS);
    assert_eq!(call(&server, &[]).fails(3, "if the server uses TLS"), "");
    assert_eq!(server.metric("knight_cases_total"), 3);
}

#[test]
fn an_https_address_trusts_the_systems_roots() {
    let (pki, stranger) = (Pki::new("127.0.0.1"), Pki::new("127.0.0.1"));
    let server = pki.serve(&[]);
    let trusting = |roots: &str| {
        let mut client = command(binary("knight-client"));
        client.args(["--addr", &format!("https://{}", server.address)]).env("SSL_CERT_FILE", roots);
        Client::spawn(&mut client).feed(SAMPLE).finish()
    };
    assert_eq!(trusting(&pki.ca).ok(), SAMPLE_ANSWERS);
    trusting(&stranger.ca).fails(3, "invalid peer certificate");
}

#[test]
fn mutual_tls_refuses_a_caller_with_no_certificate_or_an_untrusted_one() {
    let (pki, stranger) = (Pki::new("127.0.0.1"), Pki::new("127.0.0.1"));
    let server = pki.serve(&["--cacert", &pki.ca]);
    let presenting = |[cert, key]: &[String; 2]| {
        call(&server, &["--cacert", &pki.ca, "--cert", cert, "--key", key])
    };

    call(&server, &["--cacert", &pki.ca]).fails(3, "cannot reach");
    presenting(&stranger.caller).fails(3, "cannot reach");
    call(&server, &[]).fails(3, "cannot reach");
    assert_eq!(server.metric("knight_cases_total"), 0);
    assert_eq!(presenting(&pki.caller).ok(), SAMPLE_ANSWERS);
}

#[test]
fn the_client_refuses_a_wrong_server() {
    let (pki, stranger) = (Pki::new("knight.test"), Pki::new("knight.test"));
    let server = pki.serve(&[]);
    call(&server, &["--cacert", &pki.ca]).fails(3, "not valid for name");
    call(&server, &["--cacert", &stranger.ca, "--tls-name", "knight.test"])
        .fails(3, "invalid peer certificate");
    call(&Server::start(&[]), &["--cacert", &pki.ca]).fails(3, "may not use TLS");
    assert_eq!(
        call(&server, &["--cacert", &pki.ca, "--tls-name", "knight.test"]).ok(),
        SAMPLE_ANSWERS
    );
}

#[test]
fn unusable_files_are_named() {
    let pki = Pki::new("127.0.0.1");
    let serve = |cert: &str, key: &str| {
        Client::spawn(command(binary("knight-server")).args(["--cert", cert, "--key", key]))
            .finish()
    };
    serve(&pki.server[1], &pki.server[1])
        .fails(1, "127.0.0.1.key for TLS: it holds no PEM certificate");
    serve(&pki.server[0], &pki.caller[1]).fails(1, "caller.key for TLS");
    client(&["--addr", "127.0.0.1:1", "--cacert", "absent.pem"], "")
        .fails(2, "cannot use absent.pem for TLS");
}

#[test]
fn listening_beyond_loopback_without_tls_logs_a_warning() {
    let warns = |server: Server| server.first_logs.iter().any(|log| log["level"] == "WARN");
    assert!(warns(Server::start(&["--listen", "0.0.0.0:0"])));
    assert!(!warns(Pki::new("127.0.0.1").serve(&["--listen", "0.0.0.0:0"])));
    assert!(!warns(Server::start(&[])));
}

#[test]
fn certificates_are_read_again_and_a_bad_one_keeps_the_old() {
    let (old, new) = (Pki::new("127.0.0.1"), Pki::new("127.0.0.1"));
    let server = old.serve(&[]);
    server.signal(Signal::SIGHUP);
    server.logs_until("reloaded the certificates");

    fs::write(&old.server[0], "half written").unwrap();
    let warning = server.logs_until("keeping the old certificates").pop().unwrap();
    assert!(warning["error"].as_str().unwrap().contains("127.0.0.1.crt"), "{warning}");
    assert_eq!(call(&server, &["--cacert", &old.ca]).ok(), SAMPLE_ANSWERS);

    for (from, to) in new.server.iter().zip(&old.server) {
        fs::copy(from, to).unwrap();
    }
    server.logs_until("reloaded the certificates");
    assert_eq!(call(&server, &["--cacert", &new.ca]).ok(), SAMPLE_ANSWERS);
    call(&server, &["--cacert", &old.ca]).fails(3, "invalid peer certificate");
}

#[test]
fn a_certificate_that_is_also_an_authority_gets_the_fix_named() {
    let (pki, key) = (Pki::new("127.0.0.1"), KeyPair::generate().unwrap());
    let mut params = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let [both, its_key] = &pki.caller;
    fs::write(both, params.self_signed(&key).unwrap().pem()).unwrap();
    fs::write(its_key, key.serialize_pem()).unwrap();

    let server = Server::start(&["--cert", both, "--key", its_key]);
    call(&server, &["--cacert", both]).fails(3, "basicConstraints=CA:FALSE");

    let server = pki.serve(&["--cacert", both]);
    call(&server, &["--cacert", &pki.ca, "--cert", both, "--key", its_key]).fails(3, "--cert");
    let line = server.logs_until("handshake failed").pop().unwrap();
    assert!(line["error"].as_str().unwrap().contains("basicConstraints=CA:FALSE"), "{line}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_certificate_that_expires_neither_keeps_its_connection_nor_resumes_its_session() {
    let pki = Pki::new("127.0.0.1");
    let server = pki.serve(&["--cacert", &pki.ca]);
    let key = KeyPair::generate().unwrap();
    let mut params = CertificateParams::default();
    params.not_after = (SystemTime::now() + Duration::from_secs(4)).into();
    let certificate = params.signed_by(&key, &pki.authority).unwrap();
    // One endpoint keeps one store of sessions, and resumes them if the server lets it.
    let tls = ClientTlsConfig::new()
        .ca_certificate(Certificate::from_pem(pki.authority.pem()))
        .identity(Identity::from_pem(certificate.pem(), key.serialize_pem()));
    let endpoint = Endpoint::from_shared(format!("https://{}", server.address)).unwrap();
    let endpoint = endpoint.tls_config(tls).unwrap();
    let mut first = Stub::new(endpoint.connect_lazy());
    patiently(first.solve_one(one(EASY))).await.unwrap();

    server.logs_until("whose certificate has expired");
    for mut stub in [first, Stub::new(endpoint.connect_lazy())] {
        patiently(stub.solve_one(one(EASY))).await.unwrap_err();
    }
    assert_eq!(server.metric("knight_cases_total"), 1);
    server.wait_for_metric("knight_handshake_errors_total", |failed| failed > 0);
}

#[test]
fn failed_handshakes_are_counted_and_a_probe_that_hangs_up_is_not() {
    let pki = Pki::new("127.0.0.1");
    let server = pki.serve(&["--log-level", "debug"]);
    drop(TcpStream::connect(&server.address).unwrap());
    server.logs_until("peer left during the handshake");
    assert_eq!(server.metric("knight_handshake_errors_total"), 0);

    let mut plaintext = TcpStream::connect(&server.address).unwrap();
    plaintext.write_all(b"GET / HTTP/1.1\r\n\r\n").unwrap();
    server.wait_for_metric("knight_handshake_errors_total", |failed| failed == 1);
}
