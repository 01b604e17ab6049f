//! `--append`: a table comes back as it was, with the answers in it.

use std::{
    fs,
    io::Write,
    process::{Output, Stdio},
    thread,
};

use knight_tests::{Client, SAMPLE, binary, client, command, oracle};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use tempfile::NamedTempFile;

/// For output that need not be UTF-8.
fn run_on_bytes(args: &[&str], input: &[u8]) -> Output {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let input = file.reopen().unwrap();
    command(binary("knight-client")).args(args).stdin(input).output().unwrap()
}

#[test]
fn a_table_comes_back_with_its_own_cells_separator_and_line_ends() {
    for (table, expected) in [
        ("id,from,to\n007, a1 ,\"h8\"\n", "id,from,to,moves,error\n007, a1 ,\"h8\",6,\n"),
        ("from;to;\r\na1;h8;\"a\r\nb\"", "from;to;;moves;error\r\na1;h8;\"a\r\nb\";6;"),
        (
            "\u{feff}from\tto\r\ra1\th8\r\t\r",
            "\u{feff}from\tto\tmoves\terror\r\ra1\th8\t6\t\r\t\t\t\r",
        ),
        (
            "| from | to |\n|--|--|\n| a1 | h8 |\n",
            "| from | to |moves|error|\n|--|--|---|---|\n| a1 | h8 |6||\n",
        ),
        ("from  to\na1    h8\n", "from  to moves error\na1    h8 6 \"\"\n"),
        ("from,to,a,b\na1,h8\na1,b3,,,,\n", "from,to,a,b,moves,error\na1,h8,,,6,\na1,b3,,,1,,,\n"),
    ] {
        assert_eq!(client(&["--append"], table).ok(), expected);
    }
    let no_header = client(&["--append", "--columns", "start=2,target=3"], "1|a1|h8|\n");
    assert_eq!(no_header.ok(), "1|a1|h8||6|\n");
}

#[test]
fn every_row_of_cells_gets_the_new_cells() {
    let table = "Trips\nid,x,y\na,1,2\n,,\n\nid,x,y\nTotal,1,2\n,,\n";
    let expected =
        "Trips\nid,x,y,moves,error\na,1,2,1,\n,,,,\n\nid,x,y,moves,error\nTotal,1,2,,\n,,,,\n";
    let output = client(&["--append", "--from", "0,0", "--size", "8"], table);
    assert_eq!(output.fails(0, "skipped"), expected);
}

#[test]
fn a_table_with_spaces_can_be_read_again() {
    let once = client(&["--append", "--route"], "# from to\na1 b3 # near\n").ok();
    assert_eq!(once, "# from to moves route error\na1 b3 1 \"a1 b3\" \"\" # near\n");
    assert_eq!(client(&[], once).ok(), "1\n");
}

#[test]
fn appending_twice_needs_a_prefix() {
    let once = client(&["--append"], "from,to\na1,b4\n").ok();
    assert_eq!(client(&["--append"], &once).fails(2, "--append-prefix new_"), "");
    let camel = client(&["--append", "--append-prefix", "camel_", "--leaper", "1,3"], &once);
    assert_eq!(camel.ok(), "from,to,moves,error,camel_moves,camel_error\na1,b4,2,,1,\n");

    let args = ["--append", "--route", "--append-prefix", "my "];
    let header = "from to \"my moves\" \"my route\" \"my error\"\n";
    assert!(client(&args, "from to\na1 b3\n").ok().starts_with(header));
    assert!(client(&args, "0\n").ok().ends_with("target_y,my moves,my route,my error\n"));
}

#[test]
fn a_prefix_stays_text_in_a_spreadsheet() {
    for prefix in ["=1+", "+a", "-a", "@a", " =a", "\ta", "a,=b", "a\"", "a\n", "é"] {
        let flag = format!("--append-prefix={prefix}");
        assert_eq!(client(&["--append", &flag], SAMPLE).fails(2, "takes it for text"), "");
    }
    client(&["--append-prefix", "a_"], SAMPLE).fails(2, "--append-prefix needs --append");
}

#[test]
fn a_route_gives_the_column_first_whatever_the_table_does() {
    let appended = client(&["--append", "--route"], "from_row,from_col,to_row,to_col\n0,0,1,2\n");
    assert!(appended.ok().ends_with("0,0,1,2,1,\"0,0 2,1\",\n"));
}

