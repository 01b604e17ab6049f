//! Internal to `knight-client`, which re-exports all of it: depend on that crate instead.
//!
//! This is the client library of the knight service. It batches cases, balances them over replicas,
//! retries what a failure left unanswered, and delivers the answers in order. It knows nothing of
//! files or flags, prints nothing, and holds no solver.
//!
//! # The main types
//!
//! A [`ClientBuilder`] makes a [`Client`], which turns a stream of [`Case`]s into a stream of
//! [`Answer`]s, or ends it with an [`Error`]. The [`batch`] module has the same in bulk. Three
//! private layers do the work, and each imports only from those below it:
//!
//! | Layer | Main types | Job |
//! |---|---|---|
//! | `dispatch/` | `Dispatcher`, `ReorderBuffer`, `Scheduler` | Keeps each batch until its answer is delivered, and chooses the subchannel that it goes to. |
//! | `balance/` | `ReplicaSet`, `Replica`, `Subchannel` | Resolves the address, owns the state of each replica, and retries. |
//! | `transport/` | `Connector`, `Connection`, `Channel` | Makes one gRPC call over HTTP/2 and TLS, or over the user's own channel. |
//!
//! As in gRPC, a *subchannel* is one connection to one replica, which is made again when it breaks.
//! `map.rs` and `health.rs` are the two other RPCs. They have no batches, so they use `balance/`
//! directly.
//!
//! # Invariants
//!
//! - Every case gets exactly one answer, in input order, or the stream ends with an error. A response
//!   that does not fit its request is an error, and is never delivered.
//! - Only a `Replica` changes its connections, latency estimates and backoff. Other code reports
//!   events to it.
//! - Redacting header values from a failure keeps its code and kind, so it never changes a retry.
//! - Memory is reserved for an answer, at the largest size that it can have, before it is asked for.
//!   A batch that does not fit [`ClientBuilder::max_pending_bytes`] is sent only once the output waits
//!   for it.
//! - The `Scheduler` does no I/O and reads no clock, so the simulator in `dispatch/tests.rs` can
//!   test it.
//!
//! # Where to make a change
//!
//! | To change | Edit | Tested in |
//! |---|---|---|
//! | the retry policy: which failures are retried, for how long, and with what backoff | `balance/policy.rs` | that file, `tests/e2e/client/gateways.rs` |
//! | when a call gives up on all its replicas | `balance/retry.rs` | that file, `tests/e2e/client/reconnect.rs` |
//! | what a proxy's HTTP status means | `transport/gateway.rs` | `tests/e2e/client/gateways.rs` |
//! | load balancing and hedging | `dispatch/scheduler.rs`, `balance/latency.rs` | `dispatch/tests.rs` |
//! | the memory bound | `dispatch/reorder_buffer.rs`, `dispatch/wire.rs` | `tests/e2e/client/memory.rs` |
//! | an option | `builder.rs`, `options.rs` | `tests/e2e/client/library.rs` |

mod address;
mod balance;
mod builder;
mod client;
mod dispatch;
mod error;
mod health;
mod map;
mod options;
mod task;
mod transport;
mod types;

// These types of other crates appear in this crate's signatures.
#[doc(no_inline)]
pub use {
    futures_util::Stream,
    http::{self, HeaderName, HeaderValue},
    knight_proto::v1::ErrorCode,
    tonic::{self, Code, Status},
    tonic_health::pb::health_check_response::ServingStatus,
};

pub use self::{
    address::Address,
    builder::ClientBuilder,
    client::Client,
    error::{Error, HandshakeError},
    map::MapRow,
    transport::GrpcChannel,
    types::{Answer, BadCase, Board, Case, Leaper, Square, batch},
};
