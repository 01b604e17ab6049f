//! The fewest moves of a knight, or any leaper, on a board with blocked squares.

#![allow(missing_docs, clippy::must_use_candidate, clippy::missing_errors_doc)]

mod bfs;
mod board;
mod cache;
mod engine;
mod knight_table;
mod memory;
mod task;
#[cfg(test)]
mod tests;

/// What `knight-server` needs to run searches on its own threads and within its own memory budget.
/// It is not part of this crate's API, and any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        board::{
            BadCase, BoardRules, BoardSize, Case, CaseEnd, Leaper, MAX_ROUTE_MOVES, MAX_SIDE,
            Moves, Obstacles, Query, SearchResult, Solution, Square,
        },
        cache::BoardCache,
        engine::{CacheStats, SearchBuffers, SearchEngine, UNREACHABLE},
        memory::MemoryPool,
        task::{Interrupted, Task, Uncancellable},
    };
}
