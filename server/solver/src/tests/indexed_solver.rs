//! When a solver builds its index, and what it does with it.

use std::thread;

use fastrand::Rng;

use super::*;
use crate::memory::Memory;

fn rooms(side: i32) -> (Board, Rng) {
    let mut rng = Rng::with_seed(1);
    (layouts::rooms(side, &mut rng), rng)
}

fn random_pairs(board: &Board, count: usize, rng: &mut Rng) -> Vec<(Xy, Xy)> {
    (0..count).map(|_| (board.random_open_square(rng), board.random_open_square(rng))).collect()
}

fn has_index(fixture: &Fixture) -> bool {
    fixture.solver.has_complete_index()
}

/// Asks for random counts until the index is built, and returns whether it was.
fn ask_until_indexed(fixture: &mut Fixture, board: &Board, rng: &mut Rng) -> bool {
    (0..60_000).any(|_| {
        fixture.moves(board.random_open_square(rng), board.random_open_square(rng));
        has_index(fixture)
    })
}

/// The memory of a board's index.
fn index_bytes(board: &Board) -> usize {
    let fixture = Fixture::new(board, KNIGHT);
    assert!(fixture.solver.build_index());
    fixture.cached_bytes()
}

#[test]
fn a_busy_board_stops_searching_and_keeps_only_its_index() {
    let (board, mut rng) = rooms(130);
    let mut fixture = Fixture::new(&board, KNIGHT);
    fixture.batch(&random_pairs(&board, 2000, &mut rng));
    assert!(!has_index(&fixture) && fixture.maps_built > 5, "{}", fixture.maps_built);
    assert!(ask_until_indexed(&mut fixture, &board, &mut rng));
    assert_eq!(fixture.cached_bytes(), index_bytes(&board));

    let (cases, work, hits) =
        (random_pairs(&board, 1000, &mut rng), fixture.work(), fixture.hits());
    let expected: Vec<_> = cases.iter().map(|it| board.distance(KNIGHT, it.0, it.1)).collect();
    assert_eq!(fixture.batch(&cases), expected);
    assert_eq!((fixture.work(), fixture.hits()), (work, hits + 1000));
    for (&(start, target), moves) in cases.iter().zip(expected) {
        let cached = fixture.solver.cached_distance(square(start), square(target));
        assert_eq!(cached, Some(moves.try_into().ok()));
    }
}

#[test]
fn a_long_batch_gets_the_index_before_its_searches_have_paid_for_it() {
    let (board, mut rng) = rooms(320);
    let mut fixture = Fixture::new(&board, KNIGHT);
    fixture.batch(&random_pairs(&board, 150_000, &mut rng));
    assert!(has_index(&fixture) && fixture.hits() > 149_000, "{}", fixture.hits());
}

#[test]
fn sweeps_pay_for_the_index_too() {
    let (board, mut rng) = rooms(60);
    let mut fixture = Fixture::new(&board, KNIGHT);
    // Every square is an endpoint many times, so every case is in a group.
    let cases = random_pairs(&board, 100_000, &mut rng);
    let moves = fixture.batch(&cases);
    assert!(has_index(&fixture) && fixture.hits() > 50_000, "{}", fixture.hits());
    assert_eq!(moves, Fixture::with_memory(&board, KNIGHT, 0).batch(&cases));
}

#[test]
fn routes_do_not_pay_for_the_index_and_keep_their_landmarks_beside_it() {
    let (board, mut rng) = rooms(80);
    let (mut fixture, cases) =
        (Fixture::new(&board, KNIGHT), random_pairs(&board, 20_000, &mut rng));
    let routes: Vec<_> = cases.iter().map(|it| fixture.route(it.0, it.1)).collect();
    let for_routes = fixture.cached_bytes();
    assert!(!has_index(&fixture) && for_routes > 0);

    assert!(fixture.solver.build_index());
    assert_eq!(fixture.cached_bytes(), for_routes + index_bytes(&board));
    assert!(cases.iter().map(|it| fixture.route(it.0, it.1)).eq(routes));
}

#[test]
fn an_index_that_is_too_large_is_refused_once_and_leaves_the_landmarks() {
    let (board, mut rng) =
        (Board::scattered(100, 100, 0.5, &mut Rng::with_seed(1)), Rng::with_seed(2));
    let piece = (2, 3);
    let mut fixture = Fixture::with_memory(&board, piece, 1 << 20);
    assert!(!fixture.solver.build_index());
    assert_eq!(fixture.cached_bytes(), 0);
    fixture.batch(&random_pairs(&board, 20_000, &mut rng));
    assert!(!has_index(&fixture) && fixture.cached_bytes() > 0);

    // Cutting the board would show as a large allocation.
    let cases = random_pairs(&board, 20_000, &mut rng);
    let allocated = allocation_counter::measure(|| {
        for &(start, target) in &cases {
            fixture.moves(start, target);
        }
    });
    assert!(allocated.bytes_max < 200 << 10, "{allocated:?}");
}

