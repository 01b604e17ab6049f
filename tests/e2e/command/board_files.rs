//! Boards as spreadsheets, numpy and pandas save them. The reader's own tests cover the spellings.

use std::fs;

use knight_tests::{Finished, SAMPLE, client};
use tempfile::NamedTempFile;

const DRAWING: &str = "..#.\n#...\n....\n";

fn map(args: &[&str], board: &str) -> Finished {
    client(&[&["map", "0,0", "--board", "-"], args].concat(), board)
}

#[test]
fn a_saved_grid_is_the_same_board_as_its_drawing() {
    let expected = map(&[], DRAWING).ok();
    for board in ["0010\n1000\n0000\n", ",0,1,2,3\n0,,,X,\n1,X,,,\n2,,,,\n"] {
        assert_eq!(map(&[], board).ok(), expected);
    }
}

#[test]
fn a_grid_of_empty_cells_needs_its_size() {
    let board = "S\n,X\n,,X\n,,,X\n,,,,T\n";
    assert_eq!(client(&["show", "--board", "-"], board).fails(1, "--size"), "");
    assert!(client(&["show", "--board", "-", "--size", "5x5"], board).ok().starts_with("4\n"));
}

#[test]
fn a_flag_says_which_digit_is_blocked() {
    let expected = map(&[], DRAWING).ok();
    assert_eq!(map(&["--blocked", "0"], "1 1 0 1\n0 1 1 1\n1 1 1 1\n").ok(), expected);
    assert_eq!(map(&["--blocked", "1"], "0 0 1 0\n1 0 0 0\n0 0 0 0\n").ok(), expected);
}

#[test]
fn the_flag_needs_a_board_of_digits() {
    let message = "--blocked needs a --board of 0s and 1s";
    map(&["--blocked", "0"], DRAWING).fails(2, message);
    client(&["--blocked", "0"], SAMPLE).fails(2, message);
    client(&["show", "a1", "h8", "--blocked", "0"], "").fails(2, message);
}

#[test]
fn a_table_of_cases_is_solved_on_a_saved_grid() {
    let board = NamedTempFile::new().unwrap();
    fs::write(&board, "0,0,0\n0,0,1\n0,0,0\n").unwrap();
    let path = board.path().to_str().unwrap();
    let run = client(&["--board", path], "from,to\na3,b1\na3,a1\n");
    assert_eq!(run.ok(), "1\n6\n");
}

#[test]
fn anything_else_gets_a_message_that_shows_what_is_accepted() {
    let accepted = "expected . (open), # or * or X (blocked), K or S (start), H or T (target), or a \
                    grid of 0 and 1, or of X and empty cells";
    for board in ["0,2\n0,0\n", "open,wall\nwall,open\n", "_W_\n___\n"] {
        map(&[], board).fails(1, accepted);
    }
}
