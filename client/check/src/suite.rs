//! The inputs that a solution is tried on.

use crate::{
    case::Case,
    generate::{self, JUDGE_SIDES},
};

// Most inputs are short, so that a failure is quick to find and to shrink.
const MAX_CASES: usize = 100;
const MAX_SQUARES: i32 = 300 * 300;

pub struct TestInput {
    pub name: &'static str,
    pub cases: Vec<Case>,
    /// It takes a plain BFS many times as long as one largest board.
    pub is_long: bool,
}

/// The sample first, then from small boards to large, and last the long ones.
pub fn built_in() -> Vec<TestInput> {
    let sample = vec![
        Case::new(8, (0, 0), (7, 0)),
        Case::new(100, (0, 0), (30, 50)),
        Case::new(10, (1, 1), (1, 1)),
    ];
    let random =
        generate::random(4..=20, 1).take(50).chain(generate::random(JUDGE_SIDES, 2).take(12));
    let groups = [
        ("the sample", sample),
        ("edge cases", generate::edge(JUDGE_SIDES)),
        // A formula's exceptions, and the cases that only resemble them, all show on these.
        ("every pair on small boards", every_pair(4).chain(every_pair(5)).collect()),
        ("random cases", random.collect()),
        ("worst cases", generate::worst(*JUDGE_SIDES.end()).into()),
    ];
    let short = groups.into_iter().flat_map(|(name, cases)| {
        cut_short(cases).into_iter().map(move |cases| TestInput { name, cases, is_long: false })
    });
    let long = [("many cases", many_cases()), ("several largest boards", largest_boards())];
    short.chain(long.map(|(name, cases)| TestInput { name, cases, is_long: true })).collect()
}

/// More than an array of answers is likely to hold. A board of its own comes every 256 cases, to
/// meet the marks of the last one if a case's number is kept in a byte.
fn many_cases() -> Vec<Case> {
    let mut cases: Vec<_> = generate::random(4..=16, 3).take(3000).collect();
    cases.iter_mut().step_by(256).for_each(|case| *case = generate::worst(40)[0]);
    cases
}

/// Over a million squares, for a queue that is never emptied. Smaller boards come between, for marks
/// that are cleared by the wrong side.
fn largest_boards() -> Vec<Case> {
    let largest = generate::worst(*JUDGE_SIDES.end()).into_iter().cycle().take(12);
    largest.zip(generate::random(JUDGE_SIDES, 4)).flat_map(<[_; 2]>::from).collect()
}

fn every_pair(side: i32) -> impl Iterator<Item = Case> {
    let squares = (0..side * side).map(move |index| (index % side, index / side));
    squares
        .clone()
        .flat_map(move |start| squares.clone().map(move |target| Case::new(side, start, target)))
}

fn cut_short(cases: Vec<Case>) -> Vec<Vec<Case>> {
    let (mut inputs, mut squares): (Vec<Vec<Case>>, i32) = (Vec::new(), 0);
    for case in cases {
        squares += case.side * case.side;
        match inputs.last_mut() {
            Some(input) if input.len() < MAX_CASES && squares <= MAX_SQUARES => input.push(case),
            _ => {
                inputs.push(vec![case]);
                squares = case.side * case.side;
            }
        }
    }
    inputs
}
