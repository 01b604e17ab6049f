//! Runs a solution as a child process, within limits.

mod interrupts;
mod launcher;
pub mod meter;
pub mod mirror;
pub mod runner;
mod streams;
mod tree;
