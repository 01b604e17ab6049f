//! A board outlives its call, within the budget. The benchmarks time the loads that these tests count.

use std::{fmt::Write, fs, time::Duration};

use fastrand::Rng;
use futures_util::future::join_all;
use knight_proto::v1::{self, SolveOneRequest, SolveRequest};
use knight_tests::{
    Server,
    api::*,
    client, layouts,
    oracle::{Board, KNIGHT, Xy},
    patiently, wait_until,
};
use tonic::{Code, Status};

const BOARDS: &str = "knight_board_cache_boards";
const BYTES: &str = "knight_board_cache_bytes";
const HITS: &str = "knight_board_cache_hits_total";
const MISSES: &str = "knight_board_cache_misses_total";
const MAPS_BUILT: &str = "knight_floods_total";
const MAP_ANSWERS: &str = "knight_flood_answers_total";
const SEARCHES: &str = "knight_pool_searches_total";

async fn ask(stub: &Stub, board: &v1::Board, case: Case) -> Result<v1::SolveOneResponse, Status> {
    let request = SolveOneRequest { board: Some(board.clone()), ..one(case) };
    Ok(patiently(stub.clone().solve_one(request)).await?.into_inner())
}

/// A board of 1000x1000, whose bitboard takes a quarter of a mebibyte.
fn numbered(number: i32) -> v1::Board {
    v1::Board { blocked: vec![square((number, 99))], ..rectangle(1000, 1000) }
}

const NEAR: Case = (0, (0, 0), (7, 0));

fn is_idle(server: &Server) -> bool {
    let jobs = || server.metric("knight_pool_queue_depth") + server.metric("knight_pool_busy_w");
    jobs() == 0 && jobs() == 0
}

/// Asks from one start to random squares until a map has been built for it.
async fn earn_a_map(server: &Server, board: &Board, sent: &v1::Board, start: Xy) {
    let (stub, maps, rng) =
        (server.connect().await, server.metric(MAPS_BUILT), &mut Rng::with_seed(1));
    for _ in 0..5000 {
        ask(&stub, sent, (0, start, board.random_open_square(rng))).await.unwrap();
        if server.metric(MAPS_BUILT) > maps {
            return;
        }
    }
    panic!("no map was built");
}

#[tokio::test]
async fn a_board_is_prepared_once_whether_it_is_named_or_sent_again() {
    let server = Server::start(&[]);
    let id = by_id(&ask(&server.connect().await, &numbered(1), NEAR).await.unwrap().board_id);
    let bytes = server.metric(BYTES);
    for board in [&id, &numbered(1)].repeat(10) {
        assert_eq!(ask(&server.connect().await, board, NEAR).await.unwrap().moves, Some(5));
    }
    assert_eq!([BOARDS, MISSES, HITS, BYTES].map(|name| server.metric(name)), [1, 1, 20, bytes]);
    assert!((250_000..300_000).contains(&bytes), "{bytes}");
}

#[tokio::test]
async fn calls_from_one_depot_stop_searching() {
    let (server, rng) = (Server::start(&[]), &mut Rng::with_seed(1));
    let (stub, board) = (server.connect().await, layouts::rooms(500, rng));
    let distances = board.distances(KNIGHT, (240, 240));
    let id = by_id(&ask(&stub, &with_bitmap(&board), NEAR).await.unwrap().board_id);
    let mut searches = [0; 2];
    for (calls, searches) in [300, 100].into_iter().zip(&mut searches) {
        for target in (0..calls).map(|_| board.random_open_square(rng)) {
            let answer = ask(&stub, &id, (0, (240, 240), target)).await.unwrap();
            assert_eq!(answer.moves(), distances[board.index(target)]);
        }
        wait_until("the pool is idle", || is_idle(&server));
        *searches = server.metric(SEARCHES);
    }
    assert!(searches[0] == searches[1] && server.metric(MAP_ANSWERS) > 100, "{searches:?}");
    assert_eq!(server.metric(MAPS_BUILT), 1);
}

