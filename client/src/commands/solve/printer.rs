//! Answers as lines of output, and bad cases as messages.

use std::{
    collections::VecDeque,
    fmt::Display,
    future,
    io::{self, Write},
    ops::Range,
};

use knight_client_core::{BadCase, Board, batch::Answered};
use knight_input::{
    BadRow, Given, TableText,
    notation::{Notation, WrittenCase},
};
use same_file::Handle;
use tokio::sync::mpsc;

use super::{
    args::Output,
    output::append::{Cells, OwnTable, UsersTable},
    output::json,
};
use crate::commands::{error, explain, numbers, progress::Progress};

/// Output that is written without waiting for the end of its batch.
const MAX_HELD_BYTES: usize = 256 * 1024;

/// What one read of a table gave that the service has no part in. It is sent ahead of the cases.
pub struct Aside {
    pub bad_rows: Vec<BadRow>,
    pub table_text: Option<TableText>,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub output: Output,
    pub with_route: bool,
    /// How numeric squares are written.
    pub numbers: Notation,
    pub board: Given,
}

pub struct Printer {
    style: Style,
    /// What messages about the input start with.
    label: String,
    progress: Progress,
    asides: mpsc::Receiver<Aside>,
    /// What is left of the last aside.
    bad_rows: VecDeque<BadRow>,
    users_table: Option<UsersTable>,
    own_table: OwnTable,
    lines: Vec<u8>,
    /// `None` if both streams go to one place, where each message must stand under its own line.
    messages: Option<Vec<u8>>,
    printed: u64,
    zero_seen: bool,
    saw_bad_case: bool,
}

impl Printer {
    pub fn new(
        style: Style,
        label: String,
        progress: Progress,
        asides: mpsc::Receiver<Aside>,
    ) -> Self {
        let is_one_place = Handle::stdout().ok() == Handle::stderr().ok();
        Self {
            style,
            label,
            progress,
            asides,
            bad_rows: VecDeque::new(),
            users_table: None,
            own_table: OwnTable::new(style.with_route),
            lines: Vec::new(),
            messages: (!is_one_place).then(Vec::new),
            printed: 0,
            zero_seen: false,
            saw_bad_case: false,
        }
    }

    pub fn printed(&self) -> u64 {
        self.printed
    }

    pub fn saw_bad_case(&self) -> bool {
        self.saw_bad_case
    }

    /// Waits for something to print that no answer will bring, such as a read with only bad rows.
    pub async fn take_aside(&mut self) {
        if self.cases_before_pause().is_none()
            && let Some(aside) = self.asides.recv().await
        {
            return self.begin(aside);
        }
        future::pending::<()>().await;
    }

    /// Makes the batch's lines, for [`Self::flush`] to write.
    pub fn add(&mut self, answered: &Answered<WrittenCase>) -> io::Result<()> {
        let (mut next, cases) = (0, answered.batch.cases.len());
        let mut bad_cases = answered.outcomes.bad_cases.iter().peekable();
        while next < cases {
            let most = self.catch_up()?.unwrap_or(cases);
            if let Some((_, bad)) = bad_cases.next_if(|(index, _)| *index == next) {
                self.bad_case(answered, next, bad)?;
                next += 1;
            } else {
                let end = bad_cases.peek().map_or(cases, |(index, _)| *index).min(next + most);
                self.good_cases(answered, next..end)?;
                next = end;
            }
        }
        self.progress.advance(cases);
        Ok(())
    }

    /// Writes all that has been added, and all that waits for no answer.
    pub fn flush(&mut self) -> io::Result<()> {
        self.catch_up()?;
        self.write()
    }

