//! The names that a header may give its columns, and what each means.

const STARTS: &[&str] =
    &["start", "from", "source", "src", "origin", "begin", "initial", "starting", "knight"];
const TARGETS: &[&str] =
    &["target", "to", "end", "destination", "dest", "dst", "goal", "finish", "stop", "final"];

/// How many words at the front of `STARTS` and `TARGETS` are specific as a whole name. The rest are
/// vague unless more is added: `source` may hold anything, but `source_x` holds a coordinate.
const SPECIFIC_WORDS: usize = 2;

/// Only `size` is specific as a whole name. The others need one of `BOARDS` in front, as `board_n`.
const SIDES: [&str; 7] = ["size", "side", "sidelength", "n", "l", "dimension", "dim"];
const WIDTHS: [&str; 3] = ["width", "columns", "cols"];
const HEIGHTS: [&str; 2] = ["height", "rows"];
const BOARDS: [&str; 3] = ["board", "chessboard", "grid"];

/// Words that add nothing to `start` or `x`.
const FILLERS: [&str; 7] = ["square", "position", "coordinate", "coord", "cell", "pos", "sq"];

/// Punctuation that only joins the words of a name. Other symbols, such as `%`, may be units.
const JOINERS: &str = "_-.,:;/#*'\"()[]";

/// The meaning of a column's name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub subject: Subject,
    pub part: Part,
    /// A specific name, such as `target`, takes precedence over a vague one, such as `end`.
    pub is_specific: bool,
    /// Whether some of the name was ignored, as the unit in `Size (MB)` is.
    pub has_ignored_text: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Board,
    Start,
    Target,
    /// As in `x1` or `xa`. Beside `x2`, `x1` is the start, and beside `x0` it is the target.
    Numbered(u8),
    /// As in `x` or `square`.
    EitherEndpoint,
}

/// How much of its subject a column holds. For a board, x is the width and y the height.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    X,
    Y,
}

impl Name {
    /// The meaning of a header's cell, if it has one.
    pub fn read(cell: &str) -> Option<Self> {
        if let Some(name) = Self::of_letters(&letters(cell)) {
            let is_plain =
                |it: char| it.is_alphanumeric() || it.is_whitespace() || JOINERS.contains(it);
            return Some(Self { has_ignored_text: !cell.chars().all(is_plain), ..name });
        }
        // A suffix with a number, such as "(from 1)", changes the meaning and cannot be ignored.
        let (name, suffix) = cell.split_once(['(', '['])?;
        let name = Self::of_letters(&letters(name))?;
        (!suffix.contains(|it: char| it.is_ascii_digit()))
            .then_some(Self { has_ignored_text: true, ..name })
    }

    /// Whether this name could stand above the column at `index` of `x y x y`.
    pub fn suits_column_of_pairs(self, index: usize) -> bool {
        let other_end = if index < 2 { Subject::Target } else { Subject::Start };
        let other_part = [Part::Y, Part::X][index % 2];
        ![Subject::Board, other_end].contains(&self.subject) && self.part != other_part
    }

    fn new(subject: Subject, part: Part, is_specific: bool) -> Self {
        Self { subject, part, is_specific, has_ignored_text: false }
    }

    fn of_letters(name: &str) -> Option<Self> {
        let stem = FILLERS.iter().fold(name.to_owned(), |stem, filler| stem.replace(filler, ""));
        Self::of_size(name)
            .or_else(|| Self::of_end(name, &stem))
            .or_else(|| Self::of_abbreviation(name, &stem))
    }

    fn of_size(name: &str) -> Option<Self> {
        let after_board = BOARDS.iter().find_map(|board| name.strip_prefix(board));
        let part = match after_board.unwrap_or(name) {
            "" | "length" if after_board.is_some() => Part::Whole,
            rest if SIDES.contains(&rest) => Part::Whole,
            rest if WIDTHS.contains(&rest) => Part::X,
            rest if HEIGHTS.contains(&rest) => Part::Y,
            _ => return None,
        };
        let is_specific = name == "size" || after_board.is_some_and(|rest| !rest.is_empty());
        Some(Self::new(Subject::Board, part, is_specific))
    }

    /// A name such as `from`, `start_x` or `row_to`. The `stem` is the name without its fillers.
    fn of_end(name: &str, stem: &str) -> Option<Self> {
        for (subject, words) in [(Subject::Start, STARTS), (Subject::Target, TARGETS)] {
            for (index, &word) in words.iter().enumerate() {
                let remainders = [stem.strip_prefix(word), stem.strip_suffix(word)];
                if let Some(part) = remainders.into_iter().flatten().find_map(part) {
                    return Some(Self::new(subject, part, index < SPECIFIC_WORDS || name != word));
                }
            }
        }
        None
    }

    /// A name such as `sx`, `x1`, `xa` or `x`.
    fn of_abbreviation(name: &str, stem: &str) -> Option<Self> {
        let (subject, part) = match stem.as_bytes() {
            [end @ (b's' | b't' | b'e' | b'g'), b'x' | b'y' | b'r' | b'c'] => {
                let subject = if *end == b's' { Subject::Start } else { Subject::Target };
                (subject, short_part(&stem[1..])?)
            }
            [.., digit @ b'0'..=b'2'] if name.len() > 1 => {
                (Subject::Numbered(digit - b'0'), short_part(&stem[..stem.len() - 1])?)
            }
            [end @ (b'a' | b'b'), b'x' | b'y'] | [b'x' | b'y', end @ (b'a' | b'b')] => {
                (Subject::Numbered(end - b'a' + 1), part(stem.trim_matches(['a', 'b']))?)
            }
            _ if name.is_empty() => return None,
            _ => (Subject::EitherEndpoint, part(stem)?),
        };
        Some(Self::new(subject, part, false))
    }
}

/// A name that says which axis its column holds, though not necessarily of what, as `Pick Row` does.
pub struct Coordinate {
    pub axis: Part,
    /// The letters and digits of the name, without those of the axis.
    pub stem: String,
}

impl Coordinate {
    /// The axis is a word of the name, or else its last or first letters, as in `pickX` or `r1`.
    pub fn read(cell: &str) -> Option<Self> {
        let words: Vec<String> =
            cell.split(|it: char| !it.is_alphanumeric()).map(letters).collect();
        let as_word = words.iter().enumerate().rev().find_map(|(at, word)| {
            let axis = short_part(word).filter(|&part| part != Part::Whole)?;
            Some(Self { axis, stem: words[..at].concat() + &words[at + 1..].concat() })
        });
        let name = words.concat();
        // So many words start or end in `r` or `c` that those count only in a name of two characters.
        let short: &[&str] = if name.len() == 2 { &["r", "c"] } else { &[] };
        let as_affix = || {
            ["column", "col", "row", "x", "y"].iter().chain(short).find_map(|affix| {
                let stem = name.strip_suffix(affix).or_else(|| name.strip_prefix(affix))?;
                Some(Self { axis: short_part(affix)?, stem: stem.to_owned() })
            })
        };
        as_word.or_else(as_affix)
    }
}

/// The name without its letter case, spaces and punctuation.
pub fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn part(letters: &str) -> Option<Part> {
    match letters {
        "" => Some(Part::Whole),
        "x" | "col" | "column" => Some(Part::X),
        "y" | "row" => Some(Part::Y),
        _ => None,
    }
}

fn short_part(letters: &str) -> Option<Part> {
    match letters {
        "c" => Some(Part::X),
        "r" => Some(Part::Y),
        _ => part(letters),
    }
}
