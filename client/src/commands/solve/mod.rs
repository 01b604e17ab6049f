//! The main job: one thread reads the cases, while this one has them solved and prints the answers.

mod args;
mod output;
mod printer;

use std::{
    io::{self, IsTerminal},
    pin::pin,
    thread,
};

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;

pub use self::args::Args;
use knight_client_core::batch::Batch;
use knight_input::{Parsed, Source, notation::WrittenCase, wording::count};

use self::printer::{Aside, Printer, Style};
use super::{
    error::{CommandError, Result, tell},
    flags::ConnectionFlags,
    progress::Progress,
    session::{self, Session},
};

/// Batches that may wait to be sent, so that neither thread waits for the other to wake.
const QUEUED_BATCHES: usize = 2;

/// Reads of a table whose text or bad rows may wait for answers. This bounds memory by bytes, where
/// the library can only count cases.
const QUEUED_ASIDES: usize = 16;

/// Each route is a batch, and a write for each would cost more than the route.
const BATCHES_A_WRITE: usize = 16;

const BAR: &str = "{wide_bar} {human_pos}/{human_len} cases, {eta} left";
const COUNTER: &str = "{spinner} {human_pos} cases in {elapsed}";

pub fn run(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let (output, board) = (args.output()?, args.prepare()?);
    let progress = Progress::hidden();
    let session = Session::open_with(connection, |builder| {
        let progress = progress.clone();
        let builder = builder.streams(args.streams).max_batch_cases(args.max_batch_cases);
        builder.on_reconnect(move |error| progress.tell(session::reconnecting(error)))
    })?;
    let source = Source::open(&args.file)?;
    if source.is_terminal && io::stderr().is_terminal() {
        tell(format_args!("type {} (or see --help)", args.what_to_type()));
    } else if !io::stdout().is_terminal() {
        // A bar would mix with answers on the same screen.
        progress.show_if_long(|has_total| if has_total { BAR } else { COUNTER });
    }
    let (with_route, numbers) = (args.route, args.board.numbers());
    let style = Style { output, with_route, numbers, board: args.board.given() };
    let ((to_asides, asides), label) = (mpsc::channel(QUEUED_ASIDES), source.label.clone());
    let mut printer = Printer::new(style, label.clone(), progress.clone(), asides);

    let ((to_batches, mut batches), bar) = (mpsc::channel(QUEUED_BATCHES), progress.clone());
    let args = args.clone();
    // A plain thread, which is left behind if the run ends while it waits for input.
    let reader = thread::Builder::new().spawn(move || {
        let (input, shared, rules) = args.open(source, board)?;
        let outcome =
            input.read(shared, |Parsed { cases, bad_rows, table_text, notes, announced }| {
                bar.expect(announced);
                for note in notes {
                    bar.tell(format_args!("{label}{note}"));
                }
                let has_aside = table_text.is_some() || !bad_rows.is_empty();
                (!has_aside || to_asides.blocking_send(Aside { bad_rows, table_text }).is_ok())
                    && to_batches.blocking_send(Batch { rules: rules.clone(), cases }).is_ok()
            });
        outcome.map_err(CommandError::from)
    })?;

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

fn print_all(
    session: &Session,
    batches: impl Stream<Item = Batch<WrittenCase>>,
    printer: &mut Printer,
) -> Result<()> {
    let mut answers = pin!(session.client.solve_batches(batches).ready_chunks(BATCHES_A_WRITE));
    loop {
        let next = session.wait_for(async {
            Ok(tokio::select! {
                biased;
                ready = answers.next() => ready,
                () = printer.take_aside() => Some(Vec::new()),
            })
        })?;
        let Some(ready) = next else { return Ok(printer.flush()?) };
        let added: Result<()> =
            ready.into_iter().try_for_each(|answered| Ok(printer.add(&answered?)?));
        // Someone may be waiting for these before they send more.
        printer.flush()?;
        added?;
    }
}
