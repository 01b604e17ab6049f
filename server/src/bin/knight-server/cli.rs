//! The binary's command line: the library's settings, and what belongs to a process.

use std::io::{self, Write};

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use clap_complete::Shell;
use knight_server::Settings;
use tracing_subscriber::filter::Targets;

use crate::log_filter;

/// Answers "how few moves does a knight need?" over gRPC
#[derive(Parser)]
#[command(name = "knight-server", version, args_conflicts_with_subcommands = true)]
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
    Completions { shell: Shell },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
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
