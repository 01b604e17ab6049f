//! Internal to `knight-client`: its API may change in any release.
//!
//! This crate judges a solution to Baekjoon 7562. It runs the solution as a child process within
//! the judge's limits, gives a verdict, and shrinks an input that the solution fails on. It knows
//! nothing of flags or gRPC, and prints nothing.
//!
//! # The main types
//!
//! [`check()`] takes a [`Solution`], some [`TestInput`]s such as [`built_in_inputs`], and an [`Oracle`]
//! that gives the right answers. It returns an [`Outcome`], which has a [`Trial`] for each input that
//! passed, and perhaps a [`Failure`]. The command makes its report from that.
//!
//! | File | Job |
//! |---|---|
//! | `check.rs` | Tries each input in turn, and stops at the first failure. |
//! | `hint.rs`, `shrink.rs` | Look for a cause that is not in the cases, or else for a smaller failing input. |
//! | `judge.rs` | Turns a run into a [`Verdict`], and reruns a failure that may be our doing. |
//! | `process/` | Starts the solution, measures it, and kills it and its children. |
//! | `limits.rs`, `language.rs` | Say how much time and memory a run gets. |
//! | `suite.rs`, [`generate`] | Make the built-in inputs. |
//!
//! Each file imports only from those below it. The last row compiles anywhere, because the `gen`
//! command uses it too. The rest needs Unix.
//!
//! # Invariants
//!
//! - A failure stands. A rerun excuses only start-up time and a missing `dev/stdin`.
//! - Time limits are in CPU time, so a busy machine changes no verdict.
//! - A [`Hint`] is given only on evidence from a run.
//! - No process of the solution outlives its run, even after Ctrl-C. To ensure that, [`check()`] handles
//!   this process's signals and reaps all its children, so only one check may run at a time.
//!
//! # Adding a language
//!
//! All that depends on the language is in `language.rs`. Add a [`Language`] to `SLOWER` there, and its
//! file extension to `INTERPRETERS` or `COMPILED`. Then add a row to the table in `docs/check.md`, and
//! a solution in `tests/solutions/` for `tests/interop/solutions.rs` to check.

mod case;
#[cfg(unix)]
mod check;
#[cfg(unix)]
mod error;
pub mod generate;
#[cfg(unix)]
mod hint;
#[cfg(unix)]
mod judge;
#[cfg(unix)]
mod language;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod process;
#[cfg(unix)]
mod shrink;
mod suite;

pub use self::{
    case::{Case, Square},
    suite::{TestInput, built_in_inputs},
};
#[cfg(unix)]
pub use self::{
    check::{Failure, Outcome, Step, check},
    error::Error,
    hint::Hint,
    judge::{Oracle, Trial, Verdict},
    language::Language,
    limits::Limits,
    process::{Exit, PeakMemory, Run, Solution},
};
