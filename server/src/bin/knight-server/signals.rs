//! Signals. Each function installs its handler when it is called, so that a signal that arrives
//! before its future is first polled is not lost.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{SignalKind, signal};

/// Completes on SIGTERM or Ctrl-C.
#[cfg(unix)]
pub fn shutdown() -> io::Result<impl Future<Output = ()>> {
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
pub fn shutdown() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

#[cfg(unix)]
pub fn on_hangup(act: impl Fn() + Send + 'static) -> io::Result<()> {
    let mut hangups = signal(SignalKind::hangup())?;
    tokio::spawn(async move {
        while hangups.recv().await.is_some() {
            act();
        }
    });
    Ok(())
}

#[cfg(windows)]
#[allow(clippy::unnecessary_wraps, reason = "it can fail on Unix")]
pub fn on_hangup(_: impl Fn()) -> io::Result<()> {
    Ok(())
}
