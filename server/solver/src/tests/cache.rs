//! Maps are built when they pay, stay within their memory, and stop when they are cancelled.

use fastrand::Rng;

use super::*;
use crate::{
    bfs::frontier::Graph,
    cache::admission::{AdmissionPolicy, SearchReport},
};

fn half_blocked(side: i32) -> (Board, Rng) {
    let mut rng = Rng::with_seed(1);
    (Board::scattered(side, side, 0.5, &mut rng), rng)
}

/// Asks from one start until a map is being built, and returns the case that yielded for it.
fn begin_map(fixture: &mut Fixture, board: &Board, rng: &mut Rng) -> (Xy, Xy) {
    let start = board.random_open_square(rng);
    let mut targets = (0..1000).map(|_| board.random_open_square(rng));
    let paused = |&target: &Xy| fixture.ask_once(start, target, false) == Err(Interrupted::Yielded);
    (start, targets.find(paused).unwrap())
}

#[test]
fn a_table_costs_about_a_map_for_each_start_in_any_order() {
    let (board, mut rng) = half_blocked(200);
    let [starts, targets] = [10, 500]
        .map(|count| (0..count).map(|_| board.random_open_square(&mut rng)).collect::<Vec<_>>());
    let by_row: Vec<_> =
        starts.iter().flat_map(|&s| targets.iter().map(move |&t| (s, t))).collect();
    let by_column = targets.iter().flat_map(|&t| starts.iter().map(move |&s| (s, t))).collect();
    let mut shuffled = by_row.clone();
    rng.shuffle(&mut shuffled);
    for cases in [by_row, by_column, shuffled] {
        let [mut singly, mut together] = [(); 2].map(|()| Fixture::new(&board, KNIGHT));
        let moves: Vec<i32> =
            cases.iter().map(|&(start, target)| singly.moves(start, target)).collect();
        assert_eq!(together.batch(&cases), moves);
        for (fixture, max_maps) in [(singly, 25), (together, 11)] {
            let CacheStats { maps_built: maps, hits: answers } = fixture.buffers.stats;
            assert!(maps <= max_maps && answers > 4500, "{maps} maps, {answers} answers");
        }
    }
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
    let CacheStats { maps_built: maps, hits: answers } = fixture.buffers.stats;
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
fn searches_that_end_during_a_build_do_not_use_up_the_credit() {
    let fixture = Fixture::new(&Board::open(130, 130), KNIGHT);
    let [taken_at_once, taken_late] = [1, 10].map(|searches_per_map| {
        let mut policy = AdmissionPolicy::new(Graph::new(fixture.size, None, Leaper::KNIGHT));
        let cases: Vec<Case> = (0..1000)
            .map(|at| fixture.case((at % 100, at / 100), (at % 100, 20 + at / 100)))
            .collect();
        let batch = Batch::new(cases);
        let takes_landmark = |&at: &usize| {
            let query = batch.query(at);
            let (leaper, work, moves, heuristic, meeting_square) =
                (Leaper::KNIGHT, 1200, Some(50), 10, None);
            policy.record_search(SearchReport {
                query,
                leaper,
                work,
                moves,
                heuristic,
                meeting_square,
            });
            at % searches_per_map == 0 && policy.take_landmark().is_some()
        };
        (0..batch.cases().len()).filter(takes_landmark).count()
    });
    assert!(taken_at_once > 30);
    assert_eq!(taken_late, taken_at_once);
}

#[test]
fn an_open_board_gets_no_landmarks() {
    let (board, mut rng) = (Board::open(300, 300), Rng::with_seed(1));
    let mut end = || board.random_open_square(&mut rng);
    let cases: Vec<_> = (0..5000).map(|_| (end(), end())).collect();
    for piece in [(2, 3), (3, 5)] {
        let mut fixture = Fixture::new(&board, piece);
        fixture.batch(&cases);
        assert_eq!(fixture.buffers.stats.maps_built, 0, "{piece:?}");
    }
}

#[test]
fn a_few_cases_get_no_map_and_without_shortcuts_none_do() {
    let (board, mut rng) = half_blocked(200);
    let start = board.random_open_square(&mut rng);
    for (mut fixture, count) in
        [(Fixture::new(&board, KNIGHT), 2), (Fixture::new(&board, KNIGHT).without_shortcuts(), 500)]
    {
        for _ in 0..count {
            fixture.moves(start, board.random_open_square(&mut rng));
        }
        assert_eq!((fixture.buffers.stats.maps_built, fixture.buffers.stats.hits), (0, 0));
    }
}

#[test]
fn a_large_map_is_built_in_steps_and_stops_when_it_is_cancelled() {
    let (board, mut rng) = half_blocked(700);
    let mut fixture = Fixture::new(&board, KNIGHT);
    let (start, target) = begin_map(&mut fixture, &board, &mut rng);
    assert_eq!(fixture.ask_once(start, target, false), Err(Interrupted::Yielded));
    fixture.is_cancelled = true.into();
    assert_eq!(fixture.ask_once(start, target, false), Err(Interrupted::Cancelled));
    assert_eq!(fixture.buffers.stats.maps_built, 0);
}

#[test]
fn reservations_cover_what_is_allocated_and_the_oldest_maps_are_evicted() {
    const LIMIT: usize = 2 << 20;
    let (board, mut rng) = half_blocked(300);
    let mut fixture = Fixture::with_memory(&board, KNIGHT, LIMIT);
    // The bitboard and the worker's buffers are not reserved from the cache's memory.
    let (start, _) = begin_map(&mut fixture, &board, &mut rng);
    let case = fixture.case(start, start);
    fixture
        .engine
        .distance_map(&fixture.cache, case, &mut fixture.buffers, &fixture.is_cancelled)
        .unwrap()
        .unwrap();
    fixture.cache.clear();
    assert_eq!(fixture.memory.reserved(), 0);
    fixture.replace_cache();
    fixture.cache.bitboard(&Uncancellable).unwrap();

    let allocated = allocation_counter::measure(|| {
        for _ in 0..40 {
            let start = board.random_open_square(&mut rng);
            (0..100).for_each(|_| _ = fixture.moves(start, board.random_open_square(&mut rng)));
        }
    });
    let (reserved, slack) = (fixture.memory.reserved() as u64, 32 << 10);
    assert!(
        allocated.bytes_current.unsigned_abs() <= reserved + slack,
        "{allocated:?}, {reserved}"
    );
    assert!(allocated.bytes_max <= LIMIT as u64 + slack, "{allocated:?}");
    assert!(fixture.buffers.stats.hits > 2500, "{:?}", fixture.buffers.stats);
}

#[test]
fn reservations_cover_landmarks_and_their_packing() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(130, &mut rng);
    let cases = [(); 2].map(|()| [(); 5000].map(|()| board.random_open_square(&mut rng)));
    let [few, unpacked, packed] = [1 << 20, 3 << 20, 5 << 20].map(|limit| {
        let mut fixture = Fixture::with_memory(&board, KNIGHT, limit);
        let allocated = allocation_counter::measure(|| {
            cases[0].iter().zip(cases[1]).for_each(|(&start, end)| _ = fixture.moves(start, end));
        });
        // The bitboard and the worker's buffers are within the slack.
        let (reserved, slack) = (fixture.memory.reserved() as u64, 64 << 10);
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
    let mut cases = [(); 500].map(|()| ((256, 256), board.random_open_square(&mut rng))).to_vec();
    // A blocked target in the same batch has no entry in the map.
    cases.push(((256, 256), (511, 511)));
    let batch = Batch::new(cases.iter().map(|&(start, end)| fixture.case(start, end)).collect());
    (0..500).for_each(|index| _ = fixture.answer(batch.query(index)));
    assert_eq!((fixture.buffers.stats.maps_built, batch.answer(500)), (1, None));
    assert!(fixture.memory.reserved() < 512 * 512, "{}", fixture.memory.reserved());
}
