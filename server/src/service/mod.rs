//! `knight.v1.KnightService`.
//!
//! Every method in [`rpcs`] takes the same three steps. [`request`] validates the message, the
//! call's [`handler`] finds the solver and answers, by a look-up or by a job in the pool, and
//! [`response`] turns the result into a message. [`solve_stream`] does that for each request of a
//! stream, and keeps the responses in order.
//!
//! [`batch`] is the handler's part for batches, and [`rules`] is a request's board and piece once they
//! have been found. [`memory`] reserves what an answer takes. The [`backend`] is what all calls share.

mod backend;
mod batch;
mod handler;
mod memory;
mod request;
mod response;
mod rpcs;
mod rules;
mod solve_stream;

pub use self::{backend::Backend, request::REJECTION_REASONS, rpcs::KnightRpcs};
