//! Breadth-first search on bitboards.

pub mod bidirectional;
pub mod bitboard;
pub mod frontier;
mod moves;
mod pruning;
pub mod route;
pub mod single_source;
