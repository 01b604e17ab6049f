//! The binary's command line: the library's settings, and what belongs to a process.

use std::io::{self, Write};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, parser::ValueSource};
use clap_complete::Shell;
use knight_server::{ByteSize, Settings};
use tracing_subscriber::filter::Targets;

use crate::log_filter;

const EXAMPLES: &str = "\
Examples:
  knight-server --listen 127.0.0.1:50051
  knight-server --listen 0.0.0.0:50051 --cert server.pem --key server.key";

/// Answers "how few moves does a knight need?" over gRPC
#[derive(Parser)]
#[command(name = "knight-server", version, args_conflicts_with_subcommands = true)]
#[command(after_help = EXAMPLES)]
pub struct Cli {
    /// Where to serve gRPC; port 0 takes a free one, and `unix:PATH` is a Unix socket
    #[arg(
        long,
        env = "KNIGHT_SERVER_LISTEN",
        value_name = "HOST:PORT",
        default_value = "127.0.0.1:50051"
    )]
    pub listen: String,

    #[command(flatten)]
    pub settings: Settings,

    /// Where to serve /metrics and /health over plain HTTP [default: nowhere]
    #[arg(
        long,
        env = "KNIGHT_SERVER_METRICS_LISTEN",
        value_name = "HOST:PORT",
        help_heading = "Monitoring"
    )]
    pub metrics_listen: Option<String>,

    /// What to log: a level, or a list such as `warn,knight_server=debug`
    #[arg(
        long,
        env = "KNIGHT_SERVER_LOG_LEVEL",
        value_name = "FILTER",
        help_heading = "Monitoring"
    )]
    #[arg(default_value = "info", value_parser = log_filter::parse)]
    pub log_level: Targets,

    /// How to write logs, which go to standard error
    #[arg(
        long,
        env = "KNIGHT_SERVER_LOG_FORMAT",
        value_name = "FORMAT",
        help_heading = "Monitoring"
    )]
    #[arg(value_enum, default_value_t)]
    pub log_format: LogFormat,

    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Clone, Copy, Subcommand)]
pub enum Command {
    /// Write a completion script for a shell
    #[command(after_help = "Examples:\n  knight-server completions bash > knight-server.bash")]
    Completions { shell: Shell },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl Cli {
    /// Parses the command line. `work_budget` applies unless a flag or a variable gives another.
    pub fn parse_with_default_budget(work_budget: ByteSize) -> Self {
        // A variable may hold a secret, even by mistake.
        let command = Self::command().mut_args(|flag| flag.hide_env_values(true));
        let matches = command.get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if matches.value_source("work_budget") == Some(ValueSource::DefaultValue) {
            cli.settings.work_budget = work_budget;
        }
        cli
    }
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        let Self::Completions { shell } = self;
        // The generator panics if it cannot write.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "knight-server", &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
