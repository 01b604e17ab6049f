//! The knight on open square boards, against the oracle.

use knight_proto::MAX_SIDE;
use knight_tests::{
    Server,
    api::*,
    oracle::{Board, KNIGHT},
};
use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestRunner},
};

pub fn both_modes() -> [Server; 2] {
    ["auto", "search"].map(|mode| Server::start(&["--solver", mode]))
}

/// Every pair of open squares, with the oracle's answers.
pub fn every_pair(board: &Board, leaper: (i32, i32)) -> (Vec<Case>, Vec<i32>) {
    let open = || board.squares().filter(|&square| board.is_open(square));
    let from = |start| {
        let distances = board.distances(leaper, start);
        open().map(move |target| ((board.width, start, target), distances[board.index(target)]))
    };
    open().flat_map(from).unzip()
}

#[tokio::test]
async fn every_pair_on_every_board_up_to_12() {
    for server in both_modes() {
        let mut stub = server.connect().await;
        for side in 1..=12 {
            let (cases, expected) = every_pair(&Board::open(side, side), KNIGHT);
            assert_eq!(solve_batch(&mut stub, batch(&cases)).await.moves, expected, "side {side}");

            let singles = solve(&mut stub, cases.into_iter().map(single).collect()).await;
            assert!(
                singles.into_iter().map(|response| answer(response).moves.unwrap()).eq(expected),
                "side {side}"
            );
        }
    }
}

#[test]
fn random_cases_up_to_300() {
    let (servers, runtime) = (both_modes(), tokio::runtime::Runtime::new().unwrap());
    let stubs = servers.each_ref().map(|server| runtime.block_on(server.connect()));
    let case = (1..=300).prop_flat_map(|side| (Just(side), (0..side, 0..side), (0..side, 0..side)));
    let config = ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(7562),
        failure_persistence: None,
        ..Default::default()
    };

    let agrees = |case @ (side, start, target): Case| {
        let expected = Board::open(side, side).distance(KNIGHT, start, target);
        for stub in &stubs {
            let response = runtime.block_on(stub.clone().solve_one(one(case))).unwrap();
            prop_assert_eq!(response.into_inner().moves, Some(expected));
        }
        Ok(())
    };
    TestRunner::new(config).run(&case, agrees).unwrap();
}

#[tokio::test]
async fn known_values() {
    for server in both_modes() {
        let mut stub = server.connect().await;
        let known = [
            (4, (0, 0), (3, 0)),
            (3, (0, 0), (1, 1)),
            (3, (1, 1), (2, 1)),
            (1, (0, 0), (0, 0)),
            (4096, (0, 0), (4095, 4095)),
        ];
        assert_eq!(solve_batch(&mut stub, batch(&known)).await.moves, [5, -1, -1, 0, 2730]);

        let corners: Vec<Case> = (4..=4096).map(|side| (side, (0, 0), (1, 1))).collect();
        assert_eq!(solve_batch(&mut stub, batch(&corners)).await.moves, vec![4; corners.len()]);
    }
}

#[tokio::test]
async fn the_field_and_the_arithmetic_beyond_it_agree_with_the_oracle() {
    let (server, board) = (Server::start(&[]), Board::open(640, 640));
    for start in [(0, 0), (320, 7)] {
        let cases: Vec<Case> = board.squares().map(|target| (640, start, target)).collect();
        let responses =
            solve(&mut server.connect().await, cases.chunks(65_536).map(batch).collect()).await;
        assert!(
            responses
                .into_iter()
                .flat_map(|response| batch_answer(response).moves)
                .eq(board.distances(KNIGHT, start))
        );
    }
    assert_eq!(server.metric("knight_pool_searches_total"), 0);
}

#[tokio::test]
async fn the_search_agrees_on_both_sides_of_the_fields_edge() {
    let cases: Vec<Case> = (297..=303)
        .flat_map(|dx| (0..=dx).step_by(3).map(move |dy| (310, (3, 3), (3 + dx, 3 + dy))))
        .collect();
    let [auto, search] = both_modes();
    let by_search = solve_batch(&mut search.connect().await, batch(&cases)).await;
    assert_eq!(solve_batch(&mut auto.connect().await, batch(&cases)).await, by_search);
    assert_eq!(search.metric("knight_pool_searches_total"), cases.len() as u64);
}

#[tokio::test]
async fn the_largest_board_does_not_overflow() {
    let (server, last) = (Server::start(&[]), MAX_SIDE - 1);
    let pairs = [
        ((0, 0), (last, last)),
        ((last, 0), (0, 0)),
        ((last, last), (last - 1, last - 1)),
        ((0, 0), (last - 1, last / 2)),
    ];
    let cases = pairs.map(|(start, target)| (MAX_SIDE, start, target));
    let moves = solve_batch(&mut server.connect().await, batch(&cases)).await.moves;
    assert_eq!(moves, [666_666_666, 500_000_001, 4, 499_999_999]);
}

#[tokio::test]
async fn order_holds_when_slow_and_fast_cases_mix() {
    let server = Server::start(&["--solver", "search", "--workers", "4"]);
    // Corner to corner takes two moves for every three squares.
    let sides: Vec<i32> = (0..300)
        .map(|index| if index % 20 == 0 { 1000 - 3 * index } else { 4 + 3 * (index % 7) })
        .collect();
    let cases: Vec<Case> = sides.iter().map(|&side| (side, (0, 0), (side - 1, side - 1))).collect();
    let expected: Vec<i32> = sides.iter().map(|side| (side - 1) / 3 * 2).collect();
    let mut stub = server.connect().await;

    assert_eq!(solve_batch(&mut stub, batch(&cases)).await.moves, expected);
    let requests =
        (1..).zip(cases).map(|(id, case)| knight_proto::v1::SolveRequest { id, ..single(case) });
    let responses = solve(&mut stub, requests.collect()).await;
    assert!(
        responses
            .into_iter()
            .map(|response| (response.id, answer(response).moves.unwrap()))
            .eq((1..).zip(expected))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn one_batch_or_one_stream_of_singles_keeps_every_worker_busy() {
    for requests in [vec![heavy_batch()], vec![long_search(); 3]] {
        let server = Server::start(&["--workers", "3"]);
        let call = OpenCall::start(&mut server.connect().await).await.unwrap();
        for request in requests {
            call.requests.send(request).unwrap();
        }
        server.wait_for_metric("knight_pool_busy_workers", |busy| busy == 3);
    }
}
