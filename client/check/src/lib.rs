//! Internal to `knight-client`: its API may change in any release.
//!
//! Runs a solution, gives its verdict, and shrinks an input that it fails on.

#![allow(missing_docs, clippy::missing_errors_doc, clippy::must_use_candidate)]

mod case;
mod error;
pub mod generate;
#[cfg(unix)]
pub mod judge;
#[cfg(unix)]
pub mod language;
#[cfg(unix)]
pub mod limits;
#[cfg(unix)]
pub mod process;
#[cfg(unix)]
pub mod shrink;
pub mod suite;

pub use self::{
    case::{Case, Square},
    error::Error,
};
