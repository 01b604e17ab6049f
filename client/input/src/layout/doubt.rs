//! The refusals of a table that could be read in two ways. Each lists the columns, and shows the
//! flags that settle the matter.

use super::line::Line;
use crate::{
    error::{InputError, Result},
    options::{ColumnMap, Format, Options},
    record::{SPACES, Splitters, delimiters_in},
    table::{Columns, Header, Part, Role, Subject, Unusable, names},
    wording::quoted,
};

pub const WRONG_WIDTH: &str = "between spaces, a header must have as many cells as the line under it, \
                               so name every column or separate the cells with commas";

/// A message lists no more columns than this.
const MAX_LISTED: usize = 30;

/// Refuses a header whose other columns may change what its cases mean. Only the rows can show
/// whether the squares are numbers, so the refusal for that is returned, for the table to raise.
pub fn check_header(header: &Header, line: u64, options: &Options) -> Result<Option<InputError>> {
    let Header { names, columns, .. } = header;
    let fixed =
        [("--from", Format::Targets, &columns.start), ("--to", Format::Starts, &columns.target)];
    for (flag, format, own_columns) in fixed {
        if options.format == format && !own_columns.is_empty() {
            return Err(endpoint_given_twice(flag));
        }
    }
    if options.columns.is_some() {
        return Ok(None);
    }
    let unused = || (0..names.len()).filter(|&index| !columns.uses(index));
    let refusal = |problem: String| InputError::at(line, problem).advise(list(names));
    let as_understood = format!("--columns {}", flag_value(columns, names));

    if !options.has_leaper
        && let Some(index) = unused().find(|&index| names::may_be_piece(&names[index]))
    {
        let name = quoted(&names[index]);
        return Err(refusal(format!("the column {name} may name a piece other than the knight"))
            .advise("give the piece of every row, as in --leaper 1,2 for the knight")
            .advise(format!("to ignore the column, add {as_understood}")));
    }
    if options.has_board {
        return Ok(None);
    }
    if let Some(index) = unused().find(|&index| names::may_be_size(&names[index])) {
        let name = quoted(&names[index]);
        let with_size = flag_value(&Columns { size: Some(index), ..columns.clone() }, names);
        let error = refusal(format!("the column {name} may be the size of the board"))
            .advise(format!("if it is, add --columns {with_size}"))
            .advise(format!("if it is not, add {as_understood}"));
        let has_size = columns.size.is_some();
        return Err(if has_size {
            error
        } else {
            error.advise("or give the board, as in --size 8")
        });
    }
    let has_other_names = unused().any(|index| !names::letters(&names[index]).is_empty());
    Ok((columns.size.is_none() && has_other_names).then(|| {
        refusal("the board's size is not given, and may be in a column that is not used".into())
            .advise(format!("if it is, add {as_understood},size=COLUMN"))
            .advise("otherwise give the board, as in --size 8")
            .advise(format!("or add {as_understood} for 8x8"))
    }))
}

pub fn size_in_title(line: u64) -> InputError {
    InputError::at(line, "this title or comment may give the size of the board, and is not read")
        .advise("give the board, as in --size 8")
        .advise("or delete the line")
}

pub fn numbered_columns(line: u64) -> InputError {
    InputError::at(line, "this may be a case, or the numbers that pandas writes as a header")
        .advise("if it is a header, delete it; if it is a case, move it down")
}

pub fn endpoint_given_twice(flag: &str) -> InputError {
    InputError::new(format!("{flag} cannot apply: each case has both of its squares")).into_usage()
}

/// The refusal of a header that has two columns for a role.
pub fn ambiguous(line: &Line, problem: &str, names: &[String], options: &Options) -> InputError {
    if options.columns.is_some() {
        return InputError::at(line.start.line, format!("--columns {problem}")).into_usage();
    }
    ask_for_columns(line, &format!("the header {problem}"), names, options.format)
}

/// The refusal of a line that is no header that we know, but is as wide as the data under it.
pub fn unknown_header(line: &Line, names: &[String], format: Format) -> InputError {
    ask_for_columns(line, "cannot tell which columns hold the squares", names, format)
        .advise("if the line is a title, delete it")
}

/// The refusal of a line that names every role, above a line of another width.
pub fn header_of_wrong_width(line: &Line) -> InputError {
    InputError::at(line.start.line, WRONG_WIDTH)
}

/// The error for `--columns` that fit none of these lines. It is about the line that fits best.
pub fn columns_not_found(map: &ColumnMap, lines: &[Line], format: Format) -> InputError {
    let mut splitters = Splitters::default();
    let splits: Vec<_> = lines
        .iter()
        .flat_map(|line| delimiters_in(&line.text).map(move |delimiter| (line, delimiter)))
        .map(|(line, delimiter)| (line, delimiter, splitters.cell_texts(&line.text, delimiter)))
        .collect();
    let fit = |(line, delimiter, names): &(&Line, u8, Vec<String>)| {
        let is_delimited = *delimiter != SPACES && names.len() > 1;
        (map.count_found(names), is_delimited, !line.is_comment, names.len())
    };
    // Of equally good lines, the first is the likeliest header.
    let Some((line, _, names)) = splits.into_iter().rev().max_by_key(fit) else {
        return InputError::at(1, "the input is empty");
    };
    let problem = match map.roles(&names).map(|roles| Columns::new(&roles, format)) {
        Err(problem) | Ok(Err(Unusable::Incomplete(problem) | Unusable::Ambiguous(problem))) => {
            problem
        }
        Ok(Ok(_)) => "finds this header, but it must have as many cells as the next line".into(),
    };
    let error = InputError::at(line.start.line, format!("--columns {problem}"));
    error.advise(list(&names)).into_usage()
}

/// Shows only the form of `--columns`. People paste a suggestion, so one that paired the wrong
/// columns would be a guess like any other.
fn ask_for_columns(line: &Line, problem: &str, names: &[String], format: Format) -> InputError {
    let form = |parts: &[Part]| {
        let roles_of = |&subject: &Subject| parts.iter().map(move |&part| Role(subject, part));
        let roles = format.endpoints().iter().flat_map(roles_of);
        roles.map(|role| format!("{role}=COLUMN")).collect::<Vec<_>>().join(",")
    };
    let (whole, split) = (form(&[Part::Whole]), form(&[Part::X, Part::Y]));
    InputError::at(line.start.line, problem).advise(list(names)).advise(format!(
        "say which to use with --columns {whole} or --columns {split} (x is the column and y the \
         row), adding size=COLUMN if there is one"
    ))
}

fn list(names: &[String]) -> String {
    let numbered = (1..).zip(names).filter(|(_, name)| !name.is_empty());
    let mut items: Vec<String> =
        numbered.map(|(number, name)| format!("{number} {}", quoted(name))).collect();
    if items.len() > MAX_LISTED {
        items.splice(MAX_LISTED.., ["and more".into()]);
    }
    format!("the columns are {}", items.join(", "))
}

/// The value of `--columns` that gives these columns. A name that a shell would need quotes for, or
/// that stands twice, is replaced by its number.
fn flag_value(columns: &Columns, names: &[String]) -> String {
    let item = |(role, index): (Role, usize)| {
        let name = &names[index];
        let is_plain = name.starts_with(|it: char| it.is_ascii_alphabetic())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
            && names.iter().filter(|other| *other == name).count() == 1;
        if is_plain { format!("{role}={name}") } else { format!("{role}={}", index + 1) }
    };
    columns.roles().into_iter().map(item).collect::<Vec<_>>().join(",")
}
