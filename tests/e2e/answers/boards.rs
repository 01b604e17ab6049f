//! Rectangles, blocked squares, other leapers, routes and maps, against the oracle.

use fastrand::Rng;
use knight_proto::{
    MAX_SIDE,
    v1::{self, ErrorCode, MapDistancesRequest},
};
use knight_tests::{
    Server,
    api::*,
    oracle::{Board, KNIGHT, Xy, moves},
};
use prost::Message;

use super::open_boards::{both_modes, every_pair};

const LEAPERS: [Xy; 10] =
    [KNIGHT, (0, 1), (1, 1), (0, 2), (3, 1), (2, 3), (2, 2), (1, 8), (7, 9), (16, 17)];

#[track_caller]
fn assert_route(
    answer: &v1::Answer,
    is_open: impl Fn(Xy) -> bool,
    leaper: Xy,
    (_, start, target): Case,
    expected: i32,
) {
    let route: Vec<Xy> = answer.route.iter().map(|square| (square.x, square.y)).collect();
    assert_eq!((answer.moves, route.len() as i32), (Some(expected), expected + 1));
    assert!(route.is_empty() || (route[0], route[route.len() - 1]) == (start, target));
    assert!(route.iter().all(|&square| is_open(square)));
    assert!(
        route
            .windows(2)
            .all(|step| moves(leaper).contains(&(step[1].0 - step[0].0, step[1].1 - step[0].1)))
    );
}

async fn assert_routes(
    stub: &mut Stub,
    board: &Board,
    leaper: Xy,
    cases: &[Case],
    expected: &[i32],
) {
    let requests =
        cases.iter().map(|&case| on(with_bitmap(board), leaper, single_with(case, true))).collect();
    for ((response, &case), &expected) in
        solve(stub, requests).await.into_iter().zip(cases).zip(expected)
    {
        assert_route(&answer(response), |square| board.is_open(square), leaper, case, expected);
    }
}

async fn map(
    stub: &mut Stub,
    board: v1::Board,
    piece: Xy,
    start: Xy,
) -> Vec<v1::MapDistancesResponse> {
    let request = MapDistancesRequest {
        size: 0,
        start: Some(square(start)),
        board: Some(board),
        leaper: Some(leaper(piece)),
    };
    let (rows, status) = read_to_end(stub.map_distances(request).await.unwrap().into_inner()).await;
    assert_status(&status, tonic::Code::Ok, "");
    rows
}

#[tokio::test]
async fn every_pair_on_every_rectangle_up_to_9x9() {
    for server in both_modes() {
        let mut stub = server.connect().await;
        for (width, height) in (1..=9).flat_map(|width| (1..=9).map(move |height| (width, height)))
        {
            for leaper in &LEAPERS[..8] {
                let (cases, expected) = every_pair(&Board::open(width, height), *leaper);
                let answer =
                    solve_batch(&mut stub, on(rectangle(width, height), *leaper, batch(&cases)))
                        .await;
                assert_eq!(answer.moves, expected, "{leaper:?} on {width}x{height}");
            }
        }
    }
}

#[tokio::test]
async fn every_route_on_small_open_boards_is_legal_and_shortest() {
    for server in both_modes() {
        let mut stub = server.connect().await;
        for (width, height) in [(1, 1), (2, 9), (3, 4), (4, 4), (5, 5), (5, 9), (7, 6)] {
            let board = Board::open(width, height);
            let (cases, expected) = every_pair(&board, KNIGHT);
            assert_routes(&mut stub, &board, KNIGHT, &cases, &expected).await;
        }
    }
}

#[tokio::test]
async fn long_narrow_open_boards() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    for (width, height) in (1..=6).flat_map(|narrow| [(narrow, 700), (700, narrow)]) {
        let board = Board::open(width, height);
        for start in board.squares().filter(|&(x, y)| x < 6 && y < 6) {
            let cases: Vec<Case> = board
                .squares()
                .step_by(if width.min(height) < 5 { 97 } else { 1 })
                .map(|target| (0, start, target))
                .collect();
            let distances = board.distances(KNIGHT, start);
            let answer =
                solve_batch(&mut stub, on(rectangle(width, height), KNIGHT, batch(&cases))).await;
            assert!(
                answer
                    .moves
                    .into_iter()
                    .eq(cases.iter().map(|case| distances[board.index(case.2)])),
                "{width}x{height}"
            );
        }
    }
}

