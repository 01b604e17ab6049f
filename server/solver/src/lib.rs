//! The fewest moves of a knight, or any other leaper, on a board with blocked squares.
//!
//! This is the search engine of the knight service, as a synchronous library. It starts no threads
//! and does no I/O.
//!
//! ```
//! use knight_solver::{Board, Leaper, Solver, Square};
//!
//! let board = Board::with_blocked(8, 8, [(2, 1), (3, 3)])?;
//! let solver = Solver::new(&board, Leaper::KNIGHT);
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
//! A game can also change the board in place, and ask about the squares near a piece. Each of these
//! calls costs what it explores, whatever the size of the board.
//!
//! ```
//! use knight_solver::{Board, Leaper, Solver, Square};
//!
//! let mut solver = Solver::new(&Board::open(1000, 1000)?, Leaper::KNIGHT);
//! solver.block((2, 1))?;
//! assert!(solver.legal_moves((0, 0)).eq([Square { x: 1, y: 2 }]));
//! assert_eq!(solver.reachable_within((0, 0), 2)?.len(), 7);
//!
//! let (prize, route) = solver.nearest((0, 0), [(900, 900), (2, 4)])?.unwrap();
//! assert_eq!((prize, route.len()), (Square { x: 2, y: 4 }, 3));
//! # Ok::<(), knight_solver::Error>(())
//! ```
//!
//! # The main types
//!
//! A [`Board`] is a size and its blocked squares, and a [`Leaper`] is a piece. A [`Solver`] answers
//! questions about one piece on one board. Keep it for as long as you have such questions: it
//! caches whatever pays for itself, so later answers come faster. On a busy board that ends in a
//! *distance index*, which gives any count with no search, and which [`Solver::build_index`] builds
//! at once. Threads may share one solver, and with it the cache.
//!
//! # Invariants
//!
//! - Every count is exact, and every route is a shortest one.
//! - The cache changes only the speed. A case gets the same route whatever was asked before it.
//! - The cache stays within its memory limit. Unless asked to, it builds nothing that costs much more
//!   than the searches that it has seen, or that are left in their batch.
//! - No question waits for anything that another thread is building for the cache.
//! - Bad input is an [`Error`], never a panic.
//!
//! # Inside
//!
//! Start at `solver.rs`. `look_up.rs` decides whether a case needs a search, and `search.rs` tries
//! the ways to search, from the cheapest to the most expensive. `bfs/` has the searches and `index/`
//! the distance index. Neither knows of the other, or of `cache/`, which decides what to keep.
//!
//! A board is cut into *tiles* of 8x8 squares, each one `u64`. It is tiled twice, in two *grids*
//! that are offset by half a tile, and every move goes from one grid to the other. A tile's *slot*
//! is its index in a distance map. *Work* is the unit of cost: the number of tiles that a search
//! expands.
//!
//! | To change | Read |
//! |---|---|
//! | how a search is pruned | `bfs/pruning.rs`, then `narrow_bounds` in `bfs/bidirectional.rs` |
//! | the bounds that landmarks give to pruning | `bfs/landmarks/bounds.rs` |
//! | the inner loop of the search | `bfs/frontier.rs`, on the tiles of `bfs/bitboard.rs` |
//! | the pieces | `board/piece.rs`, which lists all that the engine assumes of one |
//! | the distance index | `index/mod.rs` |
//! | when maps, landmarks and the index are built | `cache/admission.rs` |
//! | what is cached, and what is evicted | `cache/mod.rs` |
//! | which cases of a batch share a search | `batch.rs` |
//! | the questions that games ask | `nearby.rs` |
//! | a knight's counts on an open board | `knight_table.rs` |
//! | how the server schedules a search and lends it memory | the `pooled` module below |

mod batch;
mod bfs;
mod board;
mod cache;
mod cancel;
mod distance_map;
mod error;
mod index;
mod knight_table;
mod look_up;
mod memory;
mod nearby;
mod search;
mod solver;
#[cfg(test)]
mod tests;

pub use self::{
    board::{Board, Leaper, MAX_ROUTE_MOVES, MAX_SEARCH_AREA, MAX_SIDE, Square},
    distance_map::DistanceMap,
    error::Error,
    solver::Solver,
};

/// What `knight-server` needs in order to use a [`Solver`] from its own pool of threads, and within
/// its own memory budget. Like the solver's hidden methods, this is not part of the crate's API, and
/// any release may change it.
#[doc(hidden)]
pub mod pooled {
    pub use crate::{
        batch::Batch,
        look_up::Options,
        memory::Memory,
        search::{Search, Workspace},
    };
}
