//! Gives the columns of a header their roles: from the caller's column map, or else by their names.

use super::names::{Name, Part, Subject, letters};
use crate::{
    options::{BoardChoice, ColumnMap, Options},
    table::Columns,
    wording::quoted,
};

/// A message lists no more of a header's names than this.
const MAX_LISTED: usize = 100;

/// A column's index, and the meaning of its name.
pub type NamedColumn = (usize, Name);

pub struct Roles {
    /// The columns that have a meaning, whether or not they are used.
    pub understood: Vec<NamedColumn>,
    /// Whether the meanings come from the column map.
    pub is_mapped: bool,
    /// The complete set of columns, or why there is none.
    pub columns: Result<Columns, String>,
}

pub fn assign(names: &[String], options: &Options) -> Roles {
    match options.columns.map().map(|map| look_up(map, names)) {
        Some((understood, None)) => Roles {
            columns: complete_set(names, &understood, options),
            understood,
            is_mapped: true,
        },
        Some((understood, Some(problem))) if options.columns.is_required() => {
            let fault = format!("finds {problem}; the columns are {}", list(names));
            Roles { understood, is_mapped: true, columns: Err(fault) }
        }
        _ => {
            let read = |(index, name): (usize, &String)| Some((index, Name::read(name)?));
            let understood: Vec<NamedColumn> = names.iter().enumerate().filter_map(read).collect();
            Roles {
                columns: complete_set(names, &understood, options),
                understood,
                is_mapped: false,
            }
        }
    }
}

/// The names with their numbers, for a message.
pub fn list(names: &[String]) -> String {
    let numbered = (1..).zip(names).map(|(number, name)| format!("{number} {}", quoted(name)));
    numbered.take(MAX_LISTED).collect::<Vec<_>>().join(", ")
}

/// The value of `--columns` that chooses these columns. It is safe to paste into a shell.
pub fn as_flag(names: &[String], Columns { size, start, target }: &Columns) -> String {
    let name = |index: usize| {
        let name = &names[index];
        let is_word = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_unique = !name.is_empty() && indices_of(name, names) == [index];
        if is_word && is_unique { name.clone() } else { (index + 1).to_string() }
    };
    let item = |role, indices: &[usize]| match *indices {
        [x, y] if role != "size" => Some(format!("{role}_x={},{role}_y={}", name(x), name(y))),
        _ => Some(format!("{role}={}", name(*indices.first()?))),
    };
    let items = [item("size", size), item("start", start), item("target", target)];
    items.into_iter().flatten().collect::<Vec<_>>().join(",")
}

/// The columns of the map that the header has, and the problem with the first one that it lacks.
fn look_up(map: &ColumnMap, names: &[String]) -> (Vec<NamedColumn>, Option<String>) {
    let mut understood: Vec<NamedColumn> = Vec::new();
    let mut first_problem = None;
    for (role, column) in map.iter() {
        let problem = match indices_of(column, names)[..] {
            [index] if understood.iter().all(|&(other, _)| other != index) => {
                understood.extend(Name::read(role).map(|name| (index, name)));
                continue;
            }
            [] => "no column",
            [_] => "two roles for the column",
            _ => "more than one column",
        };
        first_problem.get_or_insert_with(|| format!("{problem} {}", quoted(column)));
    }
    (understood, first_problem)
}

/// Finds a column by its number, by its exact name, or else by the letters of its name.
fn indices_of(column: &str, names: &[String]) -> Vec<usize> {
    let number = column.parse::<usize>().ok();
    let wanted = letters(column);
    let is_exact = wanted.is_empty() || names.iter().any(|name| name == column);
    let is_match = |&index: &usize| match number {
        Some(number) => index + 1 == number,
        None if is_exact => names[index] == column,
        None => letters(&names[index]) == wanted,
    };
    (0..names.len()).filter(is_match).collect()
}

fn complete_set(
    names: &[String],
    understood: &[NamedColumn],
    options: &Options,
) -> Result<Columns, String> {
    // The start is `x0` if there is one, or if `x1` stands beside a plain `x`. Otherwise it is `x1`.
    let has = |subject| understood.iter().any(|(_, name)| name.subject == subject);
    let counts_from_zero =
        has(Subject::Numbered(0)) || (has(Subject::EitherEndpoint) && !has(Subject::Numbered(2)));
    let first_number = u8::from(!counts_from_zero);
    let end = |subject, number, noun| {
        indices(names, &most_specific(understood, &[subject, Subject::Numbered(number)]), noun)
    };
    let mut start = end(Subject::Start, first_number, "start")?;
    let mut target = end(Subject::Target, first_number + 1, "target")?;

    // Names such as `x` and `square` fill the endpoints that are still open.
    let either = most_specific(understood, &[Subject::EitherEndpoint]);
    let square = |understood| indices(names, understood, "square");
    let fixed = options.fixed_endpoints;
    match (start.is_empty(), target.is_empty()) {
        (true, true) if either.len() == 4 => {
            start = square(&either[..2])?;
            target = square(&either[2..])?;
        }
        (true, true) if fixed.start => target = square(&either)?,
        (true, true) => start = square(&either)?,
        (true, false) => start = square(&either).unwrap_or_default(),
        (false, true) => target = square(&either).unwrap_or_default(),
        (false, false) => {}
    }
    if start.is_empty() && (target.is_empty() || !fixed.start) {
        return Err("names no start".into());
    } else if target.is_empty() && !fixed.target {
        return Err("names no target".into());
    }

    let mut sides = most_specific(understood, &[Subject::Board]);
    sides.retain(|(_, name)| name.is_specific || options.board != BoardChoice::Required);
    Ok(Columns { size: indices(names, &sides, "size")?, start, target })
}

/// The columns with these subjects, without those over which another takes precedence.
fn most_specific(understood: &[NamedColumn], subjects: &[Subject]) -> Vec<NamedColumn> {
    let mut found = understood.to_vec();
    found.retain(|(_, name)| subjects.contains(&name.subject));
    if found.iter().any(|(_, name)| name.is_specific) {
        found.retain(|(_, name)| name.is_specific);
    } else if found.iter().any(|(_, name)| name.part != Part::Whole) {
        // A `source` beside `x1` is likely something else.
        found.retain(|(_, name)| name.part != Part::Whole);
    }
    found
}

/// The indices of the columns for one part of a case, with x before y.
fn indices(names: &[String], understood: &[NamedColumn], noun: &str) -> Result<Vec<usize>, String> {
    // Three names cannot all be different parts, so this loop ends soon however many there are.
    for (at, &(second, name)) in understood.iter().enumerate() {
        let overlaps = |part| part == name.part || part == Part::Whole || name.part == Part::Whole;
        if let Some(&(first, _)) = understood[..at].iter().find(|(_, other)| overlaps(other.part)) {
            let [first, second] = [first, second].map(|index| quoted(&names[index]));
            return Err(format!("names the {noun} twice, as {first} and {second}"));
        }
    }
    match *understood {
        [(half, name)] if name.part != Part::Whole => {
            Err(format!("names only half of the {noun}, {}", quoted(&names[half])))
        }
        [(y, name), (x, _)] if name.part == Part::Y => Ok(vec![x, y]),
        _ => Ok(understood.iter().map(|&(index, _)| index).collect()),
    }
}
