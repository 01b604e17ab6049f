//! Keys and authorities as OpenSSL and Java make them, of kinds that neither program can use.

use knight_tests::{Client, binary, command};
use tempfile::TempDir;

const MAKE_FILES: &str = "
new='openssl req -x509 -days 1 -subj /CN=test -addext basicConstraints=CA:FALSE'
$new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout good.key -out good.pem
$new -newkey ec -pkeyopt ec_paramgen_curve:P-521 -noenc -keyout p521.key -out p521.pem
openssl pkey -in good.key -aes256 -passout pass:secret -out encrypted.key
openssl ec -in good.key -aes256 -passout pass:secret -out traditional.key
keytool -genkeypair -keyalg EC -groupname secp256r1 -dname CN=test -keystore java.p12 -storepass secret
openssl pkcs12 -in java.p12 -passin pass:secret -nocerts -noenc -out java.key
cat p521.pem good.pem > bundle.pem";

#[test]
fn both_programs_name_the_file_and_what_is_accepted() {
    let folder = TempDir::new().unwrap();
    let run = |program: &mut std::process::Command| {
        Client::spawn(program.current_dir(&folder)).feed("").finish()
    };
    run(command("sh").args(["-ec", MAKE_FILES])).fails(0, "");
    let client = |flags: &[&str]| {
        run(command(binary("knight-client")).args(["health", "--addr=127.0.0.1:1"]).args(flags))
    };

    for (key, cacert, file) in [
        ("p521.key", "good.pem", "p521.key"),
        ("encrypted.key", "good.pem", "encrypted.key"),
        ("traditional.key", "good.pem", "traditional.key"),
        ("java.key", "good.pem", "java.key"),
        ("good.key", "p521.pem", "p521.pem"),
    ] {
        let flags = ["--cert", "good.pem", "--key", key, "--cacert", cacert];
        let server = run(command(binary("knight-server")).arg("--listen=127.0.0.1:0").args(flags));
        let message = server.stderr.strip_prefix("knight-server: ").unwrap();
        assert!(
            message.starts_with(&format!("cannot use {file} ")) && message.contains("P-384"),
            "{message}"
        );
        client(&flags).fails(2, message);
    }
    // One such authority does not spoil a bundle.
    client(&["--cacert", "bundle.pem"]).fails(3, "cannot reach");
}
