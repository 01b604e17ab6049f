//! The layout of input that has no header: its titles, its count and its first case.

use super::{Layout, Parser, doubt, line::Line, title_note};
use crate::{
    error::{InputError, Result, number},
    judge::Judge,
    lines::Lines,
    options::Format,
    table::{Columns, names},
};

/// `seen` are the first lines that have words, and `lines` is at the top of the input.
pub fn layout(seen: &[Line], lines: &mut Lines, format: Format) -> Result<Layout> {
    let first_data = seen.iter().position(|line| line.may_be_data(format));
    let (above, data) = seen.split_at(first_data.unwrap_or(0));
    let data: Vec<&Line> = data.iter().filter(|line| !line.is_comment).collect();
    let has_lone_count = data.first().is_some_and(|it| it.words.len() == 1 && it.is_numbers());
    let first_case = data.get(usize::from(has_lone_count)).copied();

    let advice = advice(seen, &data, format);
    if let (Some(_), Some(case)) = (first_data, first_case) {
        let above_case = seen.iter().take_while(|line| line.start.line < case.start.line);
        let titles = above_case.filter(|line| !line.is_numbers());
        refuse_headers(titles, case, format, has_lone_count)?;
    } else if let (None, None, Some((last, others))) = (first_data, advice, seen.split_last()) {
        // Nothing looks like a case, as when each row of a table starts with a name.
        refuse_headers(others.iter(), last, format, false)?;
    }
    if first_case.is_some_and(|case| !case.is_square() && (case.is_pair() || case.is_numbers())) {
        match format {
            Format::Targets => return Err(doubt::endpoint_given_twice("--from")),
            Format::Starts => return Err(doubt::endpoint_given_twice("--to")),
            Format::Judge | Format::Pairs => {}
        }
    }

    let mut count = None;
    if let Some(first) = data.first() {
        let advised = |error: InputError| advice.into_iter().fold(error, InputError::advise);
        count = read_count(first, format).map_err(advised)?;
        lines.seek(first.start);
    }
    let parser = if format == Format::Judge {
        Parser::Judge(Judge::default())
    } else {
        if count.is_some() {
            lines.line();
        }
        Parser::Pairs
    };
    let notes = above.iter().filter(|line| !line.is_comment).map(title_note).collect();
    Ok(Layout { parser, count, notes, advice })
}

/// Refuses a line above the first case that could be a header, since its names might put the
/// numbers in another order.
fn refuse_headers<'a>(
    lines: impl Iterator<Item = &'a Line>,
    case: &Line,
    format: Format,
    has_count: bool,
) -> Result<()> {
    // Judge input that spreads a case over lines is no table.
    if format == Format::Judge && has_count && case.words.len() < 5 {
        return Ok(());
    }
    // numpy writes its header as a comment, but only directly above numbers.
    let may_be_numpy = case.is_numbers() && !has_count;
    for line in lines {
        let known = Columns::new(&names::roles(&line.words, format.only_endpoint()), format);
        let is_plain_comment = line.is_comment && !may_be_numpy;
        match known {
            Ok(columns) if agrees_with_position(&columns, line, case) => {}
            Ok(columns) if !columns.used().is_sorted() => {
                return Err(doubt::unknown_header(line, &line.words, format));
            }
            _ if is_plain_comment => {}
            // No sentence names coordinates.
            Ok(columns) if columns.has_coordinates() => {
                return Err(doubt::header_of_wrong_width(line));
            }
            _ => {
                let names = line.cells_above(case);
                if let Some(names) = names.filter(|names| names.len() >= format.endpoints().len()) {
                    return Err(doubt::unknown_header(line, &names, format));
                }
            }
        }
    }
    Ok(())
}

/// Whether the line has only the names that the words of the case would have anyway.
fn agrees_with_position(columns: &Columns, line: &Line, case: &Line) -> bool {
    let has_side = case.words.len() == 5;
    columns.size.is_some() == has_side && columns.used().eq(0..line.words.len())
}

/// Judge input starts with its count. In the other formats a count is optional, and is alone on
/// its line.
fn read_count(line: &Line, format: Format) -> Result<Option<u64>> {
    let [first, rest @ ..] = &line.words[..] else { return Ok(None) };
    let count = if line.is_numbers() && are_thousands(rest, format) {
        let problem = "the count seems to have a thousands separator, expected plain digits";
        // `1 100` may be 1,100 cases, or one case on a board of side 100.
        let has_side = format == Format::Judge && !rest[0].starts_with('0');
        let or_else = if has_side { ", or put the count on a line of its own" } else { "" };
        Err(format!("{problem}: write 1000, not 1,000{or_else}"))
    } else if format == Format::Judge || (rest.is_empty() && line.is_numbers()) {
        number(first, "the count of cases").map(Some)
    } else {
        Ok(None)
    };
    count.map_err(|problem| InputError::at(line.start.line, problem))
}

/// Whether the words after the first look like the groups of a number such as `2,500,000`.
fn are_thousands(words: &[String], format: Format) -> bool {
    let is_group = |word: &String| word.len() == 3 && word.bytes().all(|it| it.is_ascii_digit());
    match words {
        [group, ..] if group.starts_with('0') && (format == Format::Judge || words.len() == 1) => {
            is_group(group)
        }
        // In a list of squares, `2,500` is a square.
        [_] | [_, _] => words.iter().all(is_group) && format.only_endpoint().is_none(),
        _ => false,
    }
}

/// What the user may have meant, if these lines turn out not to be in the format.
fn advice(seen: &[Line], data: &[&Line], format: Format) -> Option<&'static str> {
    let is_row_of_board = |line: &Line| {
        line.text.len() > 2
            && line.text.contains('.')
            && line.text.chars().all(|it| ".#*XKSHT".contains(it))
    };
    let has_only_names = |line: &Line| names::roles(&line.words, None).len() == line.words.len();
    let widths: Vec<usize> = data.iter().take(2).map(|line| line.words.len()).collect();
    let last = data.last()?;
    if seen.iter().any(is_row_of_board) {
        Some("if this is a board, give it with --board")
    } else if seen.iter().any(|line| !line.is_comment && has_only_names(line)) && !last.is_pair() {
        Some(doubt::WRONG_WIDTH)
    } else if format == Format::Judge && last.is_pair() {
        Some("for lines of pairs, add --format pairs")
    } else if format == Format::Judge && last.is_numbers() && matches!(widths[..], [1, 2] | [3 | 5])
    {
        Some("if the count of cases is missing, put it first")
    } else if format.only_endpoint().is_none() && last.is_square() {
        Some("if each line is one square, give the other end with --from or --to")
    } else {
        None
    }
}
