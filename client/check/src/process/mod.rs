//! Runs a solution as a child process, within its limits.
//!
//! The [`Runner`] has the [`launcher`] start the solution, with files for its standard [`streams`]
//! and perhaps in a [`symlink_farm`] of the working folder. It then polls the [`meter`], and kills the
//! whole process [`tree`] when a limit is passed. [`interrupts`] are deferred until that is done.

mod interrupts;
mod launcher;
mod meter;
mod runner;
mod streams;
mod symlink_farm;
mod tree;

pub use self::{
    meter::PeakMemory,
    runner::{Exit, Run, Runner, Solution},
    symlink_farm::{RELATIVE_STDIN, SymlinkFarm},
};
