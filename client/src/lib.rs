//! The command-line client of the knight service.
//!
//! A case passes through these private modules in order:
//!
//! - `cli`: flags become settings
//! - `input`: bytes become cases
//! - `session`: cases go over gRPC, and come back with their answers
//! - `solve`: answers are printed
//!
//! Each other command has a module of its own name. To call the service from Rust, use the
//! `knight-proto` crate.

mod board;
mod case;
#[cfg(unix)]
mod check;
mod cli;
mod draw;
mod error;
mod explain;
mod generate;
mod health;
mod input;
mod map;
mod numbers;
mod puzzle;
mod session;
mod show;
mod solve;

use std::process::ExitCode;

use crate::{
    cli::{Cli, Command},
    error::Result,
};

/// Runs the command line of this process, and returns the code that it should exit with.
#[must_use]
pub fn run() -> ExitCode {
    Cli::read()
        .and_then(dispatch)
        .map_or_else(|error| error.report().into(), |()| ExitCode::SUCCESS)
}

fn dispatch(Cli { solve, connection, command }: Cli) -> Result<()> {
    match command {
        None => solve::run(&solve, &connection),
        Some(Command::Show(args)) => show::run(&args, &connection),
        Some(Command::Map(args)) => map::run(&args, &connection),
        Some(Command::Gen(args)) => generate::run(&args),
        #[cfg(unix)]
        Some(Command::Check(args)) => check::run(&args, &connection),
        Some(Command::Health) => health::run(&connection),
        Some(Command::Completions { shell }) => cli::write_completions(shell),
    }
}
