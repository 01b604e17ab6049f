//! Board files, as drawings and as grids.

use knight_client_core::{Board, Square};

use super::{cut, utf16};
use crate::{
    InputError,
    board::{self, BoardFile, Digit},
};

fn read(file: impl AsRef<[u8]>, blocked: Option<Digit>) -> Result<BoardFile, InputError> {
    board::read(cut(file, vec![1, 64 * 1024]), blocked)
}

/// The board as rows of `.` and `#`, with `/` between them.
fn drawn(board: &Board) -> String {
    let mark = |x, y| if board.is_blocked(Square { x, y }) { '#' } else { '.' };
    let row = |y| (0..board.width()).map(|x| mark(x, y)).collect::<String>();
    (0..board.height()).map(row).collect::<Vec<_>>().join("/")
}

#[track_caller]
fn assert_reads(file: &str, expected: &str, note: &str) {
    let text = file.replace('/', "\n") + "\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for saved in [text.into_bytes(), utf16(&windows, u16::to_le_bytes), windows.into_bytes()] {
        let found = read(saved, None).unwrap_or_else(|error| panic!("{file}: {error}"));
        assert_eq!(drawn(&found.board), expected, "{file}");
        let found_note = found.note.unwrap_or_default();
        assert!(found_note.contains(note), "{file}: {found_note}");
        assert_eq!(found_note.is_empty(), note.is_empty(), "{file}: {found_note}");
    }
}

#[test]
fn a_board_file_gives_blocked_and_marked_squares() {
    for file in ["K.#\n*.H\n", "3 2\r\ns.#\r\n\r\n#.t", "\u{feff}3,2,\nS,.,#\n#,.,T\n"] {
        let expected = BoardFile {
            start: Some(Square { x: 0, y: 0 }),
            target: Some(Square { x: 2, y: 1 }),
            ..Board::with_bitmap(3, 2, vec![0b00_1100]).into()
        };
        assert_eq!(board::read(cut(file, vec![1]), None).unwrap(), expected);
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
        assert_reads(file, "..#./#.../.#..", "read a board of 4x3: 1 is blocked");
    }
}

#[test]
fn a_header_and_an_index_are_no_squares() {
    let (header, index) = ("the first line is a header", "the first column is an index");
    let both = &*format!("{header}; {index}");
    for (file, note) in [
        (",0,1,2,3/0,0,0,1,0/1,1,0,0,0/2,0,1,0,0", both),
        (",0,1,2,3/0,0.0,0.0,1.0,0.0/1,1.0,0.0,0.0,0.0/2,0.0,1.0,0.0,0.0", both),
        ("   0  1  2  3/0  0  0  1  0/1  1  0  0  0/2  0  1  0  0", both),
        (" 0 1 2 3/0 0 0 1 0/1 1 0 0 0/2 0 1 0 0", both),
        (",0.0,1.0,2.0,3.0/0e0,0,0,1,0/1e0,1,0,0,0/2e0,0,1,0,0", both),
        ("row,0,1,2,3/0,0,0,1,0/1,1,0,0,0/2,0,1,0,0", both),
        ("\"\",\"V1\",\"V2\",\"V3\",\"V4\"/\"1\",0,0,1,0/\"2\",1,0,0,0/\"3\",0,1,0,0", both),
        (",a,b,c,d/3,,,X,/2,X,,,/1,,X,,", both),
        (",0,1,2,3/0,.,.,#,./1,#,.,.,./2,.,#,.,.", both),
        ("0,1,2,3/0,0,1,0/1,0,0,0/0,1,0,0", header),
        ("0,1,2,3/,,X,/X,,,/,X,,", header),
        ("e,f,g,h/0,0,1,0/1,0,0,0/0,1,0,0", header),
        ("0,0,0,1,0/1,1,0,0,0/2,0,1,0,0", index),
    ] {
        assert_reads(file, "..#./#.../.#..", note);
    }
    assert_reads(",0,1/0,0,1/1,1,0", ".#/#.", both);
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
        assert_reads(file, expected, "1 is blocked");
    }
}

