//! The two ways in which calls arrive: through our own HTTP/2 host, or through another host.
//!
//! Our own host stands in for `tonic::transport::Server`, which has no limit on connections,
//! handshakes or idle time, drops a caller that sends small frames faster than they are read, spins
//! when file descriptors run out, and waits for ever at shutdown. A socket passes from [`listener`]
//! to [`connection`], which runs [`tls`] and then [`http2`] on it.
//!
//! [`tower`] is the adapter for another host, and [`admin`] serves metrics in plain HTTP.

mod activity;
pub mod admin;
mod connection;
mod http2;
pub mod listener;
mod tls;
mod tower;

pub use self::{connection::Connections, listener::Listener, tls::Tls, tower::TowerService};
