//! The default host: from a socket to calls. It knows nothing of knights.
//!
//! This stands in for `tonic::transport::Server`, which has no limit on connections, handshakes or
//! idle time, drops a caller that sends small frames faster than it reads, spins when descriptors
//! run out, and waits for ever at shutdown.

mod activity;
mod connection;
mod heartbeat;
mod http2;
mod inbox;
mod rationed;
mod respond;
mod tls;
mod window;

pub use self::{connection::Connections, tls::Tls};
