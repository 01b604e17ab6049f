//! The fewest moves of a knight, or any other leaper, on a board with blocked squares.
//!
//! This is the search engine of the knight service, as a synchronous library. It starts no threads
//! and does no I/O.
//!
//! ```
//! use knight_solver::{Board, Leaper, Solver, Square};
//!
//! let board = Board::with_blocked(8, 8, [(2, 1), (3, 3)])?;
//! let mut solver = Solver::new(&board, Leaper::KNIGHT);
//!
//! // A count is `None` if the target cannot be reached.
//! assert_eq!(solver.distance((0, 0), (7, 0))?, Some(5));
//!
//! // A route includes its start and its target.
//! let route = solver.route((0, 0), (2, 4))?;
//! assert_eq!(route, Some([(0, 0), (1, 2), (2, 4)].map(Square::from).to_vec()));
//!
//! // A distance map has the count for every target.
//! let map = solver.distance_map((0, 0))?;
//! assert_eq!(map.get((7, 0)), Some(5));
//!
//! // A batch shares its searches, and a bad case spoils only its own answer.
//! let counts = solver.distances([((0, 0), (1, 2)), ((0, 0), (3, 3))]);
//! assert_eq!(counts[0], Ok(Some(1)));
//! assert_eq!(counts[1].unwrap_err().to_string(), "the square (3, 3) is blocked");
//! # Ok::<(), knight_solver::Error>(())
//! ```
//!
//! # The main types
//!
//! A [`Board`] is a size and its blocked squares, and a [`Leaper`] is a piece. A [`Solver`] answers
//! questions about one piece on one board. Keep it for as long as you have such questions: it
//! caches the distance maps that pay for themselves, so later answers come faster. For several
//! threads, make a solver on each from the same board.
//!
//! # Invariants
//!
//! - Every count is exact, and every route is a shortest one.
//! - The cache changes only the speed. A case gets the same route whatever was asked before it.
//! - The cache never costs much more time than it could save, and stays within its memory limit.
//! - Bad input is an [`Error`], never a panic.
//!
//! # Inside
//!
//! A case goes from `library/solver.rs`, or from the server, to `engine.rs`, which tries the ways
//! to answer it from the cheapest to the most expensive. Start reading there.
//!
//! A board is cut into *tiles* of 8x8 squares, each one `u64`. It is tiled twice, in two *grids*
//! that are offset by half a tile, and every move goes from one grid to the other. A tile's *slot*
//! is its index in a distance map. *Work* is the unit of cost: the number of tiles that a search
//! expands.
//!
//! | To change | Read |
//! |---|---|
//! | how a search is pruned | `bfs/pruning.rs`, then `narrow_bounds` in `bfs/bidirectional.rs` |
//! | the bounds that landmarks give to pruning | `cache/bounds.rs` |
//! | the inner loop of the search | `bfs/frontier.rs`, on the tiles of `bfs/bitboard.rs` |
//! | the pieces | `board/piece.rs`, which lists all that the engine assumes of one |
//! | which distance maps are built | `cache/admission.rs` |
//! | which maps are evicted, and who waits for memory | `cache/lru.rs` |
//! | a knight's counts on an open board | `knight_table.rs` |
//! | how the server schedules a search and lends it memory | `task.rs` and `memory.rs` |

#![expect(
    clippy::must_use_candidate,
    clippy::missing_errors_doc,
    reason = "they would apply to the hidden module, which is not API"
)]

mod bfs;
mod board;
mod cache;
mod engine;
mod knight_table;
mod library;
mod memory;
mod task;
#[cfg(test)]
mod tests;

pub use self::{
    board::{Leaper, MAX_ROUTE_MOVES, MAX_SIDE, Square},
    library::{Board, DistanceMap, Error, MAX_SEARCH_AREA, Solver},
};

/// What `knight-server` needs to run searches on its own threads and within its own memory budget.
/// It is not part of this crate's API, and any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        board::{
            BadCase, Batch, BoardRules, BoardSize, Case, CaseEnd, Leaper, MAX_ROUTE_MOVES,
            MAX_SIDE, Moves, Obstacles, Query, SearchResult, Solution, Square,
        },
        cache::BoardCache,
        engine::{CacheStats, SearchBuffers, SearchEngine, UNREACHABLE},
        memory::{MemoryPool, Priority},
        task::{Interrupted, Task, Uncancellable},
    };
}
