//! Internal to `knight-client`, which re-exports all of it: depend on that crate instead.
//!
//! The library. It knows nothing of flags, prints nothing and never exits. The command line sees no
//! more of it than any other program does.
//!
//! A [`Client`] has a link to each replica, which all its calls share. Connecting, a map and
//! a stream of batches are jobs, and `retry` has the links try each until it is done.

mod address;
mod answer;
pub mod batch;
mod board;
mod builder;
mod case;
mod error;
mod handle;
mod health;
mod link;
mod links;
mod map;
mod options;
mod pace;
mod retry;
mod stream;
mod transport;

// The other crates' types that this one's signatures name.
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
    answer::{Answer, BadCase},
    board::{Board, Leaper, Square},
    builder::ClientBuilder,
    case::Case,
    error::Error,
    handle::Client,
    map::MapRow,
    transport::{GrpcChannel, HandshakeError},
};