#[test]
fn landmarks_make_way_for_an_index_that_needs_their_memory() {
    let (board, mut rng) = rooms(130);
    let is_enough =
        |&limit: &usize| Fixture::with_memory(&board, KNIGHT, limit).solver.build_index();
    let least = (1..100).map(|steps| steps << 18).find(is_enough).unwrap();
    let mut fixture = Fixture::with_memory(&board, KNIGHT, least);
    let allocated = allocation_counter::measure(|| {
        assert!(ask_until_indexed(&mut fixture, &board, &mut rng));
    });
    // The bitboard and the worker's buffers are within the slack.
    let slack = 64 << 10;
    assert!(allocated.bytes_max <= least as u64 + slack, "{allocated:?} {least}");
    assert!(allocated.bytes_current.unsigned_abs() <= fixture.cached_bytes() as u64 + slack);
}

#[test]
fn an_index_that_found_the_memory_taken_is_built_later() {
    let (board, mut rng) = rooms(60);
    let mut fixture = Fixture::new(&board, KNIGHT);
    let taken = fixture.memory.lease(fixture.memory.free());
    fixture.batch(&random_pairs(&board, 1000, &mut rng));
    assert!(!fixture.solver.build_index());
    drop(taken);
    assert!(ask_until_indexed(&mut fixture, &board, &mut rng));
}

#[test]
fn cases_are_searched_while_the_index_is_built_and_a_clear_ends_the_build() {
    let (board, mut rng) = rooms(130);
    let mut fixture = Fixture::new(&board, KNIGHT);
    let [start, target] = [(); 2].map(|()| board.random_open_square(&mut rng));
    let expected = board.distance(KNIGHT, start, target).try_into().ok();
    let pay = |fixture: &mut Fixture, rng: &mut Rng| {
        for (start, target) in random_pairs(&board, 20_000, rng) {
            fixture.search().distance(square(start), square(target)).unwrap();
        }
    };
    pay(&mut fixture, &mut rng);
    let mut steps = 0;
    while !has_index(&fixture) {
        assert!(fixture.solver.build_step().is_some());
        assert_eq!(fixture.search().distance(square(start), square(target)), Ok(expected));
        steps += 1;
    }

    fixture.solver.clear_cache();
    assert_eq!((has_index(&fixture), fixture.cached_bytes()), (false, 0));
    pay(&mut fixture, &mut rng);
    (0..steps - 10).for_each(|_| _ = fixture.solver.build_step());
    assert!(!has_index(&fixture));
    fixture.solver.clear_cache();
    assert_eq!((fixture.solver.build_step(), fixture.cached_bytes()), (None, 0));
}

#[test]
fn a_blocked_endpoint_is_still_an_error() {
    let (board, _) = rooms(60);
    let mut fixture = Fixture::new(&board, KNIGHT);
    assert!(fixture.solver.build_index());
    let (open, wall) = ((0, 0), (19, 19));
    assert_eq!(fixture.batch(&[(open, wall), (open, open), (wall, wall)]), [BLOCKED, 0, BLOCKED]);
    assert_eq!(fixture.solver.distance(wall, open), Err(Error::Blocked(square(wall))));
    assert_eq!(fixture.solver.distance(open, (60, 0)), Err(Error::OffBoard(square((60, 0)))));
    assert_eq!(fixture.solver.cached_distance(square(open), square(wall)), None);
}

#[test]
fn a_distance_that_is_too_long_for_the_index_is_searched_for() {
    let mut fixture = Fixture::new(&Board::open(40_000, 1), (0, 1));
    assert!(fixture.solver.build_index());
    assert_eq!((fixture.moves((0, 0), (32_752, 0)), fixture.work()), (32_752, 0));
    assert_eq!(fixture.batch(&[((0, 0), (32_753, 0)), ((39_999, 0), (0, 0))]), [32_753, 39_999]);
}

#[test]
fn asking_for_the_index_says_whether_counts_now_take_no_search() {
    let solver = |side, piece| Solver::new(&crate::Board::open(side, side).unwrap(), leaper(piece));
    assert!(solver(crate::MAX_SIDE, KNIGHT).build_index());
    assert!(solver(50, (2, 3)).build_index());
    assert!(!solver(8192, (2, 3)).build_index());
    assert!(!solver(crate::MAX_SIDE, (2, 3)).build_index());
}

#[test]
fn threads_agree_while_the_index_comes_and_goes() {
    let (board, mut rng) = rooms(60);
    let (fixture, cases) = (Fixture::new(&board, KNIGHT), random_pairs(&board, 1000, &mut rng));
    let expected: Vec<_> =
        cases.iter().map(|it| Ok(board.distance(KNIGHT, it.0, it.1).try_into().ok())).collect();
    let work = |mut rng: Rng| {
        for _ in 0..60 {
            match rng.u8(..8) {
                0 => fixture.solver.clear_cache(),
                1 => _ = fixture.solver.build_index(),
                _ => assert_eq!(fixture.solver.distances(cases.iter().copied()), expected),
            }
        }
    };
    thread::scope(|scope| {
        for rng in [(); 6].map(|()| rng.fork()) {
            scope.spawn(move || work(rng));
        }
    });
    fixture.solver.clear_cache();
    assert_eq!(fixture.cached_bytes(), 0);
}
