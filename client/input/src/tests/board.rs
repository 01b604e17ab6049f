//! Board files, as drawings and as grids. In these tests, `/` stands for a line break.

use std::io::{self, Read};

use knight_client_core::{Board, Square};

use super::{cut, source, utf16};
use crate::board::{self, BoardFile, Digit, Size};

const WALLS: &str = "..#./#.../.#..";
const ITS_SIZE: Option<Size> = Some(Size { width: 4, height: 3 });

/// The board as rows of `.` and `#`, or the error. It must be the same however the file is saved.
fn read(file: &str, size: Option<Size>, blocked: Option<Digit>) -> String {
    let text = file.replace('/', "\n") + "\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let saved = [text.into_bytes(), utf16(&windows, u16::to_le_bytes), windows.into_bytes()];
    let [found, others @ ..] = saved.map(|bytes| {
        let file = board::read(cut(bytes, vec![1, 64 * 1024]), size, blocked);
        file.map_or_else(|error| error.to_string(), |file| drawn(&file.board))
    });
    assert!(others.iter().all(|other| *other == found), "{file}: {found}, {others:?}");
    found
}

fn drawn(board: &Board) -> String {
    let mark = |x, y| if board.is_blocked(Square { x, y }) { '#' } else { '.' };
    let row = |y| (0..board.width()).map(|x| mark(x, y)).collect::<String>();
    (0..board.height()).map(row).collect::<Vec<_>>().join("/")
}

#[test]
fn a_board_file_gives_blocked_and_marked_squares() {
    for file in
        ["K.#\n*.H\n", "3 2\r\ns.#\r\n\r\n#.t", "\u{feff}3,2,\nS,.,#\n#,.,T\n", "K . #\n# . H"]
    {
        let expected = BoardFile {
            start: Some(Square { x: 0, y: 0 }),
            target: Some(Square { x: 2, y: 1 }),
            ..Board::with_bitmap(3, 2, vec![0b00_1100]).into()
        };
        assert_eq!(board::read(cut(file, vec![1]), None, None).unwrap(), expected);
    }
}

#[test]
fn zeros_and_ones_are_read_however_they_are_spelled() {
    let grid = "0,0,1,0/1,0,0,0/0,1,0,0";
    let numpy = grid.replace('0', "0.0e+00").replace('1', "1.000000000000000000e+00");
    for file in [
        grid,
        &grid.replace(',', ""),
        &grid.replace(',', " "),
        &grid.replace(',', "\t"),
        &grid.replace(',', ", "),
        &grid.replace(',', ";").replace('0', "0,0").replace('1', "1,0"),
        &grid.replace('0', "\"0,0\"").replace('1', "\"1,0\""),
        &grid.replace('0', "0.0").replace('1', "\"1.0\""),
        &grid.replace('0', "False").replace('1', "True"),
        &grid.replace('0', "0E-01"),
        &numpy,
        &numpy.replace(',', " "),
        "0,0,1,0,,/1,0,0,0,,/,,,,,/0,1,0,0,,/,,,,,",
        ",0,0,1,0/,1,0,0,0/,0,1,0,0",
        "[[0. 0. 1. 0.]/ [1. 0. 0. 0.]/ [0. 1. 0. 0.]]",
        "[[0, 0, 1, 0],/ [1, 0, 0, 0],/ [0, 1, 0, 0]]",
        "4 3/0010/1000/0100",
        "4,3,,/0,0,1,0/1,0,0,0/0,1,0,0",
    ] {
        assert_eq!(read(file, None, None), WALLS, "{file}");
        assert_eq!(read(file, ITS_SIZE, None), WALLS, "{file}");
    }
}

#[test]
fn pandas_header_and_index_are_no_squares() {
    for file in [
        ",0,1,2,3/0,0,0,1,0/1,1,0,0,0/2,0,1,0,0",
        ",0,1,2,3/0,0.0,0.0,1.0,0.0/1,1.0,0.0,0.0,0.0/2,0.0,1.0,0.0,0.0",
        "   0  1  2  3/0  0  0  1  0/1  1  0  0  0/2  0  1  0  0",
        ",0.0,1.0,2.0,3.0/0e0,0,0,1,0/1e0,1,0,0,0/2e0,0,1,0,0",
        ",0,1,2,3/0,.,.,#,./1,#,.,.,./2,.,#,.,.",
        ",0,1,2,3/0,,,X,/1,X,,,/2,,X,,",
        ",0,1,2,3/0,,,X/1,X//2,,X/,,,,",
        "0,1,2,3/0,0,1,0/1,0,0,0/0,1,0,0",
        "0,0,0,1,0/1,1,0,0,0/2,0,1,0,0",
    ] {
        assert_eq!(read(file, None, None), WALLS, "{file}");
    }
    assert_eq!(read(",0,1/0,0,1/1,1,0", None, None), ".#/#.");
}

#[test]
fn an_empty_row_with_an_index_of_two_digits_is_a_row() {
    let rows: Vec<String> =
        (0..13).map(|y| format!("{y},,{},", if y == 12 { "X" } else { "" })).collect();
    let expected = ".../".repeat(12) + ".#.";
    assert_eq!(read(&format!(",0,1,2/{}", rows.join("/")), None, None), expected);
    assert_eq!(
        read(&format!(",0,1,2/{}", rows.join("/").replace(",,,", "")), None, None),
        expected
    );
}

