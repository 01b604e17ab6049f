//! The command line: a module a command, each with its own flags. Printing and exit codes live here.

#[cfg(unix)]
mod check;
mod error;
mod explain;
mod files;
mod flags;
mod generate;
mod health;
mod map;
mod misplaced;
mod numbers;
mod progress;
mod requests;
mod session;
mod show;
mod solve;
mod variables;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{
    ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, parser::ValueSource,
};
use clap_complete::Shell;

use self::{
    error::{CommandError, Result},
    files::Files,
    flags::ConnectionFlags,
};

/// The commands that do not use the service.
const OFFLINE: [&str; 2] = ["gen", "completions"];

const AFTER_HELP: &str = "\
Exit codes: 0 all answered, 1 bad input or a failed check, 2 bad usage, 3 the service failed

Examples:
  echo e2 e4 | knight-client --format pairs
  knight-client trips.csv --append > answers.csv";

const SHOW_EXAMPLES: &str = "\
Examples:
  knight-client show a1 h8
  knight-client show 0,0 30,50 --size 100 --image route.svg";

const MAP_EXAMPLES: &str = "\
Examples:
  knight-client map a1
  knight-client map 0,0 --size 40x30 --image map.svg";

const GEN_EXAMPLES: &str = "\
Examples:
  knight-client gen --cases 1000 --seed 7 > cases.txt
  knight-client gen --kind edge | knight-client";

const REQUESTS_EXAMPLES: &str = "\
Examples:
  knight-client requests --board warehouse.txt --addr 127.0.0.1:50051 > requests.json";

const HEALTH_EXAMPLES: &str = "\
Examples:
  knight-client health --addr 127.0.0.1:50051";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(knight-client completions bash)
  knight-client completions fish > ~/.config/fish/completions/knight-client.fish";

/// How few moves does a knight need? Reads cases and prints an answer a line
#[derive(Parser)]
#[command(name = "knight-client", version)]
#[command(after_help = AFTER_HELP)]
struct Cli {
    #[command(flatten)]
    solve: solve::Args,

    #[command(flatten)]
    connection: ConnectionFlags,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Draw a shortest route
    #[command(after_help = SHOW_EXAMPLES)]
    Show(show::Args),
    /// Print the distance from one square to every square
    #[command(after_help = MAP_EXAMPLES)]
    Map(map::Args),
    /// Write judge input
    #[command(after_help = GEN_EXAMPLES)]
    Gen(generate::Args),
    /// Send a server a board, and write random requests about it for a load test
    #[command(after_help = REQUESTS_EXAMPLES)]
    Requests(requests::Args),
    /// Judge a solution, and find the smallest input that it fails on
    #[cfg(unix)]
    Check(check::Args),
    /// Ask whether a server is serving: exit 0 if so, 3 if not
    #[command(after_help = HEALTH_EXAMPLES)]
    Health,
    /// Write a completion script for a shell
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: Shell },
}

/// Runs the command line of this process, and returns the code that it should exit with.
#[must_use]
pub fn run() -> ExitCode {
    Cli::read()
        .and_then(dispatch)
        .map_or_else(|error| error.report().into(), |()| ExitCode::SUCCESS)
}

fn dispatch(Cli { solve, connection, command }: Cli) -> Result<()> {
    let files = match &command {
        None => solve.files(),
        Some(Command::Show(args)) => args.files(),
        Some(Command::Map(args)) => args.files(),
        Some(Command::Requests(args)) => args.files(),
        #[cfg(unix)]
        Some(Command::Check(args)) => args.files(),
        Some(Command::Gen(_) | Command::Health | Command::Completions { .. }) => Files::default(),
    };
    files.reading(connection.files()).refuse_overwriting()?;
    // `check` keeps its own watch, since it must stop the solution first.
    if let (
        Some(timeout),
        None | Some(Command::Show(_) | Command::Map(_) | Command::Requests(_) | Command::Health),
    ) = (connection.timeout, &command)
    {
        session::exit_if_stuck(timeout)?;
    }
    match command {
        None => solve::run(&solve, &connection),
        Some(Command::Show(args)) => show::run(&args, &connection),
        Some(Command::Map(args)) => map::run(&args, &connection),
        Some(Command::Gen(args)) => generate::run(&args),
        Some(Command::Requests(args)) => requests::run(&args, &connection),
        #[cfg(unix)]
        Some(Command::Check(args)) => check::run(&args, &connection),
        Some(Command::Health) => health::run(&connection),
        Some(Command::Completions { shell }) => write_completions(shell),
    }
}

impl Cli {
    /// Exits after printing help, or on flags that do not parse.
    fn read() -> Result<Self> {
        let command =
            || variables::configure(Self::command().mut_subcommands(hide_connection_flags));
        let matches = match command().try_get_matches() {
            Ok(matches) => matches,
            Err(error) => {
                let meant = misplaced::squares_for_show(&error, command());
                return Err(meant.unwrap_or_else(|| variables::redact(error).exit()));
            }
        };
        if let Some(name) = matches.subcommand_name() {
            if let Some(flag) = first_on_command_line::<solve::Args>(&matches) {
                return Err(CommandError::Usage(format!(
                    "{flag} cannot come before `{name}`; see `knight-client {name} --help`"
                )));
            }
            if let Some(flag) = first_on_command_line::<ConnectionFlags>(&matches)
                .filter(|_| OFFLINE.contains(&name))
            {
                return Err(CommandError::Usage(format!(
                    "{flag} cannot apply to `{name}`, which uses no service"
                )));
            }
        }
        Ok(Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
    }
}

/// Hides the connection flags from the help of commands that never or seldom need them. clap shows a
/// global flag in every command's help, unless the command has its own flag of the same name.
fn hide_connection_flags(command: clap::Command) -> clap::Command {
    if !OFFLINE.contains(&command.get_name()) && command.get_name() != "check" {
        return command;
    }
    let connection = ConnectionFlags::augment_args(clap::Command::new(""));
    command.args(connection.get_arguments().map(|flag| flag.clone().hide(true)))
}

/// The first of a group's flags that is on the command line. A variable may be meant for another
/// command, so it does not count.
fn first_on_command_line<Group: Args>(matches: &ArgMatches) -> Option<String> {
    let group = Group::augment_args(clap::Command::new(""));
    let given = group.get_arguments().find(|arg| {
        matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine)
    })?;
    Some(given.get_long().map_or_else(|| "a file".into(), |long| format!("--{long}")))
}

fn write_completions(shell: Shell) -> Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "knight-client", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
