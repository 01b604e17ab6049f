//! A stream remembers its board, its cases share their searches, and its answers share its memory.

use std::{fmt::Write, fs, time::Duration};

use fastrand::Rng;
use knight_proto::v1::{self, SolveRequest};
use knight_tests::{
    Relay, Server,
    api::*,
    client, layouts,
    oracle::{Board, KNIGHT, Xy},
    wait_until,
};
use tonic::Code;
use tonic_types::StatusExt;

const MAPS_BUILT: &str = "knight_floods_total";
const CACHE_HITS: &str = "knight_flood_answers_total";

/// Cases with one start on a board of rooms, and their answers.
fn from_one_start(side: i32, count: usize) -> (Board, Vec<Case>, Vec<i32>) {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(side, &mut rng);
    let start = (side / 40 * 20, side / 40 * 20);
    let distances = board.distances(KNIGHT, start);
    let targets: Vec<Xy> = (0..count).map(|_| board.random_open_square(&mut rng)).collect();
    let expected = targets.iter().map(|&target| distances[board.index(target)]).collect();
    (board, targets.into_iter().map(|target| (0, start, target)).collect(), expected)
}

#[tokio::test]
async fn same_board_stands_for_the_board_and_piece_of_the_request_before() {
    let server = Server::start(&[]);
    let case = (0, (0, 0), (4, 4));
    let walled = v1::Board { blocked: vec![square((1, 2)), square((2, 1))], ..rectangle(5, 5) };
    let requests = vec![
        on(rectangle(5, 5), (1, 4), single(case)),
        on_same_board(single(case)),
        on(walled, KNIGHT, batch(&[case])),
        on_same_board(single(case)),
        on_same_board(single((0, (1, 2), (0, 0)))),
        on(rectangle(5, 5), KNIGHT, single(case)),
        on_same_board(single(case)),
        single(EASY),
    ];
    let mut responses = solve(&mut server.connect().await, requests).await;
    let remembered: Vec<bool> = responses.iter().map(|it| it.board_remembered).collect();
    assert_eq!(remembered, [true, true, true, true, true, true, true, false]);
    assert_eq!(batch_answer(responses.remove(2)).moves, [-1]);
    let moves: Vec<i32> = responses.into_iter().map(|it| answer(it).moves()).collect();
    assert_eq!(moves, [8, 8, -1, -2, 4, 4, 5]);
}

#[tokio::test]
async fn same_board_is_malformed_with_no_board_before_it_or_with_one_beside_it() {
    let server = Server::start(&[]);
    let mut stub = server.connect().await;
    let (first, again) = (on(rectangle(8, 8), KNIGHT, single(EASY)), on_same_board(single(EASY)));
    for (requests, field) in [
        (vec![first.clone(), single(EASY), again.clone()], "same_board"),
        (vec![first.clone(), SolveRequest { same_board: true, ..first.clone() }], "board"),
        (vec![first.clone(), SolveRequest { leaper: first.leaper, ..again.clone() }], "leaper"),
        (vec![first, SolveRequest { same_board: true, ..single(EASY) }], "single.size"),
        // It does not reach back to another stream, even on the same connection.
        (vec![again], "same_board"),
    ] {
        let owed = requests.len() - 1;
        let (responses, status) = exchange(&mut stub, requests).await;
        assert_eq!((responses.len(), status.code()), (owed, Code::InvalidArgument));
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field);
    }
}

