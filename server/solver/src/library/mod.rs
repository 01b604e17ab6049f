//! The public API: a thin, synchronous layer over the engine.

mod board;
mod distance_map;
mod error;
mod solver;

pub use self::{board::Board, distance_map::DistanceMap, error::Error, solver::Solver};

/// The most squares of a board that has to be searched: 8192x8192.
///
/// A knight's counts and routes on an open board need no search if both sides are at least 5, so
/// such a board may be larger.
pub const MAX_SEARCH_AREA: u32 = 1 << 26;
