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
//! | how titles, a count and a header are told apart | `sniff/mod.rs`, which has the five rules |
//! | the names that a column may have | `sniff/names.rs` |
//! | how a row becomes a case | `table/` |
//! | judge input or pairs | `judge.rs` and `pairs.rs`, which both try `fast_path.rs` first |
//! | board files | `board/` |
//! | encodings, line ends, separators and comments | `lines.rs` and `lexer.rs` |
//!
//! # Invariants
//!
//! - The layout is decided once. No parser changes its mind after the first case.
//! - No row of a table vanishes: it is a case, a bad row, or the subject of a note. Only blank
//!   lines, one horizontal rule under the header and empty rows at the end pass in silence.
//! - A guess is never silent. If text can be read in two ways, a note says which was taken, or the
//!   row is bad.
//! - A case is delivered as soon as its text has arrived, and the cases do not depend on where one
//!   read ends and the next begins.
//! - Reading cases takes constant memory, and no input causes a panic.
//! - The crate prints nothing, reads no environment variable, and blocks only on its source.

pub mod board;
mod chunk;
mod collector;
mod error;
mod fast_path;
mod judge;
mod lexer;
mod lines;
pub mod notation;
mod options;
mod pairs;
mod reader;
mod scan;
mod sniff;
mod source;
mod squares;
mod table;
#[cfg(test)]
mod tests;
pub mod wording;

pub use self::{
    chunk::{BadRow, Chunk, Slot, SlotKind, TableText},
    error::InputError,
    options::{BoardChoice, ColumnChoice, ColumnMap, FixedEndpoints, Format, Options},
    reader::{Parts, Reader},
    sniff::Advice,
    source::Source,
    squares::square,
};
