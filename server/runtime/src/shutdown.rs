//! How far a server has got with stopping.

use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Clones share their state.
#[derive(Clone, Default)]
pub struct Shutdown {
    /// First, health turns to not serving.
    pub announced: CancellationToken,
    /// Then no more requests are taken.
    pub closing: CancellationToken,
    /// The calls on other hosts than ours, which drains whole connections.
    pub calls: TaskTracker,
}
