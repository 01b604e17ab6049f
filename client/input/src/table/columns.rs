//! The columns that make up a case, and the reading of a case from their cells.

use super::{
    cell::{self, Expected},
    names::{Part, Role, Subject, letters},
};
use crate::{
    notation::WrittenSquare,
    options::{ColumnMap, Format},
    record::Record,
    wording::quoted,
};

/// The column indices of each part of a case. An endpoint has no column, one for the whole square,
/// or two for its x and its y.
#[derive(Clone)]
pub struct Columns {
    pub size: Option<usize>,
    pub start: Vec<usize>,
    pub target: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct RowCase {
    pub side: Option<i32>,
    /// The start and the target. If the table has only one endpoint, both hold that endpoint.
    pub endpoints: [WrittenSquare; 2],
}

/// A cell that cannot be read.
#[derive(Clone, Copy)]
pub struct BadCell {
    pub column: usize,
    pub expected: Expected,
}

/// Why some roles do not make a case. Each holds the rest of a sentence such as "the header ...".
pub enum Unusable {
    /// An endpoint has no column, or only half of its columns.
    Incomplete(String),
    /// Two columns have one role, or one column has two.
    Ambiguous(String),
}

impl Columns {
    /// Checks that the roles give each endpoint that the format needs, and nothing twice.
    pub fn new(roles: &[(Role, usize)], format: Format) -> Result<Self, Unusable> {
        let with = |role| roles.iter().filter(move |it| it.0 == role).map(|&(_, index)| index);
        let of = |subject| -> [Vec<usize>; 3] {
            [Part::Whole, Part::X, Part::Y].map(|part| with(Role(subject, part)).collect())
        };
        for &subject in format.endpoints() {
            let problem = match of(subject).map(|columns| !columns.is_empty()) {
                [true, _, _] | [_, true, true] => continue,
                [false, false, false] => format!("names no {subject}"),
                _ => format!("names only half of the {subject}"),
            };
            return Err(Unusable::Incomplete(problem));
        }
        let only = |subject| match of(subject) {
            [whole, xs, ys] if whole.len() <= 1 && xs.len() + ys.len() == 0 => Ok(whole),
            [whole, xs, ys] if whole.is_empty() && xs.len() <= 1 && ys.len() <= 1 => {
                Ok([xs, ys].concat())
            }
            _ => Err(Unusable::Ambiguous(format!("names the {subject} twice"))),
        };
        let size = only(Subject::Size)?.pop();
        let columns = Self { size, start: only(Subject::Start)?, target: only(Subject::Target)? };
        let is_shared = |index| columns.used().filter(|&other| other == index).count() > 1;
        if let Some(index) = columns.used().find(|&index| is_shared(index)) {
            return Err(Unusable::Ambiguous(format!("has two roles for the column {}", index + 1)));
        }
        Ok(columns)
    }

    /// The indices of the columns that are used, in the order of judge input.
    pub fn used(&self) -> impl Iterator<Item = usize> + use<'_> {
        self.size.iter().chain(&self.start).chain(&self.target).copied()
    }

    pub fn uses(&self, column: usize) -> bool {
        self.used().any(|used| used == column)
    }

    pub fn has_coordinates(&self) -> bool {
        self.start.len() == 2 || self.target.len() == 2
    }

    /// The role of each column that is used, in the order of judge input.
    pub fn roles(&self) -> Vec<(Role, usize)> {
        let roles_of = |subject, columns: &[usize]| match *columns {
            [x, y] => vec![(Role(subject, Part::X), x), (Role(subject, Part::Y), y)],
            _ => columns.iter().map(|&whole| (Role(subject, Part::Whole), whole)).collect(),
        };
        let size = roles_of(Subject::Size, self.size.as_slice());
        [size, roles_of(Subject::Start, &self.start), roles_of(Subject::Target, &self.target)]
            .concat()
    }

    /// Whether the used columns come first, and the last of them holds a whole square. An unquoted
    /// delimiter can then move no other value into their cells unseen.
    pub fn cannot_shift(&self) -> bool {
        let last = self.used().count() - 1;
        self.used().all(|index| index <= last) && (self.start == [last] || self.target == [last])
    }

    #[inline(always)]
    pub fn read(&self, record: &Record) -> Result<RowCase, BadCell> {
        let side = match self.size {
            Some(column) => Some(number(record, column)?),
            None => None,
        };
        let first = square(record, if self.start.is_empty() { &self.target } else { &self.start })?;
        let second = if self.target.is_empty() { first } else { square(record, &self.target)? };
        Ok(RowCase { side, endpoints: [first, second] })
    }
}

#[inline(always)]
fn number(record: &Record, column: usize) -> Result<i32, BadCell> {
    cell::number(record, column).map_err(|expected| BadCell { column, expected })
}

#[inline(always)]
fn square(record: &Record, columns: &[usize]) -> Result<WrittenSquare, BadCell> {
    if let [x, y] = *columns {
        return Ok(WrittenSquare::Numbers { x: number(record, x)?, y: number(record, y)? });
    }
    cell::square(record, columns[0]).map_err(|expected| BadCell { column: columns[0], expected })
}

impl ColumnMap {
    /// Finds the map's columns among these names, or says which one cannot be found.
    pub(crate) fn roles(&self, names: &[String]) -> Result<Vec<(Role, usize)>, String> {
        self.0.iter().map(|(role, column)| Ok((*role, find(column, names)?))).collect()
    }

    /// How many of the map's columns are among these names.
    pub(crate) fn count_found(&self, names: &[String]) -> usize {
        self.0.iter().filter(|(_, column)| find(column, names).is_ok()).count()
    }
}

/// A name is matched exactly if it can be, and otherwise as loosely as the usual names are.
fn find(column: &str, names: &[String]) -> Result<usize, String> {
    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
        (0..names.len()).filter(|&index| is_match(&names[index])).collect()
    };
    let mut found = match column.parse::<usize>() {
        Ok(number) => Vec::from_iter(number.checked_sub(1).filter(|&index| index < names.len())),
        Err(_) => matching(&|name| name == column),
    };
    let loosely = letters(column);
    if found.is_empty() && !loosely.is_empty() && column.parse::<usize>().is_err() {
        found = matching(&|name| letters(name) == loosely);
    }
    match found[..] {
        [index] => Ok(index),
        [] => Err(format!("finds no column {}", quoted(column))),
        _ => Err(format!("finds more than one column {}", quoted(column))),
    }
}
