//! One of the first lines of the input, and what its words look like.
//!
//! The sniffer asks four different questions about whether a line is data, because a wrong answer
//! has a different cost in each place:
//!
//! | Test | True of | Decides |
//! |---|---|---|
//! | [`Line::parses_as_case`] | `a1 h8`, among pairs | whether the line can be read without the header above it |
//! | [`Line::is_plainly_data`] | that, and any line of numbers | where the search for a header stops |
//! | [`Line::starts_with_value`] | `8`, `-1 x` or `a1 oops` | where the titles end |
//! | [`Line::contains_coordinates`] | `oops h8` or `O 0 7 0` | whether skipping the line could lose a mistyped case |

use crate::{
    error::Result,
    lexer,
    lines::{Lines, Position},
    options::{Format, Options},
    squares,
};

/// Judge input may be all on one line. Once a line has this many numbers, its first answer is due,
/// even if the line has not ended.
const COUNT_AND_CASE_NUMBERS: usize = 6;

/// The columns of a board that up to three letters can name. A word with more letters before its
/// digits, such as `Sheet1`, is more likely a title than a square.
const LIKELY_COLUMNS: i32 = 26 * 26 * 26;

/// The columns `a` to `h`.
const CHESSBOARD_COLUMNS: i32 = 8;

/// The delimiters other than a space.
const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

#[derive(Clone)]
pub struct Line {
    pub kind: LineKind,
    pub start: Position,
    pub end: Position,
    pub text: String,
    /// Empty unless the kind is [`LineKind::Words`].
    pub words: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Words,
    Blank,
    Comment,
    /// A horizontal rule, such as `-----`.
    HorizontalRule,
    /// The end of the input.
    End,
}

impl Line {
    /// Waits for the next line, or for enough of it to hold a count and a case.
    pub fn read(lines: &mut Lines) -> Result<Self> {
        loop {
            let start = lines.position;
            let whole = lines.line().map(|text| lexer::text(text).into_owned());
            let is_whole = whole.is_some() || lines.has_ended;
            let text = whole.unwrap_or_else(|| lexer::text(lines.partial_line()).into());
            let line = Self::new(start, lines.position, text);
            if is_whole || line.has_count_and_case() {
                return Ok(line);
            }
            lines.seek(start);
            lines.fill()?;
        }
    }

    fn new(start: Position, end: Position, text: String) -> Self {
        let kind = if start.offset == end.offset {
            LineKind::End
        } else if text.chars().all(lexer::is_separator) {
            LineKind::Blank
        } else if lexer::is_horizontal_rule(&text) {
            LineKind::HorizontalRule
        } else if lexer::words(&text).next().is_none() {
            LineKind::Comment
        } else {
            LineKind::Words
        };
        let words = lexer::words(if kind == LineKind::Words { &text } else { "" });
        Self { kind, start, end, words: words.map(String::from).collect(), text }
    }

    /// The line's number, if it holds one number above zero and nothing else.
    pub fn count(&self) -> Option<u64> {
        let [word] = &self.words[..] else { return None };
        word.parse().ok().filter(|&count| count > 0)
    }

    pub fn has_open_quote(&self) -> bool {
        let before_comment =
            &self.text[..lexer::comment_start(&self.text).unwrap_or(self.text.len())];
        before_comment.matches('"').count() % 2 == 1
    }

    pub fn has_delimiter(&self) -> bool {
        self.text.contains(DELIMITERS)
    }

    /// Whether there is a delimiter between two of its words.
    pub fn has_cells(&self) -> bool {
        self.text.trim_matches(lexer::is_separator).contains(DELIMITERS)
    }

    pub fn is_numbers(&self) -> bool {
        let is_number = |word: &String| {
            word.ends_with(|last: char| last.is_ascii_digit()) && word.parse::<f64>().is_ok()
        };
        !self.words.is_empty() && self.words.iter().take(COUNT_AND_CASE_NUMBERS).all(is_number)
    }

    pub fn has_count_and_case(&self) -> bool {
        self.words.len() >= COUNT_AND_CASE_NUMBERS && self.is_numbers()
    }

    pub fn is_pair(&self) -> bool {
        squares::two(&self.words).is_some()
    }

    pub fn is_square(&self) -> bool {
        squares::one(&self.words).is_some()
            && (self.words.len() == 2 || squares::starts_within(&self.words[0], LIKELY_COLUMNS))
    }

    /// Whether the line is plainly data, and so neither a title nor a header.
    pub fn is_plainly_data(&self, options: &Options) -> bool {
        self.is_numbers()
            || (self.is_pair() && self.starts_with_value())
            || self.parses_as_case(options)
    }

    /// Whether the line alone is a case in a format that the options allow.
    pub fn parses_as_case(&self, options: &Options) -> bool {
        (options.allows(Format::Pairs) && self.is_pair())
            || (options.allows(Format::Squares) && self.is_square())
    }

    pub fn starts_with_value(&self) -> bool {
        self.words.first().is_some_and(|word| looks_like_value(word))
    }

    /// Whether the line has a chess square or two numbers anywhere, as a mistyped case would. In a
    /// list of squares, one word with a number is enough.
    pub fn contains_coordinates(&self, format: Format) -> bool {
        let numbers =
            self.words.iter().flat_map(|word| word.split(|it: char| !it.is_ascii_digit()));
        let enough = if format == Format::Squares && self.words.len() == 1 { 1 } else { 2 };
        numbers.filter(|number| !number.is_empty()).count() >= enough
            || self.words.iter().any(|word| squares::starts_within(word, CHESSBOARD_COLUMNS))
    }
}

/// Whether a word starts with a digit, a sign or a square of the chessboard.
pub fn looks_like_value(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '+' | '-' | '\0'))
        || squares::starts_within(word, CHESSBOARD_COLUMNS)
}
