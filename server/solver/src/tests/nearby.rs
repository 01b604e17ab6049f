//! The questions that games ask are exact on a board that keeps changing, and cost what they explore.

use std::collections::HashSet;

use fastrand::Rng;

use super::{properties::assert_route, *};

const PIECES: [Xy; 7] = [KNIGHT, (0, 1), (1, 1), (0, 2), (1, 3), (2, 3), (4, 9)];

fn xy(square: Square) -> Xy {
    (square.x, square.y)
}

/// Asks every question from a random square.
fn check(solver: &Solver, board: &Board, piece: Xy, rng: &mut Rng) {
    let start = board.random_open_square(rng);
    let distances = board.distances(piece, start);
    let moves_to = |to: Xy| u32::try_from(distances[board.index(to)]).ok();
    let within = |limit: u32| -> HashSet<(Xy, u32)> {
        let reached = board.squares().filter_map(|to| Some((to, moves_to(to)?)));
        reached.filter(|&(_, moves)| moves <= limit).collect()
    };

    let limit = rng.choice([0, 1, 3, 10, u32::MAX]).unwrap();
    let found = solver.reachable_within(start, limit).unwrap();
    assert!(found.is_sorted_by_key(|&(_, moves)| moves) && found.len() == within(limit).len());
    assert_eq!(
        found.iter().map(|&(to, moves)| (xy(to), moves)).collect::<HashSet<_>>(),
        within(limit)
    );

    let mut legal: Vec<_> = solver.legal_moves(start).map(|to| (xy(to), 1)).collect();
    legal.push((start, 0));
    assert_eq!((legal.len(), legal.into_iter().collect()), (within(1).len(), within(1)));

    // Some of the targets are blocked, and some are there twice.
    let count = rng.choice([0, 1, 5, 100]).unwrap();
    let targets: Vec<Xy> =
        (0..count).map(|_| (rng.i32(0..board.width), rng.i32(0..board.height))).collect();
    let nearest = targets.iter().filter_map(|&to| Some((to, moves_to(to)?))).min_by_key(|it| it.1);
    let expected = nearest.map(|(to, _)| (square(to), solver.route(start, to).unwrap().unwrap()));
    assert_eq!(solver.nearest(start, targets.iter().copied()), Ok(expected));

    let map = solver.distance_map(start).unwrap();
    for &target in targets.iter().take(5) {
        assert_eq!(solver.is_blocked(target), !board.is_open(target));
        let (moves, route) = (distances[board.index(target)], map.route_to(target));
        assert_route(board, piece, (start, target, moves), &route.unwrap_or_default().into());
        if board.is_open(target) {
            assert_eq!(solver.distance(start, target), Ok(moves_to(target)));
        }
    }
}

#[test]
fn every_answer_is_exact_as_squares_are_blocked_and_opened() {
    let mut rng = Rng::with_seed(1);
    for piece in PIECES {
        // Most tiles of the tunnels have no slot in a stored map, until a square of theirs is opened.
        let boards = [
            Board::open(20, 13),
            Board::scattered(37, 45, 0.4, &mut rng),
            layouts::rooms(50, &mut rng),
            layouts::tunnels(120, &mut rng),
        ];
        for mut board in boards {
            let mut solver = Solver::new(&convert(&board), leaper(piece));
            for round in 0..40 {
                match round % 10 {
                    3 => assert!(solver.build_index()),
                    6 => {
                        let start = board.random_open_square(&mut rng);
                        for _ in 0..300 {
                            solver.distance(start, board.random_open_square(&mut rng)).unwrap();
                        }
                    }
                    _ => {}
                }
                for _ in 0..rng.u8(..10) {
                    let (at, is_blocked) =
                        ((rng.i32(0..board.width), rng.i32(0..board.height)), rng.bool());
                    layouts::paint(&mut board, at, (1, 1), is_blocked);
                    if is_blocked { solver.block(at) } else { solver.unblock(at) }.unwrap();
                }
                check(&solver, &board, piece, &mut rng);
            }
            check(&Solver::new(solver.board(), leaper(KNIGHT)), &board, KNIGHT, &mut rng);
        }
    }
}

#[test]
fn a_change_drops_the_cache_and_leaves_other_solvers_alone() {
    let board = layouts::rooms(60, &mut Rng::with_seed(1));
    let mut fixture = Fixture::new(&board, KNIGHT);
    let other = Solver::new(fixture.solver.board(), Leaper::KNIGHT);
    assert!(fixture.solver.build_index());

    fixture.solver.unblock((1, 2)).unwrap();
    assert!(fixture.cached_bytes() > 0, "the square was open already");
    fixture.solver.block((1, 2)).unwrap();
    assert_eq!(fixture.cached_bytes(), 0);
    assert_eq!(fixture.solver.distance((0, 0), (1, 2)), Err(Error::Blocked(square((1, 2)))));
    assert_eq!(other.distance((0, 0), (1, 2)), Ok(Some(1)));
}

#[test]
fn each_question_costs_the_same_on_a_small_board_and_a_large_one() {
    let [small, large] = [100, 3000].map(|side| {
        let mut fixture = Fixture::new(&Board::open(side, side), KNIGHT);
        let mut turn = |wall: Xy| {
            let start = square((50, 50));
            fixture.solver.block(wall).unwrap();
            fixture.search().reachable_within(start, 3).unwrap();
            fixture.search().nearest(start, [(99, 99), (60, 61)].map(square).to_vec()).unwrap();
            fixture.search().distance(start, square((55, 57))).unwrap();
        };
        // The first turn makes the bitboard and the buffers.
        turn((51, 52));
        let allocated = allocation_counter::measure(|| turn((52, 51))).bytes_total;
        assert!(allocated < 10_000, "{allocated}");
        fixture.work()
    });
    assert_eq!(small, large);
}

#[test]
fn bad_input_is_an_error_and_changes_nothing() {
    let mut solver =
        Solver::new(&crate::Board::with_blocked(8, 8, [(3, 3)]).unwrap(), Leaper::KNIGHT);
    for off in [(8, 0), (0, -1), (i32::MAX, i32::MIN)] {
        let error = Error::OffBoard(square(off));
        assert_eq!((solver.block(off), solver.unblock(off)), (Err(error), Err(error)));
        assert_eq!(solver.reachable_within(off, 1), Err(error));
        assert_eq!(solver.nearest(off, [(0, 0)]), Err(error));
        assert_eq!(solver.nearest((0, 0), [(0, 0), off]), Err(error));
        assert!(solver.is_blocked(off) && solver.legal_moves(off).next().is_none());
        assert_eq!(solver.distance_map((0, 0)).unwrap().route_to(off), None);
    }
    let error = Error::Blocked(square((3, 3)));
    assert_eq!(solver.reachable_within((3, 3), 1), Err(error));
    assert_eq!(solver.nearest((3, 3), [(0, 0)]), Err(error));
    assert_eq!(solver.legal_moves((3, 3)).count(), 8);

    let side = crate::MAX_SIDE;
    let mut vast = Solver::new(&crate::Board::open(side, side).unwrap(), Leaper::KNIGHT);
    assert_eq!((vast.block((0, 0)), vast.unblock((0, 0))), (Err(Error::AreaOverLimit), Ok(())));
    assert_eq!(vast.reachable_within((0, 0), 1), Err(Error::AreaOverLimit));
    assert_eq!(vast.nearest((0, 0), [(1, 2)]), Err(Error::AreaOverLimit));
    assert_eq!(vast.distance((0, 0), (1, 2)), Ok(Some(1)));
    assert_eq!(vast.legal_moves((side - 1, side - 1)).count(), 2);
}
