//! The names that a header may give its columns. docs/command-line.md prints these lists.

use std::fmt;

const STARTS: [&str; 9] =
    ["start", "from", "source", "src", "origin", "begin", "initial", "starting", "knight"];
const TARGETS: [&str; 10] =
    ["target", "to", "end", "destination", "dest", "dst", "goal", "finish", "stop", "final"];
/// These may follow a start or a target, and add nothing.
const SQUARES: [&str; 7] = ["square", "sq", "position", "pos", "coordinate", "coord", "cell"];
const AXES: [(&str, Part); 5] =
    [("x", Part::X), ("col", Part::X), ("column", Part::X), ("y", Part::Y), ("row", Part::Y)];
const SIZES: [&str; 5] = ["size", "boardsize", "boardside", "gridsize", "chessboardsize"];

/// Names that may be the size or may be anything else, as may any name with one of `SIZE_WORDS`.
const POSSIBLE_SIZES: [&str; 13] = [
    "n",
    "l",
    "w",
    "h",
    "side",
    "sidelength",
    "length",
    "width",
    "height",
    "rows",
    "cols",
    "columns",
    "dim",
];
const SIZE_WORDS: [&str; 4] = ["size", "board", "grid", "dimension"];
const PIECE_WORDS: [&str; 2] = ["piece", "leaper"];

/// The part of a case that a column holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Role(pub Subject, pub Part);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Size,
    Start,
    Target,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    X,
    Y,
}

/// The role of each column that has one, with the column's index. If the input gives only one
/// endpoint, a plain `square`, `x` or `y` stands for that endpoint.
pub fn roles(names: &[String], only_endpoint: Option<Subject>) -> Vec<(Role, usize)> {
    let names: Vec<String> = names.iter().map(|name| letters(name)).collect();
    let counts_from_zero = names.iter().any(|name| name.strip_suffix('0').and_then(axis).is_some());
    let role = |name: &str| {
        SIZES
            .contains(&name)
            .then_some(Role(Subject::Size, Part::Whole))
            .or_else(|| spelled_out(name))
            .or_else(|| abbreviated(name, counts_from_zero))
            .or_else(|| Some(Role(only_endpoint?, part(name).filter(|_| !name.is_empty())?)))
    };
    names.iter().enumerate().filter_map(|(index, name)| Some((role(name)?, index))).collect()
}

pub fn may_be_size(name: &str) -> bool {
    let name = letters(name);
    POSSIBLE_SIZES.contains(&&*name) || SIZE_WORDS.iter().any(|word| name.contains(word))
}

pub fn may_be_piece(name: &str) -> bool {
    let name = letters(name);
    PIECE_WORDS.iter().any(|word| name.contains(word))
}

pub fn is_axis(name: &str) -> bool {
    axis(&letters(name)).is_some()
}

/// The name without its letter case, spaces and punctuation. A percent sign is a unit, and stays.
pub fn letters(name: &str) -> String {
    let is_ignored = |mark: char| mark.is_whitespace() || mark.is_ascii_punctuation();
    name.chars().filter(|&it| it == '%' || !is_ignored(it)).flat_map(char::to_lowercase).collect()
}

/// A name such as `from`, `start square`, `start_x` or `row_to`.
fn spelled_out(name: &str) -> Option<Role> {
    let starts = STARTS.iter().map(|word| (Subject::Start, word));
    let targets = TARGETS.iter().map(|word| (Subject::Target, word));
    starts.chain(targets).find_map(|(subject, word)| {
        let after = name.strip_prefix(word).and_then(part);
        Some(Role(subject, after.or_else(|| axis(name.strip_suffix(word)?))?))
    })
}

/// A name such as `sx` or `x1`. Beside `x0`, `x1` is the target.
fn abbreviated(name: &str, counts_from_zero: bool) -> Option<Role> {
    let (subject, rest) = match name.as_bytes() {
        [b's', b'x' | b'y'] => (Subject::Start, &name[1..]),
        [b't', b'x' | b'y'] => (Subject::Target, &name[1..]),
        [.., b'1'] if counts_from_zero => (Subject::Target, &name[..name.len() - 1]),
        [.., b'0' | b'1'] => (Subject::Start, &name[..name.len() - 1]),
        [.., b'2'] => (Subject::Target, &name[..name.len() - 1]),
        _ => return None,
    };
    Some(Role(subject, axis(rest)?))
}

/// What may follow a start or a target: a word for a square, an axis, both or neither.
fn part(rest: &str) -> Option<Part> {
    let after_squares = SQUARES.iter().filter_map(|word| rest.strip_prefix(word));
    let whole_or_axis = |rest: &str| if rest.is_empty() { Some(Part::Whole) } else { axis(rest) };
    after_squares.chain([rest]).find_map(whole_or_axis)
}

fn axis(name: &str) -> Option<Part> {
    AXES.iter().find(|(axis, _)| *axis == name).map(|&(_, part)| part)
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Size => "size",
            Self::Start => "start",
            Self::Target => "target",
        })
    }
}

/// The role as `--columns` spells it.
impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.1 {
            Part::Whole => "",
            Part::X => "_x",
            Part::Y => "_y",
        };
        write!(f, "{}{suffix}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_name() {
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/command-line.md");
        let manual = std::fs::read_to_string(page).unwrap();
        let listed: Vec<String> = manual.split('`').map(letters).collect();
        let axes = AXES.map(|(name, _)| name);
        let lists: [&[&str]; 8] = [
            &STARTS,
            &TARGETS,
            &SQUARES,
            &axes,
            &SIZES,
            &POSSIBLE_SIZES,
            &SIZE_WORDS,
            &PIECE_WORDS,
        ];
        for name in lists.concat() {
            assert!(listed.iter().any(|it| it == name), "{name}");
        }
    }
}
