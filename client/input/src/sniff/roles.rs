//! Which columns make up a case: by `--columns`, or else by their names.

use super::{Flags, Given};
use crate::{
    table::{Columns, Header},
    wording::quoted,
};

const STARTS: &[&str] =
    &["start", "from", "source", "src", "origin", "begin", "initial", "starting", "knight"];
const TARGETS: &[&str] =
    &["target", "to", "end", "destination", "dest", "dst", "goal", "finish", "stop", "final"];

/// Of each list, this many mean a square even on their own. A `source` may be anything.
const SURE_ALONE: usize = 2;

/// Each is sure to be the board's if it is `size`, or comes after one of the `BOARDS`.
const SIDES: [&str; 7] = ["size", "side", "sidelength", "n", "l", "dimension", "dim"];
const WIDTHS: [&str; 3] = ["width", "columns", "cols"];
const HEIGHTS: [&str; 2] = ["height", "rows"];
const BOARDS: [&str; 3] = ["board", "chessboard", "grid"];

/// These add nothing to `start` or `x`.
const FILLERS: [&str; 7] = ["square", "position", "coordinate", "coord", "cell", "pos", "sq"];

/// No more of a header's names than this go into a message.
const MAX_LISTED: usize = 100;

/// A column's index, and what it holds.
pub type Meaning = (usize, Name);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Name {
    pub subject: Subject,
    pub part: Part,
    /// If not, it yields to a column whose name is.
    pub is_sure: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Board,
    Start,
    Target,
    /// As in `x1`, which is the start beside `x2` and the target beside `x0`, or `xa`.
    Numbered(u8),
    /// As in `x` or `square`.
    EitherEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Whole,
    X,
    Y,
}

/// The value of `--columns`: for each role, a column's name, or its number from 1.
#[derive(Clone)]
pub struct ChosenColumns(Vec<(Name, String)>);

impl ChosenColumns {
    /// Each role is a name that a header could have, such as `start_x`.
    pub fn new(roles: &[(&str, &str)]) -> Self {
        let choice = |&(role, column): &(&str, &str)| Some((Name::read(role)?, column.into()));
        Self(roles.iter().filter_map(choice).collect())
    }

    /// What it says of a header, and the first of its columns that cannot be found there.
    fn find(&self, names: &[String]) -> (Vec<Meaning>, Option<String>) {
        let (mut meanings, mut fault) = (Vec::<Meaning>::new(), None);
        for (name, column) in &self.0 {
            let problem = match indices_of(column, names)[..] {
                [index] if meanings.iter().all(|&(other, _)| other != index) => {
                    meanings.push((index, *name));
                    continue;
                }
                [] => "no column",
                [_] => "two roles for the column",
                _ => "more than one column",
            };
            fault.get_or_insert_with(|| format!("{problem} {}", quoted(column)));
        }
        let listed = (1..).zip(names).map(|(number, name)| format!("{number} {}", quoted(name)));
        let listed = listed.take(MAX_LISTED).collect::<Vec<_>>().join(", ");
        (meanings, fault.map(|fault| format!("finds {fault}; the columns are {listed}")))
    }
}

impl Flags<'_> {
    /// Whether all the columns are chosen by number. If so, the table need have no header.
    pub(super) fn numbers_columns(&self) -> bool {
        self.columns.is_some_and(|it| it.0.iter().all(|(_, at)| at.parse::<usize>().is_ok()))
    }
}

/// By number, or by name: as it is written, or else by its letters.
fn indices_of(column: &str, names: &[String]) -> Vec<usize> {
    let (number, wanted) = (column.parse::<usize>().ok(), letters(column));
    let is_written = names.iter().any(|name| name == column);
    let is_it = |&index: &usize| match number {
        Some(number) => index + 1 == number,
        None if is_written || wanted.is_empty() => names[index] == column,
        None => letters(&names[index]) == wanted,
    };
    (0..names.len()).filter(is_it).collect()
}

