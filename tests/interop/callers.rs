//! The example callers, on the stock gRPC libraries.

use knight_tests::Server;

use crate::run;

const EXPECTED: &str = "one case: 5\ncase 1: 28\ncase 2: ERROR_CODE_TARGET_OFF_BOARD\ncase 3: 0\n";

#[test]
fn go() {
    let server = Server::start(&[]);
    assert_eq!(run("tests/callers/go", "go", &["run", ".", &server.address]).ok(), EXPECTED);
}

#[test]
fn python() {
    let server = Server::start(&[]);
    assert_eq!(
        run("tests/callers/python", "python", &["caller.py", &server.address]).ok(),
        EXPECTED
    );
}
