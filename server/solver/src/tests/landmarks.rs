//! Landmarks that the test places, packed and unpacked, and at the limits of their entries.

use fastrand::Rng;

use super::*;
use crate::{
    bfs::{
        bidirectional::BidirectionalSearch,
        frontier::Bfs,
        landmarks::{Bounds, LandmarkJoin, Landmarks},
        stored_map::MapBuilder,
    },
    cancel::Cancel,
};

fn landmarks(fixture: &Fixture, sources: &[Xy]) -> Landmarks {
    let (graph, memory) = (fixture.solver.graph(), &fixture.memory);
    let add = |others: Option<Landmarks>, &source: &Xy| {
        let mut builder = MapBuilder::new(square(source), graph, memory).unwrap();
        while !builder.step(graph, memory).unwrap() {}
        let mut map = builder.finish();
        let mut join = LandmarkJoin::new(others.as_ref(), graph, memory).unwrap();
        while !join.step(&mut map, graph) {}
        Some(join.finish(map, graph, memory))
    };
    sources.iter().fold(None, add).unwrap()
}

/// Checks the bounds, and the search that they prune, from one start to some targets.
fn check(board: &Board, piece: Xy, fixture: &Fixture, landmarks: &Landmarks, ends: &[Xy]) {
    let (start, mut bfs) = (ends[0], Bfs::default());
    let distances = board.distances(piece, start);
    for &target in ends.iter().filter(|&&target| target != start) {
        let (case, moves) =
            (fixture.case(start, target), distances[board.index(target)].try_into());
        let bounds = Bounds::new(landmarks, fixture.solver.graph(), case);
        let is_within = |moves| bounds.lower <= moves && bounds.upper.is_none_or(|it| moves <= it);
        assert!(moves.map_or(bounds.upper.is_none(), is_within), "{case:?}");
        let mut search =
            BidirectionalSearch::new(fixture.solver.graph(), case, &mut bfs, None, Cancel::never());
        assert_eq!(search.solve_pruned(0, Some(&bounds)), Ok(moves.ok().into()), "{case:?}");
    }
}

#[test]
fn the_last_landmark_packs_them_all_and_the_answers_stay_exact() {
    let mut rng = Rng::with_seed(1);
    let mut walled = layouts::rooms(90, &mut rng);
    layouts::paint(&mut walled, (40, 0), (5, 90), true);
    // The last two are checked tile by tile, and the last keeps entries only for its open tiles.
    let boards = [
        layouts::rooms(90, &mut rng),
        walled,
        Board::scattered(90, 60, 0.6, &mut rng),
        layouts::streets(190, &mut rng),
        layouts::tunnels(400, &mut rng),
    ];
    for board in boards {
        for piece in [KNIGHT, (1, 3), (2, 3)] {
            let fixture = Fixture::new(&board, piece);
            let mut squares = || [(); 64].map(|()| board.random_open_square(&mut rng));
            let sources = squares();
            for count in [1, 17, 63, 64] {
                let landmarks = landmarks(&fixture, &sources[..count]);
                assert_eq!(matches!(landmarks, Landmarks::Packed(_)), count == 64);
                (0..10).for_each(|_| check(&board, piece, &fixture, &landmarks, &squares()));
            }
        }
    }
}

#[test]
fn landmarks_are_packed_only_if_half_of_every_entry_fits_in_a_byte() {
    for farthest in [509, 510] {
        let mut board = Board::open(farthest + 2, 1);
        layouts::paint(&mut board, (farthest + 1, 0), (1, 1), true);
        let (piece, mut ends) = ((0, 1), (0..=farthest).map(|x| (x, 0)).collect::<Vec<_>>());
        let fixture = Fixture::new(&board, piece);
        let landmarks = landmarks(&fixture, &[(0, 0); 64]);
        assert_eq!(matches!(landmarks, Landmarks::Packed(_)), farthest == 509);
        for _ in 0..3 {
            check(&board, piece, &fixture, &landmarks, &ends);
            ends.rotate_right(1);
        }
    }
}

#[test]
fn a_capped_entry_is_not_taken_for_the_length_of_a_route() {
    let (mut board, piece) = (Board::open(70_001, 1), (0, 1));
    layouts::paint(&mut board, (70_000, 0), (1, 1), true);
    let fixture = Fixture::new(&board, piece);
    let landmarks = landmarks(&fixture, &[(0, 0)]);
    let mut ends = [0, 1, 32_765, 32_766, 32_767, 32_768, 65_535, 65_540].map(|x| (x, 0));
    for _ in 0..ends.len() {
        check(&board, piece, &fixture, &landmarks, &ends);
        ends.rotate_right(1);
    }
}
