//! What a call costs does not depend on who else is calling. These tests count work, and the
//! benchmarks time the same loads.

use futures_util::future::join_all;
use knight_proto::v1::{SolveOneRequest, SolveRequest};
use knight_tests::{Server, api::*, patiently, wait_until};
use tonic::codec::CompressionEncoding::Gzip;

const SEARCHES: &str = "knight_pool_searches_total";

/// A search of about a million squares.
fn heavy_case() -> SolveOneRequest {
    SolveOneRequest { leaper: Some(leaper((100, 151))), ..one((1000, (0, 0), (999, 999))) }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_of_light_searches_gets_its_share_of_time_beside_heavy_ones() {
    let server = Server::start(&["--workers", "1", "--solver", "search"]);
    let heavy = batch(&vec![(1000, (0, 0), (999, 999)); 10_000]);
    let heavy = SolveRequest { leaper: heavy_case().leaper, ..heavy };
    let _neighbour = OpenCall::sending(&mut server.connect().await, heavy).await;
    server.wait_for_metric(SEARCHES, |searches| searches > 0);

    // Each of these is about a thousandth of a heavy search, so they are worth some ten of those.
    // With a time slice for each side in turn, they would wait for hundreds.
    let light = batch(&vec![(130, (0, 0), (129, 129)); 10_000]);
    let mut stub = server.connect().await;
    let before = server.metric(SEARCHES);
    solve_batch(&mut stub, light).await;
    let heavy_searches = server.metric(SEARCHES) - before - 10_000;
    assert!(heavy_searches <= 60, "{heavy_searches}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_light_call_passes_connections_that_each_loop_on_a_heavy_one() {
    let server = Server::start(&["--workers", "1", "--solver", "search"]);
    for _ in 0..16 {
        let mut stub = server.connect().await;
        tokio::spawn(async move { while stub.solve_one(heavy_case()).await.is_ok() {} });
    }
    server.wait_for_metric(SEARCHES, |searches| searches > 16);

    let (mut stub, mut waits) = (server.connect().await, Vec::new());
    for _ in 0..9 {
        let before = server.metric(SEARCHES);
        patiently(stub.solve_one(one(EASY))).await.unwrap();
        waits.push(server.metric(SEARCHES) - before - 1);
    }
    waits.sort_unstable();
    assert!(waits[4] <= 3, "{waits:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn queued_routes_hold_only_their_requests() {
    // At their longest possible, these routes would need 2 GiB. Their bitboards need 100 MiB.
    let server = Server::start(&["--workers", "2", "--work-budget", "16MiB"]);
    let board = knight_proto::v1::Board { blocked: vec![square((9, 9))], ..rectangle(1000, 1000) };
    let request =
        SolveOneRequest { board: Some(board), with_route: true, ..one((0, (0, 0), (999, 999))) };
    let stub = server.connect().await;
    let calls = (0..400).map(|_| {
        let (mut stub, request) = (stub.clone(), request.clone());
        async move { stub.solve_one(request).await.unwrap().into_inner().route.len() }
    });
    assert_eq!(patiently(join_all(calls)).await, [667; 400]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stream_of_searched_routes_goes_one_at_a_time_if_the_budget_is_too_small_for_more() {
    let server = Server::start(&["--workers", "8", "--work-budget", "4MiB"]);
    // Each takes over half of the budget with its send buffers.
    let route = on(rectangle(1, 50_000), (0, 1), single_with((0, (0, 0), (0, 49_999)), true));
    let responses = solve(&mut server.connect().await, vec![route; 12]).await;
    assert!(responses.into_iter().all(|response| answer(response).route.len() == 50_000));

    let too_long = on(rectangle(1, 99_000), (0, 1), single_with((0, (0, 0), (0, 98_999)), true));
    let status = exchange(&mut server.connect().await, vec![too_long; 2]).await.1;
    assert_status(&status, tonic::Code::ResourceExhausted, "--work-budget");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_is_answered_between_the_rows_of_a_gzipped_map_on_its_connection() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await.send_compressed(Gzip).accept_compressed(Gzip);
    let rows = stub.map_distances(map(4096)).await.unwrap().into_inner();
    tokio::spawn(read_to_end(rows));
    let rows_sent = || server.metric(r#"grpc_server_msg_sent_total{grpc_type="server_stream""#);
    wait_until("the map is being sent", || rows_sent() > 0);

    let mut rows_meanwhile = Vec::new();
    for _ in 0..9 {
        let before = rows_sent();
        patiently(stub.solve_one(one(EASY))).await.unwrap();
        rows_meanwhile.push(rows_sent() - before);
    }
    assert!(rows_sent() < 4096, "the map was over too soon: {rows_meanwhile:?}");
    rows_meanwhile.sort_unstable();
    assert!(rows_meanwhile[4] <= 40, "{rows_meanwhile:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_streams_only_request_is_too_large_if_it_cannot_fit_beside_its_own_board() {
    let server = Server::start(&["--work-budget", "6MiB"]);
    // The bitboard takes 4 MiB, the list of squares 1 MiB, and the request's buffers 2 MB.
    let blocked = (0..130_000).map(|at| square((at % 4000, 200 + at / 4000))).collect();
    let board = knight_proto::v1::Board { blocked, ..rectangle(4096, 4096) };
    let status =
        exchange(&mut server.connect().await, vec![on(board, (1, 2), single(EASY))]).await.1;
    assert_status(&status, tonic::Code::ResourceExhausted, "--work-budget");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_map_is_too_large_if_it_cannot_fit_beside_its_cached_board() {
    // The map takes 4 MB, and the bitboard a quarter of one.
    let server = Server::start(&["--work-budget", "4MB"]);
    let board = knight_proto::v1::Board { blocked: vec![square((9, 9))], ..rectangle(1000, 1000) };
    let request = knight_proto::v1::MapDistancesRequest { board: Some(board), ..map(0) };
    let status = server.connect().await.map_distances(request).await.unwrap_err();
    assert_status(&status, tonic::Code::ResourceExhausted, "--work-budget");
}

#[tokio::test(flavor = "multi_thread")]
async fn in_a_burst_of_maps_every_rejection_comes_before_the_response_headers() {
    let server = Server::start(&["--workers", "1", "--work-budget", "10MiB"]);
    let stub = server.connect().await;
    let calls = (0..8).map(|_| {
        let mut stub = stub.clone();
        async move { stub.map_distances(map(1000)).await }
    });
    let admitted: Vec<_> = patiently(join_all(calls)).await.into_iter().flatten().collect();
    assert!((1..8).contains(&admitted.len()));
    for rows in admitted {
        assert_eq!(read_to_end(rows.into_inner()).await.0.len(), 1000);
    }
}
