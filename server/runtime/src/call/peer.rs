//! The other end of a connection.

use std::{
    fmt::{self, Display},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    net::SocketAddr,
};

#[derive(Clone, Copy, Hash)]
pub enum Peer {
    Tcp(SocketAddr),
    /// A peer with no address: the kind of its connection, and a number that is unique to it.
    Local(&'static str, u64),
}

impl Peer {
    /// A number that is the same for all the calls of one connection.
    pub fn connection_id(self) -> u64 {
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
