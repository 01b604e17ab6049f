//! A stream remembers its board and its distance maps, and all calls share the memory for maps.

use std::{fmt::Write, fs, time::Duration};

use fastrand::Rng;
use futures_util::future::join_all;
use knight_proto::v1::{self, MapDistancesRequest, SolveRequest};
use knight_tests::{
    Relay, Server,
    api::*,
    client, layouts,
    oracle::{Board, KNIGHT, Xy},
    patiently, wait_until,
};
use tonic::Code;
use tonic_types::StatusExt;

const MAPS_BUILT: &str = "knight_floods_total";
const CACHE_HITS: &str = "knight_flood_answers_total";
const RESERVED: &str = "knight_work_reserved_bytes";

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
        // Nothing outlives a stream, even on the same connection.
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
            "auto" => assert!((1..=3).contains(&maps) && answers > 270, "{maps}, {answers}"),
            _ => assert_eq!((maps, answers), (0, 0)),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn many_workers_wait_for_one_map_on_a_board_that_is_paid_for_once() {
    let (board, cases, expected) = from_one_start(1500, 200);
    let server = Server::start(&["--workers", "64", "--work-budget", "48MiB"]);
    // As a caller must that has not yet been told that its board is remembered.
    let request = |(at, &case): (usize, &Case)| match at {
        0 | 1 => on(with_bitmap(&board), KNIGHT, single(case)),
        _ => on_same_board(single(case)),
    };
    let requests = cases.iter().enumerate().map(request).collect();
    let responses = solve(&mut server.connect().await, requests).await;
    assert!(responses.into_iter().map(|it| answer(it).moves()).eq(expected));
    assert!(server.metric(CACHE_HITS) > 175, "{}", server.metric(CACHE_HITS));
}