    /// For a run whose input was read to its end. A table with no rows still has its header.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.style.output == Output::Appended && self.users_table.is_none() {
            self.own_table.head(&mut self.lines, true, false);
        }
        self.write()
    }

    fn begin(&mut self, Aside { bad_rows, table_text }: Aside) {
        self.bad_rows = bad_rows.into();
        self.users_table = table_text.map(|text| UsersTable::new(text, self.style.with_route));
    }

    /// Copies what it can of the aside, and returns how many cases come before its next bad row or
    /// its end. `None` if it is done with.
    fn cases_before_pause(&mut self) -> Option<usize> {
        let rows = self.users_table.as_mut().map_or(0, |table| table.catch_up(&mut self.lines));
        let before = |row: &BadRow| usize::try_from(row.number - 1 - self.printed).ok();
        self.bad_rows.front().and_then(before).or((rows > 0).then_some(rows))
    }

    /// Makes the lines that wait for no answer, and returns how many answers may follow at the most.
    fn catch_up(&mut self) -> io::Result<Option<usize>> {
        loop {
            self.write_if_long()?;
            match self.cases_before_pause() {
                Some(0) => self.bad_row()?,
                Some(cases) => return Ok(Some(cases)),
                None => match self.asides.try_recv() {
                    Ok(aside) => self.begin(aside),
                    Err(_) => return Ok(None),
                },
            }
        }
    }

    fn good_cases(
        &mut self,
        answered: &Answered<WrittenCase>,
        indices: Range<usize>,
    ) -> io::Result<()> {
        let Answered { batch, outcomes } = answered;
        self.zero_seen =
            self.zero_seen || batch.cases[indices.clone()].iter().any(explain::has_zero);
        if self.style.output == Output::Lines && !self.style.with_route {
            self.printed += indices.len() as u64;
            numbers::write(&mut self.lines, &outcomes.moves[indices], b'\n');
            return Ok(());
        }
        let mut route = Vec::new();
        for index in indices {
            let (case, moves) = (&batch.cases[index], outcomes.moves[index]);
            let board = batch.rules.board.as_ref();
            self.printed += 1;
            if self.style.output == Output::Json {
                json::write(
                    &mut self.lines,
                    answered,
                    index,
                    self.printed,
                    self.style.numbers,
                    None,
                )?;
                continue;
            }
            if let Some(squares) = outcomes.routes.get(index) {
                route.clear();
                numbers::write_squares(
                    &mut route,
                    squares,
                    case.notation,
                    case.board_size(board).1,
                )?;
            }
            if self.style.output == Output::Appended {
                self.append(case, board, Cells::Answer { moves, route: route.trim_ascii_end() })?;
            } else {
                numbers::write(&mut self.lines, &[moves], b' ');
                self.lines.extend_from_slice(&route);
                self.lines.pop();
                self.lines.push(b'\n');
            }
        }
        Ok(())
    }

    fn bad_case(
        &mut self,
        answered: &Answered<WrittenCase>,
        index: usize,
        bad: &BadCase,
    ) -> io::Result<()> {
        let (case, board) = (&answered.batch.cases[index], answered.batch.rules.board.as_ref());
        self.printed += 1;
        self.zero_seen |= explain::has_zero(case);
        let problem = explain::bad_case(case, board, bad, self.zero_seen);
        match self.style.output {
            Output::Lines => self.lines.extend_from_slice(b"error\n"),
            Output::Json => {
                let message = problem.to_string();
                let (number, error) = (self.printed, Some((bad.code(), message.as_str())));
                json::write(&mut self.lines, answered, index, number, self.style.numbers, error)?;
            }
            Output::Appended => self.append(case, board, Cells::Error(&problem.to_string()))?,
        }
        let hint = board.map_or("", |_| explain::size_hint(self.style.board, bad));
        self.tell(explain::line(case, bad), format_args!("{problem}{hint}"));
        Ok(())
    }

    fn bad_row(&mut self) -> io::Result<()> {
        let Some(row) = self.bad_rows.pop_front() else { return Ok(()) };
        self.printed += 1;
        match (&mut self.users_table, self.style.output) {
            (Some(table), _) => table.row(&mut self.lines, Cells::Error(&row.brief)),
            (None, Output::Json) => json::write_bad_row(&mut self.lines, row.number, &row.problem)?,
            (None, _) => self.lines.extend_from_slice(b"error\n"),
        }
        self.progress.advance(1);
        self.tell(row.line, row.problem);
        Ok(())
    }

    #[inline]
    fn append(
        &mut self,
        case: &WrittenCase,
        board: Option<&Board>,
        cells: Cells,
    ) -> io::Result<()> {
        if let Some(table) = &mut self.users_table {
            table.row(&mut self.lines, cells);
        } else {
            let shared = (board.map(Board::height), self.style.numbers);
            self.own_table.row(&mut self.lines, case, shared, cells)?;
        }
        self.write_if_long()
    }

    /// Says what is wrong with the case that was printed last.
    fn tell(&mut self, line: u64, problem: impl Display) {
        self.saw_bad_case = true;
        if let Some(table) = &mut self.users_table {
            table.end_line(&mut self.lines);
        }
        let message = format_args!("{}line {line}, case {}: {problem}", self.label, self.printed);
        error::push_message(self.messages.as_mut().unwrap_or(&mut self.lines), message);
    }

    #[inline]
    fn write_if_long(&mut self) -> io::Result<()> {
        if self.lines.len() > MAX_HELD_BYTES { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        match &self.users_table {
            Some(table) => stdout.write_all(&table.encode(&self.lines))?,
            None => stdout.write_all(&self.lines)?,
        }
        stdout.flush()?;
        self.lines.clear();
        if let Some(messages) = self.messages.as_mut().filter(|messages| !messages.is_empty()) {
            self.progress.without_bar(|| _ = io::stderr().write_all(messages));
            messages.clear();
        }
        Ok(())
    }
}
