//! The parts of rule 4: the format, the first line and the count of input that has no header.

use super::line::Line;
use crate::{
    error::{InputError, Result, number},
    options::{Format, Options},
};

/// The options' format, or their other format if `first_case` is plainly written in that one.
pub fn format(first_case: Option<&Line>, options: &Options) -> Format {
    let is_other = |other: &Format| {
        first_case.is_some_and(|line| match other {
            Format::Squares => line.is_square(),
            Format::Judge | Format::Pairs => {
                !line.is_square() && (line.is_numbers() || line.is_pair())
            }
        })
    };
    options.other_format.filter(is_other).unwrap_or(options.format)
}

/// The index of the first line that looks like a case or a count. If none does, the data is taken
/// to start at the top, so that the parser reports what is there.
pub fn start_of_data(lines: &[Line], format: Format) -> usize {
    // Only judge input must have a count. Elsewhere, skipping a mistyped first case as a title
    // would shift every answer unseen.
    let looks_like_a_case = |line: &Line| {
        line.starts_with_value() || (format != Format::Judge && line.contains_coordinates(format))
    };
    lines.iter().position(looks_like_a_case).unwrap_or(0)
}

/// Judge input starts with its count. In the other formats a count is optional, and is alone on
/// its line.
pub fn count(first_line: &Line, format: Format) -> Result<Option<u64>> {
    let [first, rest @ ..] = &first_line.words[..] else { return Ok(None) };
    let count = if first_line.is_numbers() && are_thousands(rest, format) {
        let problem = "the count seems to have a thousands separator, expected plain digits";
        // `1 100` may be 1,100 cases, or one case on a board of side 100.
        let has_side = format == Format::Judge && !rest[0].starts_with('0');
        let or_else = if has_side { ", or put the count on a line of its own" } else { "" };
        Err(format!("{problem}: write 1000, not 1,000{or_else}"))
    } else if format == Format::Judge
        || (rest.is_empty() && !first.starts_with(char::is_alphabetic))
    {
        number(first, "the count of cases").map(Some)
    } else {
        Ok(None)
    };
    count.map_err(|problem| InputError::at(first_line.start.line, problem))
}

/// Whether the words after the first look like the groups of a number such as `2,500,000`.
fn are_thousands(words: &[String], format: Format) -> bool {
    let is_group = |word: &String| word.len() == 3 && word.bytes().all(|it| it.is_ascii_digit());
    match words {
        [group, ..] if group.starts_with('0') && (format == Format::Judge || words.len() == 1) => {
            is_group(group)
        }
        // In a list of squares, `2,500` is a square.
        [_] | [_, _] => words.iter().all(is_group) && format != Format::Squares,
        _ => false,
    }
}
