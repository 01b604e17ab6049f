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
    if rng.bool() {
        let (ends, moves): (Vec<_>, Vec<_>) = cases.iter().map(|it| ((it.0, it.1), it.2)).unzip();
        assert_eq!(fixture.batch(&ends), moves, "{piece:?}");
    }
    for case @ (start, target, moves) in cases {
        if rng.bool() {
            let found = fixture.ask(start, target, true);
            assert_route(board, piece, case, &found);
            assert_eq!(found, uncached.ask(start, target, true), "the route depends on memory");
        } else {
            assert_eq!(
                fixture.moves(start, target),
                moves,
                "{piece:?} from {start:?} to {target:?}"
            );
        }
        if rng.u16(..2000) == 0 {
            fixture.replace_cache();
        }
    }
    fixture.buffers.stats.hits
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
    assert!(fixture.buffers.stats.maps_built > 1);
    for round in 0..20 {
        let start = if round < 19 { board.random_open_square(&mut rng) } else { (0, 0) };
        let distances = board.distances(KNIGHT, start);
        for _ in 0..if round < 19 { 1 } else { 40 } {
            let target = board.random_open_square(&mut rng);
            let case = (start, target, distances[board.index(target)]);
            assert_route(&board, KNIGHT, case, &fixture.ask(start, target, true));
            longest = longest.max(case.2);
        }
    }
    assert!(longest > 70_000 && fixture.buffers.stats.hits > 25, "{:?}", fixture.buffers.stats);
}

#[test]
fn with_several_workers_while_the_cache_is_being_cleared() {
    let mut rng = Rng::with_seed(4);
    let board = layouts::rooms(200, &mut rng);
    let (fixture, cases) = (Fixture::new(&board, KNIGHT), cases(&board, KNIGHT, &mut rng));
    let work = || {
        let mut buffers = SearchBuffers::default();
        for (index, &case) in cases.iter().enumerate() {
            let query = Query::single(fixture.case(case.0, case.1), true);
            let ask =
                || fixture.engine.solve(&fixture.cache, query, &mut buffers, &fixture.is_cancelled);
            let found = std::iter::repeat_with(ask).find_map(Result::ok).unwrap().unwrap();
            assert_route(&board, KNIGHT, case, &found);
            if index == 1000 {
                fixture.cache.clear();
            }
        }
        buffers.stats.maps_built
    };
    let maps: u64 =
        thread::scope(|scope| [(); 3].map(|()| scope.spawn(work)).map(|it| it.join().unwrap()))
            .iter()
            .sum();
    assert!(maps > 0);
    fixture.cache.clear();
    assert_eq!(fixture.memory.reserved(), 0);
}

#[test]
fn when_cases_have_sizes_of_their_own() {
    let (piece, mut rng) = ((2, 3), Rng::with_seed(5));
    let mut fixture = Fixture::new(&Board::open(60, 60), piece);
    for sides in [[60, 60], [60, 45], [45, 45], [31, 60]] {
        let boards = sides.map(|side| Board::open(side, side));
        let distances = boards.each_ref().map(|board| board.distances(piece, (3, 3)));
        let before = fixture.buffers.stats.hits;
        for at in (0..400).map(|round| round % 2) {
            fixture.size = BoardSize::new(sides[at], sides[at]).unwrap();
            let target = boards[at].random_open_square(&mut rng);
            assert_eq!(fixture.moves((3, 3), target), distances[at][boards[at].index(target)]);
        }
        assert!(fixture.buffers.stats.hits > before + 200);
    }
}
