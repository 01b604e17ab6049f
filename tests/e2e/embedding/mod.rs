//! The service in someone else's program.

mod library;
mod minimal;
mod mounted;
