//! The client when its server goes away.

use std::net::{TcpListener, TcpStream};

use knight_tests::{
    Client, ClosedPort, OVER_A_WINDOW, SAMPLE, SAMPLE_ANSWERS, SMALL_WINDOW, Server, client,
    generated,
};
use nix::sys::signal::Signal;

fn typed_one_case(server: &Server, more_args: &[&str]) -> Client {
    let mut client = Client::start(&[&["--addr", &server.address], more_args].concat());
    client.write("2\n8 0 0 7 0\n");
    assert_eq!(client.read_line(), "5\n");
    client
}

#[test]
fn a_restart_midway_changes_no_byte_of_the_output() {
    const CASES: usize = 50_000 + OVER_A_WINDOW;
    let input = generated(CASES, &[]);
    let expected = client(&[], &input).ok();
    for (signal, streams) in
        [(Signal::SIGKILL, "1"), (Signal::SIGKILL, "3"), (Signal::SIGTERM, "2")]
    {
        let mut server = Server::start(&[]);
        // The client cannot get far ahead of what has been read from it.
        let mut client =
            Client::start(&["--addr", &server.address, "--streams", streams, SMALL_WINDOW])
                .feed(&input);
        let first_part: String = (0..CASES - OVER_A_WINDOW).map(|_| client.read_line()).collect();
        server.signal(signal);
        server.exit_code();

        let restarted = Server::start(&["--listen", &server.address]);
        assert!(first_part + &client.finish().ok_after_losses() == expected);
        assert!(
            (1..=OVER_A_WINDOW as u64).contains(&restarted.metric("knight_cases_total")),
            "only the unanswered were sent"
        );
    }
}

#[test]
fn batches_that_were_being_searched_are_sent_again() {
    let mut server = Server::start(&["--solver", "search"]);
    let input = generated(40, &["--kind", "worst", "--max-size", "3001"]);
    let client = Client::start(&["--addr", &server.address, "--max-batch-cases", "4"]).feed(input);
    server.wait_for_metric("knight_pool_searches_total", |searches| searches > 5);
    server.kill();

    let restarted = Server::start(&["--listen", &server.address]);
    assert_eq!(client.finish().ok_after_losses(), "2000\n".repeat(40));
    assert!(restarted.metric("knight_cases_total") > 0);
}

#[test]
fn a_map_resumes_where_it_broke_off() {
    let (mut server, args) = (Server::start(&[]), ["map", "0,0", "--size", "2500"]);
    let mut interrupted = Client::start(&[&args[..], &["--addr", &server.address]].concat());
    let first_row = interrupted.read_line();
    server.kill();

    let restarted = Server::start(&["--listen", &server.address]);
    assert!(first_row + &interrupted.finish().ok_after_losses() == client(&args, "").ok());
    assert_eq!(restarted.metric("knight_pool_searches_total"), 1);
}

#[test]
fn an_idle_disconnect_is_invisible() {
    let server = Server::start(&["--idle-timeout", "200ms"]);
    let client = typed_one_case(&server, &["--reconnect-timeout", "0s"]);
    server.wait_for_metric("knight_open_connections", |open| open == 0);
    assert_eq!(client.feed("8 0 0 1 2\n").finish().ok(), "1\n");
}

#[test]
fn an_overloaded_server_is_tried_again() {
    let server = Server::start(&["--max-streams", "1"]);
    let occupant = typed_one_case(&server, &[]);
    let mut waiting = Client::start(&["--addr", &server.address]).feed(SAMPLE);
    assert!(waiting.read_error_line().ends_with("(--max-streams) (Unavailable); reconnecting\n"));
    drop(occupant);
    assert_eq!(waiting.finish().ok(), "5\n28\n0\n");
}

#[test]
fn giving_up_on_a_server_that_is_gone_or_frozen_says_how_far_it_got() {
    for (is_frozen, streams) in [(false, "1"), (true, "1"), (true, "3")] {
        let mut server = Server::start(&[]);
        let client = typed_one_case(
            &server,
            &["--reconnect-timeout", "200ms", "--connect-timeout", "1s", "--streams", streams],
        );
        if is_frozen {
            server.freeze();
        } else {
            server.kill();
        }
        client.feed("8 0 0 1 2\n").finish().fails(3, "(--reconnect-timeout); 1 case answered");
    }
}

#[test]
fn the_timeout_bounds_the_whole_run() {
    let server = Server::start(&[]);
    typed_one_case(&server, &["--timeout", "2s"])
        .finish()
        .fails(3, "timed out after 2s (--timeout); 1 case answered");

    let mut unread = Client::start(&["--timeout", "300ms"]).feed(generated(200_000, &[]));
    assert_eq!(unread.process.wait().unwrap().code(), Some(3));

    let mut unread = Client::start(&["map", "0,0", "--size", "1000", "--timeout", "1s"]);
    assert_eq!(unread.process.wait().unwrap().code(), Some(3));
}

#[test]
fn a_dead_address_is_one_clear_line() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = ClosedPort::default();
    for (address, cause) in [
        (closed.address.clone(), "refused"),
        (silent.local_addr().unwrap().to_string(), "no reply within 200ms"),
    ] {
        // With the input still open: nobody should have to type a case to find out.
        let finished = Client::start(&["--addr", &address, "--connect-timeout", "200ms"]).finish();
        assert!(
            finished.stderr.lines().count() == 1 && finished.stderr.contains(cause),
            "{finished:?}"
        );
        assert_eq!(finished.fails(3, &format!("cannot reach {address}: ")), "");
        client(&["health", "--addr", &address, "--connect-timeout", "200ms"], "").fails(3, cause);
    }
}

#[test]
fn health_does_not_wait_for_a_server_to_start() {
    let closed = ClosedPort::default();
    // Less than the second for which other commands keep trying.
    let args = ["--addr", &closed.address, "--timeout", "900ms"];
    client(&args, SAMPLE).fails(3, "timed out");
    client(&[&["health"], &args[..]].concat(), "").fails(3, "refused");
}

#[test]
fn a_server_that_is_just_starting_is_waited_for() {
    let port = ClosedPort::default();
    let mut early = Client::start(&["--addr", &port.address]);
    // Once it has taken more than a pipe holds, it has also been refused.
    early.write(&format!("{SAMPLE}{}", " ".repeat(1 << 20)));
    let _server = Server::start(&["--listen", &port.address]);
    assert_eq!(early.feed("").finish().ok(), SAMPLE_ANSWERS);
}

#[test]
fn a_server_with_no_room_for_a_connection_is_called_full() {
    let server = Server::start(&["--max-connections", "1", "--handshake-timeout", "1h"]);
    let _crowd = [(); 65].map(|()| TcpStream::connect(&server.address).unwrap());
    let refused = client(&["--addr", &server.address, "--reconnect-timeout", "100ms"], SAMPLE);
    assert!(!refused.stderr.contains("TLS"), "{refused:?}");
    refused.fails(3, "may be full");
    client(&["--addr", &server.address], "0\n").fails(3, "may be full");
}
