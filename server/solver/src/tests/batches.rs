//! The cases of a batch that share an endpoint share a search, and leave nothing in the cache.

use fastrand::Rng;

use super::*;

fn textbook(board: &Board, piece: Xy, start: Xy, targets: &[Xy]) -> Vec<i32> {
    let distances = board.distances(piece, start);
    targets.iter().map(|&target| distances[board.index(target)]).collect()
}

#[test]
fn cases_with_one_start_or_one_target_cost_one_search_of_the_board() {
    let mut rng = Rng::with_seed(1);
    for (name, layout) in layouts::STRUCTURED {
        let board = layout(300, &mut rng);
        let end = board.random_open_square(&mut rng);
        let others = [(); 3000].map(|()| board.random_open_square(&mut rng));
        let cases = others.map(|other| if rng.bool() { (end, other) } else { (other, end) });
        let mut fixture = Fixture::new(&board, KNIGHT);
        assert_eq!(fixture.batch(&cases), textbook(&board, KNIGHT, end, &others), "{name}");
        let (work, map) = (fixture.work(), map_work(&board, KNIGHT, end));
        assert!(work < 2 * map, "{name}: {work} against {map}");
        assert_eq!((fixture.maps_built, fixture.cached_bytes()), (0, 0), "{name}");
    }
}

#[test]
fn a_table_costs_a_search_for_each_start_in_any_order() {
    let mut rng = Rng::with_seed(1);
    let board = Board::scattered(200, 200, 0.5, &mut rng);
    let [starts, targets] = [10, 500]
        .map(|count| (0..count).map(|_| board.random_open_square(&mut rng)).collect::<Vec<_>>());
    let by_row: Vec<_> =
        starts.iter().flat_map(|&s| targets.iter().map(move |&t| (s, t))).collect();
    let by_column = targets.iter().flat_map(|&t| starts.iter().map(move |&s| (s, t))).collect();
    let mut shuffled = by_row.clone();
    rng.shuffle(&mut shuffled);
    let maps: u64 = starts.iter().map(|&start| map_work(&board, KNIGHT, start)).sum();
    for cases in [by_row, by_column, shuffled] {
        let [mut singly, mut together] = [(); 2].map(|()| Fixture::new(&board, KNIGHT));
        let moves: Vec<i32> =
            cases.iter().map(|&(start, target)| singly.moves(start, target)).collect();
        assert_eq!(together.batch(&cases), moves);
        assert!(2 * together.work() < 3 * maps, "{} against {maps}", together.work());
        assert_eq!(together.maps_built, 0);
    }
}

#[test]
fn nearby_targets_cost_their_neighbourhood_even_if_one_is_walled_in_or_blocked() {
    let mut board = Board::open(2000, 2000);
    layouts::paint(&mut board, (1008, 1008), (5, 5), true);
    layouts::paint(&mut board, (1010, 1010), (1, 1), false);
    let targets: Vec<Xy> = Board::open(30, 30).squares().map(|(x, y)| (985 + x, 985 + y)).collect();
    let mut fixture = Fixture::new(&board, KNIGHT);
    let cases: Vec<_> = targets.iter().map(|&target| ((1000, 1000), target)).collect();
    let expected = (textbook(&board, KNIGHT, (1000, 1000), &targets).into_iter().zip(&targets))
        .map(|(moves, &target)| if board.is_open(target) { moves } else { BLOCKED });
    assert!(fixture.batch(&cases).into_iter().eq(expected));
    let map = map_work(&board, KNIGHT, (1000, 1000));
    assert!(fixture.work() < map / 4, "{} against {map}", fixture.work());
}

#[test]
fn a_blocked_shared_endpoint_spoils_each_of_its_cases() {
    let mut board = Board::open(50, 50);
    layouts::paint(&mut board, (0, 0), (1, 1), true);
    let cases: Vec<_> = (1..50).map(|x| ((0, 0), (x, 40))).collect();
    assert_eq!(Fixture::new(&board, KNIGHT).batch(&cases), [BLOCKED; 49]);
}

#[test]
fn a_start_that_comes_back_batch_after_batch_gets_a_map() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(300, &mut rng);
    let mut fixture = Fixture::new(&board, KNIGHT);
    let mut ask_a_batch = |fixture: &mut Fixture| {
        let targets = [(); 40].map(|()| board.random_open_square(&mut rng));
        let moves = fixture.batch(&targets.map(|target| ((140, 140), target)));
        assert_eq!(moves, textbook(&board, KNIGHT, (140, 140), &targets));
    };
    (0..10).for_each(|_| ask_a_batch(&mut fixture));
    let hits = fixture.hits();
    ask_a_batch(&mut fixture);
    assert!(fixture.maps_built == 1 && fixture.hits() >= hits + 38, "{}", fixture.maps_built);
}

#[test]
fn a_batch_helps_to_build_only_what_the_rest_of_it_will_repay() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(300, &mut rng);
    let far = [(); 5000].map(|()| [(); 2].map(|()| board.random_open_square(&mut rng)));
    let near = far.map(|[(x, y), _]| [(x, y), (x + 9, y + 4)]);
    // Nothing else builds here, as if the pool never got round to it.
    let items_built_by = |fixture: &mut Fixture, cases: &[[Xy; 2]]| {
        let cases = cases.iter().filter(|case| board.is_open(case[1]));
        let numbered = (0..).zip(cases).map(|(at, case)| (at, square(case[0]), square(case[1])));
        let batch = Batch::new(&fixture.solver, &numbered.collect::<Vec<_>>());
        (0..batch.parts()).for_each(|part| fixture.search().solve_part(&batch, part));
        fixture.workspace.items_built
    };

    let mut fixture = Fixture::new(&board, KNIGHT);
    for &[start, target] in &far[..1000] {
        fixture.search().distance(square(start), square(target)).unwrap();
    }
    assert!(fixture.solver.has_build_due());
    assert_eq!(items_built_by(&mut fixture, &near[..1000]), 0);
    assert!(items_built_by(&mut fixture, &far) > 20);
}
