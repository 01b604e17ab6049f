//! The questions and answers of the public API, as plain values.

mod answer;
pub mod batch;
mod board;
mod case;
mod learnt_id;

pub use self::{
    answer::{Answer, BadCase},
    board::{Board, Leaper, Square},
    case::{Case, into_batches},
};
