//! `--append`: the user's table with the answers in new columns. Input that is no table is written
//! as a new CSV table.

mod cells;
mod new_table;

use std::io;

use knight_input::{BadRow, Row, RowKind, wording::quoted};
use knight_proto::v1::ErrorCode;

pub use self::cells::Prefix;
use self::{
    cells::{Cells, NewColumns, write_cell},
    new_table::NewTable,
};
use super::{
    buffer::Buffer,
    format::{Case, Cases, OutputFormat, Style},
};
use crate::commands::{
    error::{CommandError, Result},
    numbers,
};

pub struct Append {
    columns: NewColumns,
    /// Where cases go that have no row of their own.
    new_table: NewTable,
    /// Whether the input has turned out to be a table.
    has_rows: bool,
}

impl Append {
    pub fn new(style: Style, prefix: Prefix) -> Self {
        Self {
            columns: NewColumns { with_route: style.with_route, prefix },
            new_table: NewTable::new(style.numbers),
            has_rows: false,
        }
    }

    #[inline]
    fn write_case(&mut self, out: &mut Buffer, case: &Case, cells: Cells) -> io::Result<()> {
        match case.row {
            Some(row) => self.write_row(&mut out.text, row, cells),
            None => self.new_table.row(&mut out.text, &self.columns, case, cells)?,
        }
        out.write_if_long()
    }

    /// Writes the user's row byte for byte, with the new cells after its last column.
    #[inline]
    fn write_row(&mut self, out: &mut Vec<u8>, row: Row, cells: Cells) {
        self.has_rows = true;
        out.extend_from_slice(row.before);
        for _ in 0..row.missing_cells {
            write_cell(out, row.delimiter, b"");
        }
        self.columns.write(out, row.delimiter, cells);
        out.extend_from_slice(row.after);
    }
}

impl OutputFormat for Append {
    fn answers(&mut self, out: &mut Buffer, cases: Cases) -> io::Result<()> {
        let mut route = Vec::new();
        for case in cases {
            if let Some(squares) = case.route {
                route.clear();
                numbers::write_squares(&mut route, squares, case.written.notation, case.height())?;
            }
            let cells = Cells::Answer { moves: case.moves, route: route.trim_ascii_end() };
            self.write_case(out, &case, cells)?;
        }
        Ok(())
    }

    fn bad_case(
        &mut self,
        out: &mut Buffer,
        case: &Case,
        _: ErrorCode,
        problem: &str,
    ) -> io::Result<()> {
        self.write_case(out, case, Cells::Error(problem))
    }

    fn bad_row(&mut self, out: &mut Buffer, row: Row, bad: &BadRow) -> io::Result<()> {
        self.write_row(&mut out.text, row, Cells::Error(&bad.brief));
        Ok(())
    }

    fn other_row(&mut self, out: &mut Buffer, row: Row) {
        let cells = match row.kind {
            RowKind::Text => return out.text.extend([row.before, row.after].into_iter().flatten()),
            RowKind::Header => Cells::Names,
            RowKind::HorizontalRule => Cells::HorizontalRule,
            _ => Cells::Empty,
        };
        self.write_row(&mut out.text, row, cells);
    }

    /// Judge input with a count of 0 still gives a header.
    fn finish(&mut self, out: &mut Buffer) {
        if !self.has_rows {
            self.new_table.finish(&mut out.text, &self.columns);
        }
    }
}

/// Of two columns with one name, pandas and spreadsheets would find the old one.
pub fn refuse_duplicate_column(style: Style, prefix: &Prefix, names: &[String]) -> Result<()> {
    let columns = NewColumns { with_route: style.with_route, prefix: prefix.clone() };
    let is_taken = |new: &String| names.iter().any(|old| old.eq_ignore_ascii_case(new));
    let Some(name) = columns.names().find(is_taken) else { return Ok(()) };
    Err(CommandError::Usage(format!(
        "the table already has a column {}; give the new columns other names, as with \
         --append-prefix new_{prefix}",
        quoted(&name),
        prefix = prefix.as_str().replace(' ', "_"),
    )))
}
