//! What an operator and standard tools see of a server.

mod capacity;
mod ecosystem;
mod logs;
