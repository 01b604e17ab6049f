//! The public API gives the textbook's answers, and an error value for any bad input.

use fastrand::Rng;

use super::{
    layouts,
    oracle::{self, KNIGHT},
    properties::assert_route,
};
use crate::{Board, Error, Leaper, MAX_SIDE, Solver, Square, board::Solution};

#[test]
fn counts_routes_maps_and_batches_agree_with_the_textbook() {
    let mut rng = Rng::with_seed(1);
    let open = |width, height| oracle::Board::open(width, height);
    for model in [open(4, 4), open(3, 40), open(61, 50), layouts::rooms(90, &mut rng)] {
        let board = Board::from_fn(model.width, model.height, |at| !model.is_open((at.x, at.y)));
        let board = board.unwrap();
        assert_eq!((board.width(), board.height()), (model.width, model.height));
        for (piece, limit) in [(KNIGHT, usize::MAX), (KNIGHT, 0), ((1, 3), 1 << 20)] {
            let leaper = Leaper::new(piece.1.unsigned_abs(), piece.0.unsigned_abs()).unwrap();
            let solver = Solver::with_cache_limit(&board, leaper, limit);
            let start = model.random_open_square(&mut rng);
            let distances = model.distances(piece, start);
            let expected = |target| u32::try_from(distances[model.index(target)]).ok();

            let map = solver.distance_map(start).unwrap();
            assert!(model.squares().all(|target| map.get(target) == expected(target)));
            let reachable = model.squares().filter_map(|at| Some((at.into(), expected(at)?)));
            assert!(map.reachable().eq(reachable));

            let targets = [(); 200].map(|()| model.random_open_square(&mut rng));
            let batch = solver.distances(targets.map(|target| (start, target)));
            assert_eq!(batch, targets.map(|target| Ok(expected(target))));
            for target in targets {
                let moves = solver.distance(start, target).unwrap();
                let route = solver.route(start, target).unwrap();
                assert_eq!(route.is_some(), moves.is_some());
                let found = Solution { moves, route: route.unwrap_or_default() };
                let case = (start, target, distances[model.index(target)]);
                assert_route(&model, piece, case, &found);
            }
        }
    }
}

#[test]
fn an_error_names_the_square_at_fault_and_spoils_only_its_own_case() {
    let (blocked, outside) = (Square { x: 3, y: 3 }, Square { x: 8, y: 0 });
    let solver = Solver::new(&Board::with_blocked(8, 8, [blocked]).unwrap(), Leaper::KNIGHT);
    let pairs = [((8, 0), (0, 0)), ((0, 0), (1, 2)), ((0, 0), (3, 3)), ((0, 0), (7, 0))];
    assert_eq!(
        solver.distances(pairs),
        [Err(Error::OffBoard(outside)), Ok(Some(1)), Err(Error::Blocked(blocked)), Ok(Some(5))]
    );
    assert_eq!(solver.route((0, 0), outside), Err(Error::OffBoard(outside)));
    assert_eq!(solver.distance_map(blocked), Err(Error::Blocked(blocked)));
    assert_eq!(solver.distance_map((0, 0)).unwrap().get(outside), None);
    assert_eq!(Board::with_blocked(8, 8, [outside]).unwrap_err(), Error::OffBoard(outside));
    assert_eq!(Board::open(0, 8).unwrap_err(), Error::SizeOutOfRange);
    assert_eq!(Leaper::new(0, 0), Err(Error::ZeroLeaper));
}

#[test]
fn the_largest_board_answers_only_what_needs_no_search() {
    let (board, far) = (Board::open(MAX_SIDE, MAX_SIDE).unwrap(), (MAX_SIDE - 1, MAX_SIDE - 1));
    let knight = Solver::new(&board, Leaper::KNIGHT);
    assert_eq!(knight.distance((0, 0), far), Ok(Some(666_666_666)));
    assert_eq!(knight.route((0, 0), far), Err(Error::RouteOverLimit { moves: 666_666_666 }));
    assert_eq!(knight.distance_map(far), Err(Error::AreaOverLimit));
    let zebra = Solver::new(&board, Leaper::new(2, 3).unwrap());
    assert_eq!(zebra.distance((0, 0), far), Err(Error::AreaOverLimit));
    let too_large =
        Board::from_fn(MAX_SIDE, MAX_SIDE, |_| unreachable!("no square is asked about"));
    assert_eq!(too_large.unwrap_err(), Error::AreaOverLimit);
}

#[test]
fn extreme_numbers_never_panic() {
    const NUMBERS: [i32; 12] =
        [i32::MIN, -1, 0, 0, 1, 1, 2, 4, 9, MAX_SIDE - 1, MAX_SIDE, i32::MAX];
    let mut rng = Rng::with_seed(1);
    let mut pair = || (rng.choice(NUMBERS).unwrap(), rng.choice(NUMBERS).unwrap());
    let mut answers = 0;
    for _ in 0..60_000 {
        let ((width, height), (a, b)) = (pair(), pair());
        let Ok(leaper) = Leaper::new(a.cast_unsigned(), b.cast_unsigned()) else { continue };
        let boards = [Board::open(width, height), Board::with_blocked(width, height, [pair()])];
        for board in boards.iter().flatten() {
            let solver = Solver::new(board, leaper);
            let pairs = [(); 8].map(|()| (pair(), pair()));
            for ((start, target), count) in pairs.into_iter().zip(solver.distances(pairs)) {
                assert_eq!(solver.distance(start, target), count);
                _ = solver.route(start, target);
                _ = solver.distance_map(start).map(|map| map.get(target));
                answers += usize::from(count.is_ok());
            }
        }
    }
    assert!(answers > 1000, "{answers}");
}
