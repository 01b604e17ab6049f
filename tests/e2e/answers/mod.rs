//! The answers are right, and cost the work that they should, whoever else is calling.

mod board_cache;
mod board_ids;
mod boards;
mod contention;
mod open_boards;
mod sharing;
