//! Reads knight cases and boards from text, as people save and type them.
//!
//! This crate is internal to `knight-client`, and its API may change in any release.
//!
//! # Main types
//!
//! A [`Source`] is a file or standard input. [`Reader::open`] reads its first lines and decides,
//! with the help of the [`Options`], whether they begin judge input, pairs, a list of squares or a
//! table.
//! [`Reader::read`] then delivers a [`Chunk`] for each read of the source. A chunk holds
//! [`WrittenCase`](notation::WrittenCase)s, the rows that could not be read, and notes for the user.
//! [`board::read`] reads a board file.
//!
//! ```
//! use knight_input::{Options, Reader, Source, notation::Shared};
//!
//! let source = Source::from_reader(&b"id,from,to\n17,a1,h8\n"[..]);
//! let reader = Reader::open(source, &Options::default())?;
//! let mut cases = Vec::new();
//! reader.read(Shared { height: 8, ..Shared::default() }, |chunk| {
//!     cases.extend(chunk.cases);
//!     true
//! })?;
//! assert_eq!((cases[0].start, cases[0].target), ((0, 7).into(), (7, 0).into()));
//! # Ok::<(), knight_input::InputError>(())
//! ```
//!
//! # Where things are
//!
//! | To change | Open |
//! |---|---|
//! | how titles, a count and a header are told apart | `layout/` |
//! | which tables are refused as doubtful | `layout/doubt.rs` |
//! | the names that a column may have | `table/names.rs` |
//! | how a row becomes a case | `table/`, with `record.rs` to split it into cells |
//! | judge input or pairs | `judge.rs` and `pairs.rs`, which both try `fast_path.rs` first |
//! | board files | `board/` |
//! | encodings, line ends, separators and comments | `lines.rs` and `lexer.rs` |
//!
//! # Invariants
//!
//! - The layout is decided once. No parser changes its mind after the first case.
//! - The reader never guesses. Text that could mean two things is an error that names the flag or
//!   the edit which settles it, and a note only names a line that holds no case.
//! - Every row of a table is a case or a bad row, except for those in `table/skipped.rs`.
//! - A case is delivered as soon as its last line has ended, and the cases do not depend on where
//!   one read ends and the next begins.
//! - Reading cases takes constant memory, and no input causes a panic.
//! - The crate prints nothing, reads no environment variable, and blocks only on its source.

#![expect(
    clippy::inline_always,
    reason = "a call for each cell costs a table a quarter of its time"
)]

pub mod board;
mod chunk;
mod collector;
mod digits;
mod error;
mod fast_path;
mod judge;
mod layout;
mod lexer;
mod lines;
pub mod notation;
mod options;
mod pairs;
mod reader;
mod record;
mod source;
mod squares;
mod table;
#[cfg(test)]
mod tests;
pub mod wording;

pub use self::{
    chunk::{BadRow, Chunk, Row, RowKind, Rows},
    error::InputError,
    options::{ColumnMap, Format, Options},
    reader::Reader,
    source::Source,
    squares::square,
};
