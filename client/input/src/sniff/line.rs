//! One of the opening lines, and what its words look like.

use super::{Flags, Given};
use crate::{
    error::Result,
    lexer,
    lines::{Lines, Place},
    squares,
};

/// A count and a case. A line that starts with so many numbers has an answer due before it ends.
const RUN_NUMBERS: usize = 6;

/// A longer word with a digit, such as `Sheet1`, is more likely a title than a square.
const LIKELY_FILES: i32 = 26 * 26 * 26;

const CHESS_FILES: i32 = 8;

pub const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

pub struct Line {
    pub start: Place,
    pub end: Place,
    pub text: String,
    /// None if it is blank, a comment or a rule.
    pub words: Vec<String>,
    /// If the line is that and no more.
    pub count: Option<u64>,
}

impl Line {
    /// Waits for the next line, or for the start of a run. At the end of the input it has no length.
    pub fn read(lines: &mut Lines) -> Result<Self> {
        loop {
            let start = lines.place;
            let whole = lines.line().map(|text| lexer::text(text).into_owned());
            let is_whole = whole.is_some() || lines.has_ended;
            let text = whole.unwrap_or_else(|| lexer::text(lines.part()).into());
            let words = lexer::words(if lexer::is_rule(&text) { "" } else { &text });
            let words: Vec<String> = words.map(String::from).collect();
            let count = if let [word] = &words[..] { word.parse().ok() } else { None };
            let line = Self { start, end: lines.place, text, words, count };
            if is_whole || line.is_run() {
                return Ok(line);
            }
            lines.go_to(start);
            lines.fill()?;
        }
    }

    pub fn is_end(&self) -> bool {
        self.start.offset == self.end.offset
    }

    pub fn has_cells(&self) -> bool {
        self.text.trim_matches(lexer::is_separator).contains(DELIMITERS)
    }

    pub fn is_comment(&self) -> bool {
        self.words.is_empty() && self.text.contains('#')
    }

    pub fn is_numbers(&self) -> bool {
        let is_number = |word: &String| {
            word.ends_with(|last: char| last.is_ascii_digit()) && word.parse::<f64>().is_ok()
        };
        !self.words.is_empty() && self.words.iter().take(RUN_NUMBERS).all(is_number)
    }

    pub fn is_run(&self) -> bool {
        self.words.len() >= RUN_NUMBERS && self.is_numbers()
    }

    pub fn is_pair(&self) -> bool {
        squares::two(&self.words).is_some()
    }

    pub fn is_square(&self) -> bool {
        squares::one(&self.words).is_some()
            && (self.words.len() == 2 || squares::starts_within(&self.words[0], LIKELY_FILES))
    }

    /// Whether it is a case as the flags have it, with no header to explain it.
    pub fn is_case(&self, flags: &Flags) -> bool {
        (flags.is_pairs && self.is_pair()) || (flags.lone_squares != Given::No && self.is_square())
    }

    /// Whether it starts with a digit, a sign or a square of the chessboard.
    pub fn starts_like_a_case(&self) -> bool {
        self.words.first().is_some_and(|word| starts_like_a_case(word))
    }

    /// Whether it could be a line of pairs or squares with a slip in it.
    pub fn may_be_mistyped(&self, has_one_end: bool) -> bool {
        let numbers =
            self.words.iter().flat_map(|word| word.split(|it: char| !it.is_ascii_digit()));
        let enough = if has_one_end && self.words.len() == 1 { 1 } else { 2 };
        numbers.filter(|number| !number.is_empty()).count() >= enough
            || self.words.iter().any(|word| squares::starts_within(word, CHESS_FILES))
    }
}

pub fn starts_like_a_case(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '\0'))
        || squares::starts_within(word, CHESS_FILES)
}
