//! `knight-server`: reads its settings, binds, and serves until a signal.

mod cli;

use std::{io, process::ExitCode};

use anyhow::Context;
use clap::Parser;
use knight_server::Server;
use tokio::net::{TcpListener, TcpSocket};
use tracing::{info, warn};

use crate::cli::Cli;

/// Connections that may wait to be accepted. A load test opens many at once.
const BACKLOG: u32 = 4096;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = if let Some(command) = cli.command { command.run() } else { serve(&cli) };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("knight-server: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[tokio::main]
async fn serve(cli: &Cli) -> anyhow::Result<()> {
    cli.start_logging();
    // The usual soft limit of 1,024 descriptors is below the default limit on connections.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    let shutdown = shutdown_signal().context("cannot listen for signals")?;

    let mut server = Server::new(&cli.settings).await?;
    let listener = bind(&cli.listen).await?;
    if let Some(address) = &cli.metrics_listen {
        let listener = bind(address).await?;
        info!(address = %listener.local_addr()?, "serving metrics");
        server = server.with_metrics(listener);
    }
    let (address, tls) = (listener.local_addr()?, cli.settings.cert.is_some());
    if !tls && !address.ip().to_canonical().is_loopback() {
        warn!(%address, "listening beyond loopback without TLS: anyone who can connect can call");
    }
    info!(%address, tls, solver = ?cli.settings.solver, version = env!("CARGO_PKG_VERSION"), "listening");

    let stop_at_once = async {
        // The first signal starts the drain, and a second one cuts it short.
        let first = shutdown_signal()?;
        first.await;
        shutdown_signal()?.await;
        anyhow::bail!("stopped by a second signal")
    };
    tokio::select! {
        () = server.serve(listener, shutdown) => Ok(()),
        stopped = stop_at_once => stopped,
    }
}

async fn bind(address: &str) -> anyhow::Result<TcpListener> {
    let listen = async {
        let address = tokio::net::lookup_host(address)
            .await?
            .next()
            .ok_or(io::ErrorKind::AddrNotAvailable)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // Lets a restarted server have its port back. On Windows it would let others steal it.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen.await.with_context(|| format!("cannot listen on {}", address.escape_debug()))
}

/// Completes on SIGTERM or Ctrl-C, counting from this call and not from the first poll.
#[cfg(unix)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn shutdown_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
