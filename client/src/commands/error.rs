//! How a command can fail, and everything that goes to standard error.

use std::{
    fmt::{Display, Write as _},
    io::{self, Write},
    path::Path,
};

use knight_input::{InputError, wording::printable};

use super::variables;

const USUAL_MESSAGE_BYTES: usize = 256;

pub type Result<T, E = CommandError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    /// Bad input, or a file that cannot be read or written.
    #[error("{0}")]
    Input(String),
    /// Bad cases or a failed check, which have already been described.
    #[error("see above")]
    Reported,
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    #[error("{0}")]
    Usage(String),
    /// Standard error is a file that the command reads, so not even a message can be written.
    #[error("standard error is an input")]
    NowhereToReport,
    #[error("{0}")]
    Service(String),
}

impl From<InputError> for CommandError {
    fn from(error: InputError) -> Self {
        let kind = if error.is_usage() { Self::Usage } else { Self::Input };
        kind(error.to_string())
    }
}

impl CommandError {
    pub fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::Input(format!("cannot write {}: {error}", path.display()))
    }

    /// Tells the user, and returns the exit code.
    pub fn report(&self) -> u8 {
        let code = match self {
            // The program that reads the output has all it wants, as with `| head`.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
            Self::Reported => return 1,
            Self::NowhereToReport => return 2,
            Self::Input(_) | Self::Output(_) => 1,
            Self::Usage(problem) => {
                warn(variables::blame(problem.clone()));
                return 2;
            }
            Self::Service(_) => SERVICE_FAILED,
        };
        warn(self);
        code
    }
}

/// Reports flags that do not go together, or that do not apply to the input.
pub fn refuse_if(is_misused: bool, problem: &str) -> Result<()> {
    if is_misused { Err(CommandError::Usage(problem.into())) } else { Ok(()) }
}

/// The exit code of [`CommandError::Service`].
pub const SERVICE_FAILED: u8 = 3;

/// Writes one line to standard error. If that fails there is nowhere left to say so.
pub fn warn(message: impl Display) {
    let mut line = Vec::new();
    push_message(&mut line, message);
    _ = io::stderr().write_all(&line);
}

/// Appends the line that [`warn`] would write.
pub fn push_message(lines: &mut Vec<u8>, message: impl Display) {
    let mut text = String::with_capacity(USUAL_MESSAGE_BYTES);
    _ = write!(text, "{message}");
    for part in ["knight-client: ", &printable(&text), "\n"] {
        lines.extend_from_slice(part.as_bytes());
    }
}
