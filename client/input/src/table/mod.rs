//! Reads the rows of a table. Every row becomes a case or a bad row, unless `skipped.rs` shows that
//! it cannot be either.

mod cell;
mod columns;
pub mod header;
pub mod names;
mod row;
mod skipped;

use self::row::RowReader;
pub use self::{
    columns::{Columns, Unusable},
    header::Header,
    names::{Part, Role, Subject},
};
use crate::{
    chunk::{RowKind, RowSpan, Rows},
    collector::Collector,
    error::{InputError, Result},
    lines::Lines,
    record::{Record, SPACES, Splitter},
    wording::lines_named,
};

/// Far more than a spreadsheet's cell may hold. It bounds what an open quote can swallow.
pub const MAX_ROW_BYTES: usize = 1024 * 1024;

const QUOTE_ADVICE: &str = r#"close it on its line, or write a quote that is text as """""#;

/// The parser's state between reads. It starts at the beginning of the header's line.
pub struct Table {
    splitter: Splitter,
    /// For the lines inside a record, while the first splitter holds its cells.
    inner_splitter: Splitter,
    rows: RowReader,
    keep_text: bool,
}

impl Table {
    pub fn new(header: Header, doubt_about_size: Option<InputError>, keep_text: bool) -> Self {
        let [splitter, inner_splitter] = [header.delimiter; 2].map(Splitter::new);
        Self { splitter, inner_splitter, rows: RowReader::new(header, doubt_about_size), keep_text }
    }

    pub fn header(&self) -> &Header {
        &self.rows.header
    }

    /// Reads the rows that have arrived.
    pub fn read(&mut self, lines: &mut Lines, collector: &mut Collector) -> Result<()> {
        let cases_before = collector.cases_read;
        let mut spans = Vec::with_capacity(lines.unread().len() / 16);
        let outcome = self.read_rows(lines, collector, &mut spans);
        let has_bad_row = collector.cases_read - cases_before > collector.chunk.cases.len() as u64;
        let mut rows = Rows { cases_before, spans, ..Rows::default() };
        if self.keep_text {
            // The LF of a CRLF may arrive after its row.
            let end = lines.position.offset;
            rows.spans.push(RowSpan { kind: RowKind::Text, cut: end, end, missing_cells: 0 });
            rows.text = lines.drain_consumed().as_slice().into();
            rows.encoding = lines.encoding;
            // One column shows no delimiter, and is most likely a CSV file.
            rows.delimiter = if self.header().width == 1 { b',' } else { self.header().delimiter };
        }
        collector.chunk.rows = (self.keep_text || has_bad_row).then_some(rows);
        outcome
    }

    fn read_rows(
        &mut self,
        lines: &mut Lines,
        collector: &mut Collector,
        spans: &mut Vec<RowSpan>,
    ) -> Result<()> {
        while !lines.unread().is_empty() {
            let (line, start) = (lines.position.line, lines.position.offset);
            let Some(record) = next_record(&mut self.splitter, lines)? else { break };
            let line_count = record.line_count();
            if line_count > 1 {
                refuse_rows_in_quotes(&self.rows.header, &record, line, &mut self.inner_splitter)?;
            }
            let kind = self.rows.read(&record, line, collector)?;
            let (cut, missing_cells) = end_of_columns(&self.rows.header, &record, &kind);
            let length = lines.unread().len().min(record.length + 1);
            lines.advance(length, line_count);
            spans.push(RowSpan {
                kind,
                cut: start + cut,
                end: lines.position.offset,
                missing_cells,
            });
        }
        Ok(())
    }
}

/// The next record, or `None` if it has not all arrived.
#[inline]
fn next_record<'a>(splitter: &'a mut Splitter, lines: &'a Lines) -> Result<Option<Record<'a>>> {
    let text = lines.unread();
    let record = splitter.record(text, lines.has_ended);
    let problem = if record.map_or(text.len(), |it| it.length) > MAX_ROW_BYTES {
        "the row is over the limit of 1 MiB, or has a quote that is never closed".into()
    } else if record.is_none() && lines.has_ended {
        format!("a quote is never closed; {QUOTE_ADVICE}")
    } else {
        return Ok(record);
    };
    Err(InputError::at(lines.position.line, problem))
}

/// A `"` for "the same as above" opens a quote, and the rows down to the next one would vanish into
/// a single cell.
fn refuse_rows_in_quotes(
    header: &Header,
    record: &Record,
    line: u64,
    splitter: &mut Splitter,
) -> Result<()> {
    let is_case = |text: &&[u8]| {
        let unquoted: Vec<u8> = text.iter().copied().filter(|&byte| byte != b'"').collect();
        splitter.record(&unquoted, true).is_some_and(|it| header.columns.read(&it).is_ok())
    };
    if record.lines().filter(is_case).count() < 2 {
        return Ok(());
    }
    let lines = lines_named(line, line + record.line_count() - 1);
    let problem = "a quote makes one row of lines that could each be a row";
    Err(InputError::new(format!("{lines}: {problem}; {QUOTE_ADVICE}")))
}

/// Where new cells belong in a record, and how many empty cells must come before them.
#[inline]
fn end_of_columns(header: &Header, record: &Record, kind: &RowKind) -> (usize, usize) {
    match record.cells.get(header.width - 1).or(record.cells.last()) {
        // numpy's header is a comment, and so has no cells.
        _ if header.delimiter == SPACES && matches!(kind, RowKind::Header) => (record.length, 0),
        last => (last.map_or(0, |cell| cell.end), header.width.saturating_sub(record.cells.len())),
    }
}
