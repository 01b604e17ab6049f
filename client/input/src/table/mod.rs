//! The parser for the rows of a table. It follows three rules:
//!
//! - **Quotes come first.** A row is split into cells ([`row`], [`quotes`]) before anything asks
//!   what kind of row it is ([`kind`]).
//! - **No row vanishes.** Each is a case, a bad row, or the subject of a note. Only blank lines, one
//!   horizontal rule under the header and empty rows at the end pass in silence.
//! - **Two readings are never settled in silence.** See [`spaces`].

#![expect(
    clippy::inline_always,
    reason = "returning a row through memory costs more than reading it"
)]

mod cell;
mod columns;
mod header;
mod kind;
mod quotes;
mod row;
mod slots;
mod spaces;
mod totals;

use self::{columns::Fault, header::Description, kind::Kind, slots::Slots, totals::Totals};
pub use self::{
    columns::{Columns, RowCase},
    header::Header,
    row::{MAX_ROW_BYTES, Row},
    spaces::Spacing,
};
use crate::{
    chunk::{BadRow, SlotKind},
    collector::Collector,
    error::{InputError, Result},
    lexer,
    lines::{Lines, Position},
    wording::{lines_named, quoted},
};

pub struct Table {
    pub header: Header,
    /// Present if the table is to be written back.
    slots: Option<Slots>,
    totals: Totals,
    /// The line of the first empty row since the last row that was not empty.
    empty_since: Option<u64>,
    has_seen_rule: bool,
    has_noted_rounding: bool,
}

/// The case that the table's parser will find in a row, if it finds one.
pub fn case_in(header: &Header, text: &[u8]) -> Option<RowCase> {
    let mut row = Row::of(text, header.delimiter);
    if row.spans_lines {
        (row, _) = quotes::settle(header, row, 0);
    }
    header.case(&row).ok().filter(|_| !kind::is_commented_out(&row))
}

impl Table {
    pub fn new(header: Header, keep_text: bool) -> Self {
        Self {
            slots: keep_text.then(|| Slots::new(&header)),
            header,
            totals: Totals::default(),
            empty_since: None,
            has_seen_rule: false,
            has_noted_rounding: false,
        }
    }

    /// Records the header's own row. Returns a note if its quotes swallow another row.
    pub fn take_header(&mut self, row: &Row, position: Position) -> Option<String> {
        self.add_slot(SlotKind::Header, row, position);
        quotes::swallowed_rows(&self.header, row, position.line)
    }

    /// Reads the rows that have arrived.
    pub fn read(&mut self, lines: &mut Lines, collector: &mut Collector) -> Result<()> {
        let outcome = self.read_rows(lines, collector);
        let delimiter = self.header.delimiter;
        collector.chunk.table_text = self.slots.as_mut().map(|slots| slots.take(lines, delimiter));
        outcome
    }

    #[inline(never)]
    fn read_rows(&mut self, lines: &mut Lines, collector: &mut Collector) -> Result<()> {
        let (delimiter, mut cells) = (self.header.delimiter, Vec::new());
        while !lines.unread().is_empty()
            && let Some(mut row) = Row::split(lines.unread(), delimiter, lines.has_ended, cells)
        {
            let position = lines.position;
            if row.spans_lines {
                let (settled, note) = quotes::settle(&self.header, row, position.line);
                collector.chunk.notes.extend(note);
                row = settled;
            }
            if row.length > MAX_ROW_BYTES {
                return Err(InputError::at(position.line, "the row is over the limit of 1 MiB"));
            }
            match self.header.plain_case(&row) {
                Some(case) if !kind::is_commented_out(&row) => {
                    self.take_case(case, &row, position, collector)?;
                }
                _ => self.take_any_row(&row, position, collector)?,
            }
            let (bytes, line_count) = (row.length_with_line_end(), row.line_count());
            cells = row.cells;
            lines.advance(bytes, line_count);
        }
        Ok(())
    }