#[tokio::test]
async fn the_maps_of_one_board_never_answer_for_another() {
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
    assert!(server.metric(MAPS_BUILT) >= 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn maps_count_against_the_budget_and_go_before_a_caller_is_refused() {
    let server = Server::start(&["--work-budget", "12MiB"]);
    let (mut stub, (board, cases, expected)) = (server.connect().await, from_one_start(1000, 100));
    let mut call =
        OpenCall::sending(&mut stub, on(with_bitmap(&board), KNIGHT, batch(&cases))).await;
    assert_eq!(batch_answer(call.next().await.unwrap()).moves, expected);
    assert!(server.metric(RESERVED) > 2_000_000, "a cached map takes two bytes a square");

    // This map needs 11.6 MB, and the stream's request and board have 0.3 MB.
    let map = MapDistancesRequest { size: 1700, start: Some(square((0, 0))), ..Default::default() };
    let unread = stub.map_distances(map).await.unwrap();
    let maps_built = server.metric(MAPS_BUILT);
    call.requests.send(on_same_board(batch(&cases))).unwrap();
    assert_eq!(batch_answer(call.next().await.unwrap()).moves, expected);
    assert_eq!(server.metric(MAPS_BUILT), maps_built, "there is no room for another");

    drop((unread, call));
    server.wait_for_metric(RESERVED, |bytes| bytes == 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_idle_streams_bitboard_is_reclaimed_each_time_that_it_is_in_the_way() {
    let server = Server::start(&["--work-budget", "12MiB"]);
    let mut stub = server.connect().await;
    let mut call = OpenCall::start(&mut stub).await.unwrap();
    // The bitboard takes 4 MiB, and the map 9 MB.
    let board = v1::Board { blocked: vec![square((9, 9))], ..rectangle(4096, 4096) };
    for _ in 0..3 {
        call.requests.send(on(board.clone(), KNIGHT, single((0, (0, 0), (7, 0))))).unwrap();
        assert_eq!(answer(call.next().await.unwrap()).moves, Some(5));
        assert!(server.metric(RESERVED) > 4_000_000, "the bitboard is kept for the next request");

        let rows = stub.map_distances(map(1500)).await.unwrap().into_inner();
        assert_eq!(read_to_end(rows).await.0.len(), 1500);
        server.wait_for_metric(RESERVED, |bytes| bytes == 0);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_build_lets_another_caller_in_and_stops_at_a_cancel() {
    // A corridor of four million steps, of which each search takes a tenth.
    let cases = vec![(0, (0, 0), (0, 400_000)); 20];
    let request = on(rectangle(1, 4_000_000), (0, 1), batch(&cases));
    // A quick build may be over too soon, but one that lets nobody in always is.
    for _ in 0..5 {
        let server = Server::start(&["--workers", "1"]);
        let (mut stub, mut other) = (server.connect().await, server.connect().await);
        let call = OpenCall::sending(&mut stub, request.clone()).await;
        wait_until("a map is being built", || {
            server.metric(RESERVED) > 100 << 20 || server.metric(MAPS_BUILT) > 0
        });

        // The knight's table does not cover so small a board, so this needs the one worker.
        let searches = server.metric("knight_pool_searches_total");
        let small = other.solve_one(one((3, (0, 0), (1, 0)))).await.unwrap();
        assert_eq!(small.into_inner().moves, Some(3));
        server.wait_for_metric("knight_pool_searches_total", |now| now > searches);
        drop(call);
        server.wait_for_metric(RESERVED, |bytes| bytes == 0);
        if server.metric(MAPS_BUILT) == 0 {
            return;
        }
    }
    panic!("the build always ran to its end");
}

/// Batches of 300 cases on one board of 1000x1000, each from a start of its own, and their answers.
/// A map of that board takes 2 MB, and 3.8 MB while it is being built.
fn batches_that_need_a_map(count: i32) -> Vec<(SolveRequest, Vec<i32>)> {
    let mut rng = Rng::with_seed(1);
    let board = layouts::shelves(1000, &mut rng);
    let bitmap = with_bitmap(&board);
    let from = |start: Xy| {
        let distances = board.distances(KNIGHT, start);
        let cases = [(); 300].map(|()| (0, start, board.random_open_square(&mut rng)));
        let expected = cases.iter().map(|case| distances[board.index(case.2)]).collect();
        (on(bitmap.clone(), KNIGHT, batch(&cases)), expected)
    };
    (0..count).map(|index| (40 * index, 0)).map(from).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_maps_of_an_idle_stream_make_way_for_an_active_call() {
    let server = Server::start(&["--work-budget", "22MiB", "--workers", "2"]);
    let (mut stub, mut batches) = (server.connect().await, batches_that_need_a_map(9));
    let (active, expected) = batches.pop().unwrap();
    let mut idle = OpenCall::start(&mut stub).await.unwrap();
    for (request, expected) in batches {
        idle.requests.send(request).unwrap();
        assert_eq!(batch_answer(idle.next().await.unwrap()).moves, expected);
    }
    server.wait_for_metric(MAPS_BUILT, |maps| maps >= 8);
    assert!(server.metric(RESERVED) > 8_000_000, "the idle maps leave no room for a build");

    let hits = server.metric(CACHE_HITS);
    assert_eq!(solve_batch(&mut stub, active).await.moves, expected);
    server.wait_for_metric(CACHE_HITS, |now| now > hits + 270);
    assert!(server.metric(RESERVED) <= 11 << 20);
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_that_come_at_once_take_turns_to_build_one_map_each() {
    let batches = batches_that_need_a_map(24);
    // In the smaller budget, the calls themselves leave no room for a build in its first half.
    for budget in ["48MiB", "28MiB"] {
        let server = Server::start(&["--work-budget", budget, "--workers", "2"]);
        let stub = server.connect().await;
        let calls = batches.iter().map(|(request, expected)| async {
            let response = stub.clone().solve_batch(plain(request.clone())).await.unwrap();
            assert_eq!(response.into_inner().batch.unwrap().moves, *expected);
        });
        patiently(join_all(calls)).await;
        server.wait_for_metric(RESERVED, |bytes| bytes == 0);
        server.wait_for_metric("knight_pool_busy_workers", |busy| busy == 0);
        let (maps, hits) = (server.metric(MAPS_BUILT), server.metric(CACHE_HITS));
        assert!(maps == 24 && hits > 24 * 270, "{budget}: {maps} maps, {hits} hits");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_worker_waits_for_the_next_map_of_a_batch_rather_than_search() {
    let server = Server::start(&["--workers", "2"]);
    let (requests, expected): (Vec<_>, Vec<_>) = batches_that_need_a_map(8).into_iter().unzip();
    let responses = solve(&mut server.connect().await, requests).await;
    assert!(responses.into_iter().map(|it| batch_answer(it).moves).eq(expected));
    server.wait_for_metric(CACHE_HITS, |hits| hits > 8 * 280);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_running_batch_builds_maps_again_after_a_shortage() {
    let server = Server::start(&["--work-budget", "32MiB", "--workers", "2"]);
    let (mut stub, mut rng) = (server.connect().await, Rng::with_seed(1));
    let board = layouts::shelves(1000, &mut rng);
    // Far more maps than the test waits for.
    let cases: Vec<Case> = (0..60_000)
        .map(|index| (0, (index / 100, 0), board.random_open_square(&mut rng)))
        .collect();
    let _running =
        OpenCall::sending(&mut stub, on(with_bitmap(&board), KNIGHT, batch(&cases))).await;
    server.wait_for_metric(MAPS_BUILT, |maps| maps > 8);

    // This map needs 21 MB, which is free only if the batch's maps are dropped.
    let mut rows = stub.map_distances(map(2300)).await.unwrap().into_inner();
    patiently(rows.message()).await.unwrap();
    drop(rows);
    let maps_built = server.metric(MAPS_BUILT);
    server.wait_for_metric(MAPS_BUILT, |maps| maps > maps_built + 2);
}

#[tokio::test]
async fn a_batch_whose_map_can_never_fit_is_answered_by_searches() {
    let server = Server::start(&["--work-budget", "4MiB", "--max-message-size", "256KiB"]);
    let (request, expected) = batches_that_need_a_map(1).remove(0);
    assert_eq!(solve_batch(&mut server.connect().await, request).await.moves, expected);
    assert_eq!(server.metric(MAPS_BUILT), 0);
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

#[tokio::test]
async fn short_routes_on_open_boards_need_no_worker() {
    let server = Server::start(&[]);
    let request = single_with((300, (0, 0), (299, 299)), true);
    assert_eq!(solve_single(&mut server.connect().await, request).await.route.len(), 201);
    assert_eq!(server.metric("knight_pool_searches_total"), 0);
}
