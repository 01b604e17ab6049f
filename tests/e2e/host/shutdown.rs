//! SIGTERM and Ctrl-C.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use knight_tests::{Server, api::*, client, frames};
use nix::sys::signal::Signal;
use tonic::Code;
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};

const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";

#[tokio::test(flavor = "multi_thread")]
async fn accepted_requests_are_answered_and_then_the_stream_ends() {
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let mut server = Server::start(&["--grace-period", "1h", "--solver", "search"]);
        let mut stub = server.connect().await;
        let map = stub.map_distances(map(1000)).await.unwrap().into_inner();
        let call = OpenCall::sending(
            &mut stub,
            on(rectangle(700, 700), (0, 1), batch(&[(0, (0, 0), (699, 699)); 40])),
        )
        .await;
        server.wait_for_metric("knight_pool_searches_total", |searches| searches > 1);
        server.signal(signal);

        let (mut responses, status) = read_to_end(call.responses).await;
        assert_eq!(batch_answer(responses.remove(0)).moves, [1398; 40]);
        assert_status(&status, Code::Unavailable, "shutting down");
        let (rows, status) = read_to_end(map).await;
        assert_eq!((rows.len(), status.code()), (1000, Code::Ok));
        assert_eq!(server.exit_code(), Some(0));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_streams_watchers_and_half_open_sockets_do_not_hold_up_the_exit() {
    let mut server = Server::start(&["--grace-period", "1h", "--handshake-timeout", "1h"]);
    let mut idle = OpenCall::start(&mut server.connect().await).await.unwrap();
    let watch = HealthClient::new(server.channel().await)
        .watch(HealthCheckRequest::default())
        .await
        .unwrap();
    let _silent = TcpStream::connect(&server.address).unwrap();
    let mut deaf = TcpStream::connect(&server.address).unwrap();
    deaf.write_all(PREFACE).unwrap();
    server.wait_for_metric("knight_open_connections", |open| open == 4);
    server.signal(Signal::SIGTERM);

    assert_eq!(idle.next().await.unwrap_err().code(), Code::Unavailable);
    let (updates, status) = read_to_end(watch.into_inner()).await;
    assert_eq!(
        (updates.last().unwrap().status(), status.code()),
        (ServingStatus::NotServing, Code::Unavailable)
    );
    assert_eq!(server.exit_code(), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
async fn answers_on_their_way_to_a_slow_reader_are_not_cut_off() {
    let mut server = Server::start(&["--grace-period", "1h"]);
    let socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    let (mut connection, mut driver) = h2::client::handshake(socket).await.unwrap();
    let (response, mut stream) = frames::start(&mut connection);
    stream.send_data(frames::encode(&single(EASY)), true).unwrap();
    let response = tokio::select! {
        response = response => response.unwrap(),
        _ = &mut driver => panic!("the connection ended"),
    };
    // This caller now reads nothing until a later one, which made no call, has been given up on.
    let mut deaf = TcpStream::connect(&server.address).unwrap();
    deaf.write_all(PREFACE).unwrap();
    deaf.read_exact(&mut [0]).unwrap();
    server.wait_for_metric("grpc_server_handled_total", |calls| calls == 1);
    server.signal(Signal::SIGTERM);
    _ = deaf.read_to_end(&mut Vec::new());
    server.wait_for_metric("knight_open_connections", |open| open == 1);

    tokio::spawn(driver);
    assert_eq!(frames::decode(&frames::read_all(response.into_body()).await).count(), 1);
    assert_eq!(server.exit_code(), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_grace_period_is_a_hard_limit() {
    let mut server = Server::start(&["--grace-period", "100ms", "--solver", "search"]);
    let _call = OpenCall::sending(&mut server.connect().await, heavy_batch()).await;
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy > 0);
    server.signal(Signal::SIGTERM);
    server.logs_until("grace period");
    assert_eq!(server.exit_code(), Some(0));
}

#[tokio::test(flavor = "multi_thread")]
async fn during_the_delay_health_fails_and_calls_still_work() {
    let mut server = Server::start(&["--drain-delay", "1h"]);
    assert!(server.get("/health").starts_with("HTTP/1.1 200"));
    server.signal(Signal::SIGTERM);
    server.logs_until("shutting down");

    assert!(server.get("/health").starts_with("HTTP/1.1 503"));
    assert!(server.get("/health?draining=404").starts_with("HTTP/1.1 404"));
    assert_eq!(
        client(&["health", "--addr", &server.address], "").fails(3, "not serving"),
        "NOT_SERVING\n"
    );
    let whole_server = HealthClient::new(server.channel().await)
        .check(HealthCheckRequest::default())
        .await
        .unwrap();
    assert_eq!(whole_server.into_inner().status(), ServingStatus::NotServing);
    server.connect().await.solve_one(one(EASY)).await.unwrap();

    server.signal(Signal::SIGINT);
    assert_eq!(server.exit_code(), Some(1), "a second signal stops it at once");
}
