//! The shipped configs for `haproxy` and `nginx`, and a stock gRPC server that forwards calls.

use std::{
    fs,
    net::TcpListener,
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    process::Child,
    thread,
    time::Duration,
};

use knight_tests::{
    Client, OVER_A_WINDOW, Relay, SAMPLE, SAMPLE_ANSWERS, SMALL_WINDOW, Server, api::*, client,
    command, generated, patiently, repository, wait_until,
};
use nix::{
    sys::signal::{self, Signal},
    unistd::Pid,
};
use tempfile::TempDir;
use tonic::{Code, transport::Endpoint};

const CASES: usize = 50_000 + OVER_A_WINDOW;

const NO_REPLICA: &str = "the proxy has no replica that answers";

pub type StartProxy = fn([&Server; 3]) -> Proxy;

pub const PROXIES: [StartProxy; 2] = [haproxy, nginx];

/// Stopped when dropped.
pub struct Proxy {
    pub address: String,
    process: Child,
    folder: Option<TempDir>,
}

impl Proxy {
    /// A client on a new connection.
    async fn connect(&self) -> Stub {
        let is_socket = self.address.starts_with("unix:");
        let uri = format!("{}{}", if is_socket { "" } else { "http://" }, self.address);
        Stub::new(Endpoint::from_shared(uri).unwrap().connect().await.unwrap())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        // SIGKILL would leave nginx's workers behind.
        _ = signal::kill(Pid::from_raw(self.process.id() as i32), Signal::SIGTERM);
        _ = self.process.wait();
    }
}

fn haproxy(servers: [&Server; 3]) -> Proxy {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let mut haproxy = command("haproxy");
    haproxy.arg("-f").arg(repository().join("server/deploy/haproxy.cfg"));
    for (number, server) in (1..).zip(servers) {
        haproxy
            .env(format!("REPLICA_{number}"), &server.address)
            .env(format!("HEALTH_{number}"), &server.metrics_address);
    }
    // Handing over the socket itself leaves no moment in which the port is free.
    haproxy.env("PROXY_LISTEN", "fd@0").stdin(OwnedFd::from(listener));
    Proxy { address, process: haproxy.spawn().unwrap(), folder: None }
}

fn nginx(servers: [&Server; 3]) -> Proxy {
    nginx_with(servers.map(|server| &server.address), "1h")
}

/// `read_timeout` is how long a replica may go without a response.
fn nginx_with(replicas: [&String; 3], read_timeout: &str) -> Proxy {
    let folder = TempDir::new().unwrap();
    let address = format!("unix:{}", folder.path().join("nginx.sock").display());
    let mut config = fs::read_to_string(repository().join("server/deploy/nginx.conf")).unwrap();
    for (port, to) in (50_050..).zip([&address].into_iter().chain(replicas)) {
        config = config.replacen(&format!(" 127.0.0.1:{port} "), &format!(" {to}  "), 1);
    }
    config = config.replace("grpc_read_timeout 1h", &format!("grpc_read_timeout {read_timeout}"));
    fs::write(folder.path().join("nginx.conf"), config).unwrap();
    let mut nginx = command("nginx");
    nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
    let process = nginx.spawn().unwrap();
    wait_until("nginx listens", || folder.path().join("knight-nginx.pid").exists());
    Proxy { address, process, folder: Some(folder) }
}

/// A stock gRPC server that holds each response back, and its address.
fn slow_front(server: &Server, seconds_a_byte: &str, options: &[&str]) -> (Client, String) {
    let mut front = command("python");
    front.arg(repository().join("tests/interop/front.py"));
    let mut front = Client::spawn(front.args([&server.address, seconds_a_byte]).args(options));
    let address = front.read_line().trim_end().to_owned();
    (front, address)
}

