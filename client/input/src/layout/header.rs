//! Tries a line as the start of a table, with each delimiter in turn.

use std::ops::Range;

use super::{doubt, line::Line};
use crate::{
    error::{InputError, Result},
    lines::Lines,
    options::{ColumnMap, Options},
    record::{DELIMITERS, Record, SPACES, Splitter, Splitters},
    squares,
    table::{Columns, Header, MAX_ROW_BYTES, Unusable, header::places, names},
};

/// What programs write in place of a missing value, as [`names::letters`] gives it.
const MISSING_VALUES: [&str; 4] = ["na", "nan", "null", "none"];

/// Each comment may look ahead for its first row, so with no limit they would take quadratic time.
const MAX_LINES_TO_FIRST_ROW: usize = 20;

/// The header of a table that starts on this line, if one does. `lines` is left anywhere.
///
/// # Errors
///
/// Fails if the line is a header that could mean two things.
pub fn find(
    line: &Line,
    lines: &mut Lines,
    splitters: &mut Splitters,
    options: &Options,
) -> Result<Option<Header>> {
    // If a quoted name has a line break in it, the first delimiter may be on a later line.
    let may_have = |delimiter: &u8| line.text.contains(['"', char::from(*delimiter)]);
    for delimiter in DELIMITERS.into_iter().filter(may_have).chain([SPACES]) {
        lines.seek(line.start);
        let mut records = Records { lines, splitter: splitters.get(delimiter), delimiter };
        let header = match &options.columns {
            Some(map) if map.is_by_number() => by_number(line, &mut records, map, options)?,
            _ => by_name(line, &mut records, options)?,
        };
        if header.is_some() {
            return Ok(header);
        }
    }
    Ok(None)
}

fn by_name(line: &Line, records: &mut Records, options: &Options) -> Result<Option<Header>> {
    let Some(mut first) = records.first(line)? else { return Ok(None) };
    let columns_of = |names: &[String]| {
        let roles = match &options.columns {
            Some(map) => map.roles(names).ok()?,
            None => names::roles(names, options.format.only_endpoint()),
        };
        match Columns::new(&roles, options.format) {
            Err(Unusable::Incomplete(_)) => None,
            Err(Unusable::Ambiguous(problem)) => Some(Err(problem)),
            Ok(columns) => Some(Ok(columns)),
        }
    };
    if columns_of(&first.cells).is_none() {
        return Ok(None);
    }
    let second = records.next()?;
    if let Some(row) = second.as_ref().filter(|_| records.delimiter == SPACES) {
        first.add_index_above(row);
    }
    let is_header = records.is_header_of(line, &first, second.as_ref());
    let Some(mut columns) = columns_of(&first.cells).filter(|_| is_header) else { return Ok(None) };
    let mut header_records = 1;
    if let Some(names) = second.and_then(|second| with_axes(&first.cells, &second.cells))
        && let Some(with_axes) = columns_of(&names)
    {
        (first.cells, columns, header_records) = (names, with_axes, 2);
    }
    match columns {
        Ok(columns) => Ok(Some(first.into_header(columns, records.delimiter, header_records))),
        // `Moves from start to target` is a sentence.
        Err(_) if records.delimiter == SPACES => Ok(None),
        Err(problem) => Err(doubt::ambiguous(line, &problem, &first.cells, options)),
    }
}

/// Numbers do not say whether a table has a header, so its cells must: the table starts at the first
/// line that has a case in those columns, or a name in each of them.
fn by_number(
    line: &Line,
    records: &mut Records,
    map: &ColumnMap,
    options: &Options,
) -> Result<Option<Header>> {
    let Some(first) = records.first(line)? else { return Ok(None) };
    let Ok(roles) = map.roles(&first.cells) else { return Ok(None) };
    let columns = Columns::new(&roles, options.format).map_err(|unusable| {
        let (Unusable::Incomplete(problem) | Unusable::Ambiguous(problem)) = unusable;
        InputError::new(format!("--columns {problem}")).into_usage()
    })?;
    let is_case = |record: Record| columns.read(&record).is_ok();
    let record = records.splitter.record(line.text.as_bytes(), true);
    if !line.is_comment && record.is_some_and(is_case) {
        let names = vec![String::new(); first.cells.len()];
        return Ok(Some(Header::new(names, columns, records.delimiter, 0)));
    }
    let is_name = |cell: &String| {
        cell.starts_with(|it: char| it.is_alphabetic() || !it.is_ascii())
            && !MISSING_VALUES.contains(&&*names::letters(cell))
            && (columns.has_coordinates() || squares::square(cell).is_none())
    };
    if !columns.used().all(|index| is_name(&first.cells[index])) {
        return Ok(None);
    }
    let second = records.next()?;
    let is_header = records.is_header_of(line, &first, second.as_ref());
    Ok(is_header.then(|| first.into_header(columns, records.delimiter, 1)))
}

