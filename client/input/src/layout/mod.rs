//! Decides from the first lines whether the input is a table, judge input or a case a line.
//!
//! The lines are tried from the top. The first that is a header makes the input a table, and the
//! first that is a case makes it headerless. The lines above are titles, unless one of them could
//! be a case or a header after all, and then the input is refused.

mod doubt;
mod header;
mod headerless;
mod line;

use self::line::Line;
use crate::{
    error::{InputError, Result},
    judge::Judge,
    lexer,
    lines::{Lines, Position},
    options::{ColumnMap, Format, Options},
    record::{Splitter, Splitters},
    table::{Header, Table},
    wording::quoted,
};

/// The most lines that are skipped above a header or a count, not counting comments.
const MAX_TITLES: usize = 20;

pub struct Layout {
    pub parser: Parser,
    /// The number of cases, if the input states it.
    pub count: Option<u64>,
    /// A note for each title.
    pub notes: Vec<String>,
    /// What the user may have meant, in case not even the first case can be read.
    pub advice: Option<&'static str>,
}

pub enum Parser {
    Judge(Judge),
    /// Two squares a line, or one if the other is fixed.
    Pairs,
    Table(Box<Table>),
}

impl Parser {
    /// Whether each case has its own side, so that the cases share no board.
    pub fn has_sizes(&self) -> bool {
        match self {
            Self::Judge(_) => true,
            Self::Pairs => false,
            Self::Table(table) => table.header().columns.size.is_some(),
        }
    }
}

/// Waits for no more lines than the decision needs, and leaves `lines` where the parser starts.
pub fn decide(lines: &mut Lines, options: &Options) -> Result<Layout> {
    let mut stated_size = None;
    let layout = find_layout(lines, options, &mut stated_size)?;
    let is_on_usual_board = !layout.parser.has_sizes() && !options.has_board;
    match stated_size.filter(|_| is_on_usual_board && options.columns.is_none()) {
        Some(line) => Err(doubt::size_in_title(line)),
        None => Ok(layout),
    }
}

/// Sets `stated_size` to the first title or comment that may give the size of the board.
fn find_layout(
    lines: &mut Lines,
    options: &Options,
    stated_size: &mut Option<u64>,
) -> Result<Layout> {
    let (top, mut splitters) = (lines.position, Splitters::default());
    let may_be_judge_input = options.format == Format::Judge && options.columns.is_none();
    // Of several comments in a row, only the last can be a header, so only that one is kept.
    let mut seen: Vec<Line> = Vec::new();
    while seen.iter().filter(|line| !line.is_comment).count() < MAX_TITLES + 2 {
        let Some(line) = Line::wait_for(lines, may_be_judge_input)? else { break };
        if line.words.is_empty() {
            continue;
        }
        if seen.is_empty() && line.numbers_its_columns() {
            return Err(doubt::numbered_columns(line.start.line));
        }
        if options.columns.is_none() && line.is_case(options.format, &seen) {
            seen.push(line);
            break;
        }
        let next = lines.position;
        // numpy writes no count, so a comment under one only describes the cases.
        let is_remark = line.is_comment && seen.iter().any(Line::is_numbers);
        if !is_remark && let Some(header) = header::find(&line, lines, &mut splitters, options)? {
            return table(header, line.start, &seen, lines, options);
        }
        lines.seek(next);
        *stated_size = stated_size.or(line.may_state_size().then_some(line.start.line));
        if line.is_comment {
            seen.pop_if(|last| last.is_comment);
        }
        seen.push(line);
    }
    lines.seek(top);
    match &options.columns {
        Some(map) => Err(doubt::columns_not_found(map, &seen, options.format)),
        None => headerless::layout(&seen, lines, options.format),
    }
}

/// The layout of a table whose first record is at `start`, under these lines.
fn table(
    header: Header,
    start: Position,
    above: &[Line],
    lines: &mut Lines,
    options: &Options,
) -> Result<Layout> {
    let doubt_about_size = doubt::check_header(&header, start.line, options)?;
    let titles: Vec<&Line> = above.iter().filter(|line| !line.is_comment).collect();
    let mut notes = Vec::new();
    if header.records == 0 {
        // With no header to mark where the table begins, any line may be a mistyped row.
        lines.seek(titles.first().map_or(start, |title| title.start));
    } else {
        let mut splitter = Splitter::new(header.delimiter);
        for title in titles {
            let record = splitter.record(title.text.as_bytes(), true);
            if record.is_some_and(|record| header.columns.read(&record).is_ok()) {
                let problem = format!("found a case above the header on line {}", start.line);
                return Err(InputError::at(title.start.line, problem).advise("move the header up"));
            }
            notes.push(title_note(title));
        }
        if options.columns.as_ref().is_some_and(ColumnMap::is_by_number) {
            notes.push(format!("line {}: skipped the header", start.line));
        }
        lines.seek(start);
    }
    let table = Table::new(header, doubt_about_size, options.keep_text);
    Ok(Layout { parser: Parser::Table(Box::new(table)), count: None, notes, advice: None })
}

fn title_note(title: &Line) -> String {
    let text = title.text.trim_matches(lexer::is_separator);
    format!("line {}: skipped the title {}", title.start.line, quoted(text))
}
