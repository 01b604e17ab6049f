//! `SolveBatch`: a batch of `Solve`, in one plain call.

use knight_proto::v1::{SolveBatchRequest, SolveRequest};
use knight_tests::{api::*, frames, oracle::Board, patiently};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use super::Server;

const METHOD: &str = "knight.v1.KnightService/SolveBatch";

/// From one corner to every third square of a board with a blocked square in every seven.
fn from_one_square() -> SolveRequest {
    let board =
        Board { width: 200, height: 200, blocked: (0..40_000).map(|at| at % 7 == 3).collect() };
    let cases: Vec<Case> = board.squares().step_by(3).map(|target| (0, (0, 0), target)).collect();
    on(with_bitmap(&board), (1, 2), batch(&cases))
}

#[tokio::test(flavor = "multi_thread")]
async fn it_answers_as_a_stream_does() {
    let server = Server::start(&["--max-search-area", "40000"]);
    let mut stub = server.connect().await;
    let mixed = [EASY, (3, (0, 0), (1, 1)), (8, (0, 0), (8, 0)), (0, (0, 0), (0, 0))];
    let answer = stub.solve_batch(plain(batch(&mixed))).await.unwrap().into_inner().batch.unwrap();
    assert_eq!((&answer.moves[..], answer.errors.len()), (&[5, -1, -2, -2][..], 2));

    let too_large = on(rectangle(3, 20_000), (1, 2), batch(&[(0, (0, 0), (2, 19_999))]));
    let camel = SolveRequest { leaper: Some(leaper((1, 3))), ..batch(&[(8, (0, 0), (2, 6))]) };
    for request in [batch(&mixed), batch(&[]), from_one_square(), too_large, camel] {
        let response = patiently(stub.solve_batch(plain(request.clone()))).await.unwrap();
        assert!(response.into_inner().batch == Some(solve_batch(&mut stub, request).await));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn calls_with_one_start_come_to_share_a_map() {
    let server = Server::start(&[]);
    let (mut stub, mut cases) = (server.connect().await, 0);
    while server.metric("knight_flood_answers_total") == 0 {
        assert!(server.metric("knight_board_cache_hits_total") < 100, "no map was built");
        let response = patiently(stub.solve_batch(plain(from_one_square()))).await;
        cases += response.unwrap().into_inner().batch.unwrap().moves.len() as u64;
    }
    assert_eq!(server.metric("knight_cases_total"), cases);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_malformed_request_names_its_field() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    let mut uneven = plain(batch(&[EASY]));
    uneven.batch.as_mut().unwrap().target_y.clear();
    for (request, field) in [
        (SolveBatchRequest::default(), "batch"),
        (uneven, "batch"),
        (SolveBatchRequest { leaper: Some(leaper((0, 0))), ..plain(batch(&[EASY])) }, "leaper"),
        (SolveBatchRequest { board: Some(rectangle(8, 8)), ..plain(batch(&[EASY])) }, "size"),
    ] {
        let status = stub.solve_batch(request).await.unwrap_err();
        assert_eq!(status.code(), Code::InvalidArgument, "{status:?}");
        let named = &status.get_details_bad_request().unwrap().field_violations[0].field;
        assert!(named.contains(field), "{named}");
    }
}

/// Stock libraries retry no call whose response has begun.
#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_comes_with_no_headers_before_it() {
    let server = Server::start(&["--max-batch-cases", "2", "--max-streams", "1"]);
    let mut connection = frames::connect(&server.address).await;
    let mut refusal = async |cases: &[Case]| {
        let (response, mut stream) = frames::call(&mut connection, METHOD, &[]);
        stream.send_data(frames::encode(&plain(batch(cases))), true).unwrap();
        Status::from_header_map(patiently(response).await.unwrap().headers()).unwrap()
    };
    assert_status(&refusal(&[EASY; 3]).await, Code::ResourceExhausted, "--max-batch-cases");
    server.wait_for_metric("knight_open_streams", |open| open == 0);
    let _occupant = OpenCall::start(&mut server.connect().await).await.unwrap();
    assert_status(&refusal(&[EASY]).await, Code::Unavailable, "--max-streams");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_cancel_stops_its_work() {
    let server = Server::start(ALWAYS_SEARCH);
    let mut stub = server.connect().await;
    let call = tokio::spawn(async move { stub.solve_batch(plain(heavy_batch())).await });
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting > 0);
    call.abort();
    server.wait_for_metric("knight_pool_queue_depth", |waiting| waiting == 0);
    server.wait_until_calls_hold_nothing();
    assert!(server.metric("knight_pool_searches_total") < 30_000);
}