/// Joins a row such as `,x,y,x,y` to the names above it. A merged cell is saved as its text and then
/// empty cells, so an empty name above an axis repeats the name to its left.
fn with_axes(names: &[String], below: &[String]) -> Option<Vec<String>> {
    let is_row_of_axes = below.iter().all(|cell| cell.is_empty() || names::is_axis(cell))
        && below.iter().filter(|cell| !cell.is_empty()).count() > 1;
    let mut last = "";
    let joined = (0..names.len().max(below.len())).map(|index| {
        let [name, axis] = [names, below].map(|row| row.get(index).map_or("", String::as_str));
        if !name.is_empty() || axis.is_empty() {
            last = name;
        }
        format!("{last} {axis}").trim().to_owned()
    });
    is_row_of_axes.then(|| joined.collect())
}

/// The input's records under one delimiter.
struct Records<'a> {
    lines: &'a mut Lines,
    splitter: &'a mut Splitter,
    delimiter: u8,
}

/// A record that outlives the buffer.
struct OwnedRecord {
    cells: Vec<String>,
    places: Vec<Range<usize>>,
}

impl Records<'_> {
    /// The record that starts on this line, if the line has the delimiter or needs none.
    fn first(&mut self, line: &Line) -> Result<Option<OwnedRecord>> {
        let first = if line.is_comment {
            // A space in place of the `#` keeps the names in their places.
            self.lines.line();
            self.splitter.record(format!(" {}", line.text).as_bytes(), true).map(OwnedRecord::of)
        } else {
            self.record()?
        };
        Ok(first.filter(|first| first.cells.len() > usize::from(self.delimiter != SPACES)))
    }

    /// The next record that is not a blank line, nor a comment between spaces.
    fn next(&mut self) -> Result<Option<OwnedRecord>> {
        for _ in 0..MAX_LINES_TO_FIRST_ROW {
            match self.record()? {
                Some(record) if record.cells.iter().all(String::is_empty) => {}
                record => return Ok(record),
            }
        }
        Ok(None)
    }

    /// Waits for a whole record. There is none at the end, or if a quote is never closed.
    fn record(&mut self) -> Result<Option<OwnedRecord>> {
        loop {
            let text = self.lines.unread();
            if !text.is_empty()
                && let Some(record) = self.splitter.record(text, self.lines.has_ended)
            {
                let (length, line_count) = (text.len().min(record.length + 1), record.line_count());
                let cells = OwnedRecord::of(record);
                self.lines.advance(length, line_count);
                return Ok(Some(cells));
            }
            if text.len() > MAX_ROW_BYTES || !self.lines.fill()? {
                return Ok(None);
            }
        }
    }

    /// A sentence can have `from` and `to` among its words, and a comment can describe judge input.
    /// So either is a header only above a row that is as wide.
    fn is_header_of(&self, line: &Line, header: &OwnedRecord, row: Option<&OwnedRecord>) -> bool {
        let is_plain_header = self.delimiter != SPACES && !line.is_comment;
        is_plain_header || row.is_some_and(|row| row.cells.len() == header.cells.len())
    }
}

impl OwnedRecord {
    fn of(record: Record) -> Self {
        Self { cells: record.cell_texts(), places: places(&record) }
    }

    /// pandas prints no name for its index, which stands to the left of all the names.
    fn add_index_above(&mut self, row: &Self) {
        if row.cells.len() == self.cells.len() + 1 && row.places[0].end <= self.places[0].start {
            self.cells.insert(0, String::new());
            self.places.insert(0, 0..0);
        }
    }

    fn into_header(self, columns: Columns, delimiter: u8, records: usize) -> Header {
        Header { places: self.places, ..Header::new(self.cells, columns, delimiter, records) }
    }
}
