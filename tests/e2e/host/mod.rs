//! The server's own host: connections, TLS, flow control, memory and shutdown.

mod backpressure;
mod certificates;
mod connection_age;
mod endings;
mod memory;
mod shutdown;
mod tls;
mod transport;
mod window;
