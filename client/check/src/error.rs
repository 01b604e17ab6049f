//! Why a check could not be finished. A solution that fails is a verdict, and not an error.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

/// Why there is no verdict.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The solution could not be started. The message has advice, where there is any.
    #[error("{0}")]
    Spawn(String),
    /// A system call for starting, measuring or stopping the solution failed.
    #[error("cannot watch over the program: {0}")]
    Supervise(#[from] io::Error),
    /// [`Solution::deadline`](crate::Solution::deadline) has passed.
    #[error("the deadline has passed")]
    DeadlinePassed,
    /// The [`Oracle`](crate::Oracle) failed.
    #[error(transparent)]
    Oracle(Box<dyn std::error::Error + Send + Sync>),
}