#[test]
fn the_caller_can_say_which_digit_is_blocked() {
    for (digit, expected) in [(Digit::Zero, "#.#/.##"), (Digit::One, ".#./#..")] {
        let file = read("0,1,0\n1,0,0\n", Some(digit)).unwrap();
        assert_eq!((&*drawn(&file.board), file.note, file.has_digits), (expected, None, true));
    }
}

#[test]
fn empty_cells_are_open_in_a_file_with_no_mark_for_that() {
    for (file, expected) in [
        (",,X,/x,,,/,X,,", "..#./#.../.#.."),
        ("X;;/;X;/;;X", "#../.#./..#"),
        ("\t#\t/\t#\t/\t\t", ".#./.#./..."),
        (",,/,1,/,,", ".../.#./..."),
        ("3,2,/,,/,X,", ".../.#."),
        ("S,,/,,/T,,", ".../.../..."),
    ] {
        assert_reads(file, expected, "empty cells are open");
    }
    let marked = read(",,X\nK,,H\n", None).unwrap();
    assert_eq!((marked.start, marked.target), (Some((0, 1).into()), Some((2, 1).into())));
}

#[test]
fn empty_cells_around_a_drawing_are_no_squares() {
    assert_reads(",K,.,#,/,,,,/,x,.,H,", "..#/#..", "");
    assert_reads("K,#,/#,H,", ".#/#.", "skipped the empty cells");
    assert_reads("K,#,,/,#,H", ".#/#.", "skipped the empty cells");
}

#[test]
fn a_row_of_a_grid_may_be_longer_than_a_row_of_a_table() {
    let file = read("0.000000e+00,".repeat(100_000) + "1\n", None).unwrap();
    assert!(file.board.width() == 100_001 && file.board.is_blocked((100_000, 0).into()));
}

#[test]
fn a_malformed_board_is_reported_by_line_and_column() {
    for (file, message) in [
        ("...\n..\n", "line 2, column 3: the row ends after 2 squares, expected 3"),
        ("...\r\n....\r\n", "line 2, column 4: the row is too long"),
        ("...\n.o.\n", "line 2, column 2: found \"o\""),
        ("####\n#  #\n", "a space is no square"),
        ("K,,.\n.,,H\n", "line 1, column 4: found an empty cell"),
        ("K.S\n", "line 1, column 3: found a second start"),
        ("4\n...\n", "line 2, column 4: the row ends after 3 squares, expected 4"),
        ("2 1\n..\n..\n", "line 3, column 1: found another row"),
        ("2\n..\n", "the board ends after 1 row, expected the 2"),
        ("1 2 3\n", "line 1, column 2: found \"2\""),
        ("\n", "the board is empty"),
        ("0,1,0\n0,,1\n", "line 2, column 2: found an empty cell"),
        ("0,1,0\n0,1\n", "line 2, column 3: the row ends after 2 squares, expected 3"),
        ("0,1,0\n0,0.5,1\n", "line 2, column 2: found \"0.5\", expected . (open), # or * or X"),
        ("0,o,1\n0,0,1\n", "line 1, column 2: found \"o\""),
        ("0,1,0\n7,0,1\n", "line 2, column 1: found \"7\""),
        ("010\n020\n", "line 2, column 1: found \"020\""),
        ("X,,X\nX,\n", "line 2, column 3: the row ends after 2 squares, expected 3"),
        ("My board,,\n,X,\n", "or a grid of 0 and 1, or of X and empty cells"),
        (",0,1,2\n0,0,1,\n1,0,0,\n", "line 2, column 4: found an empty cell"),
        ("Map,,,\n,0,1,2\n0,0,1,0\n", "line 1, column 1: found \"Map\""),
        ("[[0, 1], [1, 0]]\n", "line 1, column 3: found \"[1\""),
        ("3 3\n010\n000\n", "the board ends after 2 rows, expected the 3"),
    ] {
        let error = board::read(cut(file, vec![2]), None).unwrap_err().to_string();
        assert!(error.contains(message), "{file:?} gave {error:?}");
    }
}
