//! The exceptions to the sniffer's five rules.
//!
//! A released version reads each input that is shown here correctly, and the five rules alone would
//! not. In the examples, `/` stands for a line break.

use super::{
    candidate::{Candidate, RowBelow},
    line::{Line, LineKind},
    names::Part,
};
use crate::options::{ColumnChoice, Format, Options};

/// Exception to rule 1: `1,,` / `2,a1,h8` with `--columns start=2,target=3` has no count. Its first
/// row has an id and nothing else.
pub fn is_numbered_row_with_only_an_id(line: &Line, options: &Options) -> bool {
    options.columns.is_required() && options.columns.is_by_number() && line.has_delimiter()
}

/// Exception to rule 2: `1 0 0 7 0` can be a row if a map gives its columns. But a map that is only
/// preferred does not apply under a count, because it would fit `1` / `8 0 0 7 0` too.
pub fn map_applies_to_numbers(options: &Options, has_count: bool) -> bool {
    match options.columns {
        ColumnChoice::ByName => false,
        ColumnChoice::Preferred(_) => !has_count,
        ColumnChoice::Required(_) => true,
    }
}

/// Exception to rule 2: a complete line above a row that fits, which is still no header.
pub fn is_title_despite_fit(candidate: &Candidate, below: &RowBelow, options: &Options) -> bool {
    if candidate.is_mapped {
        options.columns.is_by_number()
            && (has_identical_cells(candidate)
                || fits_only_by_a_trailing_space(candidate, below, options))
    } else {
        only_describes_judge_input(candidate, below)
    }
}

/// Exception to rule 2: a comment that names columns is no header if the rows mean the same without
/// it. This applies only under a title that also names a start and a target, as in
/// `Routes from depot to customer` / `# x1 y1 x2 y2` / `0 0 7 0`. The answers are the same either way,
/// but `--append` writes a new table instead of adding columns to the comment.
pub fn is_redundant_comment(candidate: &Candidate, below: &RowBelow, options: &Options) -> bool {
    let is_by_number = candidate.is_mapped && options.columns.is_by_number();
    let is_judge_input = below.count.is_some() && !candidate.header.columns.size.is_empty();
    let is_read_alike =
        candidate.adds_nothing() && (below.line.parses_as_case(options) || is_judge_input);
    candidate.is_comment && (is_by_number || is_read_alike)
}

/// Exception to rule 2: a complete line above a row that does not fit, which is still the header.
/// The row is then a bad case, as in `from,to` / `a1,`. `next` is that row as a header candidate.
pub fn is_header_above_bad_row(
    candidate: &Candidate,
    below: &RowBelow,
    next: Option<&Candidate>,
    options: &Options,
) -> bool {
    let is_above_header = next.is_some_and(Candidate::is_complete);
    if candidate.is_mapped && options.columns.is_by_number() {
        // Columns that are given by number match any line with enough words, even a sentence. So a
        // header must also have a delimiter other than a space, and names that differ.
        candidate.is_delimited() && !has_identical_cells(candidate)
    } else if candidate.is_mapped {
        // The user has named this very line.
        !(candidate.is_comment && is_above_header)
    } else {
        !(is_above_header
            || is_prose(candidate)
            || is_above_count(candidate, below)
            || is_above_another_title(candidate, below)
            || is_above_headerless_cases(candidate, below, options))
    }
}

/// Exception to rule 3: a title that names a column and is as wide as the data, which is still
/// skipped.
pub fn is_harmless(title: &Candidate, below: &RowBelow, options: &Options) -> bool {
    is_prose(title) || is_above_count(title, below) || agrees_with_position(title, below, options)
}

/// `Moves from start to target` is a sentence that happens to have names in it. A comment counts as
/// prose too, and so does a table that is drawn in a box.
pub fn is_prose(candidate: &Candidate) -> bool {
    let header = &candidate.header;
    let has_only_names = if candidate.is_complete() {
        header.columns.has_coordinates() || header.uses_all()
    } else {
        candidate.understood.iter().any(|(_, name)| name.part != Part::Whole)
    };
    candidate.is_comment
        || header.names.iter().any(|name| name == "│")
        || (header.delimiter == b' ' && !has_only_names)
}

/// `2` / `# size x1 y1 x2 y2` / `8 0 0 7 0` / `8` / `0 0` / `7 0` is judge input. As a table, it
/// would have to have each case on one line.
fn only_describes_judge_input(candidate: &Candidate, below: &RowBelow) -> bool {
    let is_judge_input = below.count.is_some()
        && below.line.words.len() == 5
        && !candidate.header.columns.size.is_empty();
    is_judge_input
        && candidate.adds_nothing()
        && (candidate.is_comment || is_above_count(candidate, below))
}

/// `Exported on 3 May,,,` is no header for the columns 2 and 3, and nor is `1,#N/A,#N/A`.
fn has_identical_cells(candidate: &Candidate) -> bool {
    let (names, columns) = (&candidate.header.names, &candidate.header.columns);
    columns.used().count() > 1 && columns.used().all(|index| names[index] == names[columns.last()])
}

/// `Moves from start to target` / `0 0 7 0 ` is a title above pairs, although the space at the end
/// of the row could be a fifth cell. A preferred map of numbers is too little evidence for that.
fn fits_only_by_a_trailing_space(
    candidate: &Candidate,
    below: &RowBelow,
    options: &Options,
) -> bool {
    !options.columns.is_required()
        && candidate.header.delimiter == b' '
        && candidate.header.columns.has_coordinates()
        && candidate.cells_in(below) + 1 == candidate.header.names.len()
        && below.line.parses_as_case(options)
        && below.line.text.ends_with(' ')
}

/// `from;to;note` / `1` / `8` / `0 0` / `7 0` is a title above judge input.
fn is_above_count(candidate: &Candidate, below: &RowBelow) -> bool {
    below.count.as_ref().is_some_and(|count| count.start.line > candidate.start.line)
}

/// `from;to;note` / `Sample Input 1` are two titles. A line with its names in an unusual order is
/// never skipped this way, since reading its rows by position would give wrong answers.
fn is_above_another_title(candidate: &Candidate, below: &RowBelow) -> bool {
    let is_split_alike =
        candidate.is_delimited() && candidate.cells_in(below) == candidate.header.names.len();
    let may_be_row = is_split_alike
        || below.line.kind == LineKind::End
        || below.line.contains_coordinates(Format::Pairs);
    !may_be_row && candidate.header.columns.are_in_usual_order()
}

/// `size start target` / `1 8 0 0 7 0` is a title above judge input, and `size start target` /
/// `a1 h8` is a title above pairs.
fn is_above_headerless_cases(candidate: &Candidate, below: &RowBelow, options: &Options) -> bool {
    let plausible_cells = 2..2 * candidate.header.names.len();
    let is_judge_input =
        below.line.has_count_and_case() && !plausible_cells.contains(&candidate.cells_in(below));
    is_judge_input
        || (below.line.parses_as_case(options) && !candidate.header.columns.has_coordinates())
}

/// `x,y` / `a1,h8` and `start_x,start_y,a,b` / `0,0,7,0` are pairs with `--format pairs`, because
/// no name that is understood says otherwise.
fn agrees_with_position(title: &Candidate, below: &RowBelow, options: &Options) -> bool {
    below.line.parses_as_case(options) && (title.suits_pairs() || !below.line.is_numbers())
}
