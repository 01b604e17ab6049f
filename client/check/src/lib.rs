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
//! | `hint.rs`, `shrink.rs` | Diagnose a failure that does not depend on the input, or else find a smaller failing input. |
//! | `judge.rs` | Turns a run into a [`Verdict`], and reruns a failure to see whether it repeats. |
//! | `process/` | Starts the solution, measures it, and kills it and its children. |
//! | `limits.rs`, `language.rs` | Say how much time and memory a run gets. |
//! | `suite.rs`, [`generate`] | Make the built-in inputs. |
//!
//! Each file imports only from those below it. The last row compiles anywhere, because the `gen`
//! command uses it too. The rest needs Unix.
//!
//! # Invariants
//!
//! - One failed run fails the solution, even if a rerun is right. There are two exceptions: a run that
//!   was too slow only because of start-up time, and a solution that opens the relative path
//!   `dev/stdin`. That path has no leading slash, and works at the judge.
//! - Time limits are in CPU time. The clock ends a run only after ten times the limit, and 5 s.
//! - A [`Hint`] is given only on evidence from a run.
//! - The solution's processes are killed after each run, even on Ctrl-C. Only SIGKILL, or a daemon on a
//!   system other than Linux, leaves one behind. So [`check()`] handles this process's signals and
//!   reaps all its children, and only one check may run at a time.
//!
//! # Adding a language
//!
//! A language is recognised only by the name of its runtime's executable, such as `python3.11`, among
//! the solution's processes. A compiled language such as Go cannot be told from C.
//!
//! The facts about languages are all in `language.rs`:
//!
//! 1. Add a [`Language`] to `WITH_EXTRA_LIMITS`, and its file extension to `INTERPRETERS`.
//! 2. Update the two lists of names that reports print, [`RUNTIMES_WITH_STACK_OPTION`] and
//!    [`LANGUAGES_WITH_UNCONFIRMED_LIMITS`].
//! 3. Add a row to the table in `docs/check.md`, and a solution in `tests/solutions/` for
//!    `tests/interop/solutions.rs` to check.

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
    language::{LANGUAGES_WITH_UNCONFIRMED_LIMITS, Language, RUNTIMES_WITH_STACK_OPTION},
    limits::Limits,
    process::{Exit, PeakMemory, Run, Solution},
};
