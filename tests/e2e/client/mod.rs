//! The client's side of a call: replicas, proxies, lost connections and memory.

mod gateways;
mod library;
mod memory;
mod network;
mod reconnect;
mod replicas;
