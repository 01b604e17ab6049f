//! Work stops when nobody wants it, and one caller's trouble is not another's.

use knight_proto::v1::{MapDistancesRequest, SolveOneRequest};
use knight_tests::{Client, api::*, frames, generated, wait_until};
use tokio::task::JoinSet;
use tonic::Code;

use super::Server;

const BUSY: &str = "knight_pool_busy_workers";
const SEARCHES: &str = "knight_pool_searches_total";
const TRIES: u32 = 5;

fn wait_for_work(server: &Server) {
    server.wait_for_metric(BUSY, |busy| busy > 0);
}

/// Waits for the pool to stop, and returns how many searches it had finished.
fn searches_once_idle(server: &Server) -> u64 {
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting == 0);
    server.wait_for_metric(BUSY, |busy| busy == 0);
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

/// Cancels a call during its one search, which must then never finish. A quick search may be over
/// before the cancel comes, so there are several tries. A server that cannot stop fails them all.
async fn assert_stops_midway<T>(start: impl AsyncFn(Stub) -> T) {
    for _ in 0..TRIES {
        let server = Server::start(ALWAYS_SEARCH);
        let call = start(server.connect().await).await;
        wait_until("the search has begun", || server.metric(BUSY) + server.metric(SEARCHES) > 0);
        drop(call);
        if searches_once_idle(&server) == 0 {
            return;
        }
    }
    panic!("the search always ran to its end");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_stops_a_large_batch() {
    let server = Server::start(ALWAYS_SEARCH);
    let call = OpenCall::sending(&mut server.connect().await, heavy_batch()).await;
    wait_for_work(&server);
    drop(call);
    assert!(searches_once_idle(&server) <= 5000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_stops_one_long_search_of_any_method() {
    assert_stops_midway(async |mut stub| OpenCall::sending(&mut stub, long_search()).await).await;
    assert_stops_midway(async |mut stub| {
        let mut call = JoinSet::new();
        call.spawn(async move { stub.map_distances(long_map()).await });
        call
    })
    .await;
    assert_stops_midway(async |mut stub| {
        let MapDistancesRequest { board, leaper, .. } = long_map();
        let request = SolveOneRequest { board, leaper, ..one((0, (0, 0), (0, (1 << 24) - 1))) };
        let mut call = JoinSet::new();
        call.spawn(async move { stub.solve_one(request).await });
        call
    })
    .await;
}

#[test]
fn a_disconnect_stops_the_work() {
    let server = Server::start(ALWAYS_SEARCH);
    let input = generated(2000, &["--kind", "worst", "--max-size", "2000"]);
    let client = Client::start(&["--addr", &server.address, "--leaper", "0,1"]).feed(input);
    wait_for_work(&server);
    drop(client);
    assert!(searches_once_idle(&server) < 1000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_ends_a_stream_midway_and_stops_its_work() {
    for requests in [vec![single(EASY)], vec![single(EASY), heavy_batch()]] {
        let server = Server::start(ALWAYS_SEARCH);
        let mut connection = frames::connect(&server.address).await;
        let (response, mut stream) = frames::call(
            &mut connection,
            "knight.v1.KnightService/Solve",
            &[("grpc-timeout", "2S")],
        );
        for request in requests {
            stream.send_data(frames::encode(&request), false).unwrap();
        }
        let (body, status) = frames::read_to_status(response).await;
        assert_eq!((frames::decode(&body).count(), status.code()), (1, Code::DeadlineExceeded));
        assert!(searches_once_idle(&server) < 60_000);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deadline_stops_one_long_search() {
    // A quicker machine needs a shorter deadline.
    for microseconds in (0..TRIES).map(|halvings| 20_000 >> halvings) {
        let server = Server::start(ALWAYS_SEARCH);
        let mut connection = frames::connect(&server.address).await;
        let deadline = ("grpc-timeout", &*format!("{microseconds}u"));
        let (response, mut stream) =
            frames::call(&mut connection, "knight.v1.KnightService/MapDistances", &[deadline]);
        stream.send_data(frames::encode(&long_map()), true).unwrap();
        // Stock tonic has a timer of its own for the response's headers, which says `CANCELLED`.
        let code = frames::read_to_status(response).await.1.code();
        assert!(code == Code::DeadlineExceeded || (code == Code::Cancelled && super::IS_MOUNTED));
        if searches_once_idle(&server) == 0 {
            return;
        }
    }
    panic!("the search always ran to its end");
}

#[tokio::test(flavor = "multi_thread")]
async fn many_heavy_batches_delay_another_caller_by_about_one_search() {
    let server = Server::start(&["--workers", "1", "--solver", "search"]);
    let (mut heavy_caller, mut other, mut heavy_calls) =
        (server.connect().await, server.connect().await, Vec::new());
    for _ in 0..16 {
        heavy_calls.push(OpenCall::sending(&mut heavy_caller, heavy_batch()).await);
    }
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting > 15 * 60_000);
    let started = server.metric(SEARCHES);
    server.wait_for_metric(SEARCHES, |searches| searches > started + 16);

    assert!(usual_wait(&server, &mut other).await <= 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn many_calls_on_one_connection_get_one_share_of_the_pool() {
    let server = Server::start(&["--workers", "1", "--solver", "search"]);
    let (heavy_caller, mut other) = (server.connect().await, server.connect().await);
    let request =
        SolveOneRequest { leaper: Some(leaper((0, 1))), ..one((1500, (0, 0), (1499, 1499))) };
    for _ in 0..500 {
        let (mut stub, request) = (heavy_caller.clone(), request.clone());
        tokio::spawn(async move { while stub.solve_one(request.clone()).await.is_ok() {} });
    }
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting > 150);
    assert!(usual_wait(&server, &mut other).await <= 10);
}

/// The median number of searches that end while a small one is answered. It includes that one, and
/// whatever ends while the count is being fetched.
async fn usual_wait(server: &Server, stub: &mut Stub) -> u64 {
    let mut waits = Vec::new();
    for _ in 0..9 {
        let before = server.metric(SEARCHES);
        let answer = stub.solve_one(one((4, (0, 0), (3, 0)))).await.unwrap();
        assert_eq!(answer.into_inner().moves, Some(5));
        waits.push(server.metric(SEARCHES) - before);
    }
    waits.sort_unstable();
    waits[4]
}
