//! Landmarks that are placed by the test, in both their forms and at the limits of their entries.

use fastrand::Rng;

use super::*;
use crate::{
    bfs::{
        bidirectional::Meeting,
        frontier::{Graph, Search},
    },
    cache::{
        bounds::Bounds,
        distance_map::Flooding,
        landmarks::{Landmarks, LooseLandmarks},
    },
    memory::Reservation,
};

fn graph(rig: &Rig) -> Graph<'_> {
    Graph { terrain: rig.atlas.terrain().unwrap(), leaper: rig.atlas.rules().leaper }
}

fn landmarks(rig: &Rig, sources: &[Xy]) -> Landmarks {
    let add = |landmarks: Landmarks, &source: &Xy| {
        let mut flooding = Flooding::new(square(source));
        while !flooding.spread(graph(rig), &rig.stop).unwrap() {}
        let room = &mut Reservation::empty(&rig.floods);
        landmarks.copy_to_extend().unwrap().with(flooding.finish(), graph(rig).tiling(), room)
    };
    sources.iter().fold(Landmarks::Loose(LooseLandmarks::default()), add)
}

/// Checks the bounds, and the search that they prune, from one start to some targets.
fn check(board: &Board, piece: Xy, rig: &Rig, landmarks: &Landmarks, ends: &[Xy]) {
    let (start, mut search) = (ends[0], Search::default());
    let distances = board.distances(piece, start);
    for &target in ends.iter().filter(|&&target| target != start) {
        let (case, moves) = (rig.case(start, target), distances[board.index(target)].try_into());
        let bounds = Bounds::new(landmarks, graph(rig), case);
        let is_within = |moves| bounds.least <= moves && bounds.most.is_none_or(|it| moves <= it);
        assert!(moves.map_or(bounds.most.is_none(), is_within), "{case:?}");
        let mut meeting = Meeting::new(graph(rig), case, &mut search, None, &rig.stop);
        assert_eq!(meeting.solve_within(0, Some(&bounds)), Ok(Ok(moves.ok().into())), "{case:?}");
    }
}

#[test]
fn the_last_landmark_packs_them_all_and_the_answers_stay_exact() {
    let mut rng = Rng::with_seed(1);
    let mut walled = layouts::rooms(90, &mut rng);
    layouts::paint(&mut walled, (40, 0), (5, 90), true);
    for board in [layouts::rooms(90, &mut rng), walled, Board::scattered(90, 60, 0.6, &mut rng)] {
        for piece in [KNIGHT, (1, 3), (2, 3)] {
            let rig = Rig::new(&board, piece);
            let mut squares = || [(); 64].map(|()| board.random_open_square(&mut rng));
            let sources = squares();
            for count in [1, 17, 63, 64] {
                let landmarks = landmarks(&rig, &sources[..count]);
                assert_eq!(matches!(landmarks, Landmarks::Packed(_)), count == 64);
                (0..10).for_each(|_| check(&board, piece, &rig, &landmarks, &squares()));
            }
        }
    }
}

#[test]
fn landmarks_are_packed_only_if_every_entry_fits_in_a_byte() {
    for farthest in [254, 255] {
        let mut board = Board::open(farthest + 2, 1);
        layouts::paint(&mut board, (farthest + 1, 0), (1, 1), true);
        let (piece, mut ends) = ((0, 1), (0..=farthest).map(|x| (x, 0)).collect::<Vec<_>>());
        let rig = Rig::new(&board, piece);
        let landmarks = landmarks(&rig, &[(0, 0); 64]);
        assert_eq!(matches!(landmarks, Landmarks::Packed(_)), farthest == 254);
        for _ in 0..3 {
            check(&board, piece, &rig, &landmarks, &ends);
            ends.rotate_right(1);
        }
    }
}

#[test]
fn a_capped_entry_is_not_taken_for_the_length_of_a_route() {
    let (mut board, piece) = (Board::open(70_001, 1), (0, 1));
    layouts::paint(&mut board, (70_000, 0), (1, 1), true);
    let rig = Rig::new(&board, piece);
    let landmarks = landmarks(&rig, &[(0, 0)]);
    let mut ends = [0, 1, 32_765, 32_766, 32_767, 32_768, 65_535, 65_540].map(|x| (x, 0));
    for _ in 0..ends.len() {
        check(&board, piece, &rig, &landmarks, &ends);
        ends.rotate_right(1);
    }
}
