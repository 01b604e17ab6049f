//! The knight gRPC service, to run on a port or inside another program.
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
//! A request passes through these private modules in order:
//!
//! - `transport`: sockets, TLS and HTTP/2
//! - `call`: admission, deadlines and accounting
//! - `service`: validation, look-up or search, and answers in order
//! - `pool`: the threads that search
//! - `solver`: the search itself

mod call;
mod error;
mod limit;
mod metrics;
mod pool;
mod server;
mod service;
mod settings;
mod solver;
#[cfg(test)]
mod tests;
mod transport;

pub use self::{
    error::Error,
    server::Server,
    settings::{Settings, SolverMode},
};
