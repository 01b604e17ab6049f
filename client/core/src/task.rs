//! Background tasks that end with their owner.

use futures_util::TryFutureExt;
use tokio_util::task::AbortOnDropHandle;

use crate::error::Error;

/// Spawns `work`, so that it goes on while the user is not polling. Dropping the returned future
/// aborts the task, and a panic in the task becomes [`Error::Internal`].
pub fn spawn<T: Send + 'static>(
    work: impl Future<Output = Result<T, Error>> + Send + 'static,
) -> impl Future<Output = Result<T, Error>> {
    let task = AbortOnDropHandle::new(tokio::spawn(work));
    task.unwrap_or_else(|cause| Err(Error::Internal(cause.to_string())))
}
