//! Floods come when they pay, within their memory, and stop when they are told to.

use fastrand::Rng;

use super::*;
use crate::{
    bfs::bitboard::Tiling,
    cache::admission::{Demand, SearchReport},
};

fn half_blocked(side: i32) -> (Board, Rng) {
    let mut rng = Rng::with_seed(1);
    (Board::scattered(side, side, 0.5, &mut rng), rng)
}

/// Asks from one start until a flood is under way, and returns the case that paused for it.
fn begin_flood(rig: &mut Rig, board: &Board, rng: &mut Rng) -> (Xy, Xy) {
    let start = board.random_open_square(rng);
    let mut targets = (0..1000).map(|_| board.random_open_square(rng));
    let paused = |&target: &Xy| rig.ask_once(start, target, false) == Err(Interrupted::Yielded);
    (start, targets.find(paused).unwrap())
}

#[test]
fn a_table_costs_about_a_flood_for_each_start_in_any_order() {
    let (board, mut rng) = half_blocked(200);
    let [starts, targets] = [10, 500]
        .map(|count| (0..count).map(|_| board.random_open_square(&mut rng)).collect::<Vec<_>>());
    let by_row: Vec<_> =
        starts.iter().flat_map(|&s| targets.iter().map(move |&t| (s, t))).collect();
    let by_column = targets.iter().flat_map(|&t| starts.iter().map(move |&s| (s, t))).collect();
    let mut shuffled = by_row.clone();
    rng.shuffle(&mut shuffled);
    for cases in [by_row, by_column, shuffled] {
        let [mut singly, mut together] = [(); 2].map(|()| Rig::new(&board, KNIGHT));
        let moves: Vec<i32> =
            cases.iter().map(|&(start, target)| singly.moves(start, target)).collect();
        assert_eq!(together.batch(&cases), moves);
        for (rig, most_floods) in [(singly, 25), (together, 11)] {
            let CacheStats { maps_built: floods, hits: answers } = rig.buffers.stats;
            assert!(floods <= most_floods && answers > 4500, "{floods} floods, {answers} answers");
        }
    }
}

#[test]
fn one_flood_rules_out_the_pairs_across_a_wall() {
    let (mut board, mut rng) = (Board::open(200, 200), Rng::with_seed(1));
    layouts::paint(&mut board, (99, 0), (2, 200), true);
    let mut rig = Rig::new(&board, KNIGHT);
    for _ in 0..500 {
        let [left, right] = [0..99, 101..200].map(|columns| (rng.i32(columns), rng.i32(0..200)));
        assert_eq!(rig.moves(left, right), -1);
    }
    let CacheStats { maps_built: floods, hits: answers } = rig.buffers.stats;
    assert!(floods == 1 && answers > 495, "{floods} floods, {answers} answers");
}

#[test]
fn landmarks_cut_the_searches_on_structured_boards_to_a_fraction() {
    for (name, layout) in layouts::STRUCTURED {
        let mut rng = Rng::with_seed(1);
        let board = layout(160, &mut rng);
        let mut rigs = [1 << 30, 0].map(|most| Rig::with_memory(&board, KNIGHT, most));
        let mut end = || board.random_open_square(&mut rng);
        let cases: Vec<_> = (0..2000).map(|_| (end(), end())).collect();
        assert_eq!(rigs[0].batch(&cases), rigs[1].batch(&cases));
        let [with, without] = rigs.each_ref().map(Rig::work);
        assert!(3 * with < without, "{name}: {with} against {without}");
    }
}

#[test]
fn searches_that_end_during_a_flood_do_not_use_up_what_they_earn() {
    let rig = Rig::new(&Board::open(130, 130), KNIGHT);
    let [taken_at_once, taken_late] = [1, 10].map(|searches_per_flood| {
        let mut demand = Demand::new(Tiling::of(rig.size), Leaper::KNIGHT);
        let cases: Vec<Case> =
            (0..1000).map(|at| rig.case((at % 100, at / 100), (at % 100, 20 + at / 100))).collect();
        let takes_landmark = |&at: &usize| {
            let question = Query { case: cases[at], with_route: false, upcoming: &cases[at..] };
            let (leaper, work, moves, on_plane, crossing) =
                (Leaper::KNIGHT, 1200, Some(50), 10, None);
            demand.note_search(SearchReport { question, leaper, work, moves, on_plane, crossing });
            at % searches_per_flood == 0 && demand.take_landmark().is_some()
        };
        (0..cases.len()).filter(takes_landmark).count()
    });
    assert!(taken_at_once > 30);
    assert_eq!(taken_late, taken_at_once);
}

