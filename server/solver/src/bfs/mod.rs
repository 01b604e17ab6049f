//! Breadth-first search on bitboards. From the bottom up:
//!
//! - [`bitboard`] lays a board out as tiles of 8x8 squares, and [`slots`] numbers the open ones.
//! - [`graph`] is a piece on such a board.
//! - [`moves`] moves all the squares of a tile at once.
//! - [`frontier`] expands one level of a search.
//! - [`single_source`] runs one frontier, over the whole board or until it has found some squares.
//! - [`bidirectional`] runs a frontier from each endpoint of a case, and chooses how to prune them.
//! - [`pruning`] drops the parts of a frontier that a short route cannot use.
//! - [`greedy`] is a depth-first shortcut for a knight among few obstacles.
//! - [`route`] turns distances into a route.
//! - [`stored_map`] keeps the result of a single-source search, at two bytes a square.
//! - [`landmarks`] are such maps from chosen squares, which bound the distance between any two.

pub mod bidirectional;
pub mod bitboard;
pub mod frontier;
pub mod graph;
pub mod greedy;
pub mod landmarks;
mod moves;
mod pruning;
pub mod route;
pub mod single_source;
mod slots;
pub mod stored_map;
