//! The replicas that a client can call, and what it does when one fails.
//!
//! A [`ReplicaSet`] resolves the address into replicas. Each [`replica`] has one [`Subchannel`] for
//! each of the client's streams. The [`retry`] loop attempts an operation on the subchannels until it
//! is done, as the [`policy`] allows.

mod latency;
pub mod policy;
mod replica;
mod replica_set;
pub mod retry;

#[cfg(test)]
pub use self::replica::{Replica, Target};
pub use self::{
    latency::Sample,
    replica::{Subchannel, SubchannelId},
    replica_set::ReplicaSet,
};
