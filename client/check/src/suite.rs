//! The inputs that a solution is tried on.

use std::path::Path;

use crate::{
    commands::{
        error::{CommandError, Result, tell},
        flags::{ColumnsFlag, USUAL_SIDE},
        generate::{self, JUDGE_SIDES},
    },
    input::{BadRow, Flags, Source},
    notation::{Shared, WrittenCase},
};

// Most inputs are short, so that a failure is quick to find and to shrink.
const MAX_CASES: usize = 100;
const MAX_SQUARES: i32 = 300 * 300;

pub struct TestInput {
    pub name: &'static str,
    pub cases: Vec<WrittenCase>,
    /// It takes a plain BFS many times as long as one largest board.
    pub is_long: bool,
}

/// The sample first, then from small boards to large, and last the long ones.
pub fn built_in() -> Vec<TestInput> {
    let sample = vec![
        WrittenCase::new(8, (0, 0), (7, 0)),
        WrittenCase::new(100, (0, 0), (30, 50)),
        WrittenCase::new(10, (1, 1), (1, 1)),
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

/// The user's own input. The solution gets it as the judge would write it.
pub fn load(path: &Path, columns: &ColumnsFlag) -> Result<TestInput> {
    let (source, mut cases, mut bad_row) = (Source::open(path)?, Vec::new(), None);
    let label = source.label.clone();
    let input = columns.open(source, Flags::default())?;
    let has_no_size = !input.parts().size;
    input.read(Shared { height: USUAL_SIDE, ..Shared::default() }, |parsed| {
        parsed.notes.iter().for_each(|note| tell(format_args!("{label}{note}")));
        cases.extend(parsed.cases);
        bad_row = parsed.bad_rows.into_iter().next();
        bad_row.is_none()
    })?;
    if let Some(BadRow { line, number, problem, .. }) = bad_row {
        return Err(CommandError::Input(format!("{label}line {line}, case {number}: {problem}")));
    }
    if has_no_size {
        for case in &mut cases {
            case.side = USUAL_SIDE;
        }
    }
    if let Some(WrittenCase { side, lines: [line, ..], .. }) =
        cases.iter().find(|case| !JUDGE_SIDES.contains(&case.side))
    {
        let (min, max) = JUDGE_SIDES.into_inner();
        tell(format_args!(
            "{label}line {line}: the side is {side}, and the judge only asks for {min} to {max}"
        ));
    }
    Ok(TestInput { name: "your input", cases, is_long: false })
}

/// More than an array of answers is likely to hold. A board of its own comes every 256 cases, to
/// meet the marks of the last one if a case's number is kept in a byte.
fn many_cases() -> Vec<WrittenCase> {
    let mut cases: Vec<_> = generate::random(4..=16, 3).take(3000).collect();
    cases.iter_mut().step_by(256).for_each(|case| *case = generate::worst(40)[0]);
    cases
}

/// Over a million squares, for a queue that is never emptied. Smaller boards come between, for marks
/// that are cleared by the wrong side.
fn largest_boards() -> Vec<WrittenCase> {
    let largest = generate::worst(*JUDGE_SIDES.end()).into_iter().cycle().take(12);
    largest.zip(generate::random(JUDGE_SIDES, 4)).flat_map(<[_; 2]>::from).collect()
}

fn every_pair(side: i32) -> impl Iterator<Item = WrittenCase> {
    let squares = (0..side * side).map(move |index| (index % side, index / side));
    squares.clone().flat_map(move |start| {
        squares.clone().map(move |target| WrittenCase::new(side, start, target))
    })
}

fn cut_short(cases: Vec<WrittenCase>) -> Vec<Vec<WrittenCase>> {
    let (mut inputs, mut squares): (Vec<Vec<WrittenCase>>, i32) = (Vec::new(), 0);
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
