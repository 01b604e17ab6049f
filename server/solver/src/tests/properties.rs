//! Whatever is cached, every count is the textbook search's, and every route is the same.

use std::thread;

use fastrand::Rng;

use super::*;

const PIECES: [Xy; 9] = [(0, 1), (1, 1), (0, 2), (1, 3), (2, 3), (2, 4), (3, 5), (3, 6), (4, 9)];

/// Random cases with their answers. One in four has an endpoint that many share.
fn cases(board: &Board, piece: Xy, rng: &mut Rng) -> Vec<(Xy, Xy, i32)> {
    let mut cases = Vec::new();
    for count in [150, 150].into_iter().chain([6; 150]) {
        let end = board.random_open_square(rng);
        let distances = board.distances(piece, end);
        for _ in 0..count {
            let other = board.random_open_square(rng);
            let (start, target) = if rng.bool() { (end, other) } else { (other, end) };
            cases.push((start, target, distances[board.index(other)]));
        }
    }
    rng.shuffle(&mut cases);
    cases
}

#[track_caller]
pub fn assert_route(
    board: &Board,
    piece: Xy,
    (start, target, moves): (Xy, Xy, i32),
    found: &Solution,
) {
    let route: Vec<Xy> = found.route.iter().map(|square| (square.x, square.y)).collect();
    let is_move =
        |&[from, to]: &[Xy; 2]| oracle::moves(piece).contains(&(to.0 - from.0, to.1 - from.1));
    assert_eq!(found.moves, moves.try_into().ok(), "{piece:?} from {start:?} to {target:?}");
    assert_eq!(Ok(route.len()), (moves + 1).try_into());
    assert!(route.is_empty() || (route[0], route[route.len() - 1]) == (start, target));
    assert!(
        route.iter().all(|&square| board.is_open(square)) && route.array_windows().all(is_move)
    );
}

/// Checks random cases, and returns the number of cache hits.
fn check(board: &Board, piece: Xy, rng: &mut Rng) -> u64 {
    let limit = if rng.u8(..4) == 0 { rng.usize(..1 << 20) } else { 1 << 30 };
    let mut fixture = Fixture::with_memory(board, piece, limit);
    let (cases, mut uncached) = (cases(board, piece, rng), Fixture::with_memory(board, piece, 0));
    let is_looked_up = piece == KNIGHT && !board.blocked.contains(&true);
    if rng.bool() && !is_looked_up {
        let (ends, moves): (Vec<_>, Vec<_>) = cases.iter().map(|it| ((it.0, it.1), it.2)).unzip();
        assert_eq!(fixture.batch(&ends), moves, "{piece:?}");
    }
    for case @ (start, target, moves) in cases {
        if rng.bool() {
            let found = fixture.route(start, target);
            assert_route(board, piece, case, &found);
            assert_eq!(found, uncached.route(start, target), "the route depends on memory");
        } else {
            assert_eq!(
                fixture.moves(start, target),
                moves,
                "{piece:?} from {start:?} to {target:?}"
            );
        }
        if rng.u16(..2000) == 0 {
            fixture.solver.clear_cache();
        }
    }
    fixture.hits()
}

#[test]
fn on_structured_boards() {
    let mut rng = Rng::with_seed(1);
    for (name, layout) in layouts::STRUCTURED {
        let mut cache_hits = 0;
        for piece in [KNIGHT; 3].into_iter().chain(PIECES) {
            cache_hits += check(&layout(rng.i32(40..130), &mut rng), piece, &mut rng);
        }
        assert!(cache_hits > 1000, "{name}: {cache_hits}");
    }
}

#[test]
fn on_mostly_blocked_boards() {
    let mut rng = Rng::with_seed(6);
    let mut cache_hits = 0;
    for piece in [KNIGHT; 3].into_iter().chain(PIECES) {
        cache_hits += check(&layouts::tunnels(rng.i32(100..250), &mut rng), piece, &mut rng);
    }
    assert!(cache_hits > 1000, "{cache_hits}");
}

#[test]
fn on_scattered_and_open_boards() {
    let mut rng = Rng::with_seed(2);
    for share in [0.0, 0.05, 0.2, 0.5, 0.65] {
        let mut cache_hits = 0;
        for piece in [KNIGHT; 3].into_iter().chain(PIECES) {
            let board = Board::scattered(rng.i32(14..150), rng.i32(2..100), share, &mut rng);
            cache_hits += check(&board, piece, &mut rng);
        }
        assert!(cache_hits > 100, "{share}: {cache_hits}");
    }
}