/// Presses Ctrl-C once cases wait for a search. Fewer than so many may then have had one.
pub fn assert_interrupt_stops_the_work(caller: &Client, server: &Server, cases: u64) {
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting > 1000);
    signal::kill(Pid::from_raw(caller.process.id() as i32), Signal::SIGINT).unwrap();
    server.wait_for_metric("knight_open_streams", |open| open == 0);
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting == 0);
    assert!(server.metric("knight_pool_searches_total") < cases);
}

#[test]
fn all_replicas_get_some_of_a_long_stream_and_losing_one_changes_no_byte() {
    let input = generated(CASES, &[]);
    let expected = client(&[], &input).ok();
    let (all, ends) = ([Signal::SIGKILL, Signal::SIGTERM, Signal::SIGSTOP], ..2);
    // nginx checks no replica's health, so it cannot tell a frozen one from a busy one.
    for (start, signals) in [(haproxy as StartProxy, &all[..]), (nginx, &all[ends])] {
        for &signal in signals {
            let servers = [(); 3].map(|()| Server::start(&[]));
            let proxy = start(servers.each_ref());
            let mut client =
                Client::start(&["--addr", &proxy.address, "--streams", "6", SMALL_WINDOW])
                    .feed(&input);
            let first_part: String =
                (0..CASES - OVER_A_WINDOW).map(|_| client.read_line()).collect();
            for server in &servers {
                server.wait_for_metric("knight_cases_total", |cases| cases > 0);
            }
            servers[1].signal(signal);
            assert!(first_part + &client.finish().ok_after_losses() == expected, "{signal}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn behind_each_our_client_soon_has_its_board_on_all_three_replicas() {
    for start in PROXIES {
        let servers = [(); 3].map(|()| Server::start(&[]));
        let proxy = start(servers.each_ref());
        let client = knight_client::Client::connect(&proxy.address).await.unwrap();
        let board = knight_client::Board::from_fn(100, 100, |at| at.y == 50);
        for _ in 0..100 {
            let case = knight_client::Case::on(&board, (0, 0), (7, 0));
            let answer = patiently(client.solve_one(case)).await.unwrap();
            assert!(matches!(answer, knight_client::Answer::Solved { moves: 5, .. }));
        }
        let misses = servers.iter().map(|server| server.metric("knight_board_cache_misses_total"));
        assert!(misses.sum::<u64>() <= 10);
    }
}

#[test]
fn one_long_stream_is_not_cut() {
    let (server, input) = (Server::start(&[]), generated(CASES, &[]));
    let expected = client(&[], &input).ok();
    for proxy in PROXIES.map(|start| start([&server; 3])) {
        assert!(client(&["--addr", &proxy.address], &input).ok() == expected);
    }
}

#[test]
fn a_restart_of_the_only_replica_is_ridden_out() {
    for start in PROXIES {
        let mut server = Server::start(&[]);
        let proxy = start([&server; 3]);
        server.kill();
        let mut client = Client::start(&["--addr", &proxy.address]).feed(SAMPLE);
        let notice = client.read_error_line();
        assert!(notice.contains(NO_REPLICA), "{notice}");

        let ports = ["--listen", &server.address, "--metrics-listen", &server.metrics_address];
        let _restarted = Server::start(&ports);
        assert_eq!(client.finish().ok(), SAMPLE_ANSWERS);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_replica_each_answers_with_a_grpc_status_and_no_error_page() {
    for start in PROXIES {
        let mut server = Server::start(&[]);
        let proxy = start([&server; 3]);
        server.kill();
        let status = patiently(proxy.connect().await.solve_one(one(EASY))).await.unwrap_err();
        assert_eq!((status.code(), status.message()), (Code::Unavailable, NO_REPLICA));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_carries_1200_streams_at_once() {
    for start in PROXIES {
        let servers = [(); 3].map(|()| Server::start(&[]));
        let proxy = start(servers.each_ref());
        let mut calls = Vec::new();
        // A proxy allows only about 100 streams on one connection.
        for _ in 0..15 {
            let mut stub = proxy.connect().await;
            for _ in 0..80 {
                let mut call = OpenCall::sending(&mut stub, single(EASY)).await;
                assert_eq!(answer(call.next().await.unwrap()).moves, Some(5));
                calls.push(call);
            }
        }
        let open: u64 = servers.iter().map(|server| server.metric("knight_open_streams")).sum();
        assert_eq!(open, 1200);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nginx_reuses_its_connections_to_the_replicas() {
    let server = Server::start(&[]);
    let relay = Relay::distant(&server.address, Duration::ZERO);
    let proxy = nginx_with([&relay.address; 3], "1h");
    let mut stub = proxy.connect().await;
    for _ in 0..500 {
        patiently(stub.solve_one(one(EASY))).await.unwrap();
    }
    let connections = relay.upstream.connections();
    // Without keepalive there are 500. With it the number varies, since nginx closes an idle
    // connection on which anything arrives, such as one of the pings that the server starts with.
    assert!(connections <= 100, "{connections} connections for 500 calls");
}

#[tokio::test(flavor = "multi_thread")]
async fn haproxy_lets_a_draining_replica_finish_its_calls() {
    let server = Server::start(&["--drain-delay", "1h"]);
    let proxy = haproxy([&server; 3]);
    let mut stub = proxy.connect().await;
    let mut call = OpenCall::sending(&mut stub, single(EASY)).await;
    call.next().await.unwrap();

    server.signal(Signal::SIGTERM);
    let is_refused =
        || client(&["health", "--addr", &proxy.address], "").stderr.contains(NO_REPLICA);
    wait_until("HAProxy sends it no new calls", is_refused);
    call.requests.send(single(EASY)).unwrap();
    assert_eq!(answer(call.next().await.unwrap()).moves, Some(5));
}

#[test]
fn an_interrupt_after_the_last_request_stops_the_work() {
    let input = generated(2000, &["--kind", "worst", "--max-size", "4000"]);
    for start in PROXIES {
        let server = Server::start(ALWAYS_SEARCH);
        let proxy = start([&server; 3]);
        let client = Client::start(&["--addr", &proxy.address, "--leaper", "0,1"]).feed(&input);
        assert_interrupt_stops_the_work(&client, &server, 1000);
    }
}

#[test]
fn nginx_gives_away_only_a_folder_of_its_own() {
    let proxy = nginx([&Server::start(&[]); 3]);
    let prefix = proxy.folder.as_ref().unwrap().path();
    let owner = |name: &str| fs::metadata(prefix.join(name)).unwrap().uid();
    assert_eq!(owner("."), owner("nginx.conf"));
    assert!(prefix.join("knight-nginx-temp").is_dir());
}

#[test]
fn a_batch_that_outlasts_the_proxys_timeout_is_sent_in_parts() {
    let (server, input) = (Server::start(&[]), generated(2500, &[]));
    // The one batch takes four times as long as nginx waits.
    let (_front, address) = slow_front(&server, "0.0002", &[]);
    let proxy = nginx_with([&address; 3], "500ms");
    let finished = client(&["--addr", &proxy.address, "--reconnect-timeout", "3s"], &input);
    assert!(finished.stderr.contains("reconnecting"), "{finished:?}");
    assert!(finished.ok_after_losses() == client(&[], &input).ok());
}

#[test]
fn a_stock_front_may_keep_a_stream_quiet_for_many_pings() {
    let server = Server::start(&[]);
    let quiet = |options: &[&str]| {
        // The 18 bytes of the response take five pings, where the front allows three.
        let (_front, address) = slow_front(&server, "0.21", options);
        let args = ["--addr", &address, "--connect-timeout", "400ms", "--timeout", "20s"];
        assert_eq!(client(&args, SAMPLE).ok(), SAMPLE_ANSWERS, "{options:?}");
    };
    thread::scope(|scope| {
        scope.spawn(|| quiet(&[]));
        // After a GOAWAY, no other call can make up for a ping.
        scope.spawn(|| quiet(&["grpc.max_connection_age_ms=500"]));
    });
}