#[test]
fn a_first_row_of_digits_is_told_from_a_size_line() {
    for (file, expected) in [
        ("10/01", "#./.#"),
        ("1 1/0 1", "##/.#"),
        ("0,1/0,0/1,0", ".#/../#."),
        ("0110", ".##."),
        ("1/0/1", "#/./#"),
        ("1 1/0", "."),
        ("10 1/0100000000", ".#........"),
        ("2/10/01", "#./.#"),
    ] {
        assert_eq!(read(file, None, None), expected, "{file}");
    }
}

#[test]
fn the_caller_can_say_which_digit_is_blocked_and_must_if_the_start_is_marked() {
    for (digit, expected) in [(Digit::Zero, "..#/#.."), (Digit::One, ".#./.#.")] {
        assert_eq!(read("S,1,0/0,1,T", None, Some(digit)), expected);
    }
    assert!(read("S,1,1,1/1,0,0,1/1,1,1,T", None, None).contains("add --blocked 1 or --blocked 0"));
    assert_eq!(read("S,0,X/0,0,T", None, None), "..#/...");
}

#[test]
fn empty_cells_are_open_squares_only_on_a_board_whose_size_is_known() {
    for (file, expected) in [
        (",,X,/x,,,/,X,,", WALLS),
        (",,X/x/,X", WALLS),
        (";;X;;;/X;;;;;/;X;;;;/;;;;;", WALLS),
        ("\t\t#/#/\t#", WALLS),
        (",,1,/1,,,/,1,,", WALLS),
        (",1,,1/1", ".#.#/#.../...."),
        ("/,X", "..../.#../...."),
        ("X,X/X,X", "##../##../...."),
        ("S/,X/,,,T", "..../.#../...."),
    ] {
        assert_eq!(read(file, ITS_SIZE, None), expected, "{file}");
        assert!(read(file, None, None).contains("--size"), "{file}");
    }
    assert_eq!(read("3,2,/,,/,X,", None, None), ".../.#.");
    assert!(read("", ITS_SIZE, None).contains("ends after 0 rows"));
    for file in [",,,,X", "X///X", "#  #/ #"] {
        assert!(read(file, ITS_SIZE, None).starts_with("line "), "{file}");
    }
}

#[test]
fn empty_cells_around_a_drawing_are_no_squares() {
    assert_eq!(read(",K,.,#,/,,,,/,x,.,H,", None, None), "..#/#..");
}

#[test]
fn a_row_of_a_grid_may_be_longer_than_a_row_of_a_table() {
    let row = "0.000000e+00,".repeat(100_000) + "1\n";
    let file = board::read(cut(row, vec![usize::MAX]), None, None).unwrap();
    assert!(file.board.width() == 100_001 && file.board.is_blocked((100_000, 0).into()));
}

#[test]
fn a_size_over_the_limit_is_refused_before_the_rows_are_read() {
    let rows = io::Cursor::new("6000 6000\n".to_owned() + &"..\n".repeat(3));
    let error = board::read(source(rows.chain(io::repeat(b'.'))), None, None).unwrap_err();
    assert_eq!(error.to_string(), "the board is over the limit of 30000000 squares");
}

#[test]
fn a_malformed_board_is_reported_by_line_and_column() {
    for (file, message) in [
        (".../..", "line 2, column 3: the row ends after 2 squares, expected 3"),
        (".../....", "line 2, column 4: the row is too long"),
        (".../.o.", "line 2, column 2: found \"o\""),
        ("####/#  #", "a space is no square"),
        ("# ##/## #", "line 1, column 2: found \"##\""),
        ("K,,./.,,H", "line 1, column 2: found an empty cell"),
        ("K,.,#,/,.,.,H", "line 2, column 1: found an empty cell"),
        ("K.S", "line 1, column 3: found a second start"),
        ("4/...", "line 2, column 4: the row ends after 3 squares, expected 4"),
        ("2 1/../..", "line 3, column 1: found another row"),
        ("2/..", "the board ends after 1 row, expected the 2"),
        ("1 2 3", "line 1, column 2: found \"2\""),
        ("2,2,2,2,2/0,0,0,0,0/0,1,0,0,0", "line 1, column 1: found \"2\""),
        ("a,b,c/0,0,0/0,1,0", "line 1, column 1: found \"a\""),
        (",1,2,3/1,0,0,0/2,0,1,0", "line 1, column 3: found \"2\""),
        ("", "the board is empty"),
        ("0,1,0/0,,1", "line 2, column 2: found an empty cell"),
        ("0,1,0/0,1", "line 2, column 3: the row ends after 2 squares, expected 3"),
        ("0,1,0/0,0.5,1", "line 2, column 2: found \"0.5\", expected . (open), # or * or X"),
        ("0,1,0/7,0,1", "line 2, column 1: found \"7\""),
        ("010/020", "line 2, column 2: found \"2\""),
        (",0,1,2/0,0,1,/1,0,0,", "line 2, column 4: the row ends after 2 squares"),
        (",0,1,2/0,0,1,0/1,0,0,0/2,0,0,0/4,0,0,0", "expected the row's number, 3"),
        (",0,1,2/0,,X,/1,,,/2,,,/,X,,", "line 5, column 1: found an empty cell"),
        ("Map,,,/,0,1,2/0,0,1,0", "line 1, column 1: found \"Map\""),
        ("[[0, 1], [1, 0]]", "line 1, column 3: found \"[1\""),
        ("3 3/010/000", "the board ends after 2 rows, expected the 3"),
    ] {
        let error = read(file, None, None);
        assert!(error.contains(message), "{file:?} gave {error:?}");
    }
    assert!(read("3 3/.../.../...", ITS_SIZE, None).contains("another size than --size"));
}
