//! Why a check could not be finished.

use std::io;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Spawn(String),
    #[error("cannot watch over the program: {0}")]
    Supervise(#[from] io::Error),
    #[error("the deadline has passed")]
    DeadlinePassed,
    #[error(transparent)]
    Oracle(Box<dyn std::error::Error + Send + Sync>),
}
