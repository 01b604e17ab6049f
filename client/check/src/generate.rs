//! Generators of valid judge input.

use std::{
    io::{self, Write},
    ops::RangeInclusive,
};

use fastrand::Rng;

use crate::case::Case;

/// The sides that the judge uses.
pub const JUDGE_SIDES: RangeInclusive<i32> = 4..=300;

/// Writes the first `count` cases as the judge does.
///
/// # Errors
///
/// If writing to `out` fails.
pub fn write(
    out: &mut impl Write,
    count: usize,
    cases: impl IntoIterator<Item = Case>,
) -> io::Result<()> {
    writeln!(out, "{count}")?;
    cases.into_iter().take(count).try_for_each(|Case { side, start, target }| {
        writeln!(out, "{side}\n{} {}\n{} {}", start.x, start.y, target.x, target.y)
    })
}

/// The cases as the judge writes them.
#[must_use]
pub fn to_text(cases: &[Case]) -> Vec<u8> {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    _ = write(&mut text, cases.len(), cases.iter().copied());
    text
}

/// Endless cases with uniform sides and squares. The same seed gives the same cases.
pub fn random(sides: RangeInclusive<i32>, seed: u64) -> impl Iterator<Item = Case> {
    let mut rng = Rng::with_seed(seed);
    std::iter::repeat_with(move || {
        let side = rng.i32(sides.clone());
        let mut square = || (rng.i32(0..side), rng.i32(0..side));
        Case::new(side, square(), square())
    })
}

/// From each corner to the opposite one, which takes a BFS the longest.
#[must_use]
pub fn worst(side: i32) -> [Case; 4] {
    corners(side).map(|(x, y)| Case::new(side, (x, y), (side - 1 - x, side - 1 - y)))
}

/// The cases that solutions tend to get wrong on the smallest boards, and the far corner of the
/// largest.
#[must_use]
pub fn edge(sides: RangeInclusive<i32>) -> Vec<Case> {
    let (min, max, last) = (*sides.start(), *sides.end(), sides.end() - 1);
    let mut cases: Vec<Case> =
        [min, min + 1, min + 4].into_iter().filter(|&side| side <= max).flat_map(tricky).collect();
    cases.extend([
        Case::new(max, (last, last), (last, last)),
        Case::new(max, (last - 1, last - 1), (last, last)),
    ]);
    cases.retain(Case::is_on_board);
    cases
}

/// Single moves, short gaps, no move at all, and corners, each in both directions.
fn tricky(side: i32) -> Vec<Case> {
    let mut pairs = Vec::new();
    // Each move alone, and the short gaps that take more moves than their length suggests.
    for (dx, dy) in [(1_i32, 2_i32), (2, 1), (-1, 2), (-2, 1), (1, 0), (0, 1), (1, 1), (2, 2)] {
        let from = ((side - dx) / 2, (side - dy) / 2);
        pairs.push((from, (from.0 + dx, from.1 + dy)));
    }
    pairs.push(((side / 2, side / 2), (side / 2, side / 2)));
    let corners = corners(side);
    for (index, &corner) in corners.iter().enumerate() {
        let inward = |at: i32| if at == 0 { 1 } else { at - 1 };
        pairs.push((corner, (inward(corner.0), inward(corner.1))));
        pairs.extend(corners[..index].iter().map(|&other| (corner, other)));
    }
    let both_ways = |(a, b)| [Some(Case::new(side, a, b)), (a != b).then(|| Case::new(side, b, a))];
    pairs.into_iter().flat_map(both_ways).flatten().collect()
}

fn corners(side: i32) -> [(i32, i32); 4] {
    [(0, 0), (side - 1, side - 1), (side - 1, 0), (0, side - 1)]
}
