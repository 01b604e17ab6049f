//! Each limit refuses with a status that names it, and the server goes on.

use knight_proto::v1;
use knight_tests::{api::*, client, generated};
use tonic::{Code, codec::CompressionEncoding::Gzip};

use super::Server;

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
async fn a_message_may_be_exactly_as_large_as_the_limit() {
    let request = batch(&vec![EASY; 3000]);
    let length = prost::Message::encoded_len(&request);
    for (most, code) in [(length, Code::Ok), (length - 1, Code::ResourceExhausted)] {
        let server = Server::start(&["--max-message-size", &most.to_string()]);
        for mut stub in [server.connect().await, server.connect().await.send_compressed(Gzip)] {
            assert_eq!(exchange(&mut stub, vec![request.clone()]).await.1.code(), code);
        }
    }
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
fn the_client_finds_a_limit_on_batches_or_can_be_told_of_it() {
    let (server, input) = (Server::start(&["--max-batch-cases", "10"]), generated(100, &[]));
    let told = client(&["--addr", &server.address, "--max-batch-cases", "10"], &input).ok();
    assert_eq!(told.lines().count(), 100);
    assert_eq!(server.metric("grpc_server_started_total"), 1, "nothing was refused");
    assert_eq!(client(&["--addr", &server.address], &input).ok(), told);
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

    calls.pop();
    server.wait_for_metric("knight_open_streams", |open| open == 1);
    stub.solve_one(one(EASY)).await.unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn waiting_for_an_answer_is_not_idling() {
    let server = Server::start(&["--idle-timeout", "500ms", "--solver", "search"]);
    let mut stub = server.connect().await;
    let busy = OpenCall::sending(&mut stub, heavy_batch()).await;
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy > 0);

    // This call starts later, so by its end the first has gone longer without a request.
    let idle = OpenCall::start(&mut stub).await.unwrap().next().await.unwrap_err();
    assert_status(&idle, Code::Unavailable, "500ms (--idle-timeout)");
    let counted_at_once = single((8, (9, 9), (0, 0)));
    busy.requests.send(counted_at_once).unwrap();
    server.wait_for_metric("knight_cases_total", |cases| cases == 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_work_budget() {
    let server = Server::start(&["--work-budget", "12MiB", "--solver", "search"]);
    let mut stub = server.connect().await;

    // A batch that is being searched keeps its 6.5 MB.
    let busy = OpenCall::sending(&mut stub, heavy_batch()).await;
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy > 0);
    let refusal = stub.map_distances(map(1400)).await.unwrap_err();
    assert_status(&refusal, Code::Unavailable, "in use (--work-budget)");
    let refusal = stub.map_distances(map(2100)).await.unwrap_err();
    assert_status(&refusal, Code::ResourceExhausted, "(--work-budget)");
    let refusal = exchange(&mut stub, vec![heavy_batch()]).await.1;
    assert_status(&refusal, Code::Unavailable, "(--work-budget)");
    solve(&mut stub, vec![batch(&vec![EASY; 2000]); 4]).await;
    assert!(server.metric("knight_work_reserved_bytes") <= 12 << 20);

    drop(busy);
    server.wait_until_calls_hold_nothing();
    stub.map_distances(map(1400)).await.unwrap();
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
        let cached = server.metric("knight_board_cache_bytes");
        assert_eq!(server.metric("knight_work_reserved_bytes"), cached);
    }
}
