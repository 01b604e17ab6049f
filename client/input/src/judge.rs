//! Judge input: a count, then five numbers a case.
//!
//! The parser is strict about how the numbers fall on lines, so that a missing or extra number is
//! reported where it is and never shifts the cases after it.

use crate::{
    collector::Collector,
    error::{InputError, Result, number},
    fast_path, lexer,
    lines::Lines,
    notation::WrittenCase,
    wording::count,
};

const FIELDS: [&str; 5] =
    ["the side", "the start's x", "the start's y", "the target's x", "the target's y"];

/// A line with more numbers than this is refused without counting the rest.
const MAX_COUNTED: usize = 100;

/// The parser's state between reads. It starts at the beginning of the count's line.
#[derive(Default)]
pub struct Judge {
    /// The case so far: each number with its line.
    fields: [(i32, u64); 5],
    /// How many of the fields came from earlier lines.
    before: usize,
    /// How many numbers the current line has had.
    on_line: usize,
    /// The line of the count, once it has been passed. Unlike other lines, it may hold any number
    /// of cases.
    count_line: Option<u64>,
    /// The last line on which a comment began.
    commented_line: u64,
    /// The last line that was read before all of it had arrived.
    partial_line: u64,
}

impl Judge {
    /// Reads the text that has arrived. The count's line may never end, so a partial line is read too.
    pub fn read(&mut self, lines: &mut Lines, collector: &mut Collector) -> Result<()> {
        let notation = collector.shared.numbers;
        loop {
            let is_at_line_start = self.partial_line != lines.position.line;
            if self.count_line.is_some() && self.before == 0 && is_at_line_start {
                fast_path::take(lines, collector, |excerpt, line| {
                    fast_path::judge_case(excerpt, line, notation)
                });
            }
            let line = lines.position.line;
            if let Some(text) = lines.line() {
                self.words(text, line, collector)?;
                self.end_line(line, collector)?;
            } else if lines.has_ended {
                self.end_line(line, collector)?;
                let Some(&(_, line)) = self.fields[..self.before].last() else { return Ok(()) };
                let problem =
                    format!("the input ends inside the case, expected {}", FIELDS[self.before]);
                return Err(collector.error(line, &problem));
            } else {
                self.partial_line = line;
                return self.words(lines.partial_line(), line, collector);
            }
        }
    }

    fn words(&mut self, text: &[u8], line: u64, collector: &mut Collector) -> Result<()> {
        if self.commented_line == line {
            return Ok(());
        }
        let text = lexer::text(text);
        if lexer::comment_start(&text).is_some() {
            self.commented_line = line;
        }
        lexer::words(&text).try_for_each(|word| self.word(word, line, collector))
    }

    fn word(&mut self, word: &str, line: u64, collector: &mut Collector) -> Result<()> {
        let Some(count_line) = self.count_line else {
            self.count_line = Some(line);
            return Ok(());
        };
        if collector.remaining() == 0 {
            return Err(collector.left_over(line, word));
        }
        let at = self.before + self.on_line;
        let value = number(word, FIELDS.get(at).unwrap_or(&"the end of the line"));
        let value = value.map_err(|problem| collector.error(line, &problem))?;
        if let Some(field) = self.fields.get_mut(at) {
            *field = (value, line);
        }
        self.on_line += 1;
        if line == count_line && self.on_line == FIELDS.len() {
            self.complete_case(collector);
        } else if self.on_line > MAX_COUNTED {
            return Err(self.wrong_shape(
                line,
                &format!("more than {MAX_COUNTED} numbers"),
                collector,
            ));
        }
        Ok(())
    }

    fn end_line(&mut self, line: u64, collector: &mut Collector) -> Result<()> {
        if self.on_line == 0 {
            return Ok(());
        }
        let found = || count(self.on_line as u64, "number");
        // The count's line may end inside a case only if that is the first case. In a later case, the
        // break is the only sign that a number is missing somewhere on the line.
        if Some(line) == self.count_line && collector.cases_read > 0 {
            let cause = "the line has a number too few or too many";
            let problem = format!("found {} at the end of the line, expected 5: {cause}", found());
            return Err(collector.error(line, &problem));
        }
        if !self.fits(self.on_line) {
            return Err(self.wrong_shape(line, &found(), collector));
        }
        self.before += std::mem::take(&mut self.on_line);
        if self.before == FIELDS.len() {
            self.complete_case(collector);
        }
        Ok(())
    }

    fn complete_case(&mut self, collector: &mut Collector) {
        let [side, start_x, start_y, target_x, target_y] = self.fields.map(|(value, _)| value);
        let [side_line, start_line, _, target_line, _] = self.fields.map(|(_, line)| line);
        let notation = collector.shared.numbers;
        let (start, target) =
            (notation.square(start_x, start_y), notation.square(target_x, target_y));
        let lines = [side_line, start_line, target_line];
        collector.push(WrittenCase { side, start, target, notation, lines });
        (self.before, self.on_line) = (0, 0);
    }

    /// Whether a line may hold this many numbers after those before it.
    fn fits(&self, numbers: usize) -> bool {
        let one_a_line =
            self.fields[0].1 != self.fields[1].1 && self.fields[1].1 != self.fields[2].1;
        match (self.before, numbers) {
            (0, 1 | 3 | 5) | (1, 1 | 2 | 4) | (2 | 4, 1) => true,
            (3, 1) => one_a_line,
            (3, 2) => !one_a_line,
            _ => false,
        }
    }

    fn wrong_shape(&self, line: u64, found: &str, collector: &Collector) -> InputError {
        let start_line = self.fields[1].1;
        let (line, found, expected) = match self.before {
            0 => (line, found, "the side, alone or with one or both squares (1, 3 or 5 numbers)"),
            1 => (line, found, "the start (2 numbers), or the start and the target (4)"),
            3 if start_line == self.fields[2].1 => (line, found, "the target (2 numbers)"),
            // A lone number would have been right if the rest had come one a line too.
            2 => (start_line, "1 number", "the start (2 numbers)"),
            _ => (line, found, "1 number, like the lines of this case before it"),
        };
        collector.error(line, &format!("found {found}, expected {expected}"))
    }
}
