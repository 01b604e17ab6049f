//! What the way of calling costs: a plain call, many streams, gzip, and replicas in trouble.

use std::{fs, io::Write, iter, thread, time::Duration};

use fastrand::Rng;
use knight_proto::v1::SolveRequest;
use knight_tests::{Client, Relay, Server, api, binary, command, generated, oracle::Board};
use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::measure::{cpu_time, mebibytes, race, row, time_row};

/// The CPU time of the child processes that have ended.
fn cpu_of_children() -> Duration {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    Duration::from_micros((usage.user_time() + usage.system_time()).num_microseconds() as u64)
}

pub fn plain_batch() {
    const SIDE: i32 = 1000;
    let (mut rng, start) = (Rng::with_seed(1), (SIDE / 2, SIDE / 2));
    let mut blocked: Vec<bool> = (0..SIDE * SIDE).map(|_| rng.u8(0..5) == 0).collect();
    blocked[(start.1 * SIDE + start.0) as usize] = false;
    let board = Board { width: SIDE, height: SIDE, blocked };
    let targets = iter::repeat_with(|| (rng.i32(0..SIDE), rng.i32(0..SIDE)));
    let cases: Vec<_> =
        targets.filter(|&at| board.is_open(at)).map(|at| (0, start, at)).take(600).collect();
    let request: SolveRequest = api::on(api::with_bitmap(&board), (1, 2), api::batch(&cases));

    let (server, runtime) = (Server::start(&[]), Runtime::new().unwrap());
    let stub = runtime.block_on(server.connect());
    let call = |is_plain: bool| {
        let (before, mut stub, request) =
            (cpu_time(server.pid()), stub.clone(), api::cold(&request));
        let answer = runtime.block_on(async {
            if is_plain {
                stub.solve_batch(api::plain(request)).await.unwrap().into_inner().batch.unwrap()
            } else {
                api::solve_batch(&mut stub, request).await
            }
        });
        (cpu_time(server.pid()).saturating_sub(before), answer)
    };
    let [plain, stream] = race(51, [&mut || call(true), &mut || call(false)]);
    let work = "server CPU for 600 cases from one square of 1000x1000, by `SolveBatch`";
    time_row(work, plain, "on a stream", stream);
}

/// The CPU time of the client and the server together.
pub fn flags() {
    let (folder, server) = (TempDir::new().unwrap(), Server::start(&[]));
    let [input, output] = ["input", "output"].map(|name| folder.path().join(name));
    fs::write(&input, generated(2_000_000, &[])).unwrap();
    let run = |flags: &[&str]| {
        let mut client = command(binary("knight-client"));
        client.args(["--addr", &server.address]).args(flags).arg(&input);
        let before = cpu_time(server.pid()) + cpu_of_children();
        assert!(client.stdout(fs::File::create(&output).unwrap()).status().unwrap().success());
        (
            (cpu_time(server.pid()) + cpu_of_children()).saturating_sub(before),
            fs::read(&output).unwrap(),
        )
    };
    let [plain, streams, compressed] = race(
        9,
        [&mut || run(&[]), &mut || run(&["--streams", "256"]), &mut || run(&["--compress"])],
    );
    let work = "client and server CPU for 2,000,000 judge cases, `--streams 256`";
    time_row(work, streams, "one stream", plain);
    time_row("the same with `--compress`", compressed, "without", plain);
}

/// The client's peak resident memory. One replica is behind a slow link, and the other is cut off
/// again and again.
pub fn troubled_replicas() {
    let server = Server::start(&[]);
    let slow = Relay::narrow(&server.address, 200_000);
    let breaking = Relay::breaking(&server.address, 1_000_000);
    let mut client = Client::start(&["--addr", &format!("{},{}", slow.address, breaking.address)]);
    // It is promised more than it gets, so that it is still there to be measured.
    client.write("1000000000\n");
    let (mut stdin, cases) =
        (client.process.stdin.take().unwrap(), "300 0 0 299 299\n".repeat(1000));
    thread::spawn(move || while stdin.write_all(cases.as_bytes()).is_ok() {});
    let [early, late] = [2_000_000, 18_000_000].map(|more| {
        assert!((0..more).all(|_| client.read_line() == "200\n"));
        mebibytes(client.process.id(), "VmHWM")
    });
    row(
        "client's peak memory, 20,000,000 cases, one replica slow and one that keeps breaking",
        &format!("{late:.1} MiB"),
        "itself at 2,000,000",
        &format!("{early:.1} MiB"),
        &format!("{:.2} of it", late / early),
    );
}
