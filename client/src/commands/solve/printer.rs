//! Merges the service's answers with the reader's bad rows, in the order of the input. It hands
//! each to the output format, and reports the bad ones on standard error.

use std::{collections::VecDeque, fmt::Display, future, io, ops::Range};

use knight_client_core::{BadCase, batch::Answered};
use knight_input::{BadRow, BoardChoice, TableText, notation::WrittenCase};
use tokio::sync::mpsc;

use super::output::{Buffer, Cases, OutputFormat};
use crate::commands::{explain, progress::Progress};

/// The parts of a chunk that go from the reader straight to the printer, past the service. They are
/// sent before the chunk's cases, so they are always there when the answers come.
pub struct Passthrough {
    pub bad_rows: Vec<BadRow>,
    pub table_text: Option<TableText>,
}

pub struct Printer {
    format: Box<dyn OutputFormat>,
    out: Buffer,
    progress: Progress,
    /// The prefix for messages about the input.
    label: String,
    board: BoardChoice,
    passthroughs: mpsc::Receiver<Passthrough>,
    /// The bad rows of the current passthrough that have not been printed.
    bad_rows: VecDeque<BadRow>,
    printed: u64,
    /// Whether any case has had a coordinate of 0, which shows that the input counts from 0.
    saw_zero: bool,
    saw_bad_case: bool,
}

impl Printer {
    pub fn new(
        format: Box<dyn OutputFormat>,
        label: String,
        board: BoardChoice,
        progress: Progress,
        passthroughs: mpsc::Receiver<Passthrough>,
    ) -> Self {
        Self {
            format,
            out: Buffer::new(progress.clone()),
            progress,
            label,
            board,
            passthroughs,
            bad_rows: VecDeque::new(),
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
    pub async fn receive_passthrough(&mut self) {
        if self.answers_due().is_none()
            && let Some(passthrough) = self.passthroughs.recv().await
        {
            return self.begin(passthrough);
        }
        future::pending::<()>().await;
    }

    /// Formats the answers of a batch, for [`Self::flush`] to write.
    pub fn add(&mut self, answered: &Answered<WrittenCase>) -> io::Result<()> {
        let total = answered.batch.cases.len();
        let mut bad_cases = answered.outcomes.bad_cases.iter().peekable();
        let mut next = 0;
        while next < total {
            let due = self.catch_up()?.unwrap_or(total);
            if let Some((_, bad)) = bad_cases.next_if(|(index, _)| *index == next) {
                self.bad_case(answered, next, bad)?;
                next += 1;
            } else {
                let end = bad_cases.peek().map_or(total, |(index, _)| *index).min(next + due);
                let cases = self.number_cases(answered, next..end);
                self.format.answers(&mut self.out, cases)?;
                next = end;
            }
        }
        self.progress.advance(total);
        Ok(())
    }

    /// Writes everything that has been added, and everything that waits for no answer.
    pub fn flush(&mut self) -> io::Result<()> {
        self.catch_up()?;
        self.out.write()
    }

    /// Ends the output, once all of the input has been read.
    pub fn finish(&mut self) -> io::Result<()> {
        self.format.finish(&mut self.out);
        self.out.write()
    }

    fn begin(&mut self, Passthrough { bad_rows, table_text }: Passthrough) {
        self.bad_rows = bad_rows.into();
        if let Some(text) = table_text {
            self.format.begin_rows(&mut self.out, text);
        }
    }

    /// How many answers come before the current passthrough's next bad row, or before its end.
    /// `None` if nothing of it is left.
    fn answers_due(&self) -> Option<usize> {
        let before = |row: &BadRow| usize::try_from(row.number - 1 - self.printed).ok();
        let rows = self.format.rows_waiting();
        self.bad_rows.front().and_then(before).or((rows > 0).then_some(rows))
    }

    /// Formats everything that waits for no answer. Returns how many answers may come next, if
    /// there is a limit.
    fn catch_up(&mut self) -> io::Result<Option<usize>> {
        loop {
            self.out.write_if_long()?;
            self.format.copy_text(&mut self.out)?;
            match self.answers_due() {
                Some(0) => self.bad_row()?,
                Some(answers) => return Ok(Some(answers)),
                None => match self.passthroughs.try_recv() {
                    Ok(passthrough) => self.begin(passthrough),
                    Err(_) => return Ok(None),
                },
            }
        }
    }

    /// Gives some cases their numbers, and counts them as printed.
    fn number_cases<'a>(
        &mut self,
        answered: &'a Answered<WrittenCase>,
        indices: Range<usize>,
    ) -> Cases<'a> {
        let cases = &answered.batch.cases[indices.clone()];
        self.saw_zero = self.saw_zero || cases.iter().any(explain::has_zero);
        let first_number = self.printed + 1;
        self.printed += cases.len() as u64;
        Cases { answered, indices, first_number }
    }

    fn bad_case(
        &mut self,
        answered: &Answered<WrittenCase>,
        index: usize,
        bad: &BadCase,
    ) -> io::Result<()> {
        let Some(case) = self.number_cases(answered, index..index + 1).next() else {
            return Ok(());
        };
        let problem = explain::bad_case(case.written, case.board, bad, self.saw_zero);
        self.format.bad_case(&mut self.out, &case, bad.code(), &problem)?;
        let hint = case.board.map_or("", |_| explain::size_hint(self.board, bad));
        self.report(explain::line(case.written, bad), format_args!("{problem}{hint}"));
        Ok(())
    }

    fn bad_row(&mut self) -> io::Result<()> {
        let Some(row) = self.bad_rows.pop_front() else { return Ok(()) };
        self.printed += 1;
        self.format.bad_row(&mut self.out, &row)?;
        self.progress.advance(1);
        self.report(row.line, row.problem);
        Ok(())
    }

    /// Says what is wrong with the case that was printed last.
    fn report(&mut self, line: u64, problem: impl Display) {
        self.saw_bad_case = true;
        let Self { label, printed, .. } = self;
        self.out.add_message(format_args!("{label}line {line}, case {printed}: {problem}"));
    }
}
