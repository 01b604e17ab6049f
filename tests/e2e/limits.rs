//! Each limit refuses with a status that names it, and the server goes on.

use std::{io::Read, net::TcpStream};

use knight_proto::v1::{self, MapDistancesRequest};
use knight_tests::{PATIENCE, Server, api::*, client, frames, generated};
use tonic::{Code, codec::CompressionEncoding::Gzip};

#[tokio::test]
async fn message_size_before_and_after_decompression() {
    let server = Server::start(&["--max-message-size", "10KiB"]);
    let requests = vec![single(EASY), batch(&vec![EASY; 1000])];

    let (responses, status) = exchange(&mut server.connect().await, requests.clone()).await;
    assert_eq!(responses.len(), 1);
    assert_status(&status, Code::ResourceExhausted, "10240 bytes (--max-message-size)");

    let (responses, status) =
        exchange(&mut server.connect().await.send_compressed(Gzip), requests).await;
    assert_eq!(responses.len(), 1);
    assert_status(&status, Code::ResourceExhausted, "10240 bytes (--max-message-size)");
}

#[tokio::test]
async fn cases_in_a_batch() {
    for (args, most) in [(&[][..], 65_536), (&["--max-batch-cases", "10"], 10)] {
        let server = Server::start(args);
        let requests = vec![batch(&vec![EASY; most]), batch(&vec![EASY; most + 1])];
        let (responses, status) = exchange(&mut server.connect().await, requests).await;
        assert_eq!(responses.len(), 1);
        assert_status(&status, Code::ResourceExhausted, &format!("{most} (--max-batch-cases)"));
    }
}

#[test]
fn the_client_stops_at_a_size_limit_and_can_be_told_of_it() {
    let (server, input) = (Server::start(&["--max-batch-cases", "10"]), generated(100, &[]));
    client(&["--addr", &server.address], &input).fails(3, "(--max-batch-cases)");
    assert_eq!(
        client(&["--addr", &server.address, "--max-batch-cases", "10"], &input)
            .ok()
            .lines()
            .count(),
        100
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn open_streams() {
    let server = Server::start(&["--max-streams", "2"]);
    let mut stub = server.connect().await;
    let mut calls =
        vec![OpenCall::start(&mut stub).await.unwrap(), OpenCall::start(&mut stub).await.unwrap()];

    // Refused before the response headers, so that stock clients may retry.
    assert_status(
        &OpenCall::start(&mut stub).await.err().unwrap(),
        Code::Unavailable,
        "2 open streams (--max-streams)",
    );
    assert_status(
        &server.connect().await.solve_one(one(EASY)).await.unwrap_err(),
        Code::Unavailable,
        "--max-streams",
    );
    assert_eq!(client(&["health", "--addr", &server.address], "").ok(), "SERVING\n");

    calls.pop();
    server.wait_for_metric("knight_open_streams", |open| open == 1);
    stub.solve_one(one(EASY)).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn connections() {
    let server = Server::start(&["--max-connections", "1"]);
    let mut first = server.connect().await;
    first.solve_one(one(EASY)).await.unwrap();

    let status = server.connect().await.solve_one(one(EASY)).await.unwrap_err();
    assert_status(&status, Code::Unavailable, "1 connections (--max-connections)");

    drop(first);
    server.wait_for_metric("knight_open_connections", |open| open == 0);
    server.connect().await.solve_one(one(EASY)).await.unwrap();
}

#[test]
fn handshake_time() {
    let server = Server::start(&["--handshake-timeout", "50ms"]);
    let mut silent = TcpStream::connect(&server.address).unwrap();
    silent.set_read_timeout(Some(PATIENCE)).unwrap();
    silent.read_to_end(&mut Vec::new()).expect("the server hangs up");
    server.logs_until("(--handshake-timeout)");
}

#[tokio::test(flavor = "multi_thread")]
async fn idle_time_ends_a_stream_and_then_its_connection() {
    let server = Server::start(&["--idle-timeout", "500ms"]);
    let mut stub = server.connect().await;
    let mut call = OpenCall::start(&mut stub).await.unwrap();
    assert_status(&call.next().await.unwrap_err(), Code::Unavailable, "500ms (--idle-timeout)");
    server.wait_for_metric("knight_open_connections", |open| open == 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn waiting_for_an_answer_is_not_idling() {
    let server = Server::start(&["--idle-timeout", "500ms"]);
    let mut stub = server.connect().await;
    let busy = OpenCall::sending(&mut stub, heavy_batch()).await;
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy > 0);

    // This call starts later, so by its end the first has gone longer without a request.
    OpenCall::start(&mut stub).await.unwrap().next().await.unwrap_err();
    busy.requests.send(single(EASY)).unwrap();
    server.wait_for_metric("knight_cases_total", |cases| cases == 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_work_budget() {
    let server = Server::start(&["--work-budget", "12MiB"]);
    let mut stub = server.connect().await;
    let map = |size| MapDistancesRequest {
        size,
        start: Some(v1::Square::default()),
        ..Default::default()
    };

    // A map that nobody reads keeps its 9 MB.
    let unread = stub.map_distances(map(1500)).await.unwrap();
    assert_status(
        &stub.map_distances(map(1500)).await.unwrap_err(),
        Code::Unavailable,
        "in use (--work-budget)",
    );
    assert_status(
        &stub.map_distances(map(2000)).await.unwrap_err(),
        Code::ResourceExhausted,
        "(--work-budget)",
    );
    solve(&mut stub, vec![batch(&vec![EASY; 20_000]); 4]).await;
    assert_status(
        &exchange(&mut stub, vec![heavy_batch()]).await.1,
        Code::Unavailable,
        "(--work-budget)",
    );
    assert!(server.metric("knight_work_reserved_bytes") <= 12 << 20);

    drop(unread);
    server.wait_for_metric("knight_work_reserved_bytes", |bytes| bytes == 0);
    stub.map_distances(map(1500)).await.unwrap();
}

#[tokio::test]
async fn small_calls_need_no_budget() {
    let server = Server::start(&["--work-budget", "0", "--solver", "search"]);
    solve(&mut server.connect().await, vec![single(EASY); 1000]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_open_stream_keeps_only_what_its_messages_came_to() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await.send_compressed(Gzip);
    let mut rng = fastrand::Rng::with_seed(1);
    let cases: Vec<Case> =
        (0..300).map(|_| (300, (rng.i32(0..300), rng.i32(0..300)), (0, 0))).collect();
    let board = v1::Board { blocked: vec![square((9, 9))], ..rectangle(320, 320) };
    for request in [batch(&cases), on(board, (1, 2), single_with(EASY, true))] {
        let mut call = OpenCall::sending(&mut stub, request).await;
        call.next().await.unwrap();
        assert_eq!(server.metric("knight_work_reserved_bytes"), 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn health_checks_past_the_limit_on_streams_have_a_limit_too() {
    let server = Server::start(&["--max-streams", "1"]);
    let mut connection = frames::connect(&server.address).await;
    let _unsent =
        [(); 65].map(|()| frames::call(&mut connection, "grpc.health.v1.Health/Check", &[]));
    server.wait_for_metric("grpc_server_started_total", |calls| calls == 65);
    client(&["health", "--addr", &server.address], "").fails(3, "(--max-streams)");
}