#[tokio::test]
async fn random_blocked_boards_across_tile_and_word_boundaries() {
    const SIDES: [i32; 14] = [3, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 127, 129];
    let mut rng = Rng::with_seed(7562);
    for server in both_modes() {
        let mut stub = server.connect().await;
        for round in 0..400 {
            let [width, height] = [(); 2].map(|()| rng.choice(SIDES).unwrap());
            let mut board = Board::scattered(
                width,
                height,
                rng.choice([0.02, 0.2, 0.4, 0.6]).unwrap(),
                &mut rng,
            );
            board.blocked[0] = false;
            let leaper = if rng.bool() { KNIGHT } else { rng.choice(LEAPERS).unwrap() };
            let start = board.random_open_square(&mut rng);
            let distances = board.distances(leaper, start);
            let cases: Vec<Case> =
                (0..40).map(|_| (0, start, board.random_open_square(&mut rng))).collect();
            let expected: Vec<i32> =
                cases.iter().map(|case| distances[board.index(case.2)]).collect();
            let sent = if rng.bool() { with_bitmap(&board) } else { with_list(&board) };

            assert_eq!(
                solve_batch(&mut stub, on(sent.clone(), leaper, batch(&cases))).await.moves,
                expected,
                "round {round}"
            );
            assert_routes(&mut stub, &board, leaper, &cases[..5], &expected).await;
            let rows = map(&mut stub, sent, leaper, start).await;
            assert!(rows.iter().map(|row| (row.y, row.x)).eq((0..height).map(|y| (y, 0))));
            assert!(rows.into_iter().flat_map(|row| row.moves).eq(distances), "round {round}");
        }
    }
}

#[tokio::test]
async fn a_long_winding_corridor() {
    let (server, board) = (Server::start(&[]), Board::winding(598));
    let case = (0, (0, 0), (300, 597));
    let expected = board.distance(KNIGHT, case.1, case.2);
    assert!(expected > 25_000);
    let mut stub = server.connect().await;
    assert_eq!(
        solve_single(&mut stub, on(with_bitmap(&board), KNIGHT, single(case))).await.moves,
        Some(expected)
    );
    assert_routes(&mut stub, &board, KNIGHT, &[case], &[expected]).await;
}

#[tokio::test]
async fn published_values_for_leapers_on_5x5() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    for (leaper, expected) in [
        ((1, 1), 4),
        ((1, 2), 4),
        ((1, 3), 2),
        ((1, 4), 8),
        ((2, 2), 2),
        ((3, 3), -1),
        ((-1, -2), -1),
    ] {
        let answer =
            solve_single(&mut stub, on(rectangle(5, 5), leaper, single((0, (0, 0), (4, 4))))).await;
        assert_eq!(answer.moves, Some(expected), "{leaper:?}");
    }
}

#[tokio::test]
async fn the_longest_route_fits_a_response_and_a_longer_one_is_a_bad_case() {
    let (server, last) = (Server::start(&[]), MAX_SIDE - 1);
    let mut stub = server.connect().await;
    let longest = (MAX_SIDE, (last, last), (last - 200_000, last));
    let found = solve_single(&mut stub, single_with(longest, true)).await;
    assert_route(&found, |(x, y)| x <= last && y <= last, KNIGHT, longest, 100_000);
    assert!(found.encoded_len() < 4 << 20);

    let by_search = on(rectangle(1, 100_002), (0, 1), single_with((0, (0, 0), (0, 100_001)), true));
    for request in [single_with((MAX_SIDE, (0, 0), (last, 0)), true), by_search] {
        let error = solve_single(&mut stub, request).await.error.unwrap();
        assert!(
            error.code() == ErrorCode::RouteOverLimit && error.message.contains("100000"),
            "{error:?}"
        );
    }
}

#[tokio::test]
async fn a_very_wide_row_of_a_map_comes_in_pieces() {
    let server = Server::start(&[]);
    let rows = map(&mut server.connect().await, rectangle(70_000, 2), (0, 1), (0, 0)).await;
    let shape: Vec<_> =
        rows.iter().map(|row| (row.y, row.x, row.moves.len(), row.moves[0])).collect();
    assert_eq!(
        shape,
        [
            (0, 0, 65_536, 0),
            (0, 65_536, 4464, 65_536),
            (1, 0, 65_536, 1),
            (1, 65_536, 4464, 65_537)
        ]
    );
}