#[test]
fn a_table_comes_back_in_its_own_encoding() {
    let [table, expected] =
        ["메모,from,to\r\n𝄞,a1,h8\r\n", "메모,from,to,moves,error\r\n𝄞,a1,h8,6,\r\n"];
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text| format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect();
        let [table, expected]: [Vec<u8>; 2] = [table, expected].map(utf16);
        assert_eq!(run_on_bytes(&["--append"], &table).stdout, expected);
    }
    let code_page = run_on_bytes(&["--append"], b"caf\xe9;from;to\n\xb8\xde;a1;\xff\n").stdout;
    let error = "\"column 3: expected a square such as e2 or 3,4\"";
    assert_eq!(
        code_page,
        [b"caf\xe9;from;to;moves;error\n\xb8\xde;a1;\xff;;", error.as_bytes(), b"\n"].concat()
    );

    let unmarked: Vec<u8> = "from,to\na1,h8\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(client(&["--append"], unmarked).fails(1, "byte order mark"), "");
}

#[test]
fn a_route_and_the_cause_of_a_bad_case_get_columns_with_none_of_the_users_text() {
    let table = "size,from,to\n8,0 0,2 1\n3,a1,b2\n8,-1 0,a1\n8,=1+1,a1\n";
    let expected = "size,from,to,moves,route,error\n\
        8,0 0,2 1,1,\"0,0 2,1\",\n\
        3,a1,b2,-1,,\n\
        8,-1 0,a1,,,\"the start -1,0 is off the 8x8 board: expected 0,0 to 7,7\"\n\
        8,=1+1,a1,,,\"column 2: expected a square such as e2 or 3,4\"\n";
    assert_eq!(client(&["--append", "--route"], table).fails(1, "line 5, case 4"), expected);
}

#[test]
fn input_that_is_no_table_becomes_one_that_reads_the_same() {
    let judge = "size,start_x,start_y,target_x,target_y,moves,error\n";
    for (args, input, expected) in [
        ("", SAMPLE, &*format!("{judge}8,0,0,7,0,5,\n100,0,0,30,50,28,\n10,1,1,1,1,0,\n")),
        (
            "--format pairs",
            "a1 h8\n0 0 7 0\n",
            "start,target,moves,error\na1,h8,6,\n\"(0,0)\",\"(7,0)\",5,\n",
        ),
        (
            "--from 1,1 --one-based",
            "2 3\n",
            "start_x,start_y,target_x,target_y,moves,error\n1,1,2,3,1,\n",
        ),
    ] {
        let args: Vec<&str> = args.split_whitespace().collect();
        assert_eq!(client(&[&["--append"], &args[..]].concat(), input).ok(), expected);
        let mut again = Vec::from_iter(args.iter().copied().find(|&arg| arg == "--one-based"));
        again.extend((!args.is_empty()).then_some("--size=8"));
        assert_eq!(client(&again, expected).ok(), client(&args, input).ok());
    }
    assert_eq!(client(&["--append"], "0\n").ok(), judge);
}

#[test]
fn json_cannot_be_appended() {
    client(&["--append", "--json"], SAMPLE).fails(2, "--json cannot be used with --append");
}

#[test]
fn each_row_comes_back_as_it_arrives_even_with_no_case_in_it() {
    let mut client = Client::start(&["--append"]);
    client.write("from,to\na1,h8\n");
    assert_eq!(client.read_line() + &client.read_line(), "from,to,moves,error\na1,h8,6,\n");
    for (row, start) in [("a1,\n", "a1,,,\"column 2"), (",\n", ",,,\n"), ("a1,b3\n", "a1,b3,1,\n")]
    {
        client.write(row);
        assert!(client.read_line().starts_with(start));
    }
    client.feed("").finish().fails(1, "line 3, case 2");
}

/// Rows wait for a server that has stopped, and the client must then stop reading.
#[test]
fn long_rows_do_not_pile_up_behind_a_server_that_does_not_answer() {
    const ROWS: usize = 1000;
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let mut client = command(binary("knight-client"));
    client.args(["--append", "--addr", &address, "--timeout", "1s"]);
    let mut client =
        client.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdin = client.stdin.take().unwrap();
    let feeder = thread::spawn(move || {
        let row = format!("a1,h8,{}\n", "x".repeat(50_000));
        stdin.write_all(b"from,to,note\n").unwrap();
        (0..ROWS).take_while(|_| stdin.write_all(row.as_bytes()).is_ok()).count()
    });
    assert_eq!(client.wait().unwrap().code(), Some(3));
    assert!(feeder.join().unwrap() < ROWS / 10);
}

#[derive(Clone, Debug)]
enum Row {
    Case {
        numbers: [u8; 4],
        note: &'static str,
    },
    /// One number is replaced.
    Bad {
        at: usize,
        cell: &'static str,
        note: &'static str,
    },
    Empty,
    Blank,
}

