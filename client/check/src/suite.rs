//! The inputs that a solution is tried on.

use crate::{
    case::Case,
    generate::{self, JUDGE_SIDES},
};

// Most inputs are short, so that a failure is quick to find and to shrink.
const MAX_CASES: usize = 100;
const MAX_SQUARES: i32 = 300 * 300;

/// The input for one run of a solution.
pub struct TestInput {
    /// What reports call the input.
    pub name: &'static str,
    /// The cases, each of which must be on its board.
    pub cases: Vec<Case>,
    /// Whether a plain BFS takes many times as long on this input as on one largest board.
    pub is_long: bool,
}

/// The sample first, then short inputs from small boards to large, and last the long inputs.
#[must_use]
pub fn built_in_inputs() -> Vec<TestInput> {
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
        split_into_short_inputs(cases).into_iter().map(move |cases| TestInput {
            name,
            cases,
            is_long: false,
        })
    });
    let long = [("many cases", many_cases()), ("several largest boards", largest_boards())];
    short.chain(long.map(|(name, cases)| TestInput { name, cases, is_long: true })).collect()
}

/// More cases than a fixed array of answers is likely to hold. Every 256th has a larger board, which
/// catches a solution that marks visited squares with the case's number and keeps that in a byte.
fn many_cases() -> Vec<Case> {
    let mut cases: Vec<_> = generate::random(4..=16, 3).take(3000).collect();
    cases.iter_mut().step_by(256).for_each(|case| *case = generate::worst(40)[0]);
    cases
}

/// Over a million squares in all, which overflows a fixed queue that is never reset. The smaller
/// boards between them catch a solution that clears its visited squares by the wrong board's side.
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

fn split_into_short_inputs(cases: Vec<Case>) -> Vec<Vec<Case>> {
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