#[test]
fn past_sixteen_bits_of_distance() {
    let (board, mut rng) = (Board::winding(1000), Rng::with_seed(3));
    let (mut fixture, mut longest) = (Fixture::new(&board, KNIGHT), 0);
    // Random pairs bring landmarks first. The last round brings a map from the start of the
    // passage.
    let mut end = || board.random_open_square(&mut rng);
    fixture.batch(&(0..200).map(|_| (end(), end())).collect::<Vec<_>>());
    assert!(fixture.maps_built > 1);
    for round in 0..20 {
        let start = if round < 19 { board.random_open_square(&mut rng) } else { (0, 0) };
        let distances = board.distances(KNIGHT, start);
        for _ in 0..if round < 19 { 1 } else { 40 } {
            let target = board.random_open_square(&mut rng);
            let case = (start, target, distances[board.index(target)]);
            assert_route(&board, KNIGHT, case, &fixture.route(start, target));
            longest = longest.max(case.2);
        }
    }
    assert!(longest > 70_000 && fixture.hits() > 25, "{}", fixture.hits());
}

#[test]
fn with_many_threads_on_one_solver_while_its_cache_is_being_cleared() {
    let mut rng = Rng::with_seed(4);
    let board = layouts::rooms(200, &mut rng);
    let cases = cases(&board, KNIGHT, &mut rng);
    let mut alone = Fixture::with_memory(&board, KNIGHT, 0);
    let routes: Vec<_> = cases.iter().map(|case| alone.route(case.0, case.1)).collect();
    for limit in [400 << 10, 1 << 30] {
        let fixture = Fixture::with_memory(&board, KNIGHT, limit);
        let work = |mut rng: Rng| {
            let (solver, mut most_cached) = (&fixture.solver, 0);
            for (chunk, routes) in cases.chunks(200).zip(routes.chunks(200)) {
                let counts = solver.distances(chunk.iter().map(|case| (case.0, case.1)));
                assert!(counts.into_iter().eq(chunk.iter().map(|case| Ok(case.2.try_into().ok()))));
                for (&case, expected) in chunk.iter().zip(routes) {
                    let found = solver.route(case.0, case.1).unwrap().unwrap_or_default().into();
                    assert_route(&board, KNIGHT, case, &found);
                    assert_eq!(found, *expected);
                    most_cached = most_cached.max(fixture.cached_bytes());
                    if rng.u16(..1000) == 0 {
                        solver.clear_cache();
                    }
                }
            }
            assert!(most_cached > 0);
        };
        thread::scope(|scope| {
            for rng in [(); 8].map(|()| rng.fork()) {
                scope.spawn(move || work(rng));
            }
        });
        fixture.solver.clear_cache();
        assert_eq!(fixture.cached_bytes(), 0);
    }
}

/// A worker takes its buffers from one board to the next, and an open board may or may not find a
/// bitboard among them.
#[test]
fn a_route_does_not_depend_on_what_its_worker_searched_before() {
    let (mut rng, is_cancelled) = (Rng::with_seed(5), AtomicBool::new(false));
    for has_shortcuts in [true, false] {
        let mut used = Workspace::default();
        for piece in PIECES {
            let (width, height) = (rng.i32(250..320), rng.i32(250..320));
            let board = crate::Board::open(width, height).unwrap();
            let options = Options::new(has_shortcuts, u32::MAX);
            let solver = Solver::with_options(&board, leaper(piece), options, None);
            let far = square((width / 12 * 12 - 12, height / 12 * 12 - 12));
            solver.search(&mut used, &is_cancelled).distance(square((0, 0)), far).unwrap();
            for _ in 0..400 {
                // Clipping to the board is what differs, so these are near an edge.
                let (x, y) = (rng.i32(0..width - 30), rng.i32(height - 12..height));
                let ends = [(x, y), (x + rng.i32(0..30), rng.i32(height - 12..height))].map(square);
                let [after_others, first] = [&mut used, &mut Workspace::default()]
                    .map(|it| solver.search(it, &is_cancelled).route(ends[0], ends[1]));
                assert_eq!(after_others, first, "{piece:?}");
            }
        }
        assert!(used.open_board.is_some());
    }
}