fn row() -> impl Strategy<Value = Row> {
    // With `/` for the separator and `~` for the line end.
    let notes = vec!["", "é", "\"a/b\"", "\"two~lines\"", "\"\"\"\"", "5\" tall", "#7", "=1+1"];
    let cells = vec!["", "#SPILL!", "7.5", "-", "NaN", "99", "1/1"];
    prop_oneof![
        8 => ([0..8_u8, 0..8, 0..8, 0..8], select(notes.clone()))
            .prop_map(|(numbers, note)| Row::Case { numbers, note }),
        2 => (0..4_usize, select(cells), select(notes[..2].to_vec()))
            .prop_map(|(at, cell, note)| Row::Bad { at, cell, note }),
        2 => select(vec![Row::Empty, Row::Blank]),
    ]
}

impl Row {
    fn text(&self, id: usize) -> String {
        match self {
            Self::Case { numbers: [a, b, c, d], note } => format!("{id}/{a}/{b}/{c}/{d}/{note}"),
            Self::Bad { at, cell, note } => {
                let mut cells = ["1"; 4];
                cells[*at] = cell;
                format!("{id}/{}/{note}.", cells.join("/"))
            }
            Self::Empty => "/////".into(),
            Self::Blank => String::new(),
        }
    }

    fn answer(&self) -> Option<String> {
        match self {
            Self::Case { numbers: [a, b, c, d], .. } => {
                Some(oracle::judge(&format!("1 8 {a} {b} {c} {d}")))
            }
            Self::Bad { .. } => Some("error\n".into()),
            _ => None,
        }
    }
}

/// Whether a note on standard error says that this line gave no output.
fn is_named(line: usize, stderr: &str) -> bool {
    let notes = stderr.lines().filter(|it| it.contains("skipped"));
    notes.filter_map(|note| note.split(": ").nth(1)).any(|place| {
        let numbers: Vec<usize> = place.split(' ').filter_map(|word| word.parse().ok()).collect();
        (numbers[0]..=numbers[numbers.len() - 1]).contains(&line)
    })
}

/// The output less the new columns, and what they say of each case as a line of plain output.
fn take_new_columns(output: &str, table: &str, separator: &str) -> (String, String) {
    let (mut rest, mut kept, mut answers) = (output, String::new(), String::new());
    while !rest.is_empty() {
        let (moves, after) = match rest.strip_prefix(separator) {
            Some(cells) => cells.split_at(cells.find(|it: char| !it.is_ascii_digit()).unwrap_or(0)),
            None => ("", ""),
        };
        let at_row_end = table[kept.len()..].starts_with(['\r', '\n']) || kept.len() == table.len();
        if let Some(error) = after.strip_prefix(separator).filter(|_| moves.is_empty())
            && let Some(cause) = error.strip_prefix('"')
            && ["column ", "found ", "the "].iter().any(|start| cause.starts_with(start))
        {
            (rest, answers) = (cause.split_once('"').unwrap().1, answers + "error\n");
        } else if at_row_end && !moves.is_empty() {
            (rest, answers) = (after.strip_prefix(separator).unwrap(), answers + moves + "\n");
        } else if at_row_end && let Some(after_empty_cells) = after.strip_prefix(separator) {
            rest = after_empty_cells;
        } else {
            let (first, others) = rest.split_at(rest.ceil_char_boundary(1));
            (rest, kept) = (others, kept + first);
        }
    }
    (kept, answers)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(7562), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_row_vanishes_and_the_table_less_its_new_columns_is_the_input(
        mut rows in vec(row(), 0..25),
        separator in select(vec![",", ";", "\t", "|"]),
        line_end in select(vec!["\n", "\r\n", "\r"]),
        ends_its_last_line: bool,
    ) {
        rows.push(Row::Case { numbers: [0; 4], note: "" });
        let texts: Vec<String> = rows.iter().zip(1..).map(|(row, id)| row.text(id)).collect();
        let last_end = if ends_its_last_line { "~" } else { "" };
        let table = format!("id/x1/y1/x2/y2/note~{}{last_end}", texts.join("~"));
        let table = table.replace('/', separator).replace('~', line_end);

        let plain = client(&["--size", "8"], &table);
        let (mut line, mut expected) = (2, String::new());
        for (row, text) in rows.iter().zip(&texts) {
            if !is_named(line, &plain.stderr) && !text.is_empty() {
                expected += &row.answer().unwrap_or_else(|| format!("line {line} vanished\n"));
            }
            line += text.split('~').count();
        }
        prop_assert_eq!(&plain.stdout, &expected, "{}", plain.stderr);
        prop_assert_eq!(plain.code, Some(expected.contains("error").into()));

        let appended = client(&["--size", "8", "--append"], &table);
        let header = ["note", "moves", "error"].join(separator);
        prop_assert!(appended.stdout.contains(&header));
        let output = appended.stdout.replacen(&header, "note", 1);
        prop_assert_eq!(take_new_columns(&output, &table, separator), (table, expected));
    }
}
