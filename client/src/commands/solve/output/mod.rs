//! The output formats of the default command.
//!
//! Each format is one type that implements [`OutputFormat`], in a file of its own. To add a format:
//!
//! 1. Write the type. [`plain`] is the shortest example, and [`json`] shows how to write squares.
//! 2. Add a variant to [`OutputChoice`], and an arm to [`OutputChoice::format`].
//! 3. Add its flag to `solve/args.rs`, where `Args::output` makes the choice.
//!
//! The printer calls the format in the order of the input, and reports bad cases on standard error
//! itself.

mod append;
mod buffer;
mod format;
mod json;
mod plain;

pub use self::{
    append::Prefix,
    buffer::Buffer,
    format::{Cases, OutputFormat, Place, Style},
};
use crate::commands::error::Result;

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

    /// Refuses a table with these columns, if the format cannot write it.
    pub fn check_columns(&self, style: Style, names: &[String]) -> Result<()> {
        match self {
            Self::Plain | Self::Json => Ok(()),
            Self::Append(prefix) => append::refuse_duplicate_column(style, prefix, names),
        }
    }
}