#[tokio::test]
async fn a_flood_of_boards_that_never_repeat_builds_nothing_and_leaves_a_busy_board() {
    let server = Server::start(&["--work-budget", "8MiB"]);
    let stub = server.connect().await;
    let busy = by_id(&ask(&stub, &numbered(0), NEAR).await.unwrap().board_id);
    ask(&stub, &busy, NEAR).await.unwrap();
    let first = by_id(&ask(&stub, &numbered(1), NEAR).await.unwrap().board_id);
    for number in 2..200 {
        ask(&stub, &numbered(number), NEAR).await.unwrap();
    }
    assert!(server.metric(BYTES) <= 4 << 20 && server.metric(MAPS_BUILT) == 0);
    assert_eq!(ask(&stub, &first, NEAR).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(ask(&stub, &busy, NEAR).await.unwrap().moves, Some(5));
}

#[tokio::test]
async fn a_board_that_is_unused_for_the_idle_timeout_is_dropped() {
    let server = Server::start(&["--idle-timeout", "500ms"]);
    let id = by_id(&ask(&server.connect().await, &numbered(1), NEAR).await.unwrap().board_id);
    server.wait_for_metric(BOARDS, |boards| boards == 0);
    server.wait_for_metric("knight_work_reserved_bytes", |bytes| bytes == 0);
    assert_eq!(ask(&server.connect().await, &id, NEAR).await.unwrap_err().code(), Code::NotFound);
}

#[tokio::test]
async fn two_pieces_in_turn_each_keep_their_map() {
    let (server, rng) = (Server::start(&["--workers", "1"]), &mut Rng::with_seed(1));
    let maze = layouts::maze(200, 4, rng);
    let pieces = [KNIGHT, (0, 1)].map(|piece| (piece, maze.distances(piece, (0, 0))));
    let mut call = OpenCall::start(&mut server.connect().await).await.unwrap();
    for (piece, distances) in pieces.iter().cycle().take(400) {
        let target = maze.random_open_square(rng);
        call.requests.send(on(with_bitmap(&maze), *piece, single((0, (0, 0), target)))).unwrap();
        assert_eq!(answer(call.next().await.unwrap()).moves(), distances[maze.index(target)]);
    }
    assert!(server.metric(MAPS_BUILT) == 2 && server.metric(MAP_ANSWERS) > 300);
}

#[tokio::test]
async fn each_of_many_sizes_of_open_board_keeps_its_map() {
    let (server, rng) = (Server::start(&[]), &mut Rng::with_seed(1));
    let boards: Vec<_> = (100..112).map(|side| Board::open(side, side)).collect();
    let distances: Vec<_> = boards.iter().map(|board| board.distances((2, 3), (0, 0))).collect();
    let mut stub = server.connect().await;
    for _ in 0..40 {
        let case = |(board, distances): (&Board, &Vec<i32>)| {
            let target = board.random_open_square(rng);
            ((board.width, (0, 0), target), distances[board.index(target)])
        };
        let (cases, expected): (Vec<_>, Vec<_>) =
            boards.iter().zip(&distances).cycle().take(600).map(case).unzip();
        let request = SolveRequest { leaper: Some(leaper((2, 3))), ..batch(&cases) };
        assert_eq!(solve_batch(&mut stub, request).await.moves, expected);
    }
    assert_eq!([BOARDS, MISSES, MAPS_BUILT].map(|name| server.metric(name)), [12; 3]);
    assert!(server.metric(MAP_ANSWERS) > 12_000, "{}", server.metric(MAP_ANSWERS));
}

#[test]
fn many_streams_share_one_set_of_landmarks() {
    let (rng, file) = (&mut Rng::with_seed(1), tempfile::NamedTempFile::new().unwrap());
    let (maze, mut input) = (layouts::maze(300, 14, rng), String::new());
    fs::write(&file, maze.to_text()).unwrap();
    for _ in 0..20_000 {
        let [start, target] = [(); 2].map(|()| maze.random_open_square(rng));
        writeln!(input, "{} {} {} {}", start.0, start.1, target.0, target.1).unwrap();
    }
    let [one, many] = ["1", "16"].map(|streams| {
        let (server, board) = (Server::start(&[]), file.path().to_str().unwrap());
        let args = ["--addr", &server.address, "--streams", streams, "--board", board];
        let output = client(&[&args[..], &["--format", "pairs"]].concat(), &input).ok();
        assert!(server.metric(BOARDS) == 1 && (1..=80).contains(&server.metric(MAPS_BUILT)));
        output
    });
    assert!(one == many);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_from_one_start_waits_for_no_neighbour_on_a_small_budget() {
    let server = Server::start(&["--workers", "2", "--work-budget", "32MiB"]);
    let rng = &mut Rng::with_seed(1);
    let board = layouts::rooms(1000, rng);
    let request = |cases: &[Case]| on(with_bitmap(&board), KNIGHT, batch(cases));
    let (mut neighbour, mut calls) = (server.connect().await, Vec::new());
    for _ in 0..24 {
        let mut end = || board.random_open_square(rng);
        let cases: Vec<Case> = (0..2000).map(|_| (0, end(), end())).collect();
        calls.push(OpenCall::sending(&mut neighbour, request(&cases)).await);
    }
    server.wait_for_metric(HITS, |hits| hits == 23);

    let distances = board.distances(KNIGHT, (500, 500));
    let cases = [(); 2000].map(|()| (0, (500, 500), board.random_open_square(rng)));
    let (mut stub, own) = (server.connect().await, request(&cases));
    let before = server.metric(SEARCHES);
    let moves = solve_batch(&mut stub, own).await.moves;
    let of_neighbour = (server.metric(SEARCHES) - before).saturating_sub(2000);
    assert!(moves.into_iter().eq(cases.map(|case| distances[board.index(case.2)])));
    assert!(of_neighbour < 2000, "{of_neighbour} of its 48,000 cases went first");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_is_answered_while_a_map_is_built_by_the_only_worker() {
    // A corridor, whose map takes four million steps. Each search takes a quarter of that.
    let corridor = rectangle(1, 1 << 22);
    let request = |y| on(corridor.clone(), (0, 1), single((0, (0, 0), (0, y))));
    let server = Server::start(&["--workers", "1", "--work-budget", "4GiB"]);
    let mut stub = server.connect().await;
    let (mut other, is_building) = (server.connect().await, || server.metric(BYTES) > 25 << 20);
    while !is_building() {
        assert_eq!(solve_single(&mut stub, request(4_000_000)).await.moves, Some(4_000_000));
        wait_until("any build has begun", || is_building() || is_idle(&server));
    }
    assert_eq!(solve_single(&mut other, request(9)).await.moves, Some(9));
    assert_eq!(server.metric(MAPS_BUILT), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn maps_and_then_boards_go_before_a_caller_is_refused() {
    let server = Server::start(&["--work-budget", "12MiB"]);
    let (mut stub, board) = (server.connect().await, layouts::rooms(1000, &mut Rng::with_seed(1)));
    let sent = with_bitmap(&board);
    earn_a_map(&server, &board, &sent, (500, 500)).await;
    assert!(server.metric(BYTES) > 2_000_000, "a cached map takes two bytes a square");

    // These need 11.6 MB and 12.4 MB, of a budget of 12.6 MB.
    for (side, left) in [(1700, 250_000..500_000), (1760, 0..50_000)] {
        let unread = stub.map_distances(map(side)).await.unwrap();
        assert!(left.contains(&server.metric(BYTES)), "{}", server.metric(BYTES));
        drop(unread);
        server.wait_until_calls_hold_nothing();
    }
    earn_a_map(&server, &board, &sent, (500, 500)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_maps_of_an_idle_board_make_way_for_those_of_a_busy_one() {
    let server = Server::start(&["--work-budget", "12MiB"]);
    for seed in [1, 2] {
        let board = layouts::rooms(1000, &mut Rng::with_seed(seed));
        earn_a_map(&server, &board, &with_bitmap(&board), (500, 500)).await;
    }
    assert_eq!(server.metric(BOARDS), 2);
}

#[tokio::test]
async fn a_board_too_large_for_the_cache_is_its_calls_own() {
    let server = Server::start(&["--work-budget", "6MiB"]);
    // The bitboard takes 4 MiB, so the second board must wait until the first has been let go.
    let board = |x| v1::Board { blocked: vec![square((x, 9))], ..rectangle(4096, 4096) };
    let pair = |x| [on(board(x), KNIGHT, single(NEAR)), on_same_board(single(NEAR))];
    let responses = solve(&mut server.connect().await, (0..4).flat_map(pair).collect()).await;
    assert!(responses.into_iter().all(|response| answer(response).moves == Some(5)));
    assert_eq!(server.metric(BOARDS), 0);
    server.wait_until_calls_hold_nothing();
}

#[tokio::test(flavor = "multi_thread")]
async fn many_calls_on_a_tiny_budget_with_cancels_and_evictions_agree_with_the_textbook() {
    let server = Server::start(&["--work-budget", "1MiB", "--workers", "4"]);
    let rng = &mut Rng::with_seed(1);
    let boards: Vec<_> = (0..40).map(|at| layouts::STRUCTURED[at % 5].1(200, rng)).collect();
    let caller = async |mut rng: Rng| {
        let (mut stub, mut ids) = (server.connect().await, vec![String::new(); boards.len()]);
        for _ in 0..150 {
            // A few boards are busy, and on each, one start is.
            let among = rng.choice([2, 2, boards.len()]).unwrap();
            let (at, piece) = (rng.usize(..among), rng.choice([KNIGHT, KNIGHT, (2, 3)]).unwrap());
            let (board, seed) = (&boards[at], rng.choice([0, 0, 1, 2]).unwrap());
            let start = board.random_open_square(&mut Rng::with_seed(seed));
            let count = rng.choice([1, 5, 60]).unwrap();
            let cases: Vec<_> =
                (0..count).map(|_| (0, start, board.random_open_square(&mut rng))).collect();
            let sent = if ids[at].is_empty() { with_bitmap(board) } else { by_id(&ids[at]) };
            let call = stub.solve_batch(plain(on(sent, piece, batch(&cases))));
            let patience = Duration::from_millis(rng.choice([1, 60_000, 60_000]).unwrap());
            match tokio::time::timeout(patience, call)
                .await
                .map(|it| it.map(tonic::Response::into_inner))
            {
                Ok(Ok(v1::SolveBatchResponse { batch, board_id })) => {
                    let distances = board.distances(piece, start);
                    let expected = cases.iter().map(|case| distances[board.index(case.2)]);
                    assert!(batch.unwrap().moves.into_iter().eq(expected));
                    ids[at] = if board_id.is_empty() { ids[at].clone() } else { board_id };
                }
                Ok(Err(status)) if status.code() == Code::NotFound => ids[at].clear(),
                Ok(Err(status)) => assert_eq!(status.code(), Code::Unavailable, "{status:?}"),
                Err(_cancelled) => {}
            }
        }
    };
    join_all((0..12).map(|_| caller(rng.fork()))).await;
    assert!(server.metric(MISSES) > 150 && server.metric(MAP_ANSWERS) > 0);
    assert!(server.metric(BYTES) <= 512 << 10);
    server.wait_until_calls_hold_nothing();
}
