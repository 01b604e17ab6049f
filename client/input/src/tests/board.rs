use super::cut;
use crate::board;

#[test]
fn a_board_gives_blocked_and_marked_squares() {
    for file in ["K.#\n*.H\n", "3 2\r\ns.#\r\n\r\n#.t", "\u{feff}3,2,\nS,.,#\n#,.,T\n"] {
        let expected = board::BoardFile {
            board: knight_client_core::Board::with_bitmap(3, 2, vec![0b00_1100]),
            start: Some(knight_client_core::Square { x: 0, y: 0 }),
            target: Some(knight_client_core::Square { x: 2, y: 1 }),
        };
        assert_eq!(board::read(cut(file, vec![1])).unwrap(), expected);
    }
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
        ("1 2 3\n", "line 1: found \"1 2 3\""),
        ("\n", "the board is empty"),
    ] {
        let error = board::read(cut(file, vec![2])).unwrap_err().to_string();
        assert!(error.contains(message), "{file:?} gave {error:?}");
    }
}