#[tokio::test]
async fn one_map_serves_a_whole_stream_unless_shortcuts_are_off() {
    let (board, cases, expected) = from_one_start(200, 300);
    let with_board = |case: Case| on(with_bitmap(&board), KNIGHT, single(case));
    for (solver, sends_again) in [("auto", false), ("auto", true), ("search", false)] {
        let server = Server::start(&["--solver", solver, "--workers", "1"]);
        let mut call = OpenCall::start(&mut server.connect().await).await.unwrap();
        for (index, (&case, &moves)) in cases.iter().zip(&expected).enumerate() {
            let is_whole = index == 0 || sends_again;
            let request = if is_whole { with_board(case) } else { on_same_board(single(case)) };
            call.requests.send(request).unwrap();
            assert_eq!(answer(call.next().await.unwrap()).moves(), moves);
        }
        let (maps, answers) = (server.metric(MAPS_BUILT), server.metric(CACHE_HITS));
        match solver {
            "auto" => assert!((1..=3).contains(&maps) && answers > 200, "{maps}, {answers}"),
            _ => assert_eq!((maps, answers), (0, 0)),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn many_workers_share_a_board_that_is_paid_for_once() {
    let (board, cases, expected) = from_one_start(1500, 200);
    // A bitboard for each worker would take 36 MB.
    let server = Server::start(&["--workers", "64", "--work-budget", "8MiB"]);
    let request = |(at, &case): (usize, &Case)| match at {
        0 | 1 => on(with_bitmap(&board), KNIGHT, single(case)),
        _ => on_same_board(single(case)),
    };
    let requests = cases.iter().enumerate().map(request).collect();
    let responses = solve(&mut server.connect().await, requests).await;
    assert!(responses.into_iter().map(|it| answer(it).moves()).eq(expected));
    assert_eq!(server.metric("knight_board_cache_misses_total"), 1);
}

#[tokio::test]
async fn one_board_or_piece_never_answers_for_another() {
    let (server, (board, cases, expected)) = (Server::start(&[]), from_one_start(200, 300));
    let distances = board.distances((2, 3), cases[0].1);
    let by_zebra: Vec<i32> = cases.iter().map(|case| distances[board.index(case.2)]).collect();
    let distances = Board::open(200, 200).distances((2, 3), cases[0].1);
    let when_open: Vec<i32> = cases.iter().map(|case| distances[board.index(case.2)]).collect();
    let requests = vec![
        on(with_bitmap(&board), KNIGHT, batch(&cases)),
        on(with_bitmap(&board), (2, 3), batch(&cases)),
        on(rectangle(200, 200), (2, 3), batch(&cases)),
    ];
    let responses = solve(&mut server.connect().await, requests).await;
    let moves: Vec<_> = responses.into_iter().map(|it| batch_answer(it).moves).collect();
    assert_eq!(moves, [expected, by_zebra, when_open]);
    assert_eq!(server.metric("knight_board_cache_boards"), 3);
}

#[tokio::test]
async fn a_batch_from_one_start_needs_no_map_and_no_memory_for_one() {
    let (board, cases, expected) = from_one_start(1000, 2000);
    let request = on(with_bitmap(&board), KNIGHT, batch(&cases));
    for budget in ["2MiB", "512MiB"] {
        let server = Server::start(&["--work-budget", budget]);
        assert_eq!(solve_batch(&mut server.connect().await, request.clone()).await.moves, expected);
        assert!(
            server.metric(MAPS_BUILT) == 0 && server.metric("knight_board_cache_bytes") < 500_000
        );
    }
}

#[tokio::test]
async fn a_route_that_is_too_long_is_a_bad_case_on_any_budget() {
    let server = Server::start(&["--work-budget", "4MiB"]);
    let route = single_with((1_000_000_000, (0, 0), (999_999_999, 999_999_999)), true);
    let mut responses = solve(&mut server.connect().await, vec![route, single(EASY)]).await;
    let error = answer(responses.remove(0)).error.unwrap();
    assert_eq!(error.code(), v1::ErrorCode::RouteOverLimit);
}

#[tokio::test]
async fn bad_cases_do_not_count_as_searches() {
    let server = Server::start(&[]);
    let board = v1::Board { blocked: vec![square((7, 0))], ..rectangle(8, 8) };
    let (good, blocked, outside) = ((0, (0, 0), (7, 7)), EASY, (0, (0, 0), (8, 8)));
    let requests = vec![
        on(board, KNIGHT, single(blocked)),
        on_same_board(single_with(blocked, true)),
        on_same_board(batch(&[good, blocked, outside].repeat(20))),
    ];
    solve(&mut server.connect().await, requests).await;
    server.wait_for_metric("knight_pool_busy_workers", |busy| busy == 0);
    assert_eq!(server.metric("knight_pool_searches_total"), 20);
}

#[test]
fn the_client_sends_a_board_once_for_all_its_routes() {
    let (server, (board, cases, expected)) = (Server::start(&[]), from_one_start(400, 100));
    let (relay, file) =
        (Relay::distant(&server.address, Duration::ZERO), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, board.to_text()).unwrap();
    let mut input = String::new();
    for (_, start, target) in cases {
        writeln!(input, "{} {} {} {}", start.0, start.1, target.0, target.1).unwrap();
    }
    let path = file.path().to_str().unwrap();
    let args = ["--addr", &relay.address, "--format", "pairs", "--route", "--board", path];
    let output = client(&args, input).ok();
    assert!(
        output
            .lines()
            .map(|line| line.split(' ').next().unwrap().parse())
            .eq(expected.into_iter().map(Ok))
    );
    assert!(relay.upstream.bytes() < 400 * 400 / 8 * 3 / 2, "{}", relay.upstream.bytes());
}

#[test]
fn two_routes_that_each_fit_the_budget_are_both_answered() {
    let server = Server::start(&["--work-budget", "8MiB"]);
    let args = ["--addr", &server.address, "--format", "pairs", "--size", "140000", "--route"];
    let output = client(&args, "0 0 139999 139999\n".repeat(2)).ok();
    assert!(output.lines().map(|line| line.split(' ').count()).eq([93_336; 2]));
}

#[tokio::test]
async fn a_request_that_fits_alone_waits_for_the_answers_before_it() {
    let server = Server::start(&["--work-budget", "11MiB", "--max-message-size", "1MiB"]);
    // The first holds up the second, which has 3 MB meanwhile. The third needs 10 MB.
    let blocked = v1::Board { blocked: vec![square((9, 9))], ..rectangle(4096, 4096) };
    let requests = vec![
        on(rectangle(1, 2_000_000), (0, 1), single((0, (0, 0), (0, 1_999_999)))),
        on(rectangle(8, 8), (0, 1), batch(&vec![EASY; 25_000])),
        on(blocked, KNIGHT, single_with(EASY, true)),
    ];
    let mut responses = solve(&mut server.connect().await, requests).await;
    assert_eq!(answer(responses.remove(2)).moves, Some(5));
}

#[tokio::test(flavor = "multi_thread")]
async fn answers_that_wait_behind_a_search_count_against_the_budget() {
    let (batches, cases) = (16, 65_536);
    let server = Server::start(&["--workers", "1"]);
    let call = OpenCall::sending(&mut server.connect().await, heavy_batch()).await;
    server.wait_for_metric("knight_pool_searches_total", |searches| searches > 0);
    let calls_bytes = || {
        let reserved = server.metric("knight_work_reserved_bytes");
        reserved.saturating_sub(server.metric("knight_board_cache_bytes"))
    };
    let before = calls_bytes();

    for _ in 0..batches {
        call.requests.send(batch(&vec![EASY; cases as usize])).unwrap();
    }
    server.wait_for_metric("knight_cases_total", |answered| answered == batches * cases);
    wait_until("the answers are reserved", || calls_bytes() >= before + batches * cases * 4);
}

#[tokio::test]
async fn short_routes_on_open_boards_need_no_worker() {
    let server = Server::start(&[]);
    let request = single_with((300, (0, 0), (299, 299)), true);
    assert_eq!(solve_single(&mut server.connect().await, request).await.route.len(), 201);
    assert_eq!(server.metric("knight_pool_searches_total"), 0);
}
