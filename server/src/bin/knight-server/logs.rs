//! Logs, written by a thread of their own so that an unread standard error holds up no call.

use std::{
    io::{self, Write},
    sync::mpsc,
    thread,
    time::Duration,
};

use anstream::{AutoStream, ColorChoice};
use tracing_appender::non_blocking::{NonBlocking, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{Layer, fmt, layer::SubscriberExt, util::SubscriberInitExt};

use crate::cli::{Cli, LogFormat};

/// Lines that may wait to be written. Any more are dropped, and counted.
const QUEUED_LINES: usize = 4096;

/// Dropping this flushes the queued lines, for a second at most.
pub struct Logs {
    writer: NonBlocking,
    thread: Option<WorkerGuard>,
}

impl Logs {
    pub fn start(cli: &Cli) -> Self {
        let has_colour = AutoStream::choice(&io::stderr()) != ColorChoice::Never;
        let (writer, thread) =
            NonBlockingBuilder::default().buffered_lines_limit(QUEUED_LINES).finish(io::stderr());
        // Reporting a closed standard error on standard error would panic.
        let lines = fmt::layer().with_writer(writer.clone()).log_internal_errors(false);
        let lines = match cli.log_format {
            LogFormat::Text => lines.with_ansi(has_colour).boxed(),
            LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(cli.log_level.clone()).init();
        Self { writer, thread: Some(thread) }
    }

    pub fn writer(&self) -> impl Write + use<> {
        self.writer.clone()
    }

    pub fn dropped_lines(&self) -> impl Fn() -> u64 + use<> {
        let counter = self.writer.error_counter();
        move || counter.dropped_lines() as u64
    }
}

impl Drop for Logs {
    /// The guard is dropped on another thread because it can block: if its queue is full it prints
    /// to standard output, which may be the same unread pipe.
    fn drop(&mut self) {
        let guard = self.thread.take();
        let (done, finished) = mpsc::channel::<()>();
        _ = thread::Builder::new().spawn(move || drop((guard, done)));
        _ = finished.recv_timeout(Duration::from_secs(1));
    }
}
