//! Gives the verdict on one input. A failed run is final, unless the failure was caused by a way in
//! which `check` differs from the judge.

use std::{path::Path, time::Duration};

use crate::{
    case::Case,
    error::{Error, Result},
    generate,
    limits::{Limits, Purpose},
    process::{Exit, RELATIVE_STDIN, Run, Runner, SymlinkFarm},
    suite::TestInput,
};

/// Gives the fewest moves for each case.
pub type Oracle<'a> =
    dyn Fn(&[Case]) -> std::result::Result<Vec<i32>, Box<dyn std::error::Error + Send + Sync>> + 'a;

/// The judge's verdicts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// AC.
    Accepted,
    /// WA.
    WrongAnswer,
    /// RE.
    RuntimeError,
    /// TLE.
    TimeLimit,
    /// MLE.
    MemoryLimit,
}

/// One run of the solution, with its verdict.
#[derive(Clone)]
pub struct Trial {
    /// The input.
    pub cases: Vec<Case>,
    /// The oracle's answers.
    pub expected: Vec<i32>,
    /// What the solution did.
    pub run: Run,
    /// What the run earns.
    pub verdict: Verdict,
    /// The index of the first wrong or missing line. It is the number of cases if the only fault is
    /// extra lines.
    pub first_wrong: Option<usize>,
    /// Whether a second run on the same input was right.
    pub(crate) is_flaky: bool,
}

pub struct Judge<'a> {
    oracle: &'a Oracle<'a>,
    runner: Runner<'a>,
    has_passed: bool,
}

impl<'a> Judge<'a> {
    pub fn new(oracle: &'a Oracle<'a>, runner: Runner<'a>) -> Self {
        Self { oracle, runner, has_passed: false }
    }

    pub fn limits(&self) -> &Limits {
        &self.runner.limits
    }

    /// Tries an input, and reruns a failure. The rerun replaces the first run in only two cases: the
    /// solution was too slow because of its start-up time, or it needs the relative path
    /// [`RELATIVE_STDIN`]. Otherwise a right rerun only marks the failure as flaky.
    pub fn try_with_reruns(&mut self, input: &TestInput) -> Result<Trial> {
        self.runner.limits.is_input_long = input.is_long;
        let mut trial = self.try_once(input.cases.clone(), Purpose::Verdict)?;
        if trial.run.exit == Exit::TimeLimit {
            trial = self.rerun_with_start_up(trial)?;
        } else if trial.run.exit == Exit::Stalled {
            self.measure_start_up()?;
        }
        if trial.verdict == Verdict::Accepted || trial.run.exit == Exit::TimeLimit {
            return Ok(trial);
        }
        let is_stalled = trial.run.exit == Exit::Stalled;
        let purpose = if is_stalled { Purpose::StallProbe } else { Purpose::Verdict };
        let rerun = self.try_once(trial.cases.clone(), purpose)?;
        trial.is_flaky = rerun.verdict == Verdict::Accepted;
        if !trial.is_flaky && self.switch_to_symlink_farm(&trial)? {
            return self.try_with_reruns(input);
        }
        Ok(trial)
    }

    pub fn try_once(&mut self, cases: Vec<Case>, purpose: Purpose) -> Result<Trial> {
        let expected = (self.oracle)(&cases).map_err(Error::Oracle)?;
        let run = self.runner.run(&generate::to_text(&cases), purpose)?;
        let first_wrong = first_wrong(&expected, &run.stdout);
        let verdict = match run.exit {
            Exit::TimeLimit | Exit::Stalled => Verdict::TimeLimit,
            Exit::MemoryLimit => Verdict::MemoryLimit,
            Exit::Status(status) if !status.success() => Verdict::RuntimeError,
            Exit::Status(_) if first_wrong.is_none() => Verdict::Accepted,
            Exit::Status(_) | Exit::OutputLimit => Verdict::WrongAnswer,
        };
        self.has_passed |= verdict == Verdict::Accepted;
        Ok(Trial { cases, expected, run, verdict, first_wrong, is_flaky: false })
    }

    /// Runs the solution in a [`SymlinkFarm`] from now on, if it is seen to open `dev/stdin` there.
    /// Returns whether it has switched.
    fn switch_to_symlink_farm(&mut self, failed: &Trial) -> Result<bool> {
        // A solution that has passed with no such file has shown that it needs none.
        let may_need_it = !self.has_passed || Path::new(RELATIVE_STDIN).exists();
        let has_exited = matches!(failed.run.exit, Exit::Status(_));
        if !may_need_it || !has_exited || self.runner.symlink_farm.is_some() {
            return Ok(false);
        }
        let Ok(farm) = SymlinkFarm::of_working_folder() else { return Ok(false) };
        self.runner.symlink_farm = Some(farm);
        match self.runner.run(&generate::to_text(&failed.cases), Purpose::Verdict) {
            // The farm hides the command itself, if that is called `dev`.
            Ok(_) | Err(Error::Spawn(_)) => {}
            Err(error) => return Err(error),
        }
        self.runner.symlink_farm.take_if(|farm| !farm.was_stdin_opened);
        Ok(self.runner.symlink_farm.is_some())
    }

    /// Runs a solution that passed its time limit again, with its start-up time added to the limit.
    fn rerun_with_start_up(&mut self, failed: Trial) -> Result<Trial> {
        let stopped_at = self.limits().cpu_time(Purpose::Verdict);
        let Some(start_up) = self.measure_start_up()? else { return Ok(failed) };
        let rerun = self.try_once(failed.cases.clone(), Purpose::Verdict)?;
        // Start-up explains the first run only if the rerun came within `start_up` of the old limit.
        // A much faster rerun shows that the solution's own time varies, so the first run counts.
        if rerun.run.cpu_time + start_up >= stopped_at {
            return Ok(rerun);
        }
        Ok(Trial { is_flaky: rerun.verdict == Verdict::Accepted, ..failed })
    }

    /// Times the solution on no cases, and from now on allows it that much more.
    fn measure_start_up(&mut self) -> Result<Option<Duration>> {
        let idle = self.runner.run(&generate::to_text(&[]), Purpose::StartUp)?;
        if matches!(idle.exit, Exit::TimeLimit | Exit::Stalled) {
            return Ok(None);
        }
        let start_up = &mut self.runner.limits.start_up;
        *start_up = Some(idle.cpu_time).max(*start_up);
        Ok(*start_up)
    }
}

/// Compares as judges do: the kind of line end, and space at the end of a line or of the output,
/// make no difference.
fn first_wrong(expected: &[i32], output: &str) -> Option<usize> {
    let output = output.trim_end().replace("\r\n", "\n");
    let mut lines = output.split_terminator(['\n', '\r']).map(str::trim_end);
    let wrong = expected.iter().position(|moves| lines.next() != Some(&moves.to_string()));
    wrong.or_else(|| lines.next().map(|_| expected.len()))
}