    #[inline(always)]
    fn take_case(
        &mut self,
        case: RowCase,
        row: &Row,
        position: Position,
        collector: &mut Collector,
    ) -> Result<()> {
        let line = position.line;
        self.note_empty_rows(line, collector);
        if self.totals.are_in(&case, row) {
            self.add_slot(SlotKind::Skipped, row, position);
            collector.chunk.notes.push(skipped("totals", row, line));
            return Ok(());
        }
        if collector.remaining() == 0 {
            return Err(collector.left_over(line, &row.cell_text(0)));
        }
        if case.may_be_rounded && !self.has_noted_rounding {
            self.has_noted_rounding = true;
            collector.chunk.notes.push(rounding_note(line));
        }
        if let Some(slots) = &mut self.slots {
            slots.add_case(&self.header, case, position.offset, row);
        }
        self.totals.add(&case);
        collector.push(collector.shared.case(case.side, case.endpoints, line));
        Ok(())
    }

    #[inline(never)]
    fn take_any_row(
        &mut self,
        row: &Row,
        position: Position,
        collector: &mut Collector,
    ) -> Result<()> {
        match self.header.case(row) {
            Ok(case) if !kind::is_commented_out(row) => {
                self.take_case(case, row, position, collector)
            }
            case => self.take_other(case.err(), row, position, collector),
        }
    }

    /// Takes a row that gives no case. It has no fault if it is a case that was commented out.
    fn take_other(
        &mut self,
        fault: Option<Fault>,
        row: &Row,
        position: Position,
        collector: &mut Collector,
    ) -> Result<()> {
        let line = position.line;
        let is_above_cases = collector.cases_read == 0;
        let is_under_header = is_above_cases && !self.has_seen_rule;
        let (noun, slot) = match (kind::of(&self.header, row, is_under_header), fault) {
            (Kind::Blank, _) => return Ok(()),
            (Kind::Empty, _) => {
                self.empty_since.get_or_insert(line);
                self.add_slot(SlotKind::Skipped, row, position);
                return Ok(());
            }
            (Kind::Bad, Some(fault)) => return self.take_bad_row(fault, row, position, collector),
            (Kind::Comment, _) | (Kind::Bad, None) => {
                // A sentence is no row of cells, even if it has as many words as the header.
                let has_cells = self.header.spacing.is_none()
                    && row.cells.len() == self.header.names.len()
                    && row.cells.len() > 1;
                ("comment", has_cells.then_some(SlotKind::Skipped))
            }
            (Kind::HorizontalRule, _) => {
                self.has_seen_rule = true;
                (
                    "rule",
                    (is_above_cases || row.cells.len() > 1).then_some(SlotKind::HorizontalRule),
                )
            }
            (Kind::RepeatedHeader, _) => ("repeated header", Some(SlotKind::Header)),
            (Kind::Footer, _) => ("footer", None),
        };
        self.note_empty_rows(line, collector);
        if let Some(kind) = slot {
            self.add_slot(kind, row, position);
        }
        // `-|-` with no borders could also be a row of missing values.
        let is_headers_rule =
            is_under_header && slot == Some(SlotKind::HorizontalRule) && row.cell(0) != b"-";
        if !is_headers_rule {
            collector.chunk.notes.push(skipped(noun, row, line));
        }
        Ok(())
    }

    fn take_bad_row(
        &mut self,
        fault: Fault,
        row: &Row,
        position: Position,
        collector: &mut Collector,
    ) -> Result<()> {
        let line = position.line;
        self.note_empty_rows(line, collector);
        if collector.remaining() == 0 {
            return Err(collector.left_over(line, &row.cell_text(0)));
        }
        self.add_slot(SlotKind::Case, row, position);
        collector.cases_read += 1;
        let Description { problem, brief } = self.header.describe(fault, row);
        let number = collector.cases_read;
        collector.chunk.bad_rows.push(BadRow { line, number, problem, brief });
        Ok(())
    }

    /// Empty rows get their note when another row follows them, on `line`.
    #[inline(always)]
    fn note_empty_rows(&mut self, line: u64, collector: &mut Collector) {
        if let Some(first) = self.empty_since.take() {
            let rows = lines_named(first, line - 1);
            collector.chunk.notes.push(format!("{rows}: skipped as empty"));
        }
    }

    fn add_slot(&mut self, kind: SlotKind, row: &Row, position: Position) {
        if let Some(slots) = &mut self.slots {
            slots.add(kind, position.offset, row);
        }
    }
}

fn skipped(noun: &str, row: &Row, line: u64) -> String {
    format!("line {line}: skipped the {noun} {}", quoted(&lexer::text(row.bytes())))
}

fn rounding_note(line: u64) -> String {
    format!(
        "line {line}: a number is in scientific notation, so digits may have been rounded away, \
         here and in later rows; save the numbers in full"
    )
}
