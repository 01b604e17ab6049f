//! End-to-end tests of the real binaries, over TCP, grouped by what they test.

mod answers;
mod api;
mod client;
mod command;
mod embedding;
mod host;
mod monitoring;
mod project;

// The host for `api`.
use knight_tests::Server;
const IS_MOUNTED: bool = false;
