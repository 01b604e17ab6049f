//! Zips the service's answers with the rows of a table, in the order of the input. It hands each to
//! the output format, and reports the bad ones on standard error.

use std::{fmt::Display, future, io};

use knight_client_core::{BadCase, batch::Answered};
use knight_input::{RowKind, Rows, notation::WrittenCase};
use tokio::sync::mpsc;

use super::output::{Buffer, Cases, OutputFormat, Place};
use crate::commands::{explain, progress::Progress};

pub struct Printer {
    format: Box<dyn OutputFormat>,
    out: Buffer,
    progress: Progress,
    /// The prefix for messages about the input.
    label: String,
    is_board_given: bool,
    /// The rows that come straight from the reader, past the service. A case has a row only if it
    /// is near a bad one, or if the table is written back.
    queue: mpsc::Receiver<Rows>,
    /// The front of the queue, and the index of its first row that has not been printed.
    rows: Rows,
    next_row: usize,
    printed: u64,
    /// Whether any case has had a coordinate of 0, which shows that the input counts from 0.
    saw_zero: bool,
    saw_bad_case: bool,
}

impl Printer {
    pub fn new(
        format: Box<dyn OutputFormat>,
        label: String,
        is_board_given: bool,
        progress: Progress,
        queue: mpsc::Receiver<Rows>,
    ) -> Self {
        Self {
            format,
            out: Buffer::new(progress.clone()),
            progress,
            label,
            is_board_given,
            queue,
            rows: Rows::default(),
            next_row: 0,
            printed: 0,
            saw_zero: false,
            saw_bad_case: false,
        }
    }

    pub fn printed(&self) -> u64 {
        self.printed
    }

    pub fn saw_bad_case(&self) -> bool {
        self.saw_bad_case
    }

    /// Waits for something to print that no answer will bring, such as a chunk with only bad rows.
    /// Call [`Self::flush`] after each wait.
    pub async fn receive_rows(&mut self) {
        if self.rows.get(self.next_row).is_none()
            && let Some(rows) = self.queue.recv().await
        {
            return self.begin(rows);
        }
        future::pending::<()>().await;
    }

    /// Formats the answers of a batch, for [`Self::flush`] to write.
    pub fn add(&mut self, answered: &Answered<WrittenCase>) -> io::Result<()> {
        let total = answered.batch.cases.len();
        let mut bad_cases = answered.outcomes.bad_cases.iter().peekable();
        let mut next = 0;
        while next < total {
            self.print_rows_without_cases()?;
            if let Some((_, bad)) = bad_cases.next_if(|(index, _)| *index == next) {
                self.bad_case(answered, next, bad)?;
                next += 1;
            } else {
                let good = bad_cases.peek().map_or(total, |(index, _)| *index) - next;
                let indices = next..next + self.answers_due(good);
                next = indices.end;
                let place = self.count_as_printed(&answered.batch.cases[indices.clone()]);
                let cases = Cases { answered, indices, rows: &self.rows, place };
                self.format.answers(&mut self.out, cases)?;
            }
        }
        self.progress.advance(total);
        Ok(())
    }

    /// Writes everything that has been added, and everything that waits for no answer.
    pub fn flush(&mut self) -> io::Result<()> {
        self.print_rows_without_cases()?;
        self.out.write()
    }

    /// Ends the output, once all of the input has been read.
    pub fn finish(&mut self) -> io::Result<()> {
        self.format.finish(&mut self.out);
        self.out.write()
    }

    fn begin(&mut self, rows: Rows) {
        self.out.encoding = rows.encoding;
        (self.rows, self.next_row) = (rows, 0);
    }

    /// How many cases with no row come before the rows at the front of the queue.
    fn cases_before_rows(&self) -> u64 {
        self.rows.cases_before.saturating_sub(self.printed)
    }

    /// How many of `available` answers can be printed before a row that is no case.
    fn answers_due(&self, available: usize) -> usize {
        if self.rows.get(self.next_row).is_none() {
            return available;
        }
        match self.cases_before_rows() {
            0 => {
                let kinds = self.rows.kinds_from(self.next_row).take(available);
                kinds.take_while(|kind| matches!(kind, RowKind::Case)).count()
            }
            cases => available.min(cases.try_into().unwrap_or(usize::MAX)),
        }
    }

    /// Formats the rows at the front of the queue, up to the first that waits for an answer.
    fn print_rows_without_cases(&mut self) -> io::Result<()> {
        loop {
            self.out.write_if_long()?;
            let Some(row) = self.rows.get(self.next_row) else {
                let Ok(rows) = self.queue.try_recv() else { return Ok(()) };
                self.begin(rows);
                continue;
            };
            match row.kind {
                _ if self.cases_before_rows() > 0 => return Ok(()),
                RowKind::Case => return Ok(()),
                RowKind::Bad(bad) => {
                    self.format.bad_row(&mut self.out, row, bad)?;
                    self.printed += 1;
                    self.progress.advance(1);
                    self.report(bad.line, bad.problem.clone());
                }
                _ => self.format.other_row(&mut self.out, row),
            }
            self.next_row += 1;
        }
    }

    /// Moves past these cases, and returns where the first of them is.
    fn count_as_printed(&mut self, cases: &[WrittenCase]) -> Place {
        let place = Place { number: self.printed + 1, row: self.next_row };
        self.saw_zero = self.saw_zero || cases.iter().any(explain::has_zero);
        if self.cases_before_rows() == 0 {
            self.next_row = self.next_row.saturating_add(cases.len());
        }
        self.printed += cases.len() as u64;
        place
    }

    fn bad_case(
        &mut self,
        answered: &Answered<WrittenCase>,
        index: usize,
        bad: &BadCase,
    ) -> io::Result<()> {
        let place = self.count_as_printed(&answered.batch.cases[index..=index]);
        let mut cases = Cases { answered, indices: index..index + 1, rows: &self.rows, place };
        let Some(case) = cases.next() else { return Ok(()) };
        let problem = explain::bad_case(case.written, case.board, bad, self.saw_zero).to_string();
        self.format.bad_case(&mut self.out, &case, bad.code(), &problem)?;
        let hint = case.board.map_or("", |_| explain::size_hint(self.is_board_given, bad));
        self.report(explain::line(case.written, bad), format_args!("{problem}{hint}"));
        Ok(())
    }

    /// Says what is wrong with the case that was printed last.
    fn report(&mut self, line: u64, problem: impl Display) {
        self.saw_bad_case = true;
        let Self { label, printed, .. } = self;
        self.out.add_message(format_args!("{label}line {line}, case {printed}: {problem}"));
    }
}
