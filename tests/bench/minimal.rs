//! The real server beside the example that serves `Solve` on stock tonic.

use std::{fs, time::Duration};

use knight_tests::{Client, Server, binary, command, generated};
use tempfile::TempDir;

use crate::{
    judge::run,
    measure::{mebibytes, race, row, time_row},
};

pub fn beside_the_real_server() {
    let (folder, server) = (TempDir::new().unwrap(), Server::start(&[]));
    let mut minimal = Client::spawn(command(binary("minimal")).arg("127.0.0.1:0"));
    let address = minimal.read_line().trim().replace("listening on ", "");
    let pids = [server.pid(), minimal.process.id()];
    for (work, cases, flag) in [
        ("2,000,000 judge cases", 2_000_000, "--streams=1"),
        ("50,000 judge cases, each a request", 50_000, "--max-batch-cases=1"),
    ] {
        fs::write(folder.path().join("input"), generated(cases, &[])).unwrap();
        let solve = |address: &str| -> (Duration, Vec<u8>) {
            run(command(binary("knight-client")).args(["--addr", address, flag]), folder.path())
        };
        let [ours, theirs] = race(7, [&mut || solve(&server.address), &mut || solve(&address)]);
        time_row(work, ours, "the minimal server", theirs);
    }
    let [ours, theirs] = pids.map(|pid| mebibytes(pid, "VmHWM"));
    let [our_text, their_text] = [ours, theirs].map(|peak| format!("{peak:.1} MiB"));
    let ratio = format!("{:.2} of its memory", ours / theirs);
    row(
        "the server's peak memory in those two",
        &our_text,
        "the minimal server",
        &their_text,
        &ratio,
    );
}
