//! A whole check: tries each input, and looks into the first that fails.

use crate::{
    error::Result,
    hint::{self, Hint},
    judge::{Judge, Oracle, Trial, Verdict},
    limits::Limits,
    process::{Runner, Solution},
    shrink,
    suite::TestInput,
};

/// What a check found.
pub struct Outcome<'a> {
    /// One trial for each input that the solution passed.
    pub passed: Vec<Trial>,
    /// `None` if the solution passed every input.
    pub failure: Option<Failure<'a>>,
    /// The limits of the last run.
    pub limits: Limits,
}

/// The first input that the solution failed on.
pub struct Failure<'a> {
    /// The input as it was before shrinking.
    pub input: &'a TestInput,
    /// The run on the smallest input that was found to earn the same verdict.
    pub trial: Trial,
    /// The diagnosis, if the failure does not depend on the input. The input is then not shrunk.
    pub hint: Option<Hint>,
}

/// What a check is about to do, with the index of the input.
#[derive(Clone, Copy)]
pub enum Step {
    /// Run the solution on the input.
    Trying(usize),
    /// Shrink the input, on which the solution has failed.
    Shrinking(usize),
}

/// Judges the solution on each input in turn, up to the first that it fails on.
///
/// # Errors
///
/// If the solution cannot be run, the oracle fails, or the deadline passes.
pub fn check<'a>(
    solution: &Solution<'_>,
    inputs: &'a [TestInput],
    oracle: &Oracle<'_>,
    on_step: impl Fn(Step),
) -> Result<Outcome<'a>> {
    let mut judge = Judge::new(oracle, Runner::new(solution)?);
    let mut passed = Vec::new();
    let mut failure = None;
    for (index, input) in inputs.iter().enumerate() {
        on_step(Step::Trying(index));
        let trial = judge.try_with_reruns(input)?;
        if trial.verdict != Verdict::Accepted {
            on_step(Step::Shrinking(index));
            let hint = hint::find(&mut judge, &trial)?;
            let trial = if hint.is_none() { shrink::shrink(&mut judge, trial)? } else { trial };
            failure = Some(Failure { input, trial, hint });
            break;
        }
        passed.push(trial);
    }
    Ok(Outcome { passed, failure, limits: *judge.limits() })
}
