//! What the caller knows about the input before any of it is read.

use std::str::FromStr;

use crate::table::{Part, Role, Subject};

/// How to read input. The default reads judge input, or a table by the names in its header.
#[derive(Clone, Default)]
pub struct Options {
    /// The format of input that has no header.
    pub format: Format,
    /// The column of each role. With this the input must be a table, and no other name counts.
    pub columns: Option<ColumnMap>,
    /// Whether the user chose a board, so that a table need not give a size.
    pub has_board: bool,
    /// Whether the user chose a piece, so that a table's column of pieces can be ignored.
    pub has_leaper: bool,
    /// Whether a table's rows keep their text, so that the table can be written back.
    pub keep_text: bool,
}

/// How cases are written when no header names their parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// A count, then for each case the side, the start and the target.
    #[default]
    Judge,
    /// Two squares a line.
    Pairs,
    /// One start a line. The caller has the target, so a table needs no column for that either.
    Starts,
    /// One target a line. The caller has the start, so a table needs no column for that either.
    Targets,
}

/// A column for each role, parsed from text such as `start=pickup,target=3`.
///
/// A column is given by its name, or by its number from 1.
#[derive(Clone)]
pub struct ColumnMap(pub(crate) Vec<(Role, String)>);

impl Format {
    /// The one endpoint that the input gives, if the caller has the other.
    pub(crate) fn only_endpoint(self) -> Option<Subject> {
        match self {
            Self::Judge | Self::Pairs => None,
            Self::Starts => Some(Subject::Start),
            Self::Targets => Some(Subject::Target),
        }
    }

    /// The endpoints that the input must give.
    pub(crate) fn endpoints(self) -> &'static [Subject] {
        match self {
            Self::Judge | Self::Pairs => &[Subject::Start, Subject::Target],
            Self::Starts => &[Subject::Start],
            Self::Targets => &[Subject::Target],
        }
    }
}

impl ColumnMap {
    /// Whether every column is given by its number, in which case a table needs no header.
    pub(crate) fn is_by_number(&self) -> bool {
        self.0.iter().all(|(_, column)| column.parse::<usize>().is_ok())
    }
}

impl FromStr for ColumnMap {
    type Err = String;

    /// Whether the roles make up a whole case is checked later, since one endpoint may be fixed.
    fn from_str(text: &str) -> Result<Self, String> {
        let of_endpoint = |subject| [Part::Whole, Part::X, Part::Y].map(|part| Role(subject, part));
        let size = [Role(Subject::Size, Part::Whole)];
        let roles =
            [&size[..], &of_endpoint(Subject::Start), &of_endpoint(Subject::Target)].concat();
        let names: Vec<String> = roles.iter().map(Role::to_string).collect();
        let entry = |item: &str| {
            let (role, column) = item.split_once('=').unwrap_or((item, ""));
            if matches!(column.trim(), "" | "0") {
                return Err("expected ROLE=NAME, or a column's number from 1".to_owned());
            }
            let at = names.iter().position(|name| name == role.trim());
            let at = at.ok_or_else(|| format!("the roles are {}", names.join(", ")))?;
            Ok((roles[at], column.trim().to_owned()))
        };
        text.split(',').map(entry).collect::<Result<_, _>>().map(Self)
    }
}
