//! The default command: one thread reads the cases, while this one has them solved and prints the
//! answers.

mod args;
mod output;
mod printer;

use std::{
    future,
    io::{self, IsTerminal},
    pin::pin,
    thread,
};

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;

pub use self::args::Args;
use knight_client_core::{
    Board,
    batch::{Answered, Batch},
};
use knight_input::{Chunk, Rows, Source, notation::WrittenCase, wording::count};

use self::{args::Input, printer::Printer};
use super::{
    error::{CommandError, Result, warn},
    flags::ConnectionFlags,
    misplaced,
    progress::Progress,
    session::{self, Session},
};

/// Batches that may wait to be sent, so that neither thread waits for the other to wake.
const QUEUED_BATCHES: usize = 2;

/// Chunks of a table whose text or bad rows may wait for answers. The library can only count cases,
/// so this is what bounds the memory for long rows.
const QUEUED_ROWS: usize = 16;

const BAR: &str = "{wide_bar} {human_pos}/{human_len} cases, {eta} left";
const COUNTER: &str = "{spinner} {human_pos} cases in {elapsed}";

pub fn run(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let board = args.prepare()?;
    let progress = Progress::hidden();
    let session = Session::open_with(connection, |builder| {
        let progress = progress.clone();
        let builder = builder.streams(args.streams).max_batch_cases(args.max_batch_cases);
        builder.on_reconnect(move |error| progress.warn(session::reconnecting(error)))
    })?;
    let source =
        Source::open(&args.file).map_err(|error| misplaced::square_for_file(&args.file, error))?;
    if source.is_terminal && io::stderr().is_terminal() {
        warn(format_args!("type {} (or see --help)", args.what_to_type()));
    } else if !io::stdout().is_terminal() {
        // A bar would mix with answers on the same screen.
        progress.show_if_long(|has_total| if has_total { BAR } else { COUNTER });
    }
    let (to_printer, rows) = mpsc::channel(QUEUED_ROWS);
    let (to_service, mut batches) = mpsc::channel(QUEUED_BATCHES);
    let format = args.output().format(args.style());
    let label = source.label.clone();
    let is_board_given = args.board.board_flag().is_some();
    let mut printer = Printer::new(format, label, is_board_given, progress.clone(), rows);

    let reader =
        ReaderThread { args: args.clone(), progress: progress.clone(), to_printer, to_service };
    // This is a plain thread, so that it can be left behind if the run ends while it waits for input.
    let reader = thread::Builder::new().spawn(move || reader.run(source, board))?;

    let outcome = print_all(&session, stream::poll_fn(|cx| batches.poll_recv(cx)), &mut printer);
    progress.finish();
    if let Err(CommandError::Service(failure)) = outcome {
        let answered = count(printer.printed(), "case");
        return Err(CommandError::Service(format!("{failure}; {answered} answered")));
    }
    outcome?;
    reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    printer.finish()?;
    if printer.saw_bad_case() { Err(CommandError::Reported) } else { Ok(()) }
}

/// The thread that reads the input.
struct ReaderThread {
    args: Args,
    progress: Progress,
    to_printer: mpsc::Sender<Rows>,
    to_service: mpsc::Sender<Batch<WrittenCase>>,
}

impl ReaderThread {
    fn run(&self, source: Source, board: Option<Board>) -> Result<()> {
        let label = source.label.clone();
        let print_note = |note: &String| self.progress.warn(format_args!("{label}{note}"));
        let Input { reader, shared, rules } = self.args.open(source, board)?;
        Ok(reader.read(shared, |Chunk { cases, rows, notes, count }| {
            self.progress.expect(count);
            notes.iter().for_each(print_note);
            // The rows go first, so that the printer has them when the answers come.
            if rows.is_some_and(|rows| self.to_printer.blocking_send(rows).is_err()) {
                return false;
            }
            self.to_service.blocking_send(Batch { rules: rules.clone(), cases }).is_ok()
        })?)
    }
}

/// What the printing thread has waited for.
enum Event {
    Answered(Answered<WrittenCase>),
    /// No answer is ready, and someone may be waiting for the output before they send more.
    Flush,
    End,
}

/// Writes only when it would otherwise wait, or has a lot to write. Each route is a batch of its
/// own, and a write for each would cost more than the route.
fn print_all(
    session: &Session,
    batches: impl Stream<Item = Batch<WrittenCase>>,
    printer: &mut Printer,
) -> Result<()> {
    let mut answers = pin!(session.client.solve_batches(batches));
    let mut has_unwritten_answers = false;
    loop {
        let event = session.wait_for(async {
            Ok(tokio::select! {
                biased;
                next = answers.next() => next.transpose()?.map_or(Event::End, Event::Answered),
                () = future::ready(()), if has_unwritten_answers => Event::Flush,
                () = printer.receive_rows() => Event::Flush,
            })
        });
        has_unwritten_answers = matches!(event, Ok(Event::Answered(_)));
        if !has_unwritten_answers {
            printer.flush()?;
        }
        match event? {
            Event::Answered(answered) => printer.add(&answered)?,
            Event::Flush => {}
            Event::End => return Ok(()),
        }
    }
}
