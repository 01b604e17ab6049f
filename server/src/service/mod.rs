//! `knight.v1.KnightService`.
//!
//! Every method in [`rpcs`] takes the same path. [`request`] validates the message, [`dispatch`]
//! answers by a look-up or by a search in the pool, and [`response`] turns the result back into a
//! message. [`solve_stream`] does that for each request of a stream, and keeps the responses in
//! order. [`board`] keeps the solver's cache from one request to the next. [`cost`] works out how
//! much memory an answer takes, and [`job_memory`] reserves it from a worker. The [`engine`] is what
//! all calls share.

mod board;
mod cost;
mod dispatch;
mod engine;
mod job_memory;
mod request;
mod response;
mod rpcs;
mod solve_stream;

pub use self::{engine::Engine, request::REJECTION_REASONS, rpcs::KnightRpcs};
