//! Makes a failing input smaller while it earns the same verdict: fewer cases, then smaller boards.

use std::time::{Duration, Instant};

use crate::{
    case::{Case, Square},
    error::Result,
    generate::{self, JUDGE_SIDES},
    judge::{Judge, Trial},
    limits::Purpose,
    process::Exit,
};

/// Shrinking stops after this long, plus the start-up time of `BUDGETED_RUNS` runs.
const BUDGET: Duration = Duration::from_secs(15);
const BUDGETED_RUNS: u32 = 20;

/// A failure that needs many cases is not worth a run for each of them, so an input is split into at
/// most this many parts.
const MAX_PARTS: usize = 100;

/// Boards are shrunk one by one only in an input of at most this many cases.
const MAX_BOARDS: usize = 20;

const MIN_SIDE: i32 = *JUDGE_SIDES.start();

pub fn shrink(judge: &mut Judge<'_>, failing: Trial) -> Result<Trial> {
    if failing.run.exit != Exit::Stalled {
        return Shrinker::new(judge, failing, Purpose::Verdict).run();
    }
    // Confirming a stall takes seconds, so shrink on short probes and confirm only the result.
    let guess = Shrinker::new(judge, failing.clone(), Purpose::StallProbe).run()?;
    if guess.cases == failing.cases {
        return Ok(failing);
    }
    let trial = judge.try_once(guess.cases, Purpose::Verdict)?;
    Ok(if trial.verdict == failing.verdict { trial } else { failing })
}

struct Shrinker<'a, 'b> {
    judge: &'a mut Judge<'b>,
    best: Trial,
    purpose: Purpose,
    deadline: Instant,
}

impl<'a, 'b> Shrinker<'a, 'b> {
    fn new(judge: &'a mut Judge<'b>, best: Trial, purpose: Purpose) -> Self {
        let start_up = judge.limits().start_up.unwrap_or_default();
        Self { judge, best, purpose, deadline: Instant::now() + BUDGET + start_up * BUDGETED_RUNS }
    }

    fn run(mut self) -> Result<Trial> {
        self.drop_cases()?;
        self.try_small_boards()?;
        if self.best.cases.len() <= MAX_BOARDS {
            for index in 0..self.best.cases.len() {
                self.shrink_board(index)?;
            }
            self.drop_cases()?;
        }
        Ok(self.best)
    }

    /// Tries the slices joined into one input, and keeps that if it earns the same verdict.
    fn attempt(&mut self, cases: &[&[Case]]) -> Result<bool> {
        if self.is_out_of_time() || cases.iter().all(|part| part.is_empty()) {
            return Ok(false);
        }
        let trial = self.judge.try_once(cases.concat(), self.purpose)?;
        let fails_alike = trial.verdict == self.best.verdict;
        if fails_alike {
            self.best = trial;
        }
        Ok(fails_alike)
    }

    /// Delta debugging, after a few likely guesses.
    fn drop_cases(&mut self) -> Result<()> {
        // Most often the first wrong case fails alone, or after the one before it.
        let cases = self.best.cases.clone();
        let end = self.best.first_wrong.map_or(cases.len(), |index| cases.len().min(index + 1));
        for length in [1, 2, end] {
            if length <= end
                && length < cases.len()
                && self.attempt(&[&cases[end - length..end]])?
            {
                break;
            }
        }
        // Then try without each half, each quarter, and so on down to each case.
        let mut span = self.best.cases.len();
        while span > 1 && self.best.cases.len() / span < MAX_PARTS {
            span = span.div_ceil(2);
            let mut first = 0;
            while first < self.best.cases.len() && !self.is_out_of_time() {
                let cases = self.best.cases.clone();
                if !self.attempt(&[&cases[..first], &cases[cases.len().min(first + span)..]])? {
                    first += span;
                }
            }
        }
        Ok(())
    }

    /// Tries the edge cases of the smallest boards, since a mistake that showed on a large board may
    /// need other squares to show on a small one.
    fn try_small_boards(&mut self) -> Result<()> {
        let largest = self.best.cases.iter().map(|case| case.side).max().unwrap_or(0);
        for side in MIN_SIDE..largest.min(MIN_SIDE + 3) {
            let before = self.best.clone();
            if self.attempt(&[&generate::edge(side..=side)])? {
                self.drop_cases()?;
                if self.best.cases.len() > before.cases.len() {
                    self.best = before;
                }
                break;
            }
        }
        Ok(())
    }

    /// Bisects for the smallest side that fails. The first two guesses are the smallest side of all,
    /// and one less than the present side.
    fn shrink_board(&mut self, index: usize) -> Result<()> {
        let (mut passes, mut fails) = (MIN_SIDE - 1, self.best.cases[index].side);
        let mut guesses = [MIN_SIDE, fails - 1].into_iter();
        while passes + 1 < fails && !self.is_out_of_time() {
            let side = guesses.next().unwrap_or(passes.midpoint(fails));
            if self.attempt_side(index, side)? {
                fails = side;
            } else {
                passes = side;
            }
        }
        Ok(())
    }

    fn attempt_side(&mut self, index: usize, side: i32) -> Result<bool> {
        let cases = self.best.cases.clone();
        for case in refits(cases[index], side) {
            if self.attempt(&[&cases[..index], &[case], &cases[index + 1..]])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }
}

/// The ways to fit a case on a smaller board: scaled, clamped, or shifted to the near or far edges.
fn refits(case: Case, side: i32) -> Vec<Case> {
    let Case { start, target, .. } = case;
    let scale = |at: i32| {
        i32::try_from(i64::from(at) * i64::from(side - 1) / i64::from(case.side - 1)).unwrap_or(0)
    };
    let (near, far) =
        (Square { x: start.x.min(target.x), y: start.y.min(target.y) }, case.side - side);
    let moves: [&dyn Fn(Square) -> (i32, i32); 4] = [
        &|Square { x, y }| (scale(x), scale(y)),
        &|Square { x, y }| (x.min(side - 1), y.min(side - 1)),
        &|Square { x, y }| (x - near.x, y - near.y),
        &|Square { x, y }| (x - far, y - far),
    ];
    let mut refits = Vec::new();
    for refit in moves.map(|to| Case::new(side, to(start), to(target))) {
        if refit.is_on_board() && !refits.contains(&refit) {
            refits.push(refit);
        }
    }
    refits
}
