//! The read loop: it gives each read of the source to the parser that the sniffer chose.

use std::mem;

use crate::{
    chunk::Chunk,
    collector::Collector,
    error::Result,
    lines::Lines,
    notation::Shared,
    options::Options,
    pairs,
    sniff::{self, Advice, Layout, Parser},
    source::Source,
    table::Header,
};

/// Enough for a title, a header and a row, each at its limit.
const MAX_BUFFER_MIB: usize = 4;

/// Input whose layout has been decided, and none of whose cases has been read.
pub struct Reader {
    label: String,
    is_terminal: bool,
    lines: Lines,
    layout: Layout,
}

/// The parts of a case that the input gives. The caller supplies the rest in [`Shared`].
#[derive(Clone, Copy)]
pub struct Parts {
    /// Each case has its own side.
    pub size: bool,
    /// Each case has its own start.
    pub start: bool,
    /// Each case has its own target.
    pub target: bool,
}

impl Reader {
    /// Waits for enough of the input to decide its layout.
    ///
    /// # Errors
    ///
    /// Fails if the source cannot be read, is a workbook, or has a header that cannot be used.
    pub fn open(source: Source, options: &Options) -> Result<Self> {
        let (label, is_terminal) = (source.label.clone(), source.is_terminal);
        let mut lines = Lines::new(source, MAX_BUFFER_MIB).map_err(|it| it.labelled(&label))?;
        let layout = sniff::layout(&mut lines, options).map_err(|it| it.labelled(&label))?;
        Ok(Self { label, is_terminal, lines, layout })
    }

    /// Which parts of a case the input gives. A list of squares gives none, since its squares may be
    /// starts or targets.
    #[must_use]
    pub fn parts(&self) -> Parts {
        match &self.layout.parser {
            Parser::Judge(_) => Parts { size: true, start: true, target: true },
            Parser::Pairs => Parts { size: false, start: true, target: true },
            Parser::Squares => Parts { size: false, start: false, target: false },
            Parser::Table(table) => {
                let columns = &table.header.columns;
                Parts {
                    size: !columns.size.is_empty(),
                    start: !columns.start.is_empty(),
                    target: !columns.target.is_empty(),
                }
            }
        }
    }

    /// The names of the columns, if the input is a table. Without a header the names are empty.
    #[must_use]
    pub fn column_names(&self) -> Option<&[String]> {
        self.header().map(|header| &header.names[..])
    }

    /// Whether the input is a table that gives the row of a square before its column.
    #[must_use]
    pub fn is_row_first(&self) -> bool {
        self.header().is_some_and(|header| header.columns.is_row_first())
    }

    /// What the user may have meant, for a caller that finds the layout to be the wrong one.
    #[must_use]
    pub fn advice(&self) -> Option<&Advice> {
        self.layout.advice.as_ref()
    }

    /// Reads to the end, and delivers a chunk after each read without waiting for more input.
    /// Stops early if `deliver` returns false.
    ///
    /// # Errors
    ///
    /// Fails if the source cannot be read or is malformed. The cases before the fault are delivered
    /// first. A bad row of a table is no error: it is delivered in its chunk.
    pub fn read(self, shared: Shared, mut deliver: impl FnMut(Chunk) -> bool) -> Result<()> {
        let Self { label, is_terminal, mut lines, layout } = self;
        let Layout { mut parser, count, mut notes, advice } = layout;
        // A diagnosis says that the layout is wrong, and then so are the notes about it.
        let holds_notes = matches!(advice, Some(Advice::Diagnosis(_)));
        let mut collector =
            Collector { shared, chunk: Chunk::default(), count: None, cases_read: 0 };

        let read_all = || {
            collector.count = count?;
            let mut last_line = lines.position.line;
            loop {
                let outcome = parse(&mut parser, &mut lines, &mut collector);
                let mut chunk = mem::take(&mut collector.chunk);
                chunk.count = collector.count;
                if !holds_notes || collector.cases_read > 0 {
                    chunk.notes.splice(..0, notes.drain(..));
                }
                last_line = chunk.cases.last().map_or(last_line, |case| case.lines[2]);
                let is_wanted = deliver(chunk);
                // Nobody at a terminal expects to have to end the input by hand.
                let is_complete = is_terminal && collector.remaining() == 0;
                if outcome.is_err() || !is_wanted || is_complete {
                    return outcome;
                }
                if !lines.fill()? {
                    let is_table = matches!(parser, Parser::Table(_));
                    let if_empty =
                        if is_table { "the table has no rows" } else { "the input is empty" };
                    return collector.check_end(last_line, if_empty);
                }
            }
        };
        let outcome = read_all();
        if outcome.is_ok() && !notes.is_empty() {
            deliver(Chunk { notes, ..Chunk::default() });
        }
        outcome.map_err(|error| match advice {
            Some(advice) if collector.cases_read == 0 => advice.explain(&error).labelled(&label),
            _ => error.labelled(&label),
        })
    }

    fn header(&self) -> Option<&Header> {
        match &self.layout.parser {
            Parser::Table(table) => Some(&table.header),
            _ => None,
        }
    }
}

/// Parses the text that has arrived, and frees it.
fn parse(parser: &mut Parser, lines: &mut Lines, collector: &mut Collector) -> Result<()> {
    let outcome = match parser {
        Parser::Judge(judge) => judge.read(lines, collector),
        Parser::Pairs | Parser::Squares => pairs::read(lines, collector),
        Parser::Table(table) => table.read(lines, collector),
    };
    lines.drain_consumed();
    outcome
}
