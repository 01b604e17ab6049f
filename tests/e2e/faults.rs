//! Work stops when nobody wants it, and one caller's trouble is not another's.

use std::{net::TcpStream, time::Duration};

use futures_util::{StreamExt, stream};
use knight_proto::v1::{MapDistancesRequest, SolveOneRequest};
use knight_tests::{Client, Server, api::*, binary, command, frames, generated};
use tonic::{Code, Request};

const SEARCHES: &str = "knight_pool_searches_total";

fn wait_for_work(server: &Server) {
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy > 0);
}

/// Waits for the pool to stop, and returns how many searches it had finished.
fn searches_once_idle(server: &Server) -> u64 {
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting == 0);
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy == 0);
    server.metric(SEARCHES)
}

fn long_map() -> MapDistancesRequest {
    let search = long_search();
    MapDistancesRequest {
        size: 0,
        start: Some(square((0, 0))),
        board: search.board,
        leaper: search.leaper,
    }
}

fn with_deadline<T>(message: T) -> Request<T> {
    let mut request = Request::new(message);
    request.set_timeout(Duration::from_millis(300));
    request
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_stops_a_large_batch_or_one_long_search() {
    for (request, most) in [(heavy_batch(), 5000), (long_search(), 0)] {
        let server = Server::start(&[]);
        let mut stub = server.connect().await;
        let call = OpenCall::sending(&mut stub, request).await;
        wait_for_work(&server);
        drop(call);
        assert!(searches_once_idle(&server) <= most);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_stops_a_map_or_a_unary_call() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    let rows = stub.map_distances(long_map()).await.unwrap();
    wait_for_work(&server);
    drop(rows);
    assert_eq!(searches_once_idle(&server), 0);

    let MapDistancesRequest { board, leaper, .. } = long_map();
    let request = SolveOneRequest { board, leaper, ..one((0, (0, 0), (0, (1 << 24) - 1))) };
    let call = tokio::spawn(async move { stub.solve_one(request).await });
    wait_for_work(&server);
    call.abort();
    assert_eq!(searches_once_idle(&server), 0);
}

#[test]
fn a_disconnect_stops_the_work() {
    let server = Server::start(&[]);
    let input = generated(2000, &["--kind", "worst", "--max-size", "2000"]);
    let client = Client::start(&["--addr", &server.address, "--leaper", "0,1"]).feed(input);
    wait_for_work(&server);
    drop(client);
    assert!(searches_once_idle(&server) < 1000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_ends_a_stream_midway_and_stops_its_work() {
    for (requests, most) in [(vec![], 0), (vec![heavy_batch()], 5000), (vec![long_search()], 0)] {
        let server = Server::start(&[]);
        let requests =
            stream::iter([single(EASY)]).chain(stream::iter(requests)).chain(stream::pending());
        let responses = server.connect().await.solve(with_deadline(requests)).await.unwrap();
        let (responses, status) = read_to_end(responses.into_inner()).await;
        assert_eq!((responses.len(), status.code()), (1, Code::DeadlineExceeded));
        assert!(searches_once_idle(&server) <= most);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_ends_a_map() {
    let server = Server::start(&[]);
    let rows = server.connect().await.map_distances(with_deadline(long_map())).await.unwrap();
    assert_eq!(read_to_end(rows.into_inner()).await.1.code(), Code::DeadlineExceeded);
    assert_eq!(searches_once_idle(&server), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_ends_a_call_whose_caller_does_not_read() {
    let server = Server::start(&[]);
    let mut connection = frames::connect(&server.address).await;
    let (_unread, mut stream) = frames::call(
        &mut connection,
        "knight.v1.KnightService/MapDistances",
        &[("grpc-timeout", "500m")],
    );
    let request =
        MapDistancesRequest { size: 500, start: Some(square((0, 0))), ..Default::default() };
    stream.send_data(frames::encode(&request), true).unwrap();

    server.wait_for_metric("grpc_server_handled_total", |calls| calls == 1);
    server.wait_for_metric("knight_open_streams", |open| open == 0);
    assert!(server.get("/metrics").contains("grpc_code=\"DeadlineExceeded\""));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reflection_call_that_is_cut_off_gives_its_place_back() {
    let server = Server::start(&[]);
    for disconnects in [false, true] {
        let socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
        let (mut connection, driver) = h2::client::handshake(socket).await.unwrap();
        let driver = tokio::spawn(driver);
        let method = "grpc.reflection.v1.ServerReflection/ServerReflectionInfo";
        let (_response, mut stream) = frames::call(&mut connection, method, &[]);
        server.wait_for_metric("knight_open_streams", |open| open == 1);
        if disconnects {
            driver.abort();
        } else {
            stream.send_reset(h2::Reason::CANCEL);
        }
        server.wait_for_metric("knight_open_streams", |open| open == 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flood_of_heavy_batches_delays_another_caller_by_about_one_search() {
    let server = Server::start(&["--workers", "1"]);
    let (mut flooder, mut other, mut flood) =
        (server.connect().await, server.connect().await, Vec::new());
    for _ in 0..16 {
        flood.push(OpenCall::sending(&mut flooder, heavy_batch()).await);
    }
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting > 15 * 60_000);
    let started = server.metric(SEARCHES);
    server.wait_for_metric(SEARCHES, |searches| searches > started + 16);

    // The count includes the case itself, and whatever ends while the count is being fetched.
    let mut waits = Vec::new();
    for _ in 0..9 {
        let before = server.metric(SEARCHES);
        assert_eq!(
            other.solve_one(one((4, (0, 0), (3, 0)))).await.unwrap().into_inner().moves,
            Some(5)
        );
        waits.push(server.metric(SEARCHES) - before);
    }
    waits.sort_unstable();
    assert!(waits[4] <= 4, "{waits:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn running_out_of_descriptors_neither_spins_nor_kills_the_server() {
    let server = Server::spawn(
        command("sh").args(["-c", "ulimit -n 40 && exec \"$0\""]).arg(binary("knight-server")),
    );
    let mut early = server.connect().await;
    early.solve_one(one(EASY)).await.unwrap();

    let crowd: Vec<_> = (0..60).map(|_| TcpStream::connect(&server.address).unwrap()).collect();
    let pauses: Vec<_> = (0..4)
        .map(|_| server.logs_until("cannot accept").pop().unwrap()["pause"].clone())
        .collect();
    assert_eq!(pauses, ["5ms", "10ms", "20ms", "40ms"]);
    early.solve_one(one(EASY)).await.unwrap();

    drop(crowd);
    server.connect().await.solve_one(one(EASY)).await.unwrap();
    assert!(server.metric("knight_accept_errors_total") < 100);
}
