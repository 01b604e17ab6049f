//! Decides what each record of a table is: a case, a bad row, or a row to skip.

use std::ops::RangeInclusive;

use super::{
    columns::RowCase,
    header::{Fault, Header},
    skipped::{self, Skipped, Sums},
};
use crate::{
    chunk::{BadRow, RowKind},
    collector::Collector,
    error::{InputError, Result},
    lexer,
    record::Record,
    wording::{lines_named, quoted},
};

pub struct RowReader {
    pub header: Header,
    /// The refusal for a numeric square, if its board may be in a column that is not used.
    doubt_about_size: Option<InputError>,
    records_read: usize,
    sums: Sums,
    /// The lines of the empty rows since the last case. They get a note only if a case follows.
    empty_lines: Option<RangeInclusive<u64>>,
}

impl RowReader {
    pub fn new(header: Header, doubt_about_size: Option<InputError>) -> Self {
        Self { header, doubt_about_size, records_read: 0, sums: Sums::default(), empty_lines: None }
    }

    /// Takes the table's next record, starting with its header. A case goes to the collector.
    #[inline(always)]
    pub fn read(
        &mut self,
        record: &Record,
        line: u64,
        collector: &mut Collector,
    ) -> Result<RowKind> {
        self.records_read += 1;
        if self.records_read <= self.header.records {
            return Ok(if self.records_read == 1 { RowKind::Header } else { RowKind::Skipped });
        }
        let is_under_header = self.records_read == self.header.records + 1;
        let fault = match self.header.read(record) {
            Ok(case) if self.sums.are_in(&case, record) => {
                // The sums of one row are that row again, which a case called `all` may well be.
                if collector.cases_read > 1 || skipped::may_be_summary(&case, record) {
                    return Ok(self.skip(Skipped::Totals, record, line, collector));
                }
                Fault::MaybeSummary
            }
            Ok(case) if skipped::may_be_summary(&case, record) => Fault::MaybeSummary,
            Ok(case) => return self.add_case(case, line, collector),
            Err(fault) => match skipped::classify(&self.header, record, is_under_header) {
                Some(skipped) => return Ok(self.skip(skipped, record, line, collector)),
                None => fault,
            },
        };
        self.note_empty_rows(collector);
        collector.cases_read += 1;
        let (problem, brief) = self.header.describe(fault, record);
        Ok(RowKind::Bad(Box::new(BadRow { line, number: collector.cases_read, problem, brief })))
    }

    #[inline]
    fn add_case(&mut self, case: RowCase, line: u64, collector: &mut Collector) -> Result<RowKind> {
        let has_numbers = case.endpoints.iter().any(|square| square.is_numeric());
        if let Some(doubt) = self.doubt_about_size.take_if(|_| has_numbers) {
            return Err(doubt);
        }
        self.note_empty_rows(collector);
        self.sums.add(&case);
        collector.push(collector.shared.case(case.side, case.endpoints, line));
        Ok(RowKind::Case)
    }

    fn skip(
        &mut self,
        skipped: Skipped,
        record: &Record,
        line: u64,
        collector: &mut Collector,
    ) -> RowKind {
        let mut note = |what| collector.chunk.notes.push(format!("line {line}: skipped {what}"));
        match skipped {
            Skipped::Text => RowKind::Text,
            Skipped::HorizontalRule => RowKind::HorizontalRule,
            Skipped::Empty => {
                let first = self.empty_lines.take().map_or(line, |lines| *lines.start());
                self.empty_lines = Some(first..=line);
                RowKind::Skipped
            }
            Skipped::RepeatedHeader => {
                note("the repeated header".into());
                RowKind::Header
            }
            Skipped::Totals => {
                note(format!("the totals {}", quoted(&lexer::text(record.bytes()))));
                RowKind::Skipped
            }
        }
    }

    #[inline]
    fn note_empty_rows(&mut self, collector: &mut Collector) {
        if let Some(lines) = self.empty_lines.take() {
            let lines = lines_named(*lines.start(), *lines.end());
            collector.chunk.notes.push(format!("{lines}: skipped as empty"));
        }
    }
}
