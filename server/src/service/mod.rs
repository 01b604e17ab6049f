//! `knight.v1.KnightService`.
//!
//! Every method in [`rpcs`] takes the same path. [`request`] validates the message, [`dispatch`]
//! answers by a look-up or by a search in the pool, and [`response`] turns the result back into a
//! message. [`solve_stream`] does that for each request of a stream, and keeps the responses in
//! order. [`board`] keeps the solver's cache from one request to the next, and [`cost`] works out
//! how much memory to reserve.

mod board;
mod cost;
mod dispatch;
mod request;
mod response;
mod rpcs;
mod solve_stream;

pub use self::{dispatch::Engine, request::REJECTION_REASONS, rpcs::KnightRpcs};
