//! The client when its server goes away.

use std::net::TcpListener;

use knight_tests::{Client, SAMPLE, Server, client, generated};
use nix::sys::signal::Signal;

fn typed_one_case(server: &Server, more_args: &[&str]) -> Client {
    let mut client = Client::start(&[&["--addr", &server.address], more_args].concat());
    client.write("2\n8 0 0 7 0\n");
    assert_eq!(client.read_line(), "5\n");
    client
}

#[test]
fn a_restart_midway_changes_no_byte_of_the_output() {
    const CASES: usize = 600_000;
    let input = generated(CASES, &[]);
    let expected = client(&[], &input).ok();
    for (signal, streams) in
        [(Signal::SIGKILL, "1"), (Signal::SIGKILL, "3"), (Signal::SIGTERM, "2")]
    {
        let mut server = Server::start(&[]);
        // The client cannot get far ahead of what has been read from it.
        let mut client =
            Client::start(&["--addr", &server.address, "--streams", streams]).feed(&input);
        let first_half: String = (0..CASES / 2).map(|_| client.read_line()).collect();
        server.signal(signal);
        server.exit_code();

        let restarted = Server::start(&["--listen", &server.address]);
        assert!(first_half + &client.finish().ok() == expected);
        assert!(
            (1..=CASES as u64 / 2).contains(&restarted.metric("knight_cases_total")),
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
    server.signal(Signal::SIGKILL);
    server.exit_code();

    let restarted = Server::start(&["--listen", &server.address]);
    assert_eq!(client.finish().ok(), "2000\n".repeat(40));
    assert!(restarted.metric("knight_cases_total") > 0);
}

#[test]
fn a_map_resumes_where_it_broke_off() {
    let (mut server, args) = (Server::start(&[]), ["map", "0,0", "--size", "1500"]);
    let mut interrupted = Client::start(&[&args[..], &["--addr", &server.address]].concat());
    let first_row = interrupted.read_line();
    server.signal(Signal::SIGKILL);
    server.exit_code();

    let restarted = Server::start(&["--listen", &server.address]);
    assert!(first_row + &interrupted.finish().ok() == client(&args, "").ok());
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
    let waiting = Client::start(&["--addr", &server.address]).feed(SAMPLE);
    server.logs_until("call failed");
    drop(occupant);
    assert_eq!(waiting.finish().ok(), "5\n28\n0\n");
}

#[test]
fn giving_up_on_a_server_that_is_gone_or_frozen_says_how_far_it_got() {
    for signal in [Signal::SIGKILL, Signal::SIGSTOP] {
        let server = Server::start(&[]);
        let client =
            typed_one_case(&server, &["--reconnect-timeout", "200ms", "--connect-timeout", "1s"]);
        server.signal(signal);
        if signal == Signal::SIGSTOP {
            let pid = nix::unistd::Pid::from_raw(server.pid() as i32);
            nix::sys::wait::waitpid(pid, Some(nix::sys::wait::WaitPidFlag::WUNTRACED)).unwrap();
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
}

#[test]
fn a_dead_address_is_one_clear_line() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    // Bound but not listening, so that no other test is given this port.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for (address, cause) in
        [(closed.local_addr(), "refused"), (silent.local_addr(), "no reply within 200ms")]
    {
        let address = address.unwrap().to_string();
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
