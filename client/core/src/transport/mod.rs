//! One gRPC call, over a connection of ours or the user's own channel.
//!
//! A [`Connector`] opens a [`connection`]: a [`socket`], then [`tls`], then HTTP/2. A [`Channel`] makes
//! a call on it, with the messages in gRPC's [`framing`]. [`gateway`] interprets the responses that a
//! proxy writes, and [`keepalive`] finds a server that has frozen.
//!
//! Our connections use h2 directly. tonic's `Channel` connects to only one address of a name, and
//! takes a ping that waits behind an upload for a dead server.

mod channel;
mod connection;
mod connector;
mod framing;
mod gateway;
mod keepalive;
mod pings;
mod response;
mod socket;
mod tls;

pub use self::{
    channel::{Channel, GrpcChannel, Transport},
    connector::Connector,
    gateway::PUSHBACK,
};