#[test]
fn an_open_board_earns_no_landmarks() {
    let (board, mut rng) = (Board::open(300, 300), Rng::with_seed(1));
    let mut end = || board.random_open_square(&mut rng);
    let cases: Vec<_> = (0..5000).map(|_| (end(), end())).collect();
    for piece in [(2, 3), (3, 5)] {
        let mut rig = Rig::new(&board, piece);
        rig.batch(&cases);
        assert_eq!(rig.buffers.stats.maps_built, 0, "{piece:?}");
    }
}

#[test]
fn a_few_cases_earn_no_flood_and_without_shortcuts_none_do() {
    let (board, mut rng) = half_blocked(200);
    let start = board.random_open_square(&mut rng);
    for (mut rig, count) in
        [(Rig::new(&board, KNIGHT), 2), (Rig::new(&board, KNIGHT).without_shortcuts(), 500)]
    {
        for _ in 0..count {
            rig.moves(start, board.random_open_square(&mut rng));
        }
        assert_eq!((rig.buffers.stats.maps_built, rig.buffers.stats.hits), (0, 0));
    }
}

#[test]
fn a_large_flood_goes_in_stretches_and_stops_when_it_is_cancelled() {
    let (board, mut rng) = half_blocked(700);
    let mut rig = Rig::new(&board, KNIGHT);
    let (start, target) = begin_flood(&mut rig, &board, &mut rng);
    assert_eq!(rig.ask_once(start, target, false), Err(Interrupted::Yielded));
    rig.stop = true.into();
    assert_eq!(rig.ask_once(start, target, false), Err(Interrupted::Cancelled));
    assert_eq!(rig.buffers.stats.maps_built, 0);
}

#[test]
fn reservations_cover_what_is_allocated_and_the_oldest_floods_make_room() {
    const MOST: usize = 2 << 20;
    let (board, mut rng) = half_blocked(300);
    let mut rig = Rig::with_memory(&board, KNIGHT, MOST);
    // The terrain and the worker's own buffers are not the floods'.
    let (start, _) = begin_flood(&mut rig, &board, &mut rng);
    let case = rig.case(start, start);
    rig.solver.distance_map(&rig.atlas, case, &mut rig.buffers, &rig.stop).unwrap().unwrap();
    rig.atlas.close();
    assert_eq!(rig.floods.reserved(), 0);
    rig.start_afresh();
    rig.atlas.terrain();

    let allocated = allocation_counter::measure(|| {
        for _ in 0..40 {
            let start = board.random_open_square(&mut rng);
            (0..100).for_each(|_| _ = rig.moves(start, board.random_open_square(&mut rng)));
        }
    });
    let (leased, slack) = (rig.floods.reserved() as u64, 32 << 10);
    assert!(allocated.bytes_current.unsigned_abs() <= leased + slack, "{allocated:?}, {leased}");
    assert!(allocated.bytes_max <= MOST as u64 + slack, "{allocated:?}");
    assert!(rig.buffers.stats.hits > 2500, "{:?}", rig.buffers.stats);
}

#[test]
fn reservations_cover_landmarks_and_their_packing() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(130, &mut rng);
    let cases = [(); 2].map(|()| [(); 5000].map(|()| board.random_open_square(&mut rng)));
    let [few, loose, packed] = [1 << 20, 3 << 20, 5 << 20].map(|most| {
        let mut rig = Rig::with_memory(&board, KNIGHT, most);
        let allocated = allocation_counter::measure(|| {
            cases[0].iter().zip(cases[1]).for_each(|(&start, end)| _ = rig.moves(start, end));
        });
        // The terrain and the worker's own buffers are within the slack.
        let (leased, slack) = (rig.floods.reserved() as u64, 64 << 10);
        assert!(allocated.bytes_current.unsigned_abs() <= leased + slack, "{allocated:?}");
        assert!(allocated.bytes_max <= most as u64 + slack, "{allocated:?}");
        leased
    });
    // Packing needs room for both forms, and then keeps the smaller.
    assert!(few < packed && packed < loose, "{few}, {packed}, {loose}");
}
