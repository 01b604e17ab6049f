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
//!   value that it pays for, and dropping it releases the bytes.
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
//! - A call has ended when its status has been sent, or its stream reset. Only then do the log and
//!   the metrics report it, so they never show `OK` for a response that was cut short.
//! - Memory that a caller can make grow is covered by a [`Reservation`] or by HTTP/2 flow control.
//! - A call that is over a limit is rejected at once rather than queued, so that its caller can try
//!   another replica.
//! - When a limit is reached, caches are reclaimed first, and then stalled calls are evicted. A call
//!   that is making progress is never evicted, and no call frees another's memory: it asks.
//!
//! # Adding a limit
//!
//! Give it a field in [`Config`] (`config.rs`), and a variant of `Rejection` (`call/rejection.rs`),
//! which sets its status, message and metric label. Enforce it in `CallHandler::admit`
//! (`call/lifecycle.rs`), where the caller's `Peer` is known, usually with a `ConcurrencyLimit`
//! (`limits/permits.rs`). Messages name each limit by the flag that sets it in the program.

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
    limits::{Account, Budget, Priority, Reclaimable, Registration, Reservation, Reserved},
    metrics::{LATENCY_BUCKETS, Metrics},
    server::Server,
};
