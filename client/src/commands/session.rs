//! The library, for commands that run on plain threads.
//!
//! The connections have a thread of their own, so a slow terminal or pipe never keeps them from
//! answering pings.

use std::{
    io,
    mem::ManuallyDrop,
    process, thread,
    time::{Duration, Instant},
};

use futures_util::{TryStreamExt, stream};
use humantime::format_duration;
use knight_client_core::{
    Client, ClientBuilder, Code, Error, HandshakeError,
    batch::{Batch, Outcomes, Rules},
};
use knight_input::notation::WrittenCase;
use knight_server::{Server, Settings};
use tokio::{
    runtime::{Builder, Runtime},
    time,
};

use super::{
    error::{CommandError, Result, SERVICE_FAILED, warn},
    explain::SERVER_FLAG_ADVICE,
    flags::ConnectionFlags,
};

/// How long after `--timeout` a command that has not ended is taken to be stuck.
const STUCK_AFTER: Duration = Duration::from_secs(1);

/// A client of the service: at an address, or in this process.
pub struct Session {
    pub client: Client,
    /// Dropping it would wait for a name lookup that hangs.
    runtime: ManuallyDrop<Runtime>,
    timeout: Option<Duration>,
    began: Instant,
}

impl Session {
    /// Checks the flags. No connection is made yet.
    pub fn open(flags: &ConnectionFlags) -> Result<Self> {
        Self::open_with(flags, |builder| builder)
    }

    /// For a command with options of its own.
    pub fn open_with(
        flags: &ConnectionFlags,
        adjust: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<Self> {
        let began = Instant::now();
        let builder = adjust(flags.builder()?.on_reconnect(|error| warn(reconnecting(error))));
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(cannot_start)?;
        let client = if let Some(address) = &flags.addr {
            builder.connect_lazy(address)?
        } else {
            let mut settings = Settings::default();
            // Setting it up would take a third of a short run.
            settings.no_reflection = true;
            let server = runtime.block_on(Server::new(&settings));
            builder.with_channel(server.map_err(cannot_start)?.service())
        };
        Ok(Self { client, runtime: ManuallyDrop::new(runtime), timeout: flags.timeout, began })
    }

    /// When `--timeout` runs out.
    pub fn deadline(&self) -> Option<Instant> {
        self.began.checked_add(self.timeout?)
    }

    /// Waits for the library, within `--timeout`.
    pub fn wait_for<T>(&self, work: impl Future<Output = Result<T, Error>>) -> Result<T> {
        self.runtime.block_on(async {
            let work = async { Ok(work.await?) };
            let Some((deadline, timeout)) = self.deadline().zip(self.timeout) else {
                return work.await;
            };
            let message = || format!("timed out after {} (--timeout)", format_duration(timeout));
            // tokio looks at the time only if the work is not ready.
            let in_time = time::timeout_at(deadline.into(), work).await.ok();
            let in_time = in_time.filter(|_| Instant::now() <= deadline);
            in_time.unwrap_or_else(|| Err(CommandError::Service(message())))
        })
    }

    /// Solves some cases at one go.
    pub fn solve(&self, rules: Rules, cases: &[WrittenCase]) -> Result<Outcomes> {
        let batch = Batch { rules, cases: cases.to_vec() };
        let parts = self.client.solve_batches(stream::iter([batch]));
        self.wait_for(parts.try_fold(Outcomes::default(), async |mut all, part| {
            let (before, Outcomes { moves, bad_cases, routes }) = (all.moves.len(), part.outcomes);
            all.bad_cases.extend(bad_cases.into_iter().map(|(index, bad)| (before + index, bad)));
            all.moves.extend(moves);
            all.routes.extend(routes);
            Ok(all)
        }))
    }
}

/// A command ends itself at `--timeout`, but cannot interrupt a read or write of a stalled pipe.
pub fn exit_if_stuck(timeout: Duration) -> io::Result<()> {
    let watch = move || {
        thread::sleep(timeout.saturating_add(STUCK_AFTER));
        // Standard error may be the same pipe.
        _ = thread::Builder::new()
            .spawn(|| warn("timed out on a stalled file or pipe (--timeout)"));
        thread::sleep(STUCK_AFTER / 10);
        process::exit(SERVICE_FAILED.into())
    };
    thread::Builder::new().spawn(watch).map(drop)
}

pub fn reconnecting(error: &Error) -> String {
    format!("{}; reconnecting", describe(error))
}

impl From<Error> for CommandError {
    fn from(error: Error) -> Self {
        match error {
            Error::Options(problem) => Self::Usage(problem),
            _ => Self::Service(describe(&error)),
        }
    }
}

/// One line, with the flag that may help.
fn describe(error: &Error) -> String {
    let hint = match (error, error.handshake()) {
        (Error::GaveUp { after, source, .. }, _) => {
            let (last, after) = (describe(source), format_duration(*after));
            return format!("{last}; gave up after {after} (--reconnect-timeout)");
        }
        (_, Some(HandshakeError::NotHttp2)) => {
            "; if the server uses TLS, give https:// or --cacert"
        }
        (_, Some(HandshakeError::HungUp)) => {
            "; a proxy also does so if https:// is missing, or is given wrongly"
        }
        (_, Some(HandshakeError::NotTls)) => "; the server may not use TLS",
        (_, Some(HandshakeError::TlsRefused)) => "; it may want a --cert, or another one",
        (Error::Connect { source, .. }, _) if source.kind() == io::ErrorKind::TimedOut => {
            " (--connect-timeout)"
        }
        (Error::Status { status, .. }, _)
            if matches!(status.code(), Code::Unauthenticated | Code::PermissionDenied) =>
        {
            "; a token goes in --header"
        }
        (Error::Status { status, .. }, _)
            if status.code() == Code::ResourceExhausted && status.message().contains("(--") =>
        {
            &format!("; {SERVER_FLAG_ADVICE}")
        }
        _ => "",
    };
    let causes: Vec<String> = anyhow::Chain::new(error).map(ToString::to_string).collect();
    causes.join(": ") + hint
}

fn cannot_start(error: impl Into<anyhow::Error>) -> CommandError {
    CommandError::Service(format!("cannot start: {:#}", error.into()))
}
