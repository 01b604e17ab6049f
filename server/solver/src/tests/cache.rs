//! Maps are built when they pay, stay within their memory, and hold up no search.

use fastrand::Rng;

use super::*;

fn half_blocked(side: i32) -> (Board, Rng) {
    let mut rng = Rng::with_seed(1);
    (Board::scattered(side, side, 0.5, &mut rng), rng)
}

/// Asks from `start` until its map is due, and builds nothing.
fn pay_for_map(fixture: &mut Fixture, board: &Board, start: Xy, rng: &mut Rng) {
    let is_due = (0..2000).any(|_| {
        fixture.search().distance(square(start), square(board.random_open_square(rng))).unwrap();
        fixture.solver.has_build_due()
    });
    assert!(is_due);
}

fn has_map(fixture: &Fixture, source: Xy) -> bool {
    fixture.solver.cached_distance(square(source), square(source)).is_some()
}

#[test]
fn a_busy_endpoint_gets_a_map_among_any_number_that_come_once() {
    let (board, mut rng) = half_blocked(300);
    let depots = [(); 20].map(|()| board.random_open_square(&mut rng));
    let mut fixture = Fixture::new(&board, KNIGHT);
    for &depot in depots.iter().cycle().take(10_000) {
        fixture.moves(depot, board.random_open_square(&mut rng));
    }
    assert!(fixture.maps_built <= 25 && fixture.hits() > 8000, "{}", fixture.hits());
}

#[test]
fn one_map_rules_out_the_pairs_across_a_wall() {
    let (mut board, mut rng) = (Board::open(200, 200), Rng::with_seed(1));
    layouts::paint(&mut board, (99, 0), (2, 200), true);
    let mut fixture = Fixture::new(&board, KNIGHT);
    for _ in 0..500 {
        let [left, right] = [0..99, 101..200].map(|columns| (rng.i32(columns), rng.i32(0..200)));
        assert_eq!(fixture.moves(left, right), -1);
    }
    let (maps, answers) = (fixture.maps_built, fixture.hits());
    assert!(maps == 1 && answers > 495, "{maps} maps, {answers} answers");
}

#[test]
fn landmarks_cut_the_searches_on_structured_boards_to_a_fraction() {
    for (name, layout) in layouts::STRUCTURED {
        let mut rng = Rng::with_seed(1);
        let board = layout(160, &mut rng);
        let mut fixtures = [1 << 30, 0].map(|limit| Fixture::with_memory(&board, KNIGHT, limit));
        let mut end = || board.random_open_square(&mut rng);
        let cases: Vec<_> = (0..2000).map(|_| (end(), end())).collect();
        assert_eq!(fixtures[0].batch(&cases), fixtures[1].batch(&cases));
        let [with, without] = fixtures.each_ref().map(Fixture::work);
        assert!(3 * with < without, "{name}: {with} against {without}");
    }
}

#[test]
fn landmarks_that_fall_due_while_nothing_is_built_are_all_built_later() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(130, &mut rng);
    let mut fixture = Fixture::new(&board, KNIGHT);
    for _ in 0..10_000 {
        let [start, target] = [(); 2].map(|()| square(board.random_open_square(&mut rng)));
        // Counts would bring the index instead.
        fixture.search().route(start, target).unwrap();
    }
    assert_eq!(fixture.cached_bytes(), 0);
    fixture.build();
    assert!(fixture.maps_built >= 64, "{}", fixture.maps_built);
}

#[test]
fn an_open_board_gets_no_landmarks() {
    let (board, mut rng) = (Board::open(300, 300), Rng::with_seed(1));
    let mut end = || board.random_open_square(&mut rng);
    let cases: Vec<_> = (0..5000).map(|_| (end(), end())).collect();
    for piece in [(2, 3), (3, 5)] {
        let mut fixture = Fixture::new(&board, piece);
        fixture.batch(&cases);
        assert_eq!(fixture.maps_built, 0, "{piece:?}");
    }
}

#[test]
fn a_few_cases_get_no_map_and_without_shortcuts_none_do() {
    let (board, mut rng) = half_blocked(200);
    let start = board.random_open_square(&mut rng);
    for (mut fixture, count) in
        [(Fixture::new(&board, KNIGHT), 2), (Fixture::without_shortcuts(&board, KNIGHT), 500)]
    {
        for _ in 0..count {
            fixture.moves(start, board.random_open_square(&mut rng));
        }
        assert_eq!((fixture.maps_built, fixture.hits()), (0, 0));
    }
}

#[test]
fn a_large_map_is_built_in_steps_while_cases_are_searched_without_it() {
    let (board, mut rng) = half_blocked(700);
    let mut fixture = Fixture::new(&board, KNIGHT);
    let [start, target] = [(); 2].map(|()| board.random_open_square(&mut rng));
    let expected = board.distance(KNIGHT, start, target).try_into().ok();
    pay_for_map(&mut fixture, &board, start, &mut rng);
    let mut steps = 0;
    while fixture.solver.build_step() == Some(false) {
        assert_eq!(fixture.search().distance(square(start), square(target)), Ok(expected));
        steps += 1;
    }
    assert!(steps >= 3 && fixture.hits() == 0, "{steps} steps");
    assert_eq!(fixture.solver.cached_distance(square(target), square(start)), Some(expected));
    assert!(!fixture.solver.has_build_due());
}

