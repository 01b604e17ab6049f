//! The notes that say which lines the sniffer skipped, and what it guessed.

use super::{
    candidate::{Candidate, RowBelow},
    line::{Line, LineKind},
    names::{Part, Subject},
    roles::{self, NamedColumn},
};
use crate::{
    options::{BoardChoice, Format, Options},
    wording::quoted,
};

/// A note names no more columns than this in one list.
const MAX_NAMED: usize = 8;

/// One note for each title, in the order of their lines.
pub fn titles<'a>(titles: impl Iterator<Item = &'a Line>) -> Vec<String> {
    let mut titles: Vec<&Line> = titles.collect();
    titles.sort_by_key(|title| title.start.line);
    let note = |title: &Line| {
        let line = title.start.line;
        if title.kind == LineKind::HorizontalRule {
            return format!("line {line}: skipped the rule {}", quoted(title.text.trim()));
        }
        let hint = if title.has_cells() { "; if it is a header, see --columns" } else { "" };
        format!("line {line}: skipped the title {}{hint}", quoted(&title.words.join(" ")))
    };
    titles.into_iter().map(note).collect()
}

/// A note for a comment above `x y x y` whose names put the columns in another order.
pub fn contradicting_comment(comment: &Candidate, first_case: &Line) -> Option<String> {
    let is_above_pair = first_case.is_numbers() && first_case.words.len() == comment.filled_names();
    let has_coordinates = comment.understood.iter().any(|(_, name)| name.part != Part::Whole);
    (is_above_pair && has_coordinates && !comment.suits_pairs()).then(|| {
        format!(
            "line {}: skipped a comment that names columns, and read each line as x y x y; for \
             another order, see --columns",
            comment.start.line
        )
    })
}

pub fn count_below_header(count: &Line) -> String {
    format!("line {}: read as the count of rows", count.start.line)
}

/// The one note that says how a table was read, unless the reading is certain.
pub fn table(candidate: &Candidate, first_row: &RowBelow, options: &Options) -> Option<String> {
    let line = candidate.start.line;
    if candidate.is_mapped && options.columns.is_by_number() {
        let kind = if candidate.is_first_row { "a row, not a header" } else { "the header" };
        let index =
            if candidate.header.has_index() { "; the first column has no name" } else { "" };
        return Some(format!(
            "line {line}: guessed that this line is {kind}, since --columns gives no name{index}"
        ));
    }

    let mut clauses = Vec::new();
    if candidate.header.has_index() {
        clauses.push("the first column has no name".to_owned());
    }
    if !candidate.is_mapped {
        clauses.extend(doubts_about_the_line(candidate, options));
        clauses.extend(doubts_about_names(candidate));
        clauses.extend(assumed_board(candidate, first_row, options));
    }
    // A bad first row may mean that the names were misunderstood.
    let is_first_row_bad = first_row.case.is_none() && !first_row.text.is_empty();
    if clauses.is_empty() && (candidate.is_mapped || !is_first_row_bad) {
        return None;
    }
    let flag = roles::as_flag(&candidate.header.names, &candidate.header.columns);
    clauses.push(format!("read as {flag}, which --columns overrides"));
    Some(format!("line {line}: {}", clauses.join("; ")))
}

fn doubts_about_the_line(candidate: &Candidate, options: &Options) -> Option<String> {
    let is_read_alike_as_pairs = options.allows(Format::Pairs)
        && candidate.adds_nothing()
        && candidate.header.columns.size.is_empty();
    if candidate.is_comment && !is_read_alike_as_pairs {
        return Some("guessed that this comment is the header".into());
    }
    candidate.upper_line.map(|upper| format!("guessed that the header begins on line {upper}"))
}

/// A name is certain only if all of it is understood, and no other column could play its role.
fn doubts_about_names(candidate: &Candidate) -> Vec<String> {
    let columns = &candidate.header.columns;
    let used = |test: &dyn Fn(&NamedColumn) -> bool| -> Vec<NamedColumn> {
        candidate.used_names().filter(test).collect()
    };
    let vague_sizes = used(&|(_, name)| {
        name.subject == Subject::Board && (!name.is_specific || name.has_ignored_text)
    });
    let unqualified =
        used(&|(_, name)| name.subject == Subject::EitherEndpoint && columns.has_both_endpoints());
    let partly_understood =
        used(&|(_, name)| name.subject != Subject::Board && name.has_ignored_text);

    let mut clauses = Vec::new();
    if let Some(names) = listed(candidate, &vague_sizes) {
        let verb = if vague_sizes.len() == 1 { "is" } else { "are" };
        clauses.push(format!("guessed that {names} {verb} the size of the board"));
    }
    if let Some(names) = listed(candidate, &unqualified) {
        clauses.push(format!("guessed which end is meant by {names}"));
    }
    if let Some(names) = listed(candidate, &partly_understood) {
        clauses.push(format!("understood only a part of {names}"));
    }
    if let Some(names) = listed(candidate, &alternative_columns(candidate)) {
        clauses.push(format!("ignored {names}, which could be meant instead"));
    }
    clauses
}

/// The unused columns whose names could give them the role of a used column.
fn alternative_columns(candidate: &Candidate) -> Vec<NamedColumn> {
    let columns = &candidate.header.columns;
    let mut unused = candidate.understood.clone();
    unused.retain(|&(index, _)| !columns.uses(index));
    let is_alternative = |&&(_, name): &&NamedColumn| {
        // Half of a square or of a size, such as a lone `row` or `width`, is no alternative.
        let has = |part| unused.iter().any(|(_, it)| it.subject == name.subject && it.part == part);
        let is_whole = || name.part == Part::Whole || (has(Part::X) && has(Part::Y));
        match name.subject {
            Subject::Start | Subject::Target => true,
            Subject::Board => !columns.size.is_empty() && is_whole(),
            Subject::Numbered(_) | Subject::EitherEndpoint => is_whole(),
        }
    };
    unused
        .iter()
        .take(MAX_NAMED * MAX_NAMED)
        .filter(is_alternative)
        .take(MAX_NAMED)
        .copied()
        .collect()
}

/// Chess squares imply a chessboard, but numbers do not.
fn assumed_board(candidate: &Candidate, first_row: &RowBelow, options: &Options) -> Option<String> {
    let columns = &candidate.header.columns;
    let is_numeric =
        first_row.case.map_or(columns.has_coordinates(), |it| it.endpoints[0].is_numeric());
    (is_numeric && columns.size.is_empty() && options.board == BoardChoice::Assumed)
        .then(|| "no column gives a size, so the board is 8x8 (see --size)".into())
}

/// The names of the columns as `"a", "b" and "c"`, each name once. `None` if there are none.
fn listed(candidate: &Candidate, columns: &[NamedColumn]) -> Option<String> {
    let mut names: Vec<String> = Vec::new();
    for &(index, _) in columns {
        let name = match &*candidate.header.names[index] {
            "" => format!("column {}", index + 1),
            name => quoted(name),
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let last = names.pop()?;
    Some(if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) })
}
