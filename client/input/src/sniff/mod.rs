//! The one step that decides how the input is read, from its opening lines and the flags.
//!
//! Above the cases stand titles, a count and a header, all optional. [`candidate`] knows a header.
//! Without one, the cases start at the first line that may be meant as one.

mod candidate;
mod line;
mod roles;

pub use self::roles::ChosenColumns;
use self::{
    candidate::Heading,
    line::{DELIMITERS, Line},
};
use super::{
    Format, board,
    error::{InputError, Result, number},
    judge::Judge,
    lines::Lines,
    table::{Row, Table},
};
use crate::wording::quoted;

/// Twenty titles, a count and a header.
const MAX_LINES: usize = 22;

/// How .xlsx and .ods files begin, and how .xls files do.
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

const NAME_THE_COLUMNS: &str = "; a header has start_x, start_y, target_x and target_y, or start and \
                                target, or else needs --columns; start a title with #";

/// What the command line says of the input.
#[derive(Clone, Copy, Default)]
pub struct Flags<'a> {
    /// For input that is no table: whether its lines are pairs, and whether they may be one square.
    pub is_pairs: bool,
    pub lone_squares: Given,
    pub columns: Option<&'a ChosenColumns>,
    /// They are from a variable, so they give way to input that does not have them.
    pub columns_give_way: bool,
    pub board: Given,
    pub start: Given,
    pub target: Given,
    /// A table is to be written back.
    pub keeps_text: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Given {
    #[default]
    No,
    ByVariable,
    ByFlag,
}

/// How to read the input, from where its lines have been left.
pub struct Layout {
    pub format: Format,
    /// A faulty one is reported when the cases are read, after any flag that cannot apply.
    pub count: Result<Option<u64>>,
    pub notes: Vec<String>,
    /// What the user may have meant, should not even the first case make sense.
    pub hint: &'static str,
}

pub fn decide(lines: &mut Lines, flags: &Flags) -> Result<Layout> {
    let (top, mut seen) = (lines.place, Vec::<Line>::new());
    // A heading that waits for the line below it, and the best of those that cannot be used.
    let (mut above, mut refused) = (None::<Heading>, None::<Heading>);
    while seen.len() <= MAX_LINES {
        let (mut line, count) = (Line::read(lines)?, seen.iter().find(|it| it.count.is_some()));
        // Where a row is due, `1,,` is one that has only its id.
        let is_row_due = above.as_ref().is_some_and(Heading::is_needed)
            || (flags.numbers_columns() && !flags.columns_give_way);
        line.count.take_if(|_| is_row_due && line.text.contains(DELIMITERS));
        if count.is_none() && line.count.is_some_and(|count| count > 0) {
            seen.push(line);
            continue;
        }
        // Numbered columns would fit judge input too, which a variable is not meant for.
        let is_chosen = flags.columns.is_some() && !(flags.columns_give_way && count.is_some());
        let may_head = !lines.is_after_soft_break() && (is_chosen || !line.is_numbers());
        let heading = if may_head { Heading::of(lines, &line, flags)? } else { None };
        let is_usable = heading.as_ref().is_some_and(|it| it.fault.is_none());
        let is_first_row = heading.as_ref().is_some_and(|it| it.is_first_row);
        if line.words.is_empty() && !line.is_end() && !is_first_row {
            lines.go_to(line.end);
            above = above.filter(|it| it.fault.is_none() || !is_usable).or(heading);
            continue;
        }

        if let Some(mut above) = above.take() {
            let row = candidate::row_at(lines, line.start, above.header.separator)?;
            let row = Row::of(&row, above.header.separator);
            above.make_room_for_index(&row, flags);
            let is_outdone = is_usable && !above.is_chosen && above.header.case(&row).is_err();
            let is_header = !is_outdone && above.heads(&line, &row, count, flags);
            if is_header && above.fault.is_none() {
                return table(lines, &above, &row, &seen, flags);
            } else if is_header && refused.as_ref().is_none_or(|best| above.rank() > best.rank()) {
                refused = Some(above);
            }
        }
        above = heading;
        if let Some(first_row) = above.as_ref().filter(|it| it.is_first_row) {
            return table(lines, first_row, &first_row.row(), &seen, flags);
        }
        // A header's quotes may take in more lines.
        let header = above.as_ref().filter(|it| is_usable && !it.is_prose());
        lines.go_to(header.map_or(line.end, |it| it.end));
        let is_pair = line.is_pair() && line.starts_like_a_case();
        let is_case = is_pair || line.is_numbers() || line.is_case(flags);
        // Only a header may stand between a count and its cases.
        let is_last = line.is_end() || (!is_usable && (is_case || count.is_some()));
        seen.extend((!line.is_end()).then_some(line));
        if is_last {
            break;
        }
    }

    lines.go_to(top);
    if WORKBOOK_SIGNATURES.iter().any(|signature| lines.unread().starts_with(signature)) {
        return Err(InputError::new("found a workbook, expected text: save it as CSV".into()));
    }
    match refused.or(above.filter(|it| it.is_chosen)) {
        Some(heading) => Err(heading.refusal()),
        None if flags.columns.is_some() && !flags.columns_give_way && !seen.is_empty() => {
            Err(InputError::usage("--columns cannot apply: the input is no table".into()))
        }
        None => Ok(without_header(lines, &seen, flags)),
    }
}