#[test]
fn clearing_the_cache_ends_its_build_and_gives_all_its_memory_back() {
    let (board, mut rng) = half_blocked(700);
    let mut fixture = Fixture::new(&board, KNIGHT);
    let start = board.random_open_square(&mut rng);
    pay_for_map(&mut fixture, &board, start, &mut rng);
    assert_eq!(fixture.solver.build_step(), Some(false));
    assert!(fixture.cached_bytes() > 0);
    fixture.solver.clear_cache();
    assert_eq!((fixture.solver.build_step(), fixture.cached_bytes()), (None, 0));
}

#[test]
fn landmarks_that_fill_the_memory_make_way_for_a_busy_endpoint() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(300, &mut rng);
    let mut fixture = Fixture::with_memory(&board, KNIGHT, 2 << 20);
    for _ in 0..2000 {
        fixture.moves(board.random_open_square(&mut rng), board.random_open_square(&mut rng));
    }
    let filler = crate::memory::Memory::lease(&fixture.memory, fixture.memory.free());
    assert!(filler.is_some() && fixture.maps_built > 3);
    (0..500).for_each(|_| _ = fixture.moves((0, 0), board.random_open_square(&mut rng)));
    assert!(has_map(&fixture, (0, 0)));
}

#[test]
fn leases_cover_what_is_allocated_and_idle_maps_are_evicted() {
    const LIMIT: usize = 2 << 20;
    let (board, mut rng) = half_blocked(300);
    let mut fixture = Fixture::with_memory(&board, KNIGHT, LIMIT);
    // The bitboard and the worker's buffers are not the cache's.
    fixture.search().distance_map(square(board.random_open_square(&mut rng))).unwrap();

    let allocated = allocation_counter::measure(|| {
        for _ in 0..40 {
            let start = board.random_open_square(&mut rng);
            (0..300).for_each(|_| _ = fixture.moves(start, board.random_open_square(&mut rng)));
        }
    });
    let (reserved, slack) = (fixture.cached_bytes() as u64, 2 * Solver::BOOKKEEPING_BYTES as u64);
    assert!(
        allocated.bytes_current.unsigned_abs() <= reserved + slack,
        "{allocated:?}, {reserved}"
    );
    assert!(allocated.bytes_max <= LIMIT as u64 + slack, "{allocated:?}");
    assert!(fixture.hits() > 7500, "{}", fixture.hits());
}

#[test]
fn leases_cover_landmarks_and_their_packing() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(130, &mut rng);
    let cases = [(); 2].map(|()| [(); 5000].map(|()| board.random_open_square(&mut rng)));
    let [few, unpacked, packed] = [1 << 20, 3 << 20, 5 << 20].map(|limit| {
        let mut fixture = Fixture::with_memory(&board, KNIGHT, limit);
        let allocated = allocation_counter::measure(|| {
            cases[0].iter().zip(cases[1]).for_each(|(&start, end)| _ = fixture.moves(start, end));
        });
        // The bitboard and the worker's buffers are within the slack.
        let (reserved, slack) = (fixture.cached_bytes() as u64, 64 << 10);
        assert!(allocated.bytes_current.unsigned_abs() <= reserved + slack, "{allocated:?}");
        assert!(allocated.bytes_max <= limit as u64 + slack, "{allocated:?}");
        reserved
    });
    // Packing needs memory for both forms, and then keeps the smaller.
    assert!(few < packed && packed < unpacked, "{few}, {packed}, {unpacked}");
}

#[test]
fn a_map_of_a_mostly_blocked_board_is_only_as_large_as_its_open_part() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::tunnels(512, &mut rng);
    let mut fixture = Fixture::new(&board, KNIGHT);
    pay_for_map(&mut fixture, &board, (256, 256), &mut rng);
    fixture.build();
    assert!(has_map(&fixture, (256, 256)));
    // A blocked square has no entry in the map.
    assert_eq!(fixture.solver.cached_distance(square((256, 256)), square((511, 511))), None);
    assert!(fixture.cached_bytes() < 512 * 512, "{}", fixture.cached_bytes());
}

#[test]
fn a_solver_with_no_memory_keeps_no_more_than_its_bookkeeping() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(130, &mut rng);
    let mut fixture = Fixture::with_memory(&board, KNIGHT, 0);
    for _ in 0..5000 {
        fixture.moves(board.random_open_square(&mut rng), board.random_open_square(&mut rng));
    }
    let freed = -allocation_counter::measure(|| fixture.solver.clear_cache()).bytes_current;
    let bytes = usize::try_from(freed).unwrap() + size_of::<Solver>();
    assert!((4000..Solver::BOOKKEEPING_BYTES).contains(&bytes), "{bytes}");
}
