//! What the caller knows about the input before any of it is read.

use std::str::FromStr;

/// How to read input. The default reads judge input, or a table by the names in its header.
#[derive(Clone, Default)]
pub struct Options {
    /// The format of input that has no header.
    pub format: Format,
    /// A format to use instead, if the first case is plainly written in it.
    pub other_format: Option<Format>,
    /// How the columns of a table get their roles.
    pub columns: ColumnChoice,
    /// Where the board of a table comes from.
    pub board: BoardChoice,
    /// The endpoints that the caller can supply, so that a table needs no column for them.
    pub fixed_endpoints: FixedEndpoints,
    /// Whether each chunk of a table also carries its text, so that the table can be written back.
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
    /// One square a line. The other endpoint is fixed.
    Squares,
}

/// How the columns of a table get their roles.
#[derive(Clone, Default)]
pub enum ColumnChoice {
    /// From the names in the header.
    #[default]
    ByName,
    /// From the map if the input has all of its columns, and otherwise from the names.
    Preferred(ColumnMap),
    /// From the map. Input that lacks one of its columns is refused.
    Required(ColumnMap),
}

/// Whether the caller has a board for the cases to share.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum BoardChoice {
    /// The user chose no board. A table of numbers with no size gets a note that it is on 8x8.
    #[default]
    Assumed,
    /// There is a board for input that gives no size.
    Fallback,
    /// There is a board for this input, so a column such as `n` or `width` is not taken for a size.
    Required,
}

/// The endpoints of a case that the caller can supply.
#[derive(Clone, Copy, Default)]
pub struct FixedEndpoints {
    /// The caller has a start.
    pub start: bool,
    /// The caller has a target.
    pub target: bool,
}

/// A column for each role, parsed from text such as `start=pickup,target=3`.
///
/// A column is given by its name, or by its number from 1.
#[derive(Clone)]
pub struct ColumnMap(Vec<(&'static str, String)>);

const ROLES: [&str; 7] = ["size", "start", "start_x", "start_y", "target", "target_x", "target_y"];

impl Options {
    pub(crate) fn allows(&self, format: Format) -> bool {
        self.format == format || self.other_format == Some(format)
    }
}

impl ColumnChoice {
    pub(crate) fn map(&self) -> Option<&ColumnMap> {
        match self {
            Self::ByName => None,
            Self::Preferred(map) | Self::Required(map) => Some(map),
        }
    }

    pub(crate) fn is_required(&self) -> bool {
        matches!(self, Self::Required(_))
    }

    /// Whether every column is given by its number, in which case a table needs no header.
    pub(crate) fn is_by_number(&self) -> bool {
        self.map().is_some_and(|map| map.iter().all(|(_, column)| column.parse::<usize>().is_ok()))
    }
}

impl ColumnMap {
    /// Each role, spelled as a header could spell it, with its column.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(role, column)| (*role, column.as_str()))
    }
}

impl FromStr for ColumnMap {
    type Err = String;

    /// Whether the roles make up a whole case is checked later, since one endpoint may be fixed.
    fn from_str(text: &str) -> Result<Self, String> {
        let entry = |item: &str| {
            let (role, column) = item.split_once('=').unwrap_or((item, ""));
            if matches!(column.trim(), "" | "0") {
                return Err("expected ROLE=NAME, or a column's number from 1".to_owned());
            }
            let role = ROLES.into_iter().find(|&known| known == role.trim());
            let role = role.ok_or_else(|| format!("the roles are {}", ROLES.join(", ")))?;
            Ok((role, column.trim().to_owned()))
        };
        text.split(',').map(entry).collect::<Result<_, _>>().map(Self)
    }
}
