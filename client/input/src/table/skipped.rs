//! The only rows of a table that give no line of output: those that cannot be a case with missing
//! or mistyped cells.

use super::{columns::RowCase, header::Header, names::letters};
use crate::{
    lexer,
    notation::WrittenSquare,
    record::{Record, SPACES},
    squares,
};

/// pandas calls its row of totals `All`.
const TOTALS_LABELS: [&str; 6] = ["total", "totals", "grandtotal", "subtotal", "sum", "all"];

const SUMMARY_LABELS: [&str; 6] = ["total", "totals", "grand total", "subtotal", "mean", "average"];

#[derive(Clone, Copy)]
pub enum Skipped {
    /// A line with no cells: a blank line, psql's `(3 rows)`, or the border of a box.
    Text,
    Empty,
    HorizontalRule,
    RepeatedHeader,
    Totals,
}

/// Says why a row that cannot be read as a case is not meant as one.
pub fn classify(header: &Header, record: &Record, is_under_header: bool) -> Option<Skipped> {
    let (line, cells) = (lexer::text(record.bytes()), record.cell_texts());
    let line = line.trim();
    let is_made_of = |marks: &str| line.chars().all(|mark| marks.contains(mark));
    let is_blank = line.chars().all(|mark| lexer::is_separator(mark) || mark == '|');
    if is_blank || cells.is_empty() {
        let has_cells = cells.len() > 1 || line.contains('"');
        return Some(if has_cells { Skipped::Empty } else { Skipped::Text });
    }
    // In a CSV file, dashes stand for missing values.
    let is_drawn = [b'|', SPACES].contains(&header.delimiter) && is_made_of("-+:| ");
    let is_footer = line.strip_prefix('(').and_then(|rest| rest.split_once(' ')).is_some_and(
        |(number, noun)| number.parse::<u64>().is_ok() && matches!(noun, "row)" | "rows)"),
    );
    if is_footer || (is_drawn && is_made_of("-+") && line.contains("-+")) {
        Some(Skipped::Text)
    } else if is_drawn && is_under_header && (header.has_borders() || line.contains("---")) {
        Some(Skipped::HorizontalRule)
    } else if cells == header.names {
        Some(Skipped::RepeatedHeader)
    } else {
        let has_square =
            header.columns.used().any(|it| squares::square(&record.cell_text(it)).is_some());
        let label = cells.iter().find(|cell| !cell.is_empty());
        (label.is_some_and(|it| is_totals_label(it)) && !has_square).then_some(Skipped::Totals)
    }
}

/// The sum of each number over the cases so far, by which a row of totals is told from a case.
#[derive(Default)]
pub struct Sums(Option<[i64; 5]>);

impl Sums {
    #[inline]
    pub fn add(&mut self, case: &RowCase) {
        for (sum, number) in self.0.get_or_insert_default().iter_mut().zip(numbers(case)) {
            *sum = sum.wrapping_add(number);
        }
    }

    /// A row of totals has both the sums and a label. Either alone may belong to a case.
    #[inline]
    pub fn are_in(&self, case: &RowCase, record: &Record) -> bool {
        self.0.is_some_and(|sums| sums.into_iter().eq(numbers(case)))
            && case.endpoints[0].is_numeric()
            && record.cell_texts().iter().any(|cell| is_totals_label(cell))
    }
}

/// Whether a row of numbers starts with a label that is an unlikely name for a case.
#[inline]
pub fn may_be_summary(case: &RowCase, record: &Record) -> bool {
    let label = record.cell(0);
    let label = label.strip_suffix(b":").unwrap_or(label);
    case.endpoints[0].is_numeric()
        && SUMMARY_LABELS.iter().any(|known| label.eq_ignore_ascii_case(known.as_bytes()))
}

fn is_totals_label(cell: &str) -> bool {
    TOTALS_LABELS.contains(&&*letters(cell))
}

#[inline]
fn numbers(RowCase { side, endpoints }: &RowCase) -> [i64; 5] {
    let [[a, b], [c, d]] = endpoints.map(|square| match square {
        WrittenSquare::Numbers { x, y } | WrittenSquare::Chess { x, rank: y } => [x, y],
    });
    [side.unwrap_or(0), a, b, c, d].map(i64::from)
}
