//! Seeded files as people save and type them, each made from known cases.

use fastrand::Rng;

use crate::Format;

const TITLES: &[&str] = &[
    "Sample Input 1",
    "예제 입력 1 복사",
    "[Input1]",
    "Moves from start to target",
    "Routes from depot to customer",
    "start -> end",
    "start and end",
    "Board size",
    "size start target",
    "from;to;note",
    "x,y",
    "Start",
    "2024 survey",
    "Q3 report",
    "Q3",
    "Exported on 3 May,,,",
    "\"Knight moves, by depot\"",
    "sep=;",
    "=====",
    "```",
    "",
    "# knight moves",
    "# from to",
    "# size x1 y1 x2 y2",
    "# x1,y1,x2,y2",
    "# it's 5\" wide",
    "#Check!",
];

/// The start's and the target's coordinates, in the order of judge input.
const COORDINATES: &[[&str; 4]] = &[
    ["start_x", "start_y", "target_x", "target_y"],
    ["x1", "y1", "x2", "y2"],
    ["X0", "Y0", "X1", "Y1"],
    ["sx", "sy", "tx", "ty"],
    ["fromCol", "fromRow", "toCol", "toRow"],
    ["From Column", "From Row", "To Column", "To Row"],
    ["start_x", "start_y", "ziel_x", "ziel_y"],
    ["a", "b", "c", "d"],
    ["x_x", "y_x", "x_y", "y_y"],
];
const SQUARES: &[[&str; 2]] = &[
    ["from", "to"],
    ["Start", "Target"],
    ["source", "destination"],
    ["start square", "end square"],
    ["von", "nach"],
];
const SIZES: &[&str] = &["size", "Board size", "n", "L", "boardlen"];
const OTHER_NAMES: &[&str] = &["id", "note", "#", "", "메모", "weight (kg)"];
const OTHER_CELLS: &[&str] = &[
    "17",
    "#17",
    "",
    "a, b; c",
    "two\nlines",
    "5\" tall",
    "=1+1",
    "e2 e4",
    "é",
    "-",
    "3.5",
    "total",
];

/// The side, the start and the target.
pub type Case = [usize; 5];

pub struct AwkwardFile {
    pub format: Format,
    /// For a table, a value of `--columns` that says what its columns mean.
    pub columns_flag: Option<String>,
    pub cases: Vec<Case>,
    pub bytes: Vec<u8>,
}

struct Column {
    /// The column's role in `--columns`, if it is a part of the case.
    role: Option<&'static str>,
    /// The column's name, and then its cell in each row.
    cells: Vec<String>,
}

