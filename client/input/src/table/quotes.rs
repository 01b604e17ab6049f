//! Decides where a row ends when its quotes hold a line break.
//!
//! In CSV such a row goes on to the closing quote. But a program that quotes nothing writes the
//! same bytes when two rows each have a `"` in a note, and the rows between them must not vanish.

use super::{header::Header, kind, row::Row};
use crate::wording::lines_named;

/// Returns the whole row or only its first line, with a note if the other choice was plausible.
pub fn settle<'a>(header: &Header, row: Row<'a>, line: u64) -> (Row<'a>, Option<String>) {
    let first_line = row.first_line(header.delimiter);
    if has_comment(header, &row, &first_line) {
        return (first_line, None);
    }
    let swallowed = swallowed_rows(header, &row, line);
    if swallowed.is_some() && first_line.has_lone_quote() {
        let note = format!("line {line}: read a lone quote as text, since rows follow it");
        return (first_line, Some(note));
    }
    (row, swallowed)
}

/// A note that names the lines inside a row's quotes, if any of them would itself be a row.
pub fn swallowed_rows(header: &Header, row: &Row, line: u64) -> Option<String> {
    let Header { delimiter, names, columns, .. } = header;
    let is_case = |row: &Row| row.cells.len() > columns.last() && header.case(row).is_ok();
    // Prose may have as many commas as a row, but hardly as many tabs or bars.
    let is_full = |row: &Row| {
        row.cells.len() == names.len() && (b"\t|".contains(delimiter) || row.has_lone_quote())
    };
    let later = row.lines().skip(1).map(|text| Row::of(text, *delimiter));
    let rows = later.filter(|row| is_case(row) || is_full(row)).count();
    // The row's own case may be to the right of the quotes, and so on a later line.
    let own = usize::from(is_case(row) && !is_case(&row.first_line(*delimiter)));
    let inside = lines_named(line + 1, line + row.line_count() - 1);
    (rows > own).then(|| format!("{inside}: not answered, being in quotes from line {line} on"))
}

/// Whether the opening quote is inside a comment, where it is plain text.
fn has_comment(header: &Header, row: &Row, first_line: &Row) -> bool {
    // In a table with no other column, a comment may follow the case.
    let has_no_other_column = header.columns.used().count() == header.names.len();
    (has_no_other_column && first_line.bytes().contains(&b'#'))
        || (kind::is_comment(header, first_line)
            && (kind::is_commented_out(row) || header.case(row).is_err()))
}
