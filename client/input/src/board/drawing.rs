//! A board that is drawn with one mark for each square, under an optional line `N` or `W H`.

use super::{
    bitmap::{Bitmap, Size, error_at},
    mark::{ACCEPTED, Mark},
};
use crate::{
    error::{InputError, Result},
    lexer::is_separator,
};

#[derive(Default)]
pub struct Drawing {
    bitmap: Bitmap,
    rules_out_grid: bool,
}

impl Drawing {
    pub fn line(&mut self, text: &str, line: u64) -> Result<()> {
        let Some(first) = text.chars().find(|&mark| !is_separator(mark)) else { return Ok(()) };
        if self.bitmap.is_new() && first.is_ascii_digit() {
            let size = Size::read(text).map_err(|problem| InputError::at(line, problem))?;
            self.bitmap = Bitmap::with_size(size);
            return Ok(());
        }
        self.rules_out_grid = self.rules_out_grid || first == '.' || is_row_of_drawing(text);
        self.row(text.trim_end_matches(is_separator), line)
    }

    /// Whether the file has had a row that only a drawing has: one with `.` for its open squares,
    /// or one of marks that are not in cells.
    pub fn rules_out_grid(&self) -> bool {
        self.rules_out_grid
    }

    pub fn squares(&self) -> usize {
        self.bitmap.squares()
    }

    pub fn finish(self) -> Result<Bitmap> {
        self.bitmap.finish()
    }

    fn row(&mut self, text: &str, line: u64) -> Result<()> {
        let (mut column, mut marks, mut commas) = (0, 0, 0);
        for character in text.chars() {
            column += 1;
            if is_separator(character) {
                commas += usize::from(matches!(character, ',' | ';'));
                continue;
            }
            let pushed = match Mark::of(character) {
                _ if commas > 1 && marks > 0 => {
                    Err("found an empty cell before this one, expected .".into())
                }
                Some(mark) => self.bitmap.push(mark),
                None => Err(format!("found \"{character}\", expected {ACCEPTED}")),
            };
            pushed.map_err(|problem| error_at(line, column, &problem))?;
            marks += 1;
            commas = 0;
        }
        let hint =
            if column > marks { "; a space is no square: write . for an open one" } else { "" };
        self.bitmap.end_row().map_err(|it| error_at(line, column + 1, &format!("{it}{hint}")))
    }
}

fn is_row_of_drawing(text: &str) -> bool {
    let is_all_marks = text.chars().all(|it| is_separator(it) || Mark::of(it).is_some());
    is_all_marks && (text.contains('.') || !text.contains([',', ';', '\t']))
}
