//! The distance index alone, held to the textbook search.

use std::task::Poll;

use fastrand::Rng;

use super::{
    layouts,
    oracle::{Board, KNIGHT, Xy},
};
use crate::{
    Leaper,
    board::BoardSize,
    index::{DistanceIndex, Plan, Steps},
};

const PIECES: [Xy; 10] =
    [KNIGHT, (0, 1), (1, 1), (0, 2), (1, 3), (2, 3), (2, 4), (3, 5), (4, 9), (1, 1000)];

/// The most moves that the index can tell.
const LONGEST: i32 = 32_752;

/// The result of some work, and the number of its steps.
fn finish<T>(mut steps: Steps<T>) -> (T, usize) {
    let mut count = 1;
    loop {
        match steps.step() {
            Poll::Ready(result) => return (result, count),
            Poll::Pending => count += 1,
        }
    }
}

fn open_squares(board: &Board) -> Vec<Xy> {
    board.squares().filter(|&square| board.is_open(square)).collect()
}

fn cut(board: &Board, (a, b): Xy, max_bytes: usize) -> Steps<Option<Plan>> {
    let size = BoardSize::new(board.width, board.height).unwrap();
    let leaper = Leaper::new(a.unsigned_abs(), b.unsigned_abs()).unwrap();
    let (open, board) = (open_squares(board).len(), board.clone());
    Plan::make(size, leaper, open, move |at| board.is_open((at.x, at.y)), max_bytes)
}

fn plan(board: &Board, piece: Xy) -> Plan {
    finish(cut(board, piece, usize::MAX)).0.unwrap()
}

fn index(board: &Board, piece: Xy) -> DistanceIndex {
    finish(plan(board, piece).build()).0
}

/// Checks the distances from each of some starts to every square.
#[track_caller]
fn check_from(board: &Board, piece: Xy, starts: &[Xy]) {
    let (index, targets) = (index(board, piece), open_squares(board));
    for &start in starts {
        let distances = board.distances(piece, start);
        for &target in &targets {
            let moves = distances[board.index(target)];
            assert!(moves <= LONGEST || !index.is_complete());
            assert_eq!(
                index.look_up([start.into(), target.into()]),
                (moves <= LONGEST).then(|| moves.try_into().ok()),
                "{piece:?} from {start:?} to {target:?} on\n{}",
                board.to_text()
            );
        }
    }
}

#[track_caller]
fn check_all_pairs(board: &Board, piece: Xy) {
    check_from(board, piece, &open_squares(board));
}

#[test]
fn all_pairs_are_exact_among_scattered_blocks() {
    let mut rng = Rng::with_seed(1);
    for piece in PIECES {
        // The denser boards fall into many parts.
        for share in [0.0, 0.1, 0.3, 0.5, 0.7] {
            let (width, height) = (rng.i32(12..40), rng.i32(12..40));
            check_all_pairs(&Board::scattered(width, height, share, &mut rng), piece);
        }
    }
}

#[test]
fn all_pairs_are_exact_on_thin_boards() {
    let mut rng = Rng::with_seed(2);
    for piece in PIECES {
        for (width, height) in [(1, 1), (1, 400), (300, 2), (3, 200), (150, 5)] {
            for share in [0.0, 0.05, 1.0] {
                check_all_pairs(&Board::scattered(width, height, share, &mut rng), piece);
            }
        }
    }
}

#[test]
fn all_pairs_are_exact_on_structured_boards() {
    let mut rng = Rng::with_seed(3);
    for (_, layout) in layouts::STRUCTURED {
        for piece in [KNIGHT, (0, 1), (2, 3)] {
            check_all_pairs(&layout(rng.i32(30..45), &mut rng), piece);
        }
    }
}

#[test]
fn all_pairs_are_exact_on_a_board_that_walls_split() {
    let mut board = Board::open(40, 40);
    layouts::paint(&mut board, (12, 0), (3, 40), true);
    layouts::paint(&mut board, (0, 25), (40, 3), true);
    for piece in PIECES {
        check_all_pairs(&board, piece);
    }
}

