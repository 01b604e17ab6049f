//! The client of the knight service, which finds a knight's fewest moves.
//!
//! A [`Client`] batches cases, keeps their answers in order, spreads them over replicas, and sends
//! again what a lost connection left unanswered.
//!
//! ```no_run
//! use std::pin::pin;
//!
//! use futures_util::{StreamExt, stream};
//! use knight_client::{Case, Client};
//!
//! # async fn ask(address: String) -> Result<(), knight_client::Error> {
//! let client = Client::connect(&address).await?;
//! let cases = stream::iter([Case::new(100, (0, 0), (30, 50))]);
//! let mut answers = pin!(client.solve(cases));
//! while let Some(answer) = answers.next().await {
//!     assert_eq!(answer?.moves(), Some(28));
//! }
//! # Ok(())
//! # }
//! ```
//!
//! The default feature, `cli`, adds the `knight-client` command. A program that only calls the
//! service builds far less with `default-features = false`.
//!
//! # Reading the source
//!
//! This crate holds only the command. `commands/` has one module for each subcommand, with its flags,
//! output and exit codes, and `draw/` has the pictures. Three internal crates do the rest, and each
//! has a front page like this one:
//!
//! | Folder | Crate | Job |
//! |---|---|---|
//! | `client/core` | `knight-client-core` | The library, all of which is re-exported here: batching, load balancing, retries and transport. |
//! | `client/input` | `knight-input` | Reads cases and boards from text. |
//! | `client/check` | `knight-check` | Runs a solution, gives its verdict, and shrinks a failing input. |
//!
//! The command can use only the library's public API. It alone reads flags and `KNIGHT_`
//! variables, prints, and chooses the exit code.
//!
//! - To add an output format, start at `commands/solve/output/`. Each format is one type there that
//!   implements `OutputFormat`, and `commands/solve/args.rs` has the flags that choose one.
//! - To change the retry policy, start at `client/core/src/balance/policy.rs`. Its flags are in
//!   `commands/flags/connection.rs`.
//! - To add a language to `check`, start at `client/check/src/language.rs`.

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod draw;

#[doc(inline)]
pub use knight_client_core::*;

#[cfg(feature = "cli")]
pub use self::commands::run;
