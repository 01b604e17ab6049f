//! Messages for squares that were typed in place of a file, as in `knight-client e2 e4`.

use std::{env, path::Path};

use clap::{
    Command,
    error::{ContextKind, ErrorKind},
};
use knight_input::InputError;

use super::error::CommandError;

/// The command to type instead, if the arguments failed to parse at a square and suit `show`.
pub fn squares_for_show(error: &clap::Error, command: Command) -> Option<CommandError> {
    let word = match error.kind() {
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand),
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        _ => None,
    }?
    .to_string();
    if knight_input::square(&word).is_none() && word.parse::<u32>().is_err() {
        return None;
    }
    let args: Vec<String> = env::args_os().skip(1).map(|it| it.to_string_lossy().into()).collect();
    let as_show = ["knight-client", "show"].into_iter().chain(args.iter().map(String::as_str));
    // Other arguments may need quotes in a shell, and a header's value may be a secret.
    let is_plain =
        |arg: &String| arg.chars().all(|it| it.is_ascii_alphanumeric() || ",-".contains(it));
    let typed = if args.iter().all(is_plain) { args.join(" ") } else { "FROM TO".into() };
    let has_command = env::args_os().any(|arg| command.find_subcommand(arg).is_some());
    let message = format!("for one case, type: knight-client show {typed}");
    (!has_command && command.try_get_matches_from(as_show).is_ok())
        .then_some(CommandError::Usage(message))
}

/// The error for a file that cannot be opened, with a hint if its name is a square.
pub fn square_for_file(path: &Path, error: InputError) -> CommandError {
    let has_squares =
        |name: &&str| name.split(['-', ' ']).all(|it| knight_input::square(it).is_some());
    match path.to_str().filter(has_squares) {
        Some(_) => {
            CommandError::Input(format!("{error}; for one case, type: knight-client show e2 e4"))
        }
        None => error.into(),
    }
}
