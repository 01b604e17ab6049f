//! Tells the rows of a table that are meant as cases from those that are not.

use super::{header::Header, row::Row};
use crate::lexer;

/// A row that holds no case.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A line with no cells.
    Blank,
    /// A row whose cells are all empty.
    Empty,
    Comment,
    /// A horizontal rule, such as `---|---`.
    HorizontalRule,
    RepeatedHeader,
    /// psql's `(3 rows)`.
    Footer,
    /// A row that is meant as a case and cannot be read.
    Bad,
}

/// Whether a row is a comment even if it holds a case.
#[inline(always)]
pub fn is_commented_out(row: &Row) -> bool {
    row.text.starts_with(b"# ")
}

/// Classifies a row that holds no case, or is commented out.
pub fn of(header: &Header, row: &Row, is_under_header: bool) -> Kind {
    let is_void = |mark| lexer::is_separator(mark) || mark == '|';
    if lexer::text(row.bytes()).chars().all(is_void) {
        let has_cells = row.cells.len() > 1 || row.bytes().contains(&b'"');
        return if has_cells { Kind::Empty } else { Kind::Blank };
    }
    // Markdown allows `|-|-|` under the header. Anywhere else a lone dash is a missing value.
    let allows_one_dash = is_under_header && header.delimiter == b'|';
    let is_horizontal_rule =
        |cell: &String| lexer::is_horizontal_rule(cell) || (allows_one_dash && cell == "-");
    match &row.cell_texts()[..] {
        _ if is_comment(header, row) => Kind::Comment,
        cells if cells.iter().all(is_horizontal_rule) => Kind::HorizontalRule,
        cells if cells == &header.names[usize::from(header.has_index())..] => Kind::RepeatedHeader,
        [text] if text.ends_with(" rows)") || text == "(1 row)" => Kind::Footer,
        _ => Kind::Bad,
    }
}

/// Whether a row is a comment. `#17` in a column that is not used is an id.
pub fn is_comment(header: &Header, row: &Row) -> bool {
    let line = lexer::text(row.bytes());
    let line = line.trim_start_matches([' ', '"']);
    let columns = &header.columns;
    lexer::comment_start(line) == Some(0)
        && (line.starts_with("# ")
            || columns.uses(0)
            || columns.used().all(|index| row.cell_text(index).is_empty()))
}
