//! **Internal:** this crate has no stable API, and any release may change it.
//!
//! Serves a gRPC service within limits on memory, calls, connections and time. It is handed a
//! tonic service, and adds what a production server needs around one: deadlines that cover a whole
//! stream, backpressure, load shedding, TLS, health checks, reflection, metrics and graceful
//! shutdown. It knows nothing of the service's messages.
//!
//! # The main types
//!
//! - A [`Server`] is made from a [`Config`], [`Metrics`] and a [`ServiceSpec`]. It either serves a
//!   listener with its own HTTP/2 host, or is mounted in another host as a [`TowerService`].
//! - A [`Call`] is one RPC. A handler finds it in the request's extensions, and uses it to reserve
//!   memory. A handler learns of a cancel by being dropped.
//! - A [`Reservation`] is some bytes of the server's memory [`Budget`]. It is stored beside the
//!   value that it pays for, and dropping it releases the bytes. The service may keep one
//!   [`Reclaimable`] cache in the budget, which gives way to calls.
//!
//! # How a call is served
//!
//! ```text
//! host/ ----------> call/lifecycle.rs --> call/request_body.rs ----> services/
//! socket, TLS,      admission, deadline,  whole, reserved messages   the service,
//! HTTP/2 stream     eviction, status <--- call/response_sender.rs <- health, reflection
//! ```
//!
//! Each folder imports only from those listed after it:
//!
//! | Folder | Its job |
//! |---|---|
//! | `host/` | connections, TLS and HTTP/2, or the adapter for another host |
//! | `services/` | routing to the service, to health checks and to reflection |
//! | `call/` | the life of a call, from its admission to its status and its line in the log |
//! | `grpc/` | gRPC's headers, message framing and compression |
//! | `metrics/` | the Prometheus registry |
//! | `limits/` | the memory budget, concurrency permits and eviction |
//!
//! # Invariants
//!
//! - One future owns a call's work, and drops it at a cancel, a deadline or an eviction.
//! - A call has ended once the host has taken all its responses and its status is queued, or once its
//!   stream is reset. Only then do the log and the metrics report it, so they never show `OK` for a
//!   response that was cut short.
//! - Every buffered request and response is covered by a [`Reservation`] or by HTTP/2 flow control. A
//!   message that is being decoded is not, nor are the buffers of the service's own threads.
//! - A panic in the service ends its call with `INTERNAL`, and no other call on the connection.
//! - A call that is over a limit is rejected rather than queued, so that its caller can try another
//!   replica. It waits only for memory or a permit that is being freed for it, and for half a second
//!   at most each time that it asks.
//! - When a limit is reached, the service's cache is reclaimed first, and then stalled calls are
//!   evicted. A call counts as stalled until it is seen to move again. An evicted call is woken, and
//!   frees its own memory.
//!
//! # Adding a limit
//!
//! 1. Give it a field in [`Config`] (`config.rs`).
//! 2. Give it a variant of `Rejection` and an entry in `REASONS` (`call/rejection.rs`). They set its
//!    status code, its label in the metrics, and its text, which names the program's flag.
//! 3. Enforce it in `CallHandler::admit` (`call/lifecycle.rs`), usually with a `ConcurrencyLimit`
//!    (`limits/permits.rs`). Health checks should stay exempt.
//!
//! A [`Call`] holds one permit, which is released when the call ends or is evicted. For a second
//! limit on calls, make that a list (`call/state.rs`). A call's `Peer` identifies its connection, so
//! a limit for each caller would group peers by IP address, or have `host/` pass on a TLS identity.
//!
//! # Terms
//!
//! A *call* is one RPC, and a *stream* is the HTTP/2 stream that carries it. A *host* is the HTTP/2
//! server that accepts streams. A *stalled* call is one whose caller has sent or taken less than a
//! chunk of a message in a second. The metrics use other words: a rejection is a `refusal` there, an
//! evicted call is `stuck`, and the memory budget is the `work_budget`.

mod call;
mod config;
mod error;
mod grpc;
mod host;
mod limits;
mod metrics;
mod server;
mod services;
mod shutdown;
#[cfg(test)]
mod tests;

pub use self::{
    call::Call,
    config::{Config, ServiceSpec, TlsFiles},
    error::Error,
    host::TowerService,
    limits::{Account, Budget, Priority, Reclaimable, Reservation, Reserved},
    metrics::{LATENCY_BUCKETS, Metrics},
    server::Server,
};
