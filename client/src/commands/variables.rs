//! Environment variables. Each means exactly what its flag means, and its value is never shown,
//! because it may be a secret.

use std::env;

use clap::{
    Command,
    error::{ContextKind, ContextValue},
};

/// Every variable of the client and of the server starts with this.
pub const PREFIX: &str = "KNIGHT_";

/// Keeps the variables' values out of `--help`, and drops the variables that are empty, since
/// `KNIGHT_ADDR= knight-client` is how a shell unsets one for a single command.
pub fn configure(command: Command) -> Command {
    command.mut_subcommands(configure).mut_args(|flag| match flag.get_env().map(env::var_os) {
        Some(Some(value)) if value.is_empty() => flag.env(None),
        Some(_) => flag.hide_env_values(true),
        None => flag,
    })
}

/// Replaces an invalid value that came from a variable with the variable's name.
pub fn redact(mut error: clap::Error) -> clap::Error {
    let invalid = error.get(ContextKind::InvalidValue).map(ToString::to_string);
    if let Some((name, _)) = set().find(|(_, value)| Some(value) == invalid.as_ref()) {
        error.insert(ContextKind::InvalidValue, ContextValue::String(format!("${name}")));
    }
    error
}

/// Adds to a usage error which of the flags in it are set by a variable, which is easy to forget.
pub fn blame(mut problem: String) -> String {
    let words = problem.split(|mark: char| !mark.is_ascii_alphanumeric() && mark != '-');
    let names: Vec<String> = words
        .filter_map(|word| word.strip_prefix("--"))
        .map(|flag| format!("{PREFIX}{}", flag.replace('-', "_").to_uppercase()))
        .collect();
    for (name, _) in set().filter(|(name, _)| names.contains(name)) {
        problem.extend(["; ", &name, " is set, and counts as its flag"]);
    }
    problem
}

/// The name and the value of each of our variables that is set.
fn set() -> impl Iterator<Item = (String, String)> {
    env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into()))
        .filter(|(name, value): &(String, String)| name.starts_with(PREFIX) && !value.is_empty())
}
