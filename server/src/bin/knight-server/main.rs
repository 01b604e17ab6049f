//! `knight-server`: reads its settings, binds, and serves until a signal.

mod bind;
mod cli;
mod log_filter;
mod logs;
mod memory;
mod signals;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use knight_server::{ByteSize, Server};
use tracing::{field, info, warn};

use crate::{bind::Bound, cli::Cli, logs::Logs};

fn main() -> ExitCode {
    let memory_limit = memory::limit();
    let cli = Cli::parse_with_default_budget(memory::default_work_budget(memory_limit));
    if let Some(command) = cli.command {
        return exit_code(command.run(), io::stderr());
    }
    let logs = Logs::start(&cli);
    exit_code(serve(&cli, memory_limit, &logs), logs.writer())
}

fn exit_code(outcome: anyhow::Result<()>, mut stderr: impl Write) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    _ = stderr.write_all(format!("knight-server: {error:#}\n").as_bytes());
    ExitCode::FAILURE
}

#[tokio::main]
async fn serve(cli: &Cli, memory_limit: Option<ByteSize>, logs: &Logs) -> anyhow::Result<()> {
    // The usual soft limit of 1,024 descriptors is below the default limit on connections.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    memory::trim_periodically().context("cannot start a thread")?;
    let shutdown = signals::shutdown().context("cannot listen for signals")?;

    let mut server = Server::new(&cli.settings).await?.with_counter(
        "knight_log_lines_dropped",
        "Log lines dropped because standard error was not read.",
        logs.dropped_lines(),
    );
    let tls = cli.settings.cert.is_some();
    let reload = server.tls_reloader();
    let on_hangup = move || if tls { reload() } else { info!("no certificates to reload") };
    signals::on_hangup(on_hangup).context("cannot listen for signals")?;
    let bound = bind::tcp_or_unix(&cli.listen).await?;
    if let Some(address) = &cli.metrics_listen {
        let listeners = bind::tcp(address).await?;
        info!(address = %bind::list(&listeners)?, "serving metrics");
        server = listeners.into_iter().fold(server, Server::with_metrics);
    }
    let address = bound.address()?;
    if !tls && !bound.is_local()? {
        warn!(%address, "listening beyond loopback without TLS: anyone who can connect can call");
    }
    info!(
        %address,
        tls,
        solver = ?cli.settings.solver,
        work_budget = %cli.settings.work_budget,
        memory_limit = memory_limit.map(field::display),
        version = env!("CARGO_PKG_VERSION"),
        "listening"
    );

    let serve = async {
        match bound {
            Bound::Tcp(listeners) => server.serve_all(listeners, shutdown).await,
            #[cfg(unix)]
            Bound::Unix(listener, _file) => server.serve_unix(listener, shutdown).await,
        }
    };
    let stop_at_once = async {
        // The first signal starts the drain, and a second one cuts it short.
        signals::shutdown()?.await;
        signals::shutdown()?.await;
        anyhow::bail!("stopped by a second signal")
    };
    tokio::select! {
        () = serve => Ok(()),
        stopped = stop_at_once => stopped,
    }
}
