//! The interface that every output format implements, and the values that it is given.

use std::{fmt::Display, io, ops::Range};

use knight_client_core::{Board, Square, batch::Answered};
use knight_input::{
    BadRow, TableText,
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
        problem: &dyn Display,
    ) -> io::Result<()>;

    /// Writes a row of a table that could not be read as a case.
    fn bad_row(&mut self, out: &mut Buffer, row: &BadRow) -> io::Result<()>;

    /// Writes any closing text. It is called only if all of the input was read.
    fn finish(&mut self, _out: &mut Buffer) {}

    // Only a format that writes the user's table back needs the methods below.

    /// Takes the text of the table's next rows, ahead of their answers.
    fn begin_rows(&mut self, _out: &mut Buffer, _text: TableText) {}

    /// How many of those rows have not been written yet, because they wait for an answer.
    fn rows_waiting(&self) -> usize {
        0
    }

    /// Copies the lines that need no answer, such as the header and comments, to the output. It
    /// stops at the first row that does need one.
    fn copy_text(&mut self, _out: &mut Buffer) -> io::Result<()> {
        Ok(())
    }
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
    /// The number of the first of them among all the cases of the input, from 1.
    pub first_number: u64,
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
        self.first_number += 1;
        Some(Case {
            number: self.first_number - 1,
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
