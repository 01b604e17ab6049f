//! The interface that every output format implements, and the values that it is given.

use std::{io, ops::Range};

use knight_client_core::{Board, Square, batch::Answered};
use knight_input::{
    BadRow, Row, Rows,
    notation::{Notation, WrittenCase},
};
use knight_proto::v1::ErrorCode;

use super::buffer::Buffer;

/// One way of writing answers to standard output.
pub trait OutputFormat {
    /// Writes consecutive cases that have answers.
    fn answers(&mut self, out: &mut Buffer, cases: Cases) -> io::Result<()>;

    /// Writes a case that the service refused.
    fn bad_case(
        &mut self,
        out: &mut Buffer,
        case: &Case,
        code: ErrorCode,
        problem: &str,
    ) -> io::Result<()>;

    /// Writes a row of a table that could not be read as a case.
    fn bad_row(&mut self, out: &mut Buffer, row: Row, bad: &BadRow) -> io::Result<()>;

    /// Writes a row of a table that is not meant as a case, such as its header.
    fn other_row(&mut self, _out: &mut Buffer, _row: Row) {}

    /// Writes any closing text. It is called only if all of the input was read.
    fn finish(&mut self, _out: &mut Buffer) {}
}

/// The settings that every format follows.
#[derive(Clone, Copy)]
pub struct Style {
    pub with_route: bool,
    /// How numeric squares are written.
    pub numbers: Notation,
}

/// Some consecutive cases of a batch that has been answered.
#[derive(Clone)]
pub struct Cases<'a> {
    pub answered: &'a Answered<WrittenCase>,
    pub indices: Range<usize>,
    pub rows: &'a Rows,
    /// Where the first of the cases is.
    pub place: Place,
}

#[derive(Clone, Copy)]
pub struct Place {
    /// The case's number among all the cases of the input, from 1.
    pub number: u64,
    /// The index of the case's row, if the input is a table whose text is kept.
    pub row: usize,
}

/// A case with its answer.
pub struct Case<'a> {
    /// The case's number among all the cases of the input, from 1.
    pub number: u64,
    pub written: &'a WrittenCase,
    /// The board, if the cases share one.
    pub board: Option<&'a Board>,
    /// The fewest moves, or -1 if the target cannot be reached. It is -2 for a bad case, which goes
    /// only to [`OutputFormat::bad_case`].
    pub moves: i32,
    /// Present if routes were asked for. It is empty if there is no route.
    pub route: Option<&'a [Square]>,
    /// The case's row, if the input is a table whose text is kept.
    pub row: Option<Row<'a>>,
}

impl Cases<'_> {
    pub fn moves(&self) -> &[i32] {
        &self.answered.outcomes.moves[self.indices.clone()]
    }
}

impl<'a> Iterator for Cases<'a> {
    type Item = Case<'a>;

    #[inline]
    fn next(&mut self) -> Option<Case<'a>> {
        let index = self.indices.next()?;
        let Answered { batch, outcomes } = self.answered;
        let Place { number, row } = self.place;
        self.place = Place { number: number + 1, row: row.saturating_add(1) };
        Some(Case {
            number,
            row: self.rows.get(row),
            written: &batch.cases[index],
            board: batch.rules.board.as_ref(),
            moves: outcomes.moves[index],
            route: outcomes.routes.get(index).map(Vec::as_slice),
        })
    }
}

impl Case<'_> {
    /// The height of the board, from which chess counts its ranks.
    pub fn height(&self) -> i32 {
        self.written.board_size(self.board).1
    }
}
