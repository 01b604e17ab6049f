//! `check`: judges a solution, and hands back the smallest input that it fails on.

mod load;
mod oracle;
mod report;

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use bytesize::ByteSize;
use knight_check::{
    Case, Error,
    judge::{self, Referee, Trial, Verdict},
    limits::{Allowance, Purpose},
    process::runner::Program,
    shrink,
    suite::{self, TestInput},
};

use super::{
    error::{CommandError, Result},
    flags::{ColumnsFlag, ConnectionFlags, positive_duration},
    progress::Progress,
    session::Session,
};

#[derive(clap::Args)]
pub struct Args {
    /// Use this judge input instead of the built-in ones
    #[arg(long, env = "KNIGHT_INPUT", value_name = "FILE")]
    input: Option<PathBuf>,

    #[command(flatten)]
    columns: ColumnsFlag,

    /// Write the failing input to this file
    #[arg(long, env = "KNIGHT_SAVE", value_name = "FILE")]
    save: Option<PathBuf>,

    /// CPU time for one input, not counting start-up [default: 1s, or more for a slower language
    /// or a long input]
    #[arg(long, env = "KNIGHT_TIME_LIMIT", value_name = "TIME", value_parser = positive_duration)]
    time_limit: Option<Duration>,

    /// Resident memory, children included [default: 256MiB, or more for a slower language]
    #[arg(long, env = "KNIGHT_MEMORY_LIMIT", value_name = "SIZE", value_parser = memory)]
    memory_limit: Option<ByteSize>,

    /// The solution and its arguments. It runs with your rights: this is not a sandbox
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let session = Session::open(connection)?;
    let inputs = if let Some(path) = &args.input {
        vec![load::load(&session, path, &args.columns)?]
    } else {
        args.columns.refuse_flag("--columns cannot apply without --input")?;
        suite::built_in()
    };
    let (given_time, given_memory) = (args.time_limit, args.memory_limit);
    let allowance = Allowance { given_time, given_memory, ..Allowance::default() };
    let program = Program::new(&args.command, allowance, session.deadline())?;
    let oracle = |cases: &[Case]| {
        let cases: Vec<_> = cases.iter().map(oracle::written).collect();
        oracle::answers(&session, &cases).map_err(|error| Error::Oracle(error.into()))
    };
    let mut referee = Referee::new(&oracle, program);

    let progress = Progress::hidden();
    progress.show_if_long(|_| "{spinner} {elapsed} {wide_msg}");
    let outcome = judge(&mut referee, &inputs, &progress);
    progress.finish();
    match outcome? {
        Outcome::Passed(trials) => {
            Ok(io::stdout().write_all(report::success(&trials, referee.allowance()).as_bytes())?)
        }
        Outcome::Failed { input, trial, hint } => {
            let report =
                report::failure(&session, referee.allowance(), input, &trial, hint.as_deref())?;
            // The exit code is the verdict, even if nobody reads the report.
            _ = io::stdout().write_all(report.as_bytes());
            if let Some(path) = &args.save {
                fs::write(path, judge::as_text(&trial.cases))
                    .map_err(CommandError::unwritable(path))?;
            }
            Err(CommandError::Reported)
        }
    }
}

impl From<Error> for CommandError {
    fn from(error: Error) -> Self {
        match error {
            Error::Spawn(problem) => Self::Usage(problem),
            Error::Supervise(_) => Self::Input(error.to_string()),
            Error::DeadlinePassed => Self::Service("timed out (--timeout)".into()),
            Error::Oracle(cause) => {
                cause.downcast().map_or_else(|other| Self::Service(other.to_string()), |ours| *ours)
            }
        }
    }
}

enum Outcome<'a> {
    Passed(Vec<Trial>),
    Failed { input: &'a TestInput, trial: Trial, hint: Option<String> },
}

fn judge<'a>(
    referee: &mut Referee<'_>,
    inputs: &'a [TestInput],
    progress: &Progress,
) -> Result<Outcome<'a>> {
    let mut passed = Vec::new();
    for (number, input) in (1..).zip(inputs) {
        progress.describe(format!("input {number} of {}: {}", inputs.len(), input.name));
        let trial = referee.try_fairly(input)?;
        if trial.verdict != Verdict::Accepted {
            progress.describe(format!("input {number} failed; looking for a smaller one"));
            let hint = diagnose(referee, &trial)?;
            let trial = if hint.is_none() { shrink::shrink(referee, trial)? } else { trial };
            return Ok(Outcome::Failed { input, trial, hint });
        }
        passed.push(trial);
    }
    Ok(Outcome::Passed(passed))
}

/// A cause of failure that has nothing to do with the cases, so that shrinking them is no use.
fn diagnose(referee: &mut Referee<'_>, failed: &Trial) -> Result<Option<String>> {
    const USE_STDIN: &str = "If it reads a file such as input.txt, make it read standard input.";
    const ERRATIC: &str = "The failure did not repeat: a second run on this input was right.\n\
        Look for uninitialised memory, chance, or anything that is kept between runs.";
    const STACKS: [&str; 2] = ["Maximum call stack size exceeded", "java.lang.StackOverflowError"];
    const SMALL_STACK: &str = "The stack ran out. Node and Java get the judge's only if they are the \
        command, or are found on the PATH, as by `#!/usr/bin/env node`.";

    if failed.is_erratic {
        return Ok(Some(ERRATIC.into()));
    }
    let mut fails_alike = |cases: Vec<Case>| {
        referee.try_once(cases, Purpose::Verdict).map(|other| other.run.is_like(&failed.run))
    };
    let other_cases = vec![Case::new(9, (0, 0), (8, 8)); failed.cases.len() % 2 + 1];
    let symptom = match failed.verdict {
        Verdict::WrongAnswer if fails_alike(other_cases.clone())? => {
            if failed.run.stdout.is_empty() {
                "the program prints nothing for another one either"
            } else {
                "it is the same for another one"
            }
        }
        Verdict::RuntimeError if fails_alike(other_cases)? && fails_alike(Vec::new())? => {
            if STACKS.iter().any(|sign| failed.run.stderr.contains(sign)) {
                return Ok(Some(SMALL_STACK.into()));
            }
            "the program fails even with no cases, so see its standard error"
        }
        Verdict::TimeLimit if referee.allowance().start_up.is_none() => {
            return Ok(Some("The program does not finish even when it is given no cases.".into()));
        }
        _ => return Ok(None),
    };
    Ok(Some(format!("The output ignores the input: {symptom}.\n{USE_STDIN}")))
}

fn memory(text: &str) -> Result<ByteSize, &'static str> {
    // A bare 256 would be bytes, which nobody means.
    text.parse()
        .ok()
        .filter(|&size| size >= ByteSize::mb(1))
        .ok_or("expected a size of 1MB or more, such as 256MiB")
}
