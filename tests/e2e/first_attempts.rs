//! A new user's first attempts. Each gets one short message with the command to type.

use knight_tests::{Finished, client, repository};

fn run(args: &str, input: &str) -> Finished {
    client(&args.split_whitespace().collect::<Vec<_>>(), input)
}

/// The only message of a run that failed with this code.
#[track_caller]
fn message(run: Finished, code: i32) -> String {
    let Finished { code: found, stderr, .. } = run;
    assert_eq!((found, stderr.lines().count()), (Some(code), 1), "{stderr}");
    stderr.trim_end().strip_prefix("knight-client: ").unwrap().to_owned()
}

#[test]
fn unknown_columns_are_listed_with_a_flag_that_works() {
    assert_eq!(
        message(run("", "unit,spawn,chest\nA,a1,h8\n"), 1),
        "line 1: cannot tell which columns hold the squares; the columns are 1 \"unit\", \
         2 \"spawn\", 3 \"chest\"; say which to use, as in --columns start=spawn,target=chest"
    );
    for (args, table, answer) in [
        ("", "unit,spawn,chest\nA,a1,h8\nB,a1,h8\n", "6\n6\n"),
        ("--format pairs", "Units\nunit;spawn point;chest\nA;a1;h8\n", "6\n"),
        ("--from a1", "unit,chest\nA,h8\n", "6\n"),
        ("", "taille,p,q,r,s\n4,0,0,0,3\n", "5\n"),
        ("--route", "target_x,target_y,a,b\n1,2,0,0\n", "1 0,0 1,2\n"),
    ] {
        let advice = message(run(args, table), 1);
        let (_, flag) = advice.split_once("as in ").unwrap();
        assert_eq!(run(&format!("{args} {flag}"), table).fails(0, ""), answer, "{advice}");
    }
}

#[test]
fn the_suggested_columns_follow_the_axes_that_the_names_give() {
    // Every table holds the move from 0,1 to 2,0.
    for table in [
        "Robot,Pick Row,Pick Col,Drop Row,Drop Col\nA,1,0,0,2\n",
        "Robot,Pick Row,Pick Col,Drop Row,Drop Col,Weight\nA,1,0,0,2,5\n",
        "Robot,Pick Row,Pick Col,Drop Row,Drop Col\n17,1,0,0,2\n",
        "pickRow,dropRow,dropCol,pickCol\n1,0,2,0\n",
        "y_pick,x_pick,x_drop,y_drop\n1,0,2,0\n",
        "pr,pc,qr,qc\n1,0,0,2\n",
        "start_y,start_x,a,b\n1,0,2,0\n",
        "p,q,r,s\n0,1,2,0\n",
    ] {
        let advice = message(run("", table), 1);
        let (_, flag) = advice.split_once("(x is the column and y the row), as in ").unwrap();
        let output = run(&format!("--size 3x2 --route {flag}"), table).fails(0, "");
        assert_eq!(output, "1 0,1 2,0\n", "{advice}");
    }
    let one_square = message(run("--from 0,1", "Robot,Drop Row,Drop Col\nR2,0,2\n"), 1);
    assert!(one_square.ends_with("--columns target_x=3,target_y=2"), "{one_square}");
}

#[test]
fn a_size_for_a_table_with_unknown_columns_gets_the_same_message() {
    let table = "unit,spawn,chest\nA,a1,h8\n";
    assert_eq!(message(run("--size 9", table), 2), message(run("", table), 1));
}

#[test]
fn unknown_columns_name_their_file_with_or_without_a_board() {
    let path = |name: &str| repository().join("docs/examples").join(name).display().to_string();
    let (table, board) = (path("orders.csv"), path("board.txt"));
    let without_board = message(client(&[&table], ""), 1);
    assert!(without_board.starts_with(&format!("{table}: line 1: cannot tell")), "{without_board}");
    for flag in [["--board", &board], ["--size", "9"]] {
        assert_eq!(message(client(&[flag[0], flag[1], &table], ""), 2), without_board);
    }
}

#[test]
fn squares_in_place_of_a_file_point_to_show() {
    for args in ["e2 e4", "0,0 7,0", "8 0 0 7 0", "--size 9 e2 e4"] {
        let expected = format!("for one case, type: knight-client show {args}");
        assert_eq!(message(run(args, ""), 2), expected);
    }
    assert!(message(run("e2-e4", ""), 1).ends_with("type: knight-client show e2 e4"));
    assert!(!run("cases.txt more.txt", "").stderr.contains("for one case"));
}

#[test]
fn judge_input_without_its_count_is_told_so() {
    for input in ["8\n0 0\n7 0\n", "8 0 0 7 0\n", "100 0 0\n30 50\n"] {
        assert!(message(run("", input), 1).starts_with("line 1: the count of cases is missing"));
    }
}

#[test]
fn a_count_beside_a_side_of_three_digits_is_told_to_stand_alone() {
    let advice = message(run("", "1 100\n0 0\n30 50\n"), 1);
    assert!(advice.contains("or put the count on a line of its own"), "{advice}");
    assert_eq!(run("", "1\n100\n0 0\n30 50\n").ok(), "28\n");
}

#[test]
fn a_rectangle_in_a_table_gets_plain_sentences_and_the_flag() {
    let table = "width,height,x1,y1,x2,y2\n20,12,0,0,19,11\n";
    let expected = [
        "knight-client: line 1: guessed that \"width\" and \"height\" are the size of the board; read \
         as size=width,start_x=x1,start_y=y1,target_x=x2,target_y=y2, which --columns overrides",
        "knight-client: line 2, case 1: column 2 (\"height\"): found \"12\", expected a square board; \
         for a rectangle, add --size 20x12",
    ];
    assert_eq!(run("", table).stderr.lines().collect::<Vec<_>>(), expected);
    assert_eq!(run("--size 20x12", table).ok(), "10\n");
}
