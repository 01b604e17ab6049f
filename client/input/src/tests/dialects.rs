//! A property of all tables: in whatever dialect a table is written, its cases are read correctly,
//! or each one that is not is an error.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::{JUDGE, cut, parse_source};
use crate::Options;

const OPTIONS: &Options = &Options { has_board: true, columns: None, ..*JUDGE };

const OTHER_NAMES: [&str; 4] = ["id", "via", "comment", "note"];
const OTHER_CELLS: &[&str] = &[
    "",
    "",
    "",
    "3",
    "17",
    "250",
    "g6",
    "x",
    "é",
    "#12",
    "Room 1",
    "2 boxes",
    "1\nHigh St",
    "two\nlines",
    "#4\n5",
    "a, b",
    "-",
];

#[derive(Clone, Copy, Debug)]
enum Dialect {
    /// As Python's `csv` and pandas write it, with quotes only where they are needed.
    Delimited(char),
    AllQuoted(char),
    Markdown,
    /// As `column -t` writes it.
    AlignedLeft,
    /// As pandas' `to_string` writes it.
    AlignedRight,
}

#[derive(Clone, Debug)]
struct Table {
    /// The header, and then each row.
    cells: Vec<Vec<String>>,
    /// The case of each row, or `None` if one of its cells is empty.
    cases: Vec<Option<[i32; 5]>>,
}

fn dialect() -> impl Strategy<Value = Dialect> {
    let delimiter = || select(vec![',', ';', '\t', '|', ' ', ' ']);
    prop_oneof![
        4 => delimiter().prop_map(Dialect::Delimited),
        1 => delimiter().prop_map(Dialect::AllQuoted),
        3 => select(vec![Dialect::Markdown, Dialect::AlignedLeft, Dialect::AlignedRight]),
    ]
}

fn table() -> impl Strategy<Value = Table> {
    let names = select(vec![
        &["from", "to"][..],
        &["x1", "y1", "x2", "y2"],
        &["start_x", "start_y", "target_x", "target_y"],
    ]);
    // A row is its coordinates, its other cells, and perhaps a column of the case that is empty.
    let row = ([0..20_i32, 0..8, 0..20, 0..8], vec(select(OTHER_CELLS), 4), 0..40_usize);
    (names, vec(0..8_usize, 0..=4), vec(row, 1..6)).prop_map(|(names, positions, rows)| {
        let with_others = |mut cells: Vec<String>, others: &[&str]| {
            for (position, other) in positions.iter().zip(others) {
                cells.insert(position % (cells.len() + 1), (*other).into());
            }
            cells
        };
        let header = with_others(names.iter().map(|&name| name.into()).collect(), &OTHER_NAMES);
        let mut table = Table { cells: vec![header], cases: Vec::new() };
        for ([a, b, c, d], others, empty) in rows {
            let chess =
                |x: i32, y: i32| format!("{}{}", char::from(b'a' + x.to_le_bytes()[0]), 8 - y);
            let mut cells = match names.len() {
                2 => vec![chess(a, b), chess(c, d)],
                _ => [a, b, c, d].map(|it| it.to_string()).into(),
            };
            let is_whole = cells.get_mut(empty).map(String::clear).is_none();
            table.cells.push(with_others(cells, &others));
            table.cases.push(is_whole.then_some([0, a, b, c, d]));
        }
        table
    })
}

impl Dialect {
    fn write(self, table: &[Vec<String>]) -> String {
        let width =
            |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap();
        let cell = |(column, text): (usize, &String)| {
            let (width, one_line) = (width(column), text.replace('\n', " "));
            match self {
                Self::Delimited(mark) if !text.contains([mark, '\n']) => text.clone(),
                Self::Delimited(_) | Self::AllQuoted(_) => format!("\"{text}\""),
                Self::Markdown | Self::AlignedLeft => format!("{one_line:width$}"),
                Self::AlignedRight => format!("{one_line:>width$}"),
            }
        };
        let line = |row: &Vec<String>| {
            let cells: Vec<String> = row.iter().enumerate().map(cell).collect();
            match self {
                Self::Delimited(mark) | Self::AllQuoted(mark) => cells.join(&mark.to_string()),
                Self::Markdown => format!("| {} |", cells.join(" | ")),
                Self::AlignedLeft => cells.join("  ").trim_end().into(),
                Self::AlignedRight => cells.join("  "),
            }
        };
        let mut lines: Vec<String> = table.iter().map(line).collect();
        if matches!(self, Self::Markdown) {
            lines.insert(1, "|-".repeat(table[0].len()) + "|");
        }
        lines.join("\n") + "\n"
    }

    /// Whether the dialect marks where each cell ends, so that no row can be in doubt.
    fn is_unambiguous(self) -> bool {
        !matches!(self, Self::Delimited(' ') | Self::AlignedLeft | Self::AlignedRight)
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(7562), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_table_gives_the_right_cases_or_an_error(dialect in dialect(), table in table()) {
        let text = dialect.write(&table.cells);
        let outcome = parse_source(cut(&text, vec![usize::MAX]), OPTIONS);

        // A bad row excuses only itself, so the other rows must be right and keep their numbers.
        let is_bad = |number: u64| outcome.bad_rows.iter().any(|row| row.1 == number);
        let good = (1..).zip(&table.cases).filter(|(number, _)| !is_bad(*number));
        let is_right = good.map(|(_, case)| *case).eq(outcome.numbers().into_iter().map(Some));
        let is_refused = !outcome.error.is_empty() && outcome.cases.is_empty();
        prop_assert!(is_right || is_refused, "{text}{outcome:?}");

        if dialect.is_unambiguous() && table.cases.iter().all(Option::is_some) {
            let is_clean = outcome.bad_rows.is_empty() && outcome.error.is_empty();
            prop_assert!(is_right && is_clean, "{text}{outcome:?}");
        }
    }
}
