//! The verdict on one input. A failure stands, unless it is shown to be our doing.

use std::{path::Path, time::Duration};

use crate::{
    case::Case,
    error::{Error, Result},
    generate,
    limits::{Allowance, Purpose},
    process::{
        mirror::{self, Mirror},
        runner::{Ending, Program, Run},
    },
    suite::TestInput,
};

/// Gives the right answers.
pub type Oracle<'a> = &'a dyn Fn(&[Case]) -> Result<Vec<i32>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    WrongAnswer,
    RuntimeError,
    TimeLimit,
    MemoryLimit,
}

/// One run of the solution, judged.
#[derive(Clone)]
pub struct Trial {
    pub cases: Vec<Case>,
    pub expected: Vec<i32>,
    pub run: Run,
    pub verdict: Verdict,
    /// The first case whose line is wrong or missing. With lines to spare, the number of cases.
    pub first_wrong: Option<usize>,
    /// The program failed, and then answered the same input rightly.
    pub is_erratic: bool,
}

pub struct Referee<'a> {
    oracle: Oracle<'a>,
    program: Program<'a>,
    has_passed: bool,
}

impl<'a> Referee<'a> {
    pub fn new(oracle: Oracle<'a>, program: Program<'a>) -> Self {
        Self { oracle, program, has_passed: false }
    }

    pub fn allowance(&self) -> &Allowance {
        &self.program.allowance
    }

    /// Looks into a failure. Two causes are ours: `dev/stdin`, and counting start-up.
    pub fn try_fairly(&mut self, input: &TestInput) -> Result<Trial> {
        self.program.allowance.is_input_long = input.is_long;
        let mut trial = self.try_once(input.cases.clone(), Purpose::Verdict)?;
        if trial.run.ending == Ending::OutOfTime {
            trial = self.allow_for_start_up(trial)?;
        } else if trial.run.ending == Ending::Stalled {
            self.time_start_up()?;
        }
        if trial.verdict == Verdict::Accepted || trial.run.ending == Ending::OutOfTime {
            return Ok(trial);
        }
        let is_stalled = trial.run.ending == Ending::Stalled;
        let purpose = if is_stalled { Purpose::StallProbe } else { Purpose::Verdict };
        let again = self.try_once(trial.cases.clone(), purpose)?;
        trial.is_erratic = again.verdict == Verdict::Accepted;
        if !trial.is_erratic && self.moves_to_mirror(&trial)? {
            return self.try_fairly(input);
        }
        Ok(trial)
    }

    pub fn try_once(&mut self, cases: Vec<Case>, purpose: Purpose) -> Result<Trial> {
        let expected = (self.oracle)(&cases)?;
        let run = self.program.run(&as_text(&cases), purpose)?;
        let first_wrong = first_wrong(&expected, &run.stdout);
        let verdict = match run.ending {
            Ending::OutOfTime | Ending::Stalled => Verdict::TimeLimit,
            Ending::OutOfMemory => Verdict::MemoryLimit,
            Ending::Exited(status) if !status.success() => Verdict::RuntimeError,
            Ending::Exited(_) if first_wrong.is_none() => Verdict::Accepted,
            Ending::Exited(_) | Ending::Flooded => Verdict::WrongAnswer,
        };
        self.has_passed |= verdict == Verdict::Accepted;
        Ok(Trial { cases, expected, run, verdict, first_wrong, is_erratic: false })
    }

    /// Runs the program in a [`Mirror`] from now on, if it is seen to open `dev/stdin` there.
    fn moves_to_mirror(&mut self, failed: &Trial) -> Result<bool> {
        // One that has passed with no such file has shown that it needs none.
        let may_need_it = !self.has_passed || Path::new(mirror::STDIN).exists();
        let may_help = may_need_it && matches!(failed.run.ending, Ending::Exited(_));
        let mirror = || Mirror::of_working_folder().ok();
        let Some(mirror) = (may_help && self.program.mirror.is_none()).then(mirror).flatten()
        else {
            return Ok(false);
        };
        self.program.mirror = Some(mirror);
        match self.program.run(&as_text(&failed.cases), Purpose::Verdict) {
            // The command itself may be hidden there, if it is called `dev`.
            Ok(_) | Err(Error::Spawn(_)) => {}
            Err(error) => return Err(error),
        }
        self.program.mirror.take_if(|mirror| !mirror.was_stdin_opened);
        Ok(self.program.mirror.is_some())
    }

    /// For a run that we stopped without having allowed for its start-up.
    fn allow_for_start_up(&mut self, failed: Trial) -> Result<Trial> {
        let stopped_at = self.allowance().cpu_time(Purpose::Verdict);
        let Some(start_up) = self.time_start_up()? else { return Ok(failed) };
        let again = self.try_once(failed.cases.clone(), Purpose::Verdict)?;
        // If the two runs differ by more than all of start-up, that was not the cause.
        if again.run.cpu_time + start_up >= stopped_at {
            return Ok(again);
        }
        Ok(Trial { is_erratic: again.verdict == Verdict::Accepted, ..failed })
    }

    /// Times the program on no cases, and from now on allows it that much more.
    fn time_start_up(&mut self) -> Result<Option<Duration>> {
        let idle = self.program.run(&as_text(&[]), Purpose::StartUp)?;
        if matches!(idle.ending, Ending::OutOfTime | Ending::Stalled) {
            return Ok(None);
        }
        let start_up = &mut self.program.allowance.start_up;
        *start_up = Some(idle.cpu_time).max(*start_up);
        Ok(*start_up)
    }
}

pub fn as_text(cases: &[Case]) -> Vec<u8> {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    _ = generate::write(&mut text, cases.len(), cases.iter().copied());
    text
}

/// Compares as judges do: the kind of line end, and space at the end of a line or of the whole,
/// make no difference.
fn first_wrong(expected: &[i32], output: &str) -> Option<usize> {
    let output = output.trim_end().replace("\r\n", "\n");
    let mut lines = output.split_terminator(['\n', '\r']).map(str::trim_end);
    let wrong = expected.iter().position(|moves| lines.next() != Some(&moves.to_string()));
    wrong.or_else(|| lines.next().map(|_| expected.len()))
}
