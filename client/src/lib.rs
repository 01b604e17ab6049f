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

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod draw;

#[doc(inline)]
pub use knight_client_core::*;

#[cfg(feature = "cli")]
pub use self::commands::run;
