//! The knight gRPC service, to mount in your own tonic server or to run on a port by itself.
//!
//! ```no_run
//! use knight_server::{Server, Settings};
//!
//! # async fn mount(socket: std::net::SocketAddr) -> Result<(), Box<dyn std::error::Error>> {
//! # let own = tonic_health::server::health_reporter().1;
//! let knight = Server::new(&Settings::default()).await?;
//! tonic::transport::Server::builder()
//!     .add_service(own)
//!     .add_service(knight.service())
//!     .serve(socket)
//!     .await?;
//! # Ok(())
//! # }
//! ```
//!
//! ```
//! use knight_server::{Server, Settings};
//! use tokio::net::TcpListener;
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let listener = TcpListener::bind("127.0.0.1:0").await?;
//! # let shutdown = async {};
//! Server::new(&Settings::default()).await?.serve(listener, shutdown).await;
//! # Ok(())
//! # }
//! ```
//!
//! # The main types
//!
//! A [`Server`] is made from [`Settings`], and owns the threads that search. It serves a listener
//! itself, or gives you a [`MountableService`] for your own tonic server.
//!
//! # How the code fits together
//!
//! This crate is the service and nothing else. Two others do the rest: `knight-solver` finds the
//! answers, and `knight-server-runtime` handles connections, deadlines and limits.
//!
//! ```text
//! service/rpcs.rs -> service/request.rs -> service/handler.rs ------> service/response.rs
//! the four RPCs      validation            a solver from boards/,     back to a message
//!                                          a look-up or a job in pool/
//! ```
//!
//! | Path | Its job |
//! |---|---|
//! | `service/` | the RPCs, from a request message to a response message |
//! | `boards/` | the cache of solvers that all calls share, and boards' ids |
//! | `pool/` | the threads that search, shared fairly between connections |
//! | `server.rs`, `mountable.rs` | the public API, which hands the service to the runtime |
//! | `settings.rs`, `metrics.rs` | what an operator sets, and what an operator sees |
//! | `bin/knight-server/` | the program: flags, logs, signals and sockets |
//!
//! To add an RPC:
//!
//! 1. Declare it in `proto/knight/v1/knight.proto`.
//! 2. Run `cargo run -p knight-generator --features compiler`.
//! 3. Implement it in `service/rpcs.rs`, where `solve_one` is the shortest model. That takes a function
//!    in `request.rs` and a method in `handler.rs`, which must reserve the answer's memory (`memory.rs`).
//!
//! The runtime finds the method in the descriptors, and gives it deadlines, admission and metrics.
//!
//! To add a limit on calls or connections, start at the front page of `knight-server-runtime`
//! (`runtime/src/lib.rs`), and give it a flag in `settings.rs`.
//!
//! # Invariants
//!
//! - Messages become validated types in `service/request.rs`, and nowhere else.
//! - Every search runs in the pool. The async threads do only work in proportion to a message, and
//!   evict from the cache.
//! - No call waits for a map to be built, and nothing that the cache drops can break a call.
//! - A stream's responses are in the order of its requests.
//! - All that is kept from one call to the next is a cache, so any replica can answer any request that
//!   has its board in full.
//!
//! # Features
//!
//! The default feature, `cli`, adds the `knight-server` program and makes [`Settings`] into flags
//! for `clap`. A program that only mounts the service builds less with `default-features = false`.

mod boards;
mod error;
mod metrics;
mod mountable;
mod pool;
mod server;
mod service;
mod settings;
#[cfg(test)]
mod tests;

pub use bytesize::ByteSize;
#[cfg(unix)]
pub use tokio::net::UnixListener;
pub use tokio::{io::DuplexStream, net::TcpListener};
pub use tonic::{self, codegen::http};

pub use self::{
    error::Error,
    mountable::MountableService,
    server::Server,
    settings::{Settings, SolverMode},
};
