//! What a search is asked: boards, pieces and cases.

mod batch;
mod case;
mod geometry;
mod piece;
mod rules;

pub use self::{
    batch::{Batch, Query},
    case::{BadCase, Case, CaseEnd, Moves, Route, SearchResult, Solution},
    geometry::{BoardSize, Square},
    piece::Leaper,
    rules::{BoardRules, Obstacles},
};

/// The longest side of a board.
pub const MAX_SIDE: i32 = 1_000_000_000;

/// The most moves in a route.
pub const MAX_ROUTE_MOVES: u32 = 100_000;
