//! Boards as spreadsheets, numpy and pandas save them. The reader's own tests cover the spellings.

use std::fs;

use knight_tests::{Client, Finished, SAMPLE, binary, client, command};
use tempfile::NamedTempFile;

const DRAWING: &str = "..#.\n#...\n....\n";

fn map(args: &[&str], board: &str) -> Finished {
    client(&[&["map", "0,0", "--board", "-"], args].concat(), board)
}

#[test]
fn a_saved_grid_is_the_same_board_as_its_drawing() {
    let expected = map(&[], DRAWING).ok();
    for (board, note) in [
        ("0010\n1000\n0000\n", "read a board of 4x3: 1 is blocked (if 0 is, add --blocked 0)"),
        (",0,1,2,3\n0,0.0,0.0,1.0,0.0\n1,1.0,0.0,0.0,0.0\n2,0.0,0.0,0.0,0.0\n", "is an index"),
        (",,X,\nx,,,\n,,,\n", "read a board of 4x3: empty cells are open"),
    ] {
        assert_eq!(map(&[], board).fails(0, note), expected);
    }
}

#[test]
fn a_flag_says_which_digit_is_blocked_and_then_nothing_is_guessed() {
    let expected = map(&[], DRAWING).ok();
    assert_eq!(map(&["--blocked", "0"], "1 1 0 1\n0 1 1 1\n1 1 1 1\n").ok(), expected);
    assert_eq!(map(&["--blocked", "1"], "0 0 1 0\n1 0 0 0\n0 0 0 0\n").ok(), expected);
}

#[test]
fn the_flag_needs_a_board_of_digits_but_its_variable_does_not() {
    let message = "--blocked needs a --board of 0s and 1s";
    map(&["--blocked", "0"], DRAWING).fails(2, message);
    client(&["--blocked", "0"], SAMPLE).fails(2, message);
    client(&["show", "a1", "h8", "--blocked", "0"], "").fails(2, message);
    let mut with_variable = command(binary("knight-client"));
    with_variable.env("KNIGHT_BLOCKED", "0").args(["map", "0,0", "--board", "-"]);
    assert_eq!(
        Client::spawn(&mut with_variable).feed(DRAWING).finish().ok(),
        map(&[], DRAWING).ok()
    );
}

#[test]
fn a_table_of_cases_is_solved_on_a_saved_grid() {
    let board = NamedTempFile::new().unwrap();
    fs::write(&board, "0,0,0\n0,0,1\n0,0,0\n").unwrap();
    let path = board.path().to_str().unwrap();
    let run = client(&["--board", path], "from,to\na3,b1\na3,a1\n");
    assert_eq!(run.fails(0, &format!("{path}: read a board of 3x3")), "1\n6\n");
}

#[test]
fn anything_else_gets_a_message_that_shows_what_is_accepted() {
    let accepted = "expected . (open), # or * or X (blocked), K or S (start), H or T (target), or a \
                    grid of 0 and 1, or of X and empty cells";
    for board in ["0,2\n0,0\n", "open,wall\nwall,open\n", "_W_\n___\n"] {
        map(&[], board).fails(1, accepted);
    }
}