impl AwkwardFile {
    pub fn new(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let kind = rng.usize(..8);
        let (has_size, may_be_table) = (matches!(kind, 0..=2), matches!(kind, 2 | 5..));
        let case = |rng: &mut Rng| {
            let side = if has_size { rng.usize(4..=20) } else { 8 };
            [side, rng.usize(..side), rng.usize(..side), rng.usize(..side), rng.usize(..side)]
        };
        let mut cases: Vec<Case> = (0..rng.usize(1..=5)).map(|_| case(rng)).collect();
        let columns =
            if may_be_table && kind != 5 { columns(rng, &cases, has_size) } else { vec![] };
        let (format, mut lines) = match kind {
            0 | 1 => (Format::Judge, judge(rng, &cases)),
            3 | 4 => (Format::Pairs, pairs(rng, &cases)),
            5 => {
                for case in &mut cases {
                    case[1..3].fill(0);
                }
                (Format::Targets, targets(rng, &cases))
            }
            6 => (Format::Pairs, table(rng, &columns, cases.len())),
            _ => (Format::Judge, table(rng, &columns, cases.len())),
        };
        // A comment that names other columns than numpy's header does would make the file untrue.
        let has_numpy_header = lines[0].starts_with("# ");
        if rng.usize(..4) == 0 && !has_numpy_header {
            let extra = pick(rng, &["", "  ", "# a remark", "# from to", "# size x1 y1 x2 y2"]);
            lines.insert(rng.usize(1..=lines.len()), extra.into());
        }
        for _ in 0..pick(rng, &[0, 0, 1, 1, 2]) {
            let title = pick(rng, TITLES);
            if !(has_numpy_header && title.starts_with("# ")) {
                lines.insert(0, title.into());
            }
        }
        let bytes = saved(rng, &lines);
        Self { format, columns_flag: columns_flag(rng, &columns), cases, bytes }
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn chess(side: usize, x: usize, y: usize) -> String {
    format!("{}{}", char::from(b'a' + u8::try_from(x).unwrap()), side - y)
}

fn judge(rng: &mut Rng, cases: &[Case]) -> Vec<String> {
    let gap = pick(rng, &[" ", " ", "\t", ",", ";", ", ", "\u{a0}", "，"]);
    let case = |&[side, a, b, c, d]: &Case| match rng.usize(..5) {
        0 => format!("{side} {a} {b} {c} {d}"),
        1 => format!("{side}\n({a} {b}) ({c} {d})"),
        2 => format!("{side} {a} {b}\n{c} {d} # far"),
        _ => format!("{side}\n{a} {b}\n{c} {d}"),
    };
    let text =
        format!("{}\n{}", cases.len(), cases.iter().map(case).collect::<Vec<_>>().join("\n"));
    let is_run = rng.usize(..5) == 0;
    let text = if is_run { text.replace(" # far", "").replace('\n', " ") } else { text };
    text.replace(' ', gap).replace(&format!("#{gap}"), "# ").lines().map(String::from).collect()
}

fn pairs(rng: &mut Rng, cases: &[Case]) -> Vec<String> {
    let gap = pick(rng, &[" ", " ", "\t", ",", ";", ", "]);
    let count = rng.bool().then(|| cases.len().to_string());
    let case = |&[side, a, b, c, d]: &Case| {
        let (start, target) = (chess(side, a, b), chess(side, c, d));
        let line = match rng.usize(..6) {
            0 => format!("{start}-{target}"),
            1 => format!("({a}, {b}){gap}({c}, {d})"),
            2 => format!("{a}{gap}{b}{gap}{c}{gap}{d}"),
            _ => format!("{start}{gap}{target}"),
        };
        line + pick(rng, &["", "", "", " # far", " # \"", gap])
    };
    count.into_iter().chain(cases.iter().map(case)).collect()
}

fn targets(rng: &mut Rng, cases: &[Case]) -> Vec<String> {
    let head = pick(rng, &["", "square", "to", "x,y", "# x y", "COUNT"]);
    let is_chess = !head.contains('x') && rng.bool();
    let gap = if head.contains(',') { "," } else { pick(rng, &[" ", ","]) };
    let square = |&[side, _, _, x, y]: &Case| {
        if is_chess { chess(side, x, y) } else { format!("{x}{gap}{y}") }
    };
    let head = head.replace("COUNT", &cases.len().to_string());
    [head].into_iter().chain(cases.iter().map(square)).collect()
}

fn columns(rng: &mut Rng, cases: &[Case], has_size: bool) -> Vec<Column> {
    let column = |role, name: &str, cell: &mut dyn FnMut(&Case) -> String| Column {
        role,
        cells: [name.into()].into_iter().chain(cases.iter().map(cell)).collect(),
    };
    let mut columns = Vec::new();
    if has_size {
        columns.push(column(Some("size"), pick(rng, SIZES), &mut |case| case[0].to_string()));
    }
    if rng.bool() {
        let decimals = pick(rng, &["", "", "", ".0", ",0", ".000000e+00"]);
        for (at, name) in pick(rng, COORDINATES).into_iter().enumerate() {
            let role = Some(COORDINATES[0][at]);
            columns.push(column(role, name, &mut |case| format!("{}{decimals}", case[at + 1])));
        }
    } else {
        let is_chess = rng.usize(..4) > 0;
        for (name, (role, at)) in pick(rng, SQUARES).into_iter().zip([("start", 1), ("target", 3)])
        {
            columns.push(column(Some(role), name, &mut |case| {
                let (x, y) = (case[at], case[at + 1]);
                if is_chess { chess(case[0], x, y) } else { format!("{x},{y}") }
            }));
        }
    }
    for _ in 0..pick(rng, &[0, 0, 1, 2]) {
        let other = column(None, pick(rng, OTHER_NAMES), &mut |_| pick(rng, OTHER_CELLS).into());
        columns.insert(pick(rng, &[0, columns.len()]), other);
    }
    if rng.usize(..3) == 0 {
        rng.shuffle(&mut columns);
    }
    columns
}

/// The value of `--columns` for a table: all by name, or all by number.
fn columns_flag(rng: &mut Rng, columns: &[Column]) -> Option<String> {
    let is_by_name = rng.bool();
    let item = |(number, column): (usize, &Column)| {
        let choice = if is_by_name { column.cells[0].clone() } else { number.to_string() };
        Some(format!("{}={choice}", column.role?))
    };
    let items: Vec<String> = (1..).zip(columns).filter_map(item).collect();
    (!items.is_empty()).then(|| items.join(","))
}

fn table(rng: &mut Rng, columns: &[Column], rows: usize) -> Vec<String> {
    let separator = pick(rng, &[",", ",", ";", "\t", "|", " ", ", ", " | ", "   "]);
    let mark = separator.trim_matches(' ').chars().next().unwrap_or(' ');
    let (quotes_all, end) = (rng.usize(..6) == 0, separator.repeat(pick(rng, &[0, 0, 0, 1, 2])));
    let written = |cell: &String| {
        let needs_quotes = cell.contains([mark, '"', '\n']) || (mark == ' ' && cell.is_empty());
        let in_quotes = format!("\"{}\"", cell.replace('"', "\"\""));
        if quotes_all || needs_quotes { in_quotes } else { cell.clone() }
    };
    let line = |row: usize| {
        let cells: Vec<String> = columns.iter().map(|column| written(&column.cells[row])).collect();
        cells.join(separator) + &end
    };
    let mut lines: Vec<String> = (0..=rows).map(line).collect();
    let filler = |cell| vec![cell; columns.len()].join(separator);
    match rng.usize(..14) {
        0 => lines.insert(0, rows.to_string()),
        1 => lines.insert(1, rows.to_string()),
        2 => lines.insert(1, filler("---")),
        3 => lines.insert(rng.usize(1..=lines.len()), filler("")),
        4 => lines.insert(rng.usize(1..=lines.len()), lines[0].clone()),
        5 => lines.push(format!("({rows} rows)")),
        6 => lines[0].insert_str(0, "# "),
        _ => {}
    }
    lines
}

fn saved(rng: &mut Rng, lines: &[String]) -> Vec<u8> {
    let end = pick(rng, &["\n", "\n", "\n", "\r\n", "\r\n", "\r", "\r\r\n"]);
    let text = lines.join(end) + pick(rng, &[end, end, "", "\n\n", "\n\u{1a}"]);
    let encoding = rng.usize(..10);
    let has_mark = rng.usize(..20) < if encoding < 2 { 19 } else { 10 };
    let marked = if has_mark { format!("\u{feff}{text}") } else { text.clone() };
    match encoding {
        0 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        2 => text.chars().map(|letter| u8::try_from(letter).unwrap_or(b'?')).collect(),
        _ => marked.into_bytes(),
    }
}
