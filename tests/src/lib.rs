//! What the end-to-end tests and the benchmarks share.

pub mod api;
mod binaries;
mod client;
pub mod frames;
pub mod manual;
mod network;
mod patience;
mod server;
mod terminal;

pub use knight_oracle::{layouts, oracle};

pub use self::{
    binaries::{binary, command, released, repository},
    client::{Client, Finished, client, flags, generated},
    network::{ClosedPort, Relay},
    patience::{PATIENCE, patiently, wait_until},
    server::{Server, http_get},
    terminal::Terminal,
};

#[cfg(doctest)]
#[doc = include_str!("../../docs/api.md")]
struct TheRustExampleCompiles;

#[cfg(doctest)]
#[doc = include_str!("../../docs/solver.md")]
struct TheSolversExampleRuns;

pub const SAMPLE: &str = "3\n8\n0 0\n7 0\n100\n0 0\n30 50\n10\n1 1\n1 1\n";
pub const SAMPLE_ANSWERS: &str = "5\n28\n0\n";

/// The client's flag for a window that a test can get past quickly.
pub const SMALL_WINDOW: &str = "--max-pending=1MiB";

/// More cases than the client then has on their way, with room for those in its pipes.
pub const OVER_A_WINDOW: usize = 150_000;
