//! The other end of a connection.

use std::{
    fmt::{self, Display},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    net::SocketAddr,
};

#[derive(Clone, Copy, Hash)]
pub enum Peer {
    Tcp(SocketAddr),
    /// One with no address: its kind, and a number that tells it from the others.
    Local(&'static str, u64),
}

impl Peer {
    /// The same for the calls of one connection.
    pub fn connection(self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }
}

impl Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Local(kind, _) => f.write_str(kind),
        }
    }
}
