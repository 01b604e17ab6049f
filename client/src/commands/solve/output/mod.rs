//! The output formats of the default command.
//!
//! Each format is one type that implements [`OutputFormat`], in a file of its own. To add a format:
//!
//! 1. Write the type. [`plain`] is the shortest example, and [`json`] shows how to write squares.
//! 2. Add a variant to [`OutputChoice`], and an arm to each of its three methods:
//!    [`OutputChoice::format`] creates the type, [`OutputChoice::writes_table_back`] says whether
//!    it needs the text of the input, and [`OutputChoice::notes`] gives its warnings.
//! 3. Add its flag to `solve/args.rs`, where `Args::output` makes the choice.
//!
//! The printer calls the format in the order of the input, and reports bad cases on standard error
//! itself.

mod append;
mod buffer;
mod format;
mod json;
mod plain;

use knight_input::Reader;

pub use self::{
    append::Prefix,
    buffer::Buffer,
    format::{Cases, OutputFormat, Style},
};

/// The format that the flags choose.
#[derive(Clone)]
pub enum OutputChoice {
    Plain,
    Json,
    Append(Prefix),
}

impl OutputChoice {
    pub fn format(&self, style: Style) -> Box<dyn OutputFormat> {
        match self {
            Self::Plain => Box::new(plain::Plain::new(style)),
            Self::Json => Box::new(json::Json::new(style)),
            Self::Append(prefix) => Box::new(append::Append::new(style, prefix.clone())),
        }
    }

    /// Whether the format needs the text of a table.
    pub fn writes_table_back(&self) -> bool {
        match self {
            Self::Plain | Self::Json => false,
            Self::Append(_) => true,
        }
    }

    /// Notes on what could surprise the user in this format's output for this input.
    pub fn notes(&self, style: Style, reader: &Reader) -> Vec<String> {
        let route_note = (style.with_route && reader.is_row_first()).then(|| {
            "the table gives a square's row first, but a route gives its column first, as x,y"
                .into()
        });
        let notes = match self {
            Self::Plain => [route_note, None],
            // JSON names each coordinate.
            Self::Json => [None, None],
            Self::Append(prefix) => [route_note, append::duplicate_note(style, prefix, reader)],
        };
        notes.into_iter().flatten().collect()
    }
}
