//! Input that is refused gets one message, whose advice works when it is typed.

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
fn a_doubtful_table_is_refused_and_each_flag_that_is_shown_settles_it() {
    let by_name = "--columns start=from,target=to";
    let by_coordinates = "--columns start_x=x1,start_y=y1,target_x=x2,target_y=y2";
    for (table, ways) in [
        (
            "n,from,to\n3,a1,b2\n",
            &[("--columns size=n,start=from,target=to", "-1"), (by_name, "4"), ("--size 8", "4")][..],
        ),
        ("from,to,Size (MB)\nh8,g7,100\n", &[("--columns size=3,start=from,target=to", "2")]),
        ("size,n,from,to\n8,9,h8,g7\n", &[("--columns size=size,start=from,target=to", "4")]),
        ("x1,y1,x2,y2,boardlen\n7,7,6,6,100\n", &[("--size 8", "4"), (by_coordinates, "4")]),
        ("x1,y1,x2,y2,taille\n7,7,6,6,100\n", &[("--size 8", "4"), (by_coordinates, "4")]),
        ("from,to,taille\n\"7,7\",\"6,6\",100\n", &[("--size 8", "4"), (by_name, "4")]),
        ("Piece,from,to\ncamel,a1,b4\n", &[("--leaper 1,2", "2"), (by_name, "2")]),
    ] {
        let refused = run("", table);
        assert_eq!(refused.stdout, "");
        let advice = message(refused, 1);
        for (flag, answer) in ways {
            assert!(advice.contains(flag), "{advice}");
            assert_eq!(run(flag, table).ok().trim(), *answer, "{advice}");
        }
    }
}

#[test]
fn unknown_columns_are_listed_with_no_suggestion_that_looks_like_a_reading() {
    for (args, table) in [
        ("", "unit,spawn,chest\nA,a1,h8\n"),
        ("", "x_x,y_x,x_y,y_y\n0,0,1,2\n"),
        ("", "start,end,from_square,to_square\n1 May,2 May,a1,h8\n"),
        ("--format pairs", "von_x,nach_x,von_y,nach_y\n0,1,0,2\n"),
        ("--format pairs", "Units\nunit;spawn point;chest\nA;a1;h8\n"),
        ("--from a1", "unit,chest\nA,h8\n"),
        ("--from a1", "zeile spalte\n1 2\n"),
    ] {
        let advice = message(run(args, table), 1);
        assert!(
            advice.contains("the columns are 1 \"") && advice.contains("--columns"),
            "{advice}"
        );
        assert_eq!(advice.matches('=').count(), advice.matches("=COLUMN").count(), "{advice}");
    }
}

#[test]
fn a_size_for_a_table_with_unknown_columns_gets_the_same_message() {
    let table = "unit,spawn,chest\nA,a1,h8\n";
    assert_eq!(message(run("--size 9", table), 1), message(run("", table), 1));
}

#[test]
fn unknown_columns_name_their_file_with_or_without_a_board() {
    let path = |name: &str| repository().join("docs/examples").join(name).display().to_string();
    let (table, board) = (path("orders.csv"), path("board.txt"));
    let without_board = message(client(&[&table], ""), 1);
    assert!(without_board.starts_with(&format!("{table}: line 1: cannot tell")), "{without_board}");
    for flag in [["--board", &board], ["--size", "9"]] {
        assert_eq!(message(client(&[flag[0], flag[1], &table], ""), 1), without_board);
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
        assert!(
            message(run("", input), 1).ends_with("if the count of cases is missing, put it first")
        );
    }
}

#[test]
fn a_count_beside_a_side_of_three_digits_is_told_to_stand_alone() {
    let advice = message(run("", "1 100\n0 0\n30 50\n"), 1);
    assert!(advice.contains("or put the count on a line of its own"), "{advice}");
    assert_eq!(run("", "1\n100\n0 0\n30 50\n").ok(), "28\n");
}

#[cfg(unix)]
#[test]
fn check_advises_only_the_flags_that_it_has() {
    for input in
        ["a1 h8\n", "b3\nh8\n", "n,from,to\n8,a1,h8\n", "piece,from,to\nN,a1,h8\n", "K..\n..H\n"]
    {
        let advice = message(run("check --input - true", input), 1);
        assert_eq!(advice.matches("--").count(), advice.matches("--columns").count(), "{advice}");
    }
}

#[test]
fn a_limit_of_the_server_comes_with_the_way_to_reach_its_flag() {
    let advice = message(run("--format pairs --size 5000 --leaper 1,3", "0 0 1 3\n"), 1);
    assert!(advice.ends_with("start knight-server with that flag and give its --addr"), "{advice}");
}