/// What a header's names mean, whether `--columns` says so, and the columns that they make up.
pub fn meant(names: &[String], flags: &Flags) -> (Vec<Meaning>, bool, Result<Columns, String>) {
    let chosen = flags.columns.map(|chosen| chosen.find(names));
    let chosen = chosen.filter(|(_, fault)| fault.is_none() || !flags.columns_give_way);
    let is_chosen = chosen.is_some();
    let by_name = |(index, name): (usize, &String)| Some((index, Name::read(name)?));
    let (mut meanings, fault) =
        chosen.unwrap_or_else(|| (names.iter().enumerate().filter_map(by_name).collect(), None));
    let columns = fault.map_or_else(|| assign(names, &meanings, flags), Err);
    if let Ok(columns) = &columns {
        meanings.retain(|&(index, _)| columns.used().any(|used| used == index));
    }
    (meanings, is_chosen, columns)
}

/// The value of `--columns` that says the same as a header.
pub fn as_flag(Header { names, columns, .. }: &Header) -> String {
    let name = |index: usize| {
        let name = &names[index];
        let is_word = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_its_own = !name.is_empty() && indices_of(name, names) == [index];
        if is_word && is_its_own { name.clone() } else { (index + 1).to_string() }
    };
    let item = |role, indices: &[usize]| match *indices {
        [x, y] if role != "size" => Some(format!("{role}_x={},{role}_y={}", name(x), name(y))),
        _ => Some(format!("{role}={}", name(*indices.first()?))),
    };
    let Columns { size, start, target } = columns;
    let items = [item("size", size), item("start", start), item("target", target)];
    items.into_iter().flatten().collect::<Vec<_>>().join(",")
}

fn assign(names: &[String], meanings: &[Meaning], flags: &Flags) -> Result<Columns, String> {
    let has = |subject| meanings.iter().any(|(_, name)| name.subject == subject);
    let first_number = u8::from(
        !has(Subject::Numbered(0)) && (has(Subject::Numbered(2)) || !has(Subject::EitherEnd)),
    );
    let end = |subject, number, noun| {
        column(names, &surest(meanings, &[subject, Subject::Numbered(number)]), noun)
    };
    let mut start = end(Subject::Start, first_number, "start")?;
    let mut target = end(Subject::Target, first_number + 1, "target")?;

    let either = surest(meanings, &[Subject::EitherEnd]);
    let unnamed = |meanings| column(names, meanings, "square");
    match (start.is_empty(), target.is_empty()) {
        (true, true) if either.len() == 4 => {
            (start, target) = (unnamed(&either[..2])?, unnamed(&either[2..])?);
        }
        (true, true) if flags.start != Given::No => target = unnamed(&either)?,
        (true, true) => start = unnamed(&either)?,
        (true, false) => start = unnamed(&either).unwrap_or_default(),
        (false, true) => target = unnamed(&either).unwrap_or_default(),
        (false, false) => {}
    }
    if start.is_empty() && (target.is_empty() || flags.start == Given::No) {
        return Err("names no start".into());
    } else if target.is_empty() && flags.target == Given::No {
        return Err("names no target".into());
    }

    let mut sides = surest(meanings, &[Subject::Board]);
    sides.retain(|(_, name)| name.is_sure || flags.board != Given::ByFlag);
    Ok(Columns { size: column(names, &sides, "size")?, start, target })
}

/// The meanings with these subjects, less any that yields to a surer one.
fn surest(meanings: &[Meaning], subjects: &[Subject]) -> Vec<Meaning> {
    let mut found = meanings.to_vec();
    found.retain(|(_, name)| subjects.contains(&name.subject));
    if found.iter().any(|(_, name)| name.is_sure) {
        found.retain(|(_, name)| name.is_sure);
    } else if found.iter().any(|(_, name)| name.part != Part::Whole) {
        // A `source` beside `x1` is something else.
        found.retain(|(_, name)| name.part != Part::Whole);
    }
    found
}

