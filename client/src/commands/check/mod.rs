//! `check`: its flags, and the wiring of [`knight_check`] to the service and the terminal.

mod load;
mod oracle;
mod report;

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use bytesize::ByteSize;
use clap::Args as _;
use knight_check::{Case, Error, Solution, Step, generate};

use super::{
    error::{CommandError, Result, refuse_if, warn},
    files::Files,
    flags::{ColumnsFlag, ConnectionFlags, positive_duration},
    progress::Progress,
    session::Session,
    variables,
};

const AFTER_HELP: &str = "Flags go before the command. The right answers are worked out in this \
    process, unless --addr names a server. That and the other connection flags, such as --timeout, \
    are in `knight-client --help`.

Examples:
  knight-client check ./solution
  knight-client check --save failing.txt python3 solution.py";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Use this judge input instead of the built-in ones
    #[arg(long, env = "KNIGHT_INPUT", value_name = "FILE")]
    input: Option<PathBuf>,

    #[command(flatten)]
    columns: ColumnsFlag,

    /// Write the failing input to this file
    #[arg(long, env = "KNIGHT_SAVE", value_name = "FILE")]
    save: Option<PathBuf>,

    /// CPU time for one input, not counting start-up [default: 1s, or more for a long input or
    /// where the judge allows the language more]
    #[arg(long, env = "KNIGHT_TIME_LIMIT", value_name = "TIME", value_parser = positive_duration)]
    time_limit: Option<Duration>,

    /// Resident memory, children included [default: 256MiB, or more where the judge allows the
    /// language more]
    #[arg(long, env = "KNIGHT_MEMORY_LIMIT", value_name = "SIZE", value_parser = memory)]
    memory_limit: Option<ByteSize>,

    /// The solution and its arguments. It runs with your rights: this is not a sandbox
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Args {
    /// Any word of the command may be a file that it runs, even in `sh -c 'python3 solution.py'`.
    pub fn files(&self) -> Files {
        let words =
            self.command.iter().filter_map(|it| it.to_str()).flat_map(str::split_whitespace);
        let path = env::var_os("PATH").unwrap_or_default();
        let program = env::split_paths(&path).map(|folder| folder.join(&self.command[0]));
        let files = Files::default().reading(&self.input).reading(&self.command);
        files.reading(words).reading(program).writing("--save", self.save.as_deref())
    }
}

pub fn run(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let result = check_and_report(args, connection);
    // These notes come after the report, so that a long one does not scroll them away.
    for flag in our_flags_in(&args.command) {
        warn(format_args!(
            "{flag} came after the command, so it went to the program; \
             to give it to `check`, put it before the command"
        ));
    }
    result
}

fn check_and_report(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let session = Session::open(connection)?;
    let inputs = if let Some(path) = &args.input {
        vec![load::load(&session, path, &args.columns)?]
    } else {
        refuse_if(args.columns.columns.is_some(), "--columns cannot apply without --input")?;
        knight_check::built_in_inputs()
    };
    let solution = Solution {
        command: &args.command,
        hidden_variables: variables::PREFIX,
        time_limit: args.time_limit,
        memory_limit: args.memory_limit,
        deadline: session.deadline(),
    };
    let oracle = |cases: &[Case]| {
        let cases: Vec<_> = cases.iter().map(oracle::written).collect();
        Ok(oracle::answers(&session, &cases)?)
    };

    let progress = Progress::hidden();
    progress.show_if_long(|_| "{spinner} {elapsed} {wide_msg}");
    let outcome = knight_check::check(&solution, &inputs, &oracle, |step| {
        progress.describe(match step {
            Step::Trying(index) => {
                format!("input {} of {}: {}", index + 1, inputs.len(), inputs[index].name)
            }
            Step::Shrinking(index) => {
                format!("input {} failed; looking for a smaller one", index + 1)
            }
        });
    });
    progress.finish();

    let outcome = outcome?;
    let Some(failure) = &outcome.failure else {
        return Ok(io::stdout().write_all(report::success(&outcome).as_bytes())?);
    };
    // The exit code is the verdict, even if nobody reads the report.
    _ = io::stdout().write_all(report::failure(&session, failure, &outcome.limits)?.as_bytes());
    if let Some(path) = &args.save {
        let text = generate::to_text(&failure.trial.cases);
        fs::write(path, text).map_err(CommandError::unwritable(path))?;
    }
    Err(CommandError::Reported)
}

/// The flags of `check` that are among the solution's arguments. They may be the solution's own,
/// so they are no error.
fn our_flags_in(command: &[OsString]) -> Vec<String> {
    let ours = ConnectionFlags::augment_args(Args::augment_args(clap::Command::new("")));
    let flags =
        ours.get_arguments().filter_map(clap::Arg::get_long).map(|long| format!("--{long}"));
    let names = || command.iter().skip(1).filter_map(|word| word.to_str()?.split('=').next());
    flags.filter(|flag| names().any(|name| name == flag)).collect()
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

fn memory(text: &str) -> Result<ByteSize, &'static str> {
    // A bare 256 would be bytes, which nobody means.
    text.parse()
        .ok()
        .filter(|&size| size >= ByteSize::mb(1))
        .ok_or("expected a size of 1MB or more, such as 256MiB")
}
