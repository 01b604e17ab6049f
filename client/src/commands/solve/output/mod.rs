//! The output formats.

pub mod append;
pub mod json;
