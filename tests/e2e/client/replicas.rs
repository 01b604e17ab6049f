//! Several replicas, with no proxy.

use std::{io::Write, thread, time::Duration};

use knight_client::{Case, Error, HeaderName, HeaderValue};
use knight_tests::{
    Client, ClosedPort, OVER_A_WINDOW, Relay, SAMPLE, SAMPLE_ANSWERS, SMALL_WINDOW, Server, client,
    generated, patiently,
};
use tokio::net::TcpListener;

const CASES: usize = 50_000 + OVER_A_WINDOW;

#[test]
fn every_replica_gets_work_and_losing_one_changes_no_byte() {
    let input = generated(CASES, &[]);
    let expected = client(&[], &input).ok();
    for is_frozen in [false, true] {
        let mut servers = [(); 3].map(|()| Server::start(&[]));
        let list = servers.each_ref().map(|server| &*server.address).join(",");
        // With no limit on silence, only passing the frozen one by can end the run.
        let mut client =
            Client::start(&["--addr", &list, "--connect-timeout", "1h", SMALL_WINDOW]).feed(&input);
        let first_part: String = (0..CASES - OVER_A_WINDOW).map(|_| client.read_line()).collect();
        for server in &servers {
            server.wait_for_metric("knight_cases_total", |cases| cases > 0);
        }

        if is_frozen {
            servers[1].freeze();
        } else {
            servers[1].kill();
        }
        assert!(first_part + &client.finish().ok_after_losses() == expected);
    }
}

#[test]
fn a_replica_that_is_dead_frozen_full_or_slow_from_the_start_is_passed_by() {
    let (good, dead, frozen) = (Server::start(&[]), ClosedPort::default(), Server::start(&[]));
    frozen.freeze();
    let full = Server::start(&["--max-streams", "1"]);
    let mut occupant = Client::start(&["--addr", &full.address]);
    occupant.write("2\n8 0 0 7 0\n");
    occupant.read_line();
    // Its share of the cases would take a quarter of an hour.
    let slow = Relay::narrow(&good.address, 1000);

    let input = generated(100_000, &[]);
    let expected = client(&[], &input).ok();
    for bad in [&dead.address, &frozen.address, &full.address, &slow.address] {
        let list = format!("{bad},{}", good.address);
        let patient = ["--addr", &list, "--connect-timeout", "1h", "--timeout", "1m"];
        assert!(client(&patient, &input).ok_after_losses() == expected, "{bad}");
        assert_eq!(client(&[&["health"], &patient[..]].concat(), "").ok(), "SERVING\n");
    }
}

#[test]
fn more_streams_than_a_server_takes_still_finish() {
    let (server, input) = (Server::start(&["--max-streams", "1"]), generated(200_000, &[]));
    let args = ["--addr", &server.address, "--streams", "2", "--timeout", "1m"];
    assert!(client(&args, &input).ok_after_losses() == client(&[], &input).ok());
    assert_eq!(client(&args, SAMPLE).ok_after_losses(), SAMPLE_ANSWERS);
}

#[test]
fn every_answer_before_a_fatal_error_is_printed() {
    let servers = [(); 2].map(|()| Server::start(&["--work-budget", "1MiB"]));
    let input = format!("{}0 0 139999 139999\n0 0 0 0\n", "0 0 1 2\n".repeat(300));
    for list in
        [servers[0].address.clone(), format!("{},{}", servers[0].address, servers[1].address)]
    {
        let args = ["--addr", &list, "--format", "pairs", "--size", "140000", "--route"];
        assert_eq!(client(&args, &input).fails(3, "(--work-budget)"), "1 0,0 1,2\n".repeat(300));
    }
}

#[test]
fn an_address_of_the_list_that_never_works_is_mentioned() {
    let (good, dead) = (Server::start(&[]), ClosedPort::default());
    let mut client = Client::start(&["--addr", &format!("{},{}", good.address, dead.address)]);
    client.write("1000000\n");
    // It is tried only when there is work to give it.
    let mut stdin = client.process.stdin.take().unwrap();
    thread::spawn(move || while stdin.write_all(b"1 0 0 0 0\n").is_ok() {});
    client.discard_stdout();
    assert!(client.read_error_line().contains(&format!("cannot reach {}", dead.address)));
}

#[test]
fn a_slow_replica_beside_one_that_keeps_breaking_is_sent_little() {
    let (server, input) = (Server::start(&[]), generated(300_000, &[]));
    let slow = Relay::narrow(&server.address, 200_000);
    let breaking = Relay::breaking(&server.address, 100_000);
    let list = format!("{},{}", slow.address, breaking.address);
    assert!(client(&["--addr", &list], &input).ok_after_losses() == client(&[], &input).ok());
    assert!(breaking.upstream.connections() > 5);
    assert!(slow.upstream.bytes() < breaking.upstream.bytes() / 2);
}

#[test]
fn a_replica_that_takes_smaller_batches_is_sent_smaller_ones() {
    let input = generated(30_000, &[]);
    let expected = client(&[], &input).ok();
    for limit in [["--max-batch-cases", "100"], ["--max-message-size", "4KiB"]] {
        let (strict, other) = (Server::start(&limit), Server::start(&[]));
        for list in [format!("{},{}", strict.address, other.address), strict.address.clone()] {
            assert!(client(&["--addr", &list], &input).ok() == expected, "{limit:?}");
        }
        assert!(strict.metric("knight_cases_total") >= 30_000);
    }
}

#[test]
fn many_streams_do_not_cut_quick_work_into_crumbs() {
    let (server, input) = (Server::start(&[]), generated(400_000, &[]));
    let printed = client(&["--addr", &server.address, "--streams", "64"], &input);
    assert!(printed.ok() == client(&[], &input).ok());
    // Cutting each of the 100 batches for every stream would make 6,400.
    let requests = server.metric("grpc_server_msg_received_total");
    assert!(requests < 1500, "{requests}");
}

/// Starts a replica that resets every stream with `INTERNAL_ERROR`, and returns its address.
async fn resetting_replica() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            tokio::spawn(async move {
                let Ok(mut connection) = h2::server::handshake(socket).await else { return };
                while let Some(Ok((_request, mut response))) = connection.accept().await {
                    response.send_reset(h2::Reason::INTERNAL_ERROR);
                }
            });
        }
    });
    address
}

#[tokio::test(flavor = "multi_thread")]
async fn redacting_a_header_does_not_change_what_a_failure_means() {
    let (server, input) = (Server::start(&[]), generated(20_000, &[]));
    let (resetting, expected) = (resetting_replica().await, client(&[], &input).ok());
    let both = format!("{resetting},{}", server.address);
    // The reset's own description has the word "internal" in it.
    for value in ["external", "internal"] {
        let finished = client(&["--addr", &both, "-H", &format!("x-network: {value}")], &input);
        assert!(!finished.stderr.contains(value), "{}", finished.stderr);
        assert!(finished.ok_after_losses() == expected);

        let alone = knight_client::Client::builder()
            .header(HeaderName::from_static("x-network"), HeaderValue::from_static(value))
            .reconnect_timeout(Duration::ZERO)
            .connect_lazy(&resetting);
        let error = patiently(alone.unwrap().solve_one(Case::new(8, (0, 0), (7, 0)))).await;
        let Err(Error::GaveUp { source, .. }) = error else { panic!("{error:?}") };
        assert!(matches!(*source, Error::Lost { .. }), "{source:?}");
    }
}
