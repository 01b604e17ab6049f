//! `knight-client` as people type it: its input, its output and its subcommands.

mod advice;
mod append;
mod board_files;
mod check;
mod check_limits;
mod overwriting;
mod pictures;
mod solve;
mod tables;
mod variables;
