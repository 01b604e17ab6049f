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
//! A request passes through these private modules in order, and each imports only later ones:
//!
//! - `transport`: sockets, TLS and HTTP/2, unless another host does that
//! - `middleware`: the life of a call, from its admission to its status
//! - `service`: validation, look-up or search, and answers in order
//! - `call`: what a call holds, and how it ends
//! - `pool`: the threads that search
//! - `budget`: the memory and places that all of them share
//!
//! The default feature, `cli`, adds the `knight-server` program and makes [`Settings`] into flags
//! for `clap`. A program that only mounts the service builds less with `default-features = false`.

mod admin;
mod budget;
mod call;
mod error;
mod listener;
mod metrics;
mod middleware;
mod pool;
mod server;
mod service;
mod settings;
mod shutdown;
#[cfg(test)]
mod tests;
mod transport;

pub use bytesize::ByteSize;
#[cfg(unix)]
pub use tokio::net::UnixListener;
pub use tokio::{io::DuplexStream, net::TcpListener};
pub use tonic::{self, codegen::http};

pub use self::{
    error::Error,
    middleware::MountableService,
    server::Server,
    settings::{Settings, SolverMode},
};
