//! What to tell a user whose input cannot be read: what they may have meant, and what to type.

use super::{
    candidate::{Candidate, DELIMITERS},
    line::{Line, looks_like_value},
    roles, suggestion,
};
use crate::{
    board,
    error::InputError,
    lines::Lines,
    options::{Format, Options},
    table::{Columns, Row},
};

const NAME_THE_COLUMNS: &str = "a header has start_x, start_y, target_x and target_y, or start and \
                                target, or else needs --columns; start a title with #";

/// Advice for input that has no header. It is shown only if not even the first case can be read.
pub enum Advice {
    /// A possible cause, which is added to the parser's error.
    Hint(&'static str),
    /// A likely cause, which replaces the parser's error.
    Diagnosis(String),
}

impl Advice {
    /// `lines` is at the top of the input, and is left there. `seen` are the lines with words down
    /// to the first case, and `data` are those of them that are not titles.
    pub(super) fn find(
        lines: &mut Lines,
        seen: &[Line],
        data: &[Line],
        format: Format,
        options: &Options,
    ) -> Option<Self> {
        let top = lines.position;
        let is_board = board::is_start_of_board(lines);
        lines.seek(top);
        if is_board {
            return Some(Self::Hint("if this is a board, give it with --board"));
        }
        if seen.iter().any(|line| line.text.contains('│')) {
            return Some(Self::Hint("for a table, export it as CSV"));
        }
        let diagnosis = seen
            .windows(2)
            .find_map(|pair| unknown_header(&pair[0], &pair[1], options))
            .or_else(|| missing_count(data).filter(|_| format == Format::Judge));
        diagnosis.map(Self::Diagnosis).or_else(|| hint(seen, format).map(Self::Hint))
    }

    pub(crate) fn explain(&self, error: &InputError) -> InputError {
        match self {
            Self::Hint(hint) => InputError::new(format!("{error}; {hint}")),
            Self::Diagnosis(diagnosis) => InputError::new(diagnosis),
        }
    }
}

/// The error for a half-understood header above this row.
pub fn refusal(candidate: &Candidate, row: &[u8], options: &Options) -> InputError {
    let names = &candidate.header.names;
    let example = suggestion::columns(names, &Row::of(row, candidate.header.delimiter), options);
    let problem = format!("the header {}", candidate.fault.as_deref().unwrap_or_default());
    InputError::new(header_problem(candidate.start.line, &problem, names, example.as_ref()))
}

fn header_problem(line: u64, problem: &str, names: &[String], example: Option<&Columns>) -> String {
    let flag = example.map_or("start=NAME,target=NAME".into(), |it| roles::as_flag(names, it));
    let has_axes = example.is_some_and(Columns::has_coordinates);
    let axes = if has_axes { " (x is the column and y the row)" } else { "" };
    format!(
        "line {line}: {problem}; the columns are {}; say which to use{axes}, as in --columns {flag}",
        roles::list(names)
    )
}

/// A line of names, none of them known, above a row that has the makings of a case.
fn unknown_header(line: &Line, below: &Line, options: &Options) -> Option<String> {
    let is_value =
        |name: &String| looks_like_value(name.trim_matches(|it: char| !it.is_alphanumeric()));
    DELIMITERS.into_iter().find_map(|delimiter| {
        let names = Row::of(line.text.as_bytes(), delimiter).cell_texts();
        let row = Row::of(below.text.as_bytes(), delimiter);
        // Above a row with an index, pandas leaves the first name out.
        let has_index =
            delimiter == b' ' && line.text.starts_with(' ') && row.cells.len() == names.len() + 1;
        let names: Vec<String> = has_index.then(String::new).into_iter().chain(names).collect();
        let is_header =
            names.len() > 1 && names.len() == row.cells.len() && !names.iter().any(is_value);
        let example = suggestion::columns(&names, &row, options).filter(|_| is_header)?;
        Some(header_problem(
            line.start.line,
            "cannot tell which columns hold the squares",
            &names,
            Some(&example),
        ))
    })
}

/// Judge input that starts with a side and a square on that board, or with a whole case.
fn missing_count(data: &[Line]) -> Option<String> {
    let words = data.iter().take(2).flat_map(|line| &line.words).take(6);
    let numbers: Vec<u32> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (side, coordinates) = numbers.split_first()?;
    // A count above `x y x y` is more likely pairs.
    let is_case = matches!((data.len(), coordinates.len()), (1 | 2, 2) | (1, 4));
    let is_on_board = *side > 2 && coordinates.iter().all(|at| at < side);
    (is_case && is_on_board).then(|| {
        format!(
            "line {}: the count of cases is missing; put it first, as in \
             printf '1\\n8\\n0 0\\n7 0\\n' | knight-client, or add --from or --to for a list of squares",
            data[0].start.line
        )
    })
}

fn hint(seen: &[Line], format: Format) -> Option<&'static str> {
    let is_title = |line: &Line| !line.starts_with_value() && !line.is_pair();
    let first_case = seen.last()?;
    if seen.iter().any(|line| is_title(line) && line.has_cells()) {
        Some(NAME_THE_COLUMNS)
    } else if format == Format::Judge && first_case.is_pair() {
        Some("for lines of pairs, add --format pairs")
    } else if format == Format::Squares {
        None
    } else if first_case.is_square() {
        Some("if each line is one square, give the other end with --from or --to")
    } else {
        seen.iter().any(is_title).then_some("start a title with #; for a header, see --columns")
    }
}
