//! One of the first lines of the input, and what it looks like.

use crate::{
    error::{InputError, Result},
    lexer,
    lines::{Lines, Position},
    options::Format,
    record::{Splitters, delimiters_in},
    squares,
    table::{Columns, names},
};

/// A count and a case. No title starts with so many numbers.
const NUMBERS_OF_JUDGE_INPUT: usize = 6;

/// More words than these tell nothing more about a line.
const MAX_WORDS: usize = 100;

/// The first bytes of a zip file, and of Excel's older format.
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

pub struct Line {
    pub start: Position,
    /// The text, without the `#` of a comment.
    pub text: String,
    pub words: Vec<String>,
    pub is_comment: bool,
}

impl Line {
    /// The next line, or `None` at the end of the input. Judge input may be one endless line, so of
    /// a line that starts like that, only the first numbers are waited for.
    pub fn wait_for(lines: &mut Lines, may_be_endless: bool) -> Result<Option<Self>> {
        loop {
            let start = lines.position;
            if let Some(bytes) = lines.line() {
                refuse_unless_text(bytes, start.line)?;
                return Ok(Some(Self::new(bytes, start)));
            }
            let partial = Self::new(lines.partial_line(), start);
            if may_be_endless
                && partial.words.len() >= NUMBERS_OF_JUDGE_INPUT
                && partial.is_numbers()
            {
                return Ok(Some(partial));
            }
            lines.seek(start);
            if !lines.fill()? {
                return Ok(None);
            }
        }
    }

    fn new(bytes: &[u8], start: Position) -> Self {
        let text = lexer::text(bytes);
        let comment = lexer::comment_start(&text).filter(|_| lexer::words(&text).next().is_none());
        let text = comment.map_or(&*text, |at| &text[at + 1..]);
        let words = lexer::words(text).take(MAX_WORDS).map(String::from).collect();
        Self { start, text: text.into(), words, is_comment: comment.is_some() }
    }

    /// Whether the line, under those above it, is certainly a case. One or two numbers may start
    /// judge input or be a title such as `2024`, which only the next lines can tell.
    pub fn is_case(&self, format: Format, above: &[Self]) -> bool {
        let is_under_numbers = above.iter().any(Self::is_numbers);
        let is_empty_input = self.words == ["0"];
        (self.is_numbers() && (self.words.len() > 2 || is_under_numbers || is_empty_input))
            || self.is_pair()
            || (format.only_endpoint().is_some() && self.is_square())
    }

    /// Whether the line could be a count or a case, even a mistyped one.
    pub fn may_be_data(&self, format: Format) -> bool {
        let starts_with = |is_mark: fn(char) -> bool| self.words[0].starts_with(is_mark);
        let is_on_chessboard = |word: &str| squares::starts_within(word, 8);
        if self.is_comment {
            return false;
        } else if starts_with(|it| it.is_ascii_digit() || matches!(it, '+' | '-')) {
            return true;
        } else if format == Format::Judge {
            // The count is checked, so no case can be lost among the titles.
            return is_on_chessboard(&self.words[0]) || self.is_pair();
        }
        let pieces = || self.text.split(|it: char| !it.is_ascii_alphanumeric());
        let squares = pieces().filter(|piece| squares::starts_within(piece, 26 * 27)).count();
        // The column names `x1 y1 x2 y2` are spelled like squares of a wide board.
        let columns = Columns::new(&names::roles(&self.words, format.only_endpoint()), format);
        let names_coordinates = columns.is_ok_and(|columns| columns.has_coordinates());
        starts_with(|it| it == '#')
            || self.is_case(format, &[])
            || pieces().any(is_on_chessboard)
            || (squares > 1 && !names_coordinates)
            || pieces().filter(|piece| piece.parse::<u32>().is_ok()).count() > 1
    }

    /// Whether the line starts with nothing but whole numbers.
    pub fn is_numbers(&self) -> bool {
        let mut first_words = self.words.iter().take(NUMBERS_OF_JUDGE_INPUT);
        !self.is_comment && first_words.all(|word| word.parse::<i128>().is_ok())
    }

    pub fn is_pair(&self) -> bool {
        !self.is_comment && squares::two(&self.words).is_some()
    }

    pub fn is_square(&self) -> bool {
        !self.is_comment && squares::one(&self.words).is_some()
    }

    /// Whether the line says something like `size: 5` or `5x5`, and not of the usual 8x8.
    pub fn may_state_size(&self) -> bool {
        let pieces: Vec<&str> = self.text.split(|it: char| !it.is_ascii_alphanumeric()).collect();
        let is_number = |piece: &str| piece.parse::<u32>().is_ok();
        let is_size = |piece: &&str| {
            piece
                .split_once('x')
                .is_some_and(|(width, height)| is_number(width) && is_number(height))
        };
        let has_word = pieces.iter().any(|piece| piece.eq_ignore_ascii_case("size"));
        pieces.iter().any(|it| is_size(it) && *it != "8x8")
            || (has_word && pieces.iter().any(|it| is_number(it) && *it != "8"))
    }

    /// Whether the line is `0,1,2,3` or longer, which pandas writes above unnamed columns.
    pub fn numbers_its_columns(&self) -> bool {
        let cells = self.text.trim().trim_start_matches(',').split(',');
        self.words.len() >= 4 && cells.enumerate().all(|(index, cell)| cell.parse() == Ok(index))
    }

    /// The line's cells, if it could be the header of `row`: under some way of separating cells,
    /// both have equally many.
    pub fn cells_above(&self, row: &Self) -> Option<Vec<String>> {
        let mut splitters = Splitters::default();
        let mut split = |line: &Self, delimiter| splitters.cell_texts(&line.text, delimiter);
        let delimited = delimiters_in(&self.text).find_map(|delimiter| {
            let names = split(self, delimiter);
            // A spreadsheet pads a title with empty cells.
            let is_table = names.iter().filter(|name| !name.is_empty()).count() > 1;
            (is_table && names.len() == split(row, delimiter).len()).then_some(names)
        });
        delimited.or_else(|| (self.words.len() == row.words.len()).then(|| self.words.clone()))
    }
}

fn refuse_unless_text(bytes: &[u8], line: u64) -> Result<()> {
    let problem = if WORKBOOKS.iter().any(|start| bytes.starts_with(start)) {
        "this is a workbook; save it as CSV"
    } else if bytes.starts_with("┌".as_bytes()) {
        "this table is drawn in a box; export it as CSV"
    } else if line == 1 && bytes.contains(&0) {
        "found NUL bytes; save the input as UTF-8, or as UTF-16 with a byte order mark"
    } else {
        return Ok(());
    };
    Err(InputError::at(line, problem))
}
