//! From a request to its response: over a connection of ours, or the caller's own channel.
//!
//! Our connections use h2 directly. tonic's `Channel` connects to only one address of a name, and
//! takes a ping that waits behind an upload for a dead server.

mod channel;
mod connection;
mod gateway;
mod gzip;
mod handshake;
mod keepalive;
mod socket;
mod tls;

pub use self::{
    channel::{Carrier, Channel, GrpcChannel},
    handshake::{Dialer, HandshakeError},
};
