//! The size of the terminal, and whether it shows colour.

use std::{env, io};

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;

/// The width, in characters, of a picture that goes to a file or a pipe.
const WIDTH_OFF_SCREEN: i32 = 500;

/// A smaller terminal is treated as this size, since nothing useful fits in less.
const MIN_WIDTH: i32 = 20;
const MIN_HEIGHT: i32 = 12;

/// Where a picture will be seen.
#[derive(Clone, Copy)]
pub struct Screen {
    /// The width in characters.
    pub(super) width: i32,
    /// The number of lines that stay in view above the next prompt.
    pub(super) height: i32,
    pub(super) has_colour: bool,
}

impl Screen {
    /// Measures standard output, and honours `COLUMNS` and `NO_COLOR`.
    pub fn of_stdout() -> Self {
        let (width, height) = terminal_size::terminal_size_of(io::stdout()).unzip();
        let width = width.map(|it| it.0).or_else(|| env::var("COLUMNS").ok()?.parse().ok());
        Self {
            width: width.map_or(WIDTH_OFF_SCREEN, i32::from).max(MIN_WIDTH),
            height: height.map_or(i32::MAX, |it| i32::from(it.0) - 1).max(MIN_HEIGHT),
            has_colour: AutoStream::choice(&io::stdout()) != ColorChoice::Never,
        }
    }

    pub(super) fn paint(self, style: Style, text: &str) -> String {
        if self.has_colour { format!("{style}{text}{style:#}") } else { text.into() }
    }

    /// Whether the text fits on the screen together with the count, which is the line above it.
    pub(super) fn fits_below_the_count(self, text: &str) -> bool {
        text.lines().count() < self.height.unsigned_abs() as usize
    }

    /// Wraps the text to the width of the screen.
    pub(super) fn wrap(self, text: &str) -> String {
        textwrap::fill(text, self.width.unsigned_abs() as usize - 1) + "\n"
    }
}
