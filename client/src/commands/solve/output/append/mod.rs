//! `--append`: the user's table with the answers in new columns. Input that is no table is written
//! as a new CSV table.

mod cells;
mod new_table;
mod users_table;

use std::{fmt::Display, io};

use knight_input::{BadRow, Reader, TableText, wording::quoted};
use knight_proto::v1::ErrorCode;

pub use self::cells::Prefix;
use self::{
    cells::{Cells, NewColumns},
    new_table::NewTable,
    users_table::UsersTable,
};
use super::{
    buffer::Buffer,
    format::{Case, Cases, OutputFormat, Style},
};
use crate::commands::numbers;

pub struct Append {
    columns: NewColumns,
    /// The rows that are being written back, if the input is a table.
    users_table: Option<UsersTable>,
    new_table: NewTable,
}

impl Append {
    pub fn new(style: Style, prefix: Prefix) -> Self {
        Self {
            columns: NewColumns { with_route: style.with_route, prefix },
            users_table: None,
            new_table: NewTable::new(style.numbers),
        }
    }

    #[inline]
    fn row(&mut self, out: &mut Buffer, case: &Case, cells: Cells) -> io::Result<()> {
        match &mut self.users_table {
            Some(table) => table.row(out, &self.columns, cells)?,
            None => self.new_table.row(&mut out.text, &self.columns, case, cells)?,
        }
        out.write_if_long()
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
            self.row(
                out,
                &case,
                Cells::Answer { moves: case.moves, route: route.trim_ascii_end() },
            )?;
        }
        Ok(())
    }

    fn bad_case(
        &mut self,
        out: &mut Buffer,
        case: &Case,
        _: ErrorCode,
        problem: &dyn Display,
    ) -> io::Result<()> {
        self.row(out, case, Cells::Error(&problem.to_string()))?;
        if let Some(table) = &mut self.users_table {
            table.end_line(&mut out.text);
        }
        Ok(())
    }

    fn bad_row(&mut self, out: &mut Buffer, row: &BadRow) -> io::Result<()> {
        // Only a table has bad rows.
        if let Some(table) = &mut self.users_table {
            table.row(out, &self.columns, Cells::Error(&row.brief))?;
            table.end_line(&mut out.text);
        }
        Ok(())
    }

    /// Judge input with a count of 0 still gives a header.
    fn finish(&mut self, out: &mut Buffer) {
        if self.users_table.is_none() {
            self.new_table.finish(&mut out.text, &self.columns);
        }
    }

    fn begin_rows(&mut self, out: &mut Buffer, text: TableText) {
        out.encoding = text.encoding;
        self.users_table = Some(UsersTable::new(text));
    }

    fn rows_waiting(&self) -> usize {
        self.users_table.as_ref().map_or(0, UsersTable::rows_waiting)
    }

    fn copy_text(&mut self, out: &mut Buffer) -> io::Result<()> {
        self.users_table.as_mut().map_or(Ok(()), |table| table.copy_text(out, &self.columns))
    }
}

/// A note if the table already has a column with the name of a new one. pandas would read the old
/// column under that name.
pub fn duplicate_note(style: Style, prefix: &Prefix, reader: &Reader) -> Option<String> {
    let columns = NewColumns { with_route: style.with_route, prefix: prefix.clone() };
    let names = reader.column_names()?;
    let name = columns.names().find(|new| names.iter().any(|old| old.eq_ignore_ascii_case(new)))?;
    Some(format!(
        "the table already has a column {}, and now gets a second; to tell them apart, name the new \
         columns with --append-prefix, as in --append-prefix new_",
        quoted(&name)
    ))
}
