//! Every leaper has the properties that `board/piece.rs` lists.

use super::*;

fn leapers() -> impl Iterator<Item = (Xy, Leaper)> {
    let legs = (0..=12).flat_map(|a| (a.max(1)..=12).map(move |b| (a, b)));
    legs.map(|(a, b): Xy| ((a, b), Leaper::new(a.unsigned_abs(), b.unsigned_abs()).unwrap()))
}

#[test]
fn the_reverse_of_a_move_is_a_move() {
    for (_, leaper) in leapers() {
        assert!(leaper.moves().iter().all(|&(dx, dy)| leaper.moves().contains(&(-dx, -dy))));
    }
}

#[test]
fn parity_flips_with_every_move_and_from_an_even_column_to_the_next() {
    for (_, leaper) in leapers() {
        for (x, y) in Board::open(32, 32).squares() {
            let flips = |(dx, dy): Xy| {
                leaper.parity(square((x, y))) != leaper.parity(square((x + dx, y + dy)))
            };
            assert!(leaper.moves().into_iter().all(flips), "{leaper:?}");
            assert!(x % 2 == 1 || flips((1, 0)), "{leaper:?}");
        }
    }
}

#[test]
fn the_lower_bounds_never_exceed_the_distance() {
    let (board, start) = (Board::open(60, 60), (25, 30));
    for (legs, leaper) in leapers() {
        for (target, moves) in board.squares().zip(board.distances(legs, start)) {
            let Ok(moves) = u32::try_from(moves) else { continue };
            let gap = square(start).gap(square(target));
            assert!(leaper.min_moves(gap).is_some_and(|bound| bound <= moves), "{leaper:?}");
            assert!(leaper.may_reach(gap, moves), "{leaper:?}");
        }
    }
}