#[test]
fn all_pairs_are_exact_where_shortest_routes_leave_their_region() {
    // Two halls are joined by doors at the top and the bottom, which make the cheapest strip. The
    // left hall is a long zigzag, so between its ends the short way is through the right one.
    let mut board = Board::open(44, 40);
    layouts::paint(&mut board, (20, 3), (2, 34), true);
    for (turn, top) in (4..36).step_by(6).enumerate() {
        layouts::paint(&mut board, (if turn % 2 == 0 { 3 } else { 0 }, top), (17, 2), true);
    }
    let mut left_hall = board.clone();
    layouts::paint(&mut left_hall, (20, 0), (24, 40), true);
    for piece in [KNIGHT, (0, 1)] {
        let [through, inside] =
            [&board, &left_hall].map(|it| it.distance(piece, (19, 0), (19, 39)));
        assert!(through < inside / 2, "{through} {inside}");
        check_all_pairs(&board, piece);
    }
}

#[test]
fn strips_of_many_hundred_hubs_are_exact() {
    let mut rng = Rng::with_seed(4);
    for (side, piece) in [(130, KNIGHT), (70, (2, 3)), (60, (4, 9))] {
        let board = Board::scattered(side, side, 0.2, &mut rng);
        check_from(&board, piece, &[(); 20].map(|()| board.random_open_square(&mut rng)));
    }
}

#[test]
fn a_distance_that_is_too_long_for_an_entry_is_not_answered() {
    // Every distance up to the limit and past it, and anchors that are past it from their hubs.
    let board = Board::open(100_000, 1);
    check_from(&board, (0, 1), &[(0, 0), (33_333, 0), (50_000, 0), (99_999, 0)]);
    check_from(&Board::winding(700), KNIGHT, &[(0, 0), (350, 349)]);
}

#[test]
fn the_cuts_follow_walls_and_passages() {
    let mut rng = Rng::with_seed(1);
    let entries_a_square =
        |board: &Board| plan(board, KNIGHT).entries() / open_squares(board).len() as u64;
    let open = entries_a_square(&Board::open(200, 200));
    assert!(open < 6 * 200, "{open}");
    for board in [layouts::rooms(200, &mut rng), layouts::wide_maze(200, &mut rng)] {
        let entries = entries_a_square(&board);
        assert!(entries < open / 3, "{entries} against {open}");
    }
}

#[test]
fn a_build_takes_no_more_memory_than_it_says() {
    let mut rng = Rng::with_seed(5);
    let rooms = layouts::rooms(150, &mut rng);
    let boards = [
        (rooms.clone(), KNIGHT),
        // Every square is a region of its own.
        (rooms, (1, 1000)),
        (layouts::tunnels(300, &mut rng), KNIGHT),
        (Board::open(20_000, 1), (0, 1)),
    ];
    for (board, piece) in boards {
        let size = BoardSize::new(board.width, board.height).unwrap();
        let to_make = Plan::bytes_to_make(size, open_squares(&board).len());
        let (mut steps, mut plan, mut index) = (Some(cut(&board, piece, usize::MAX)), None, None);

        let making = allocation_counter::measure(|| plan = finish(steps.take().unwrap()).0);
        assert!(making.bytes_max <= to_make as u64, "{making:?} {to_make}");
        let (kept, scratch) =
            plan.as_ref().map(|it| (it.index_bytes(), it.scratch_bytes())).unwrap();

        let building =
            allocation_counter::measure(|| index = Some(finish(plan.take().unwrap().build()).0));
        let peak = making.bytes_current.unsigned_abs() + building.bytes_max;
        assert!(peak <= (kept + scratch) as u64, "{peak} {kept} {scratch}");
        let at_end = making.bytes_current + building.bytes_current;
        assert!(at_end <= kept.try_into().unwrap(), "{at_end} {kept}");
    }
}

#[test]
fn a_board_that_cannot_fit_is_refused_at_its_first_cut() {
    let board = Board::open(300, 300);
    let (plan, all_steps) = finish(cut(&board, KNIGHT, usize::MAX));
    let needed = plan.map(|plan| plan.index_bytes() + plan.scratch_bytes()).unwrap();
    assert!(finish(cut(&board, KNIGHT, needed)).0.is_some());
    assert!(finish(cut(&board, KNIGHT, needed - 1)).0.is_none());

    let (plan, steps) = finish(cut(&board, KNIGHT, needed / 10));
    assert!(plan.is_none() && steps < all_steps / 4, "{steps} of {all_steps}");
}

#[test]
fn both_stages_pause_often() {
    let board = layouts::rooms(200, &mut Rng::with_seed(1));
    let (plan, cutting) = finish(cut(&board, KNIGHT, usize::MAX));
    let (_, labelling) = finish(plan.unwrap().build());
    assert!(cutting > 50 && labelling > 100, "{cutting} {labelling}");
}
