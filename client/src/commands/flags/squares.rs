//! Squares on the command line: as arguments, and as the flags that fix one endpoint of the cases.

use knight_input::{notation::WrittenSquare, wording::quoted};

use crate::commands::error::{CommandError, Result};

const EXPECTED: &str = "expected a square such as 3,4 or e2";

#[derive(Clone, clap::Args)]
pub struct EndpointFlags {
    /// The start, such as 3,4 or e2, for input that has only targets
    #[arg(long, env = "KNIGHT_FROM", value_name = "SQUARE", value_parser = square)]
    pub from: Option<WrittenSquare>,

    /// The target, for input that has only starts
    #[arg(long, env = "KNIGHT_TO", value_name = "SQUARE", value_parser = square)]
    pub to: Option<WrittenSquare>,
}

/// A square for each name, while the words last. One takes a word, or two as in judge input.
pub fn square_arguments<const N: usize>(
    names: [&str; N],
    mut words: &[String],
) -> Result<[Option<WrittenSquare>; N]> {
    let mut squares = [None; N];
    for (name, square) in names.into_iter().zip(&mut squares) {
        let Some(first) = words.first() else { break };
        let of_length = |length| {
            let (own, rest) = words.split_at_checked(length)?;
            Some((Some(knight_input::square(&own.join(" "))?), rest))
        };
        let read = of_length(1).or_else(|| of_length(2));
        (*square, words) = read.ok_or_else(|| not_a_square(name, &quoted(first)))?;
    }
    match words {
        [] => Ok(squares),
        [extra, ..] => Err(CommandError::Usage(format!(
            "found {} after {}, expected no more squares",
            quoted(extra),
            names.join(" and ")
        ))),
    }
}

pub fn not_a_square(name: &str, found: &str) -> CommandError {
    CommandError::Usage(format!("{name} is {found}: {EXPECTED}"))
}

fn square(text: &str) -> Result<WrittenSquare, &'static str> {
    knight_input::square(text).ok_or(EXPECTED)
}