fn column(names: &[String], meanings: &[Meaning], noun: &str) -> Result<Vec<usize>, String> {
    // Three names cannot all be different parts, so this ends soon however many there are.
    for (at, &(second, name)) in meanings.iter().enumerate() {
        let overlaps = |part| part == name.part || part == Part::Whole || name.part == Part::Whole;
        if let Some(&(first, _)) = meanings[..at].iter().find(|(_, other)| overlaps(other.part)) {
            let [first, second] = [first, second].map(|index| quoted(&names[index]));
            return Err(format!("names the {noun} twice, as {first} and {second}"));
        }
    }
    match *meanings {
        [(half, name)] if name.part != Part::Whole => {
            Err(format!("names only half of the {noun}, {}", quoted(&names[half])))
        }
        [(y, name), (x, _)] if name.part == Part::Y => Ok(vec![x, y]),
        _ => Ok(meanings.iter().map(|&(index, _)| index).collect()),
    }
}

impl Name {
    /// A remark in brackets makes no difference.
    fn read(cell: &str) -> Option<Self> {
        Self::of_letters(cell).or_else(|| {
            // A remark such as "(from 1)" cannot be ignored.
            let (name, remark) = cell.split_once(['(', '['])?;
            Self::of_letters(name).filter(|_| !remark.contains(|it: char| it.is_ascii_digit()))
        })
    }

    /// Whether it may head this column of pairs.
    pub fn suits(self, index: usize) -> bool {
        let other_end = if index < 2 { Subject::Target } else { Subject::Start };
        let other_part = [Part::Y, Part::X][index % 2];
        ![Subject::Board, other_end].contains(&self.subject) && self.part != other_part
    }

    fn of_letters(cell: &str) -> Option<Self> {
        let name = letters(cell);
        let named = |subject, part, is_sure| Some(Self { subject, part, is_sure });
        if let Some(size) = Self::of_size(&name) {
            return Some(size);
        }
        let rest = FILLERS.iter().fold(name.clone(), |rest, filler| rest.replace(filler, ""));
        for (subject, words) in [(Subject::Start, STARTS), (Subject::Target, TARGETS)] {
            for (index, word) in words.iter().copied().enumerate() {
                let others = [rest.strip_prefix(word), rest.strip_suffix(word)];
                if let Some(part) = others.into_iter().flatten().find_map(part) {
                    return named(subject, part, index < SURE_ALONE || name != word);
                }
            }
        }
        match rest.as_bytes() {
            [end @ (b's' | b't' | b'e' | b'g'), b'x' | b'y' | b'r' | b'c'] => {
                let subject = if *end == b's' { Subject::Start } else { Subject::Target };
                named(subject, short_part(&rest[1..])?, false)
            }
            [.., digit @ b'0'..=b'2'] if name.len() > 1 => {
                named(Subject::Numbered(digit - b'0'), short_part(&rest[..rest.len() - 1])?, false)
            }
            [end @ (b'a' | b'b'), b'x' | b'y'] | [b'x' | b'y', end @ (b'a' | b'b')] => {
                let part = part(rest.trim_matches(['a', 'b']))?;
                named(Subject::Numbered(end - b'a' + 1), part, false)
            }
            _ if name.is_empty() => None,
            _ => named(Subject::EitherEnd, part(&rest)?, false),
        }
    }

    fn of_size(name: &str) -> Option<Self> {
        let after_board = BOARDS.iter().find_map(|board| name.strip_prefix(board));
        let part = match after_board.unwrap_or(name) {
            "" | "length" if after_board.is_some() => Part::Whole,
            rest if SIDES.contains(&rest) => Part::Whole,
            rest if WIDTHS.contains(&rest) => Part::X,
            rest if HEIGHTS.contains(&rest) => Part::Y,
            _ => return None,
        };
        let is_sure = name == "size" || after_board.is_some_and(|rest| !rest.is_empty());
        Some(Self { subject: Subject::Board, part, is_sure })
    }
}

/// Letter case, spaces and punctuation make no difference to a name.
fn letters(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn part(letters: &str) -> Option<Part> {
    match letters {
        "" => Some(Part::Whole),
        "x" | "col" | "column" => Some(Part::X),
        "y" | "row" => Some(Part::Y),
        _ => None,
    }
}

fn short_part(letters: &str) -> Option<Part> {
    match letters {
        "c" => Some(Part::X),
        "r" => Some(Part::Y),
        _ => part(letters),
    }
}
