//! The read loop: it gives each read of the source to the parser that suits its layout.

use std::mem;

use crate::{
    chunk::Chunk,
    collector::Collector,
    error::Result,
    layout::{self, Layout, Parser},
    lines::Lines,
    notation::Shared,
    options::Options,
    pairs,
    source::Source,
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

impl Reader {
    /// Waits for enough of the input to decide its layout.
    ///
    /// # Errors
    ///
    /// Fails if the source cannot be read, is no text, or could be read in two ways.
    pub fn open(source: Source, options: &Options) -> Result<Self> {
        let (label, is_terminal) = (source.label.clone(), source.is_terminal);
        let mut lines = Lines::new(source, MAX_BUFFER_MIB).map_err(|it| it.labelled(&label))?;
        let layout = layout::decide(&mut lines, options).map_err(|it| it.labelled(&label))?;
        Ok(Self { label, is_terminal, lines, layout })
    }

    /// Whether each case has its own side, so that the cases share no board.
    #[must_use]
    pub fn has_sizes(&self) -> bool {
        self.layout.parser.has_sizes()
    }

    /// The names of the columns, if the input is a table. Without a header the names are empty.
    #[must_use]
    pub fn column_names(&self) -> Option<&[String]> {
        match &self.layout.parser {
            Parser::Table(table) => Some(&table.header().names),
            Parser::Judge(_) | Parser::Pairs => None,
        }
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
        let Layout { mut parser, count, notes, advice } = layout;
        let mut collector =
            Collector { shared, chunk: Chunk { notes, ..Chunk::default() }, count, cases_read: 0 };

        let mut read_all = || {
            let mut last_line = lines.position.line;
            loop {
                let outcome = parse(&mut parser, &mut lines, &mut collector);
                let mut chunk = mem::take(&mut collector.chunk);
                chunk.count = collector.count;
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
        read_all().map_err(|error| match advice {
            Some(advice) if collector.cases_read == 0 => error.advise(advice).labelled(&label),
            _ => error.labelled(&label),
        })
    }
}

/// Parses the text that has arrived, and frees it.
fn parse(parser: &mut Parser, lines: &mut Lines, collector: &mut Collector) -> Result<()> {
    let outcome = match parser {
        Parser::Judge(judge) => judge.read(lines, collector),
        Parser::Pairs => pairs::read(lines, collector),
        Parser::Table(table) => table.read(lines, collector),
    };
    lines.drain_consumed();
    outcome
}
