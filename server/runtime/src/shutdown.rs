//! The stages of a graceful shutdown.

use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Clones share their state.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// The first stage: health checks report that the server is not serving.
    pub announced: CancellationToken,
    /// The second stage: no more connections, calls or requests are accepted.
    pub closing: CancellationToken,
    /// The calls that are open under another host. Our own host waits for its connections instead.
    pub mounted_calls: TaskTracker,
}