fn table(
    lines: &mut Lines,
    heading: &Heading,
    first: &Row,
    seen: &[Line],
    flags: &Flags,
) -> Result<Layout> {
    if flags.keeps_text && heading.row().bytes().contains(&0) {
        return Err(InputError::new("--append needs UTF-16 to have a byte order mark".into()));
    }
    let count = seen.iter().find(|line| line.count.is_some());
    let is_title = |line: &&Line| line.start.line < heading.start.line && line.count.is_none();
    let mut notes: Vec<String> = seen.iter().filter(is_title).map(title_note).collect();
    let mut table = Table::new(heading.header.clone(), flags.keeps_text);
    if heading.is_first_row {
        table.header.names.fill(String::new());
        lines.go_to(heading.start);
    } else {
        notes.extend(table.take_header(&heading.row(), heading.start));
        let below = count.filter(|line| line.end.line > heading.end.line);
        notes.extend(below.map(|it| format!("line {}: read as the count of rows", it.start.line)));
        lines.go_to(below.map_or(heading.end, |line| line.end));
    }
    notes.extend(heading.note(first, flags));
    let (format, count) = (Format::Table(Box::new(table)), Ok(count.and_then(|line| line.count)));
    Ok(Layout { format, count, notes, hint: "" })
}

/// `seen` are the lines with words, from the top down to the first case.
fn without_header(lines: &mut Lines, seen: &[Line], flags: &Flags) -> Layout {
    // A flag is taken at its word, and the input then gets a message about its own fault.
    let is_unclear = !seen.last().is_some_and(|first| first.is_numbers() || first.is_pair());
    let has_one_end = (flags.lone_squares != Given::No && seen.last().is_some_and(Line::is_square))
        || (flags.lone_squares == Given::ByFlag && is_unclear);
    let format = match (has_one_end, flags.is_pairs) {
        (true, _) => Format::Squares,
        (false, true) => Format::Pairs,
        (false, false) => Format::Judge(Judge::default()),
    };
    let is_judge = matches!(format, Format::Judge(_));
    // With no count to check against, skipping a mistyped first case would shift every answer.
    let is_meant =
        |line: &Line| line.starts_like_a_case() || (!is_judge && line.may_be_mistyped(has_one_end));
    let (titles, rest) = seen.split_at(seen.iter().position(is_meant).unwrap_or(0));
    let (hint, mut count) = (hint(lines, seen, &format), Ok(None));
    if let Some(first) = rest.first() {
        count = read_count(first, &format).map_err(|it| InputError::at(first.start.line, it));
        lines.go_to(if is_judge || matches!(count, Ok(None)) { first.start } else { first.end });
    }
    Layout { format, count, notes: titles.iter().map(title_note).collect(), hint }
}

/// Judge input starts with its count. Elsewhere a count has a line of its own, if there is one.
fn read_count(line: &Line, format: &Format) -> Result<Option<u64>, String> {
    let [first, rest @ ..] = &line.words[..] else { return Ok(None) };
    let is_judge = matches!(format, Format::Judge(_));
    let is_group = |word: &String| word.len() == 3 && word.bytes().all(|it| it.is_ascii_digit());
    let has_thousands = match rest {
        [group, ..] if group.starts_with('0') && (is_judge || rest.len() == 1) => is_group(group),
        // Beside a fixed end, "2,500" is a square.
        [_] | [_, _] => rest.iter().all(is_group) && !matches!(format, Format::Squares),
        _ => false,
    };
    if has_thousands && line.is_numbers() {
        let problem = "the count seems to have a thousands separator, expected plain digits";
        Err(format!("{problem}: write 1000, not 1,000"))
    } else if is_judge || (rest.is_empty() && !first.starts_with(char::is_alphabetic)) {
        number(first, "the count of cases").map(Some)
    } else {
        Ok(None)
    }
}

fn title_note(line: &Line) -> String {
    let hint = if line.has_cells() { "; if it is a header, see --columns" } else { "" };
    format!("line {}: skipped the title {}{hint}", line.start.line, quoted(&line.words.join(" ")))
}

/// The lines are at the top.
fn hint(lines: &mut Lines, seen: &[Line], format: &Format) -> &'static str {
    let (top, is_board) = (lines.place, board::is_start_of_board(lines));
    lines.go_to(top);
    let is_title = |line: &Line| !line.starts_like_a_case() && !line.is_pair();
    let is_last = |test: fn(&Line) -> bool| seen.last().is_some_and(test);
    match format {
        _ if is_board => "; if this is a board, give it with --board",
        _ if seen.iter().any(|line| line.text.contains('│')) => "; for a table, export it as CSV",
        _ if seen.iter().any(|line| is_title(line) && line.has_cells()) => NAME_THE_COLUMNS,
        Format::Judge(_) if is_last(Line::is_pair) => "; for lines of pairs, add --format pairs",
        Format::Squares => "",
        _ if is_last(Line::is_square) => {
            "; for lone squares, give the other end with --from or --to"
        }
        _ if seen.iter().any(is_title) => "; start a title with #; for a header, see --columns",
        _ => "",
    }
}
