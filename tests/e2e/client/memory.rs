//! The client's peak memory stays within the bound that its documentation gives.

use std::fs;

use knight_tests::{Client, Relay, Server};

const MIB: u64 = 1 << 20;

/// The route of this case has 99,334 moves, which is close to the longest that the API allows.
const LONG_ROUTE: &str = "0 0 149000 149000\n";

/// The documented bound, for cases with no board file.
fn bound(max_pending: u64, connections: u64) -> u64 {
    40 * MIB + 2 * max_pending + connections * MIB / 8
}

fn start(address: &str, streams: u64, max_pending: u64, more_args: &[&str]) -> Client {
    let args = format!(
        "--addr {address} --format pairs --size 150000 --route --streams {streams} --max-pending {max_pending}"
    );
    let args: Vec<&str> = args.split(' ').chain(more_args.iter().copied()).collect();
    Client::start(&args).feed(LONG_ROUTE.repeat(3000))
}

/// Reads some of the routes, and returns the client's peak resident memory by then.
fn peak_after(client: &mut Client, routes: usize) -> u64 {
    for _ in 0..routes {
        assert!(client.read_line().starts_with("99334 0,0 "));
    }
    let status = fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
}

#[tokio::test(flavor = "multi_thread")]
async fn long_routes_on_several_streams_keep_to_a_small_limit() {
    let server = Server::start(&[]);
    let mut client = start(&server.address, 12, 8 * MIB, &[]);
    peak_after(&mut client, 20);
    // With nobody reading its output, the client fills all the memory that it may.
    server.wait_for_stall().await;
    let peak = peak_after(&mut client, 20);
    assert!(peak <= bound(8 * MIB, 12).min(64 * MIB), "{} MiB", peak / MIB);
}

#[test]
fn long_routes_on_the_most_streams_keep_to_the_default_limit() {
    let server = Server::start(&[]);
    let mut client = start(&server.address, 256, 64 * MIB, &["--connect-timeout", "1m"]);
    peak_after(&mut client, 1);
    // The first route has only these to share the server with: 83 fit in the limit, and the command
    // takes up to 16 more out to print them.
    let asked_for = server.metric("knight_cases_total");
    assert!(asked_for <= 83 + 16, "{asked_for}");
    // By then most of the streams have carried a route.
    let peak = peak_after(&mut client, 130);
    assert!(peak <= bound(64 * MIB, 256).min(200 * MIB), "{} MiB", peak / MIB);
}

#[test]
fn a_stalled_connection_does_not_make_the_others_read_ahead() {
    let server = Server::start(&[]);
    let relay = Relay::stalling_once(&server.address, 100_000);
    let mut client = start(&relay.address, 4, 4 * MIB, &["--connect-timeout", "2s"]);
    assert!(client.read_error_line().contains("no sign of life"));
    // Five routes fit in the limit. A few more may have been printed, or sent again.
    let asked_for = server.metric("knight_cases_total");
    assert!(asked_for <= 15, "{asked_for}");
    let peak = peak_after(&mut client, 20);
    assert!(peak <= bound(4 * MIB, 4), "{} MiB", peak / MIB);
}
