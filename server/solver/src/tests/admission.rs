//! The cache and the pruning never cost much more than they could save.

use fastrand::Rng;

use super::*;
use crate::cache::admission::STORING_PER_TILE;

const PIECES: [Xy; 8] = [KNIGHT, KNIGHT, KNIGHT, (0, 1), (1, 3), (2, 3), (4, 7), (20, 31)];

/// Far less than it takes to read a case and send its answer.
const SLACK_PER_CASE: u64 = 4;

fn board(side: i32, rng: &mut Rng) -> Board {
    match rng.usize(..8) {
        0 => Board::open(side, side),
        1 => Board::scattered(side, side, rng.f64() * 0.6, rng),
        2 => layouts::maze(side, rng.i32(2..6), rng),
        other => layouts::STRUCTURED[other - 3].1(side, rng),
    }
}

/// Cases whose gaps are within one limit, and whose starts are either all new or come in runs.
fn similar_cases(board: &Board, rng: &mut Rng) -> Vec<(Xy, Xy)> {
    let (reach, count) =
        rng.choice([(2, 2000), (15, 500), (60, 100), (400, 30), (400, 3)]).unwrap();
    let (run, mut start) = (rng.choice([1, 1, 4, 50]).unwrap(), (0, 0));
    let case = |at: usize| {
        if at.is_multiple_of(run) {
            start = board.random_open_square(rng);
        }
        let mut near = (0..50).map(|_| [(); 2].map(|()| rng.i32(-reach..=reach)));
        let target = near.find(|[dx, dy]| board.is_open((start.0 + dx, start.1 + dy)));
        target.map(|[dx, dy]| (start, (start.0 + dx, start.1 + dy)))
    };
    (0..count).filter_map(case).collect()
}

#[test]
fn over_boards_pieces_and_mixes_of_cases() {
    let (mut rng, mut maps_built) = (Rng::with_seed(7562), 0);
    for round in 0..150 {
        let piece = rng.choice(PIECES).unwrap();
        // For these pieces, even nearby squares can take a search of the whole board.
        let is_slow = matches!(piece, (1, 3) | (20, 31));
        let (largest, most_cases) = if is_slow { (160, 300) } else { (400, usize::MAX) };
        let board = board(rng.i32(100..largest), &mut rng);
        let mut cases: Vec<_> =
            (0..rng.u8(1..4)).flat_map(|_| similar_cases(&board, &mut rng)).collect();
        cases.truncate(most_cases);
        if cases.is_empty() {
            continue;
        }
        let way = rng.choice(["a batch", "singles", "routes"]).unwrap();
        let mut fixtures = [Fixture::new(&board, piece), Fixture::without_shortcuts(&board, piece)];
        let [with, without] = fixtures.each_mut().map(|fixture| {
            let ask = |&(start, target): &(Xy, Xy)| {
                if way == "routes" {
                    fixture.route(start, target).moves.map_or(-1, u32::cast_signed)
                } else {
                    fixture.moves(start, target)
                }
            };
            if way == "a batch" { fixture.batch(&cases) } else { cases.iter().map(ask).collect() }
        });
        assert_eq!(with, without);

        let storing = STORING_PER_TILE * fixtures[0].solver.graph().tiling.tiles() as u64;
        let (maps, map) = (fixtures[0].maps_built, map_work(&board, piece, cases[0].0) + storing);
        let (work, plain) = (fixtures[0].work() + maps * map, fixtures[1].work());
        // The first map of a costly endpoint may overdraw the credit.
        let limit = plain * 3 / 2 + maps.min(1) * map + SLACK_PER_CASE * cases.len() as u64;
        assert!(work <= limit, "round {round}, {piece:?}, {way}: {work} for {plain}, {maps} maps");
        maps_built += maps;
    }
    assert!(maps_built > 50, "{maps_built}");
}

#[test]
fn a_long_batch_of_easy_cases_admits_no_landmarks_for_the_few_before_them() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(500, &mut rng);
    let mut pairs = |(dx, dy): Xy, count: usize| {
        let starts = std::iter::repeat_with(|| board.random_open_square(&mut rng));
        let pairs = starts.map(|(x, y)| ((x, y), (x + dx, y + dy)));
        pairs.filter(|&(_, target)| board.is_open(target)).take(count).collect::<Vec<_>>()
    };
    let mut fixture = Fixture::new(&board, KNIGHT);
    fixture.batch(&[pairs((60, 41), 300), pairs(KNIGHT, 20_000)].concat());
    assert!(fixture.maps_built <= 2, "{}", fixture.maps_built);
}
