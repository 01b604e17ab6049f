//! Tables that are easy to misread. Each gives the right answers, or a message that names the cause.

use knight_tests::{Finished, client};

/// Runs the client on lines that are given with `/` between them.
fn run(args: &str, lines: &str) -> Finished {
    client(&args.split_whitespace().collect::<Vec<_>>(), lines.replace('/', "\n") + "\n")
}

/// The output of a run that went well, and had this one thing to say.
#[track_caller]
fn noted(run: Finished, note: &str) -> String {
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    run.fails(0, note)
}

#[test]
fn single_spaces_may_stand_around_empty_cells() {
    let pandas = " start_x start_y target_x target_y note/0 0 0 7 0 /1 0 0 7 7 ";
    assert_eq!(noted(run("--size 8", pandas), "the first column has no name"), "5\n6\n");
    assert_eq!(run("", "via from to best/ a1 h8 g6/c2 a1 h8 ").ok(), "6\n6\n");
    let no_target = run("", "from to best/a1 h8 g6/a1  g6");
    assert_eq!(no_target.fails(1, "column 2 (\"to\"): found an empty cell"), "6\nerror\n");
}

#[test]
fn an_aligned_table_is_read_by_the_positions_of_its_names() {
    assert_eq!(run("", "via  from  to  best/c2   a1    h8  g6/     a1    h8  g6").ok(), "6\n6\n");
    assert_eq!(run("", "who    from  to/Zoë B  a1    h8/       a1    b3").ok(), "6\n1\n");
    let no_start = run("", "via  from  to  best/c2   a1    h8  g6/c2         h8  g6");
    assert_eq!(no_start.fails(1, "column 2 (\"from\"): found an empty cell"), "6\nerror\n");
}

#[test]
fn a_row_whose_spaces_have_two_readings_is_bad() {
    let output = run("", "via  from  to  best/c2   a1    h8  g6/  a1 h8 g6");
    assert_eq!(
        output.fails(1, "line 3, case 2: found spaces that can be read in two"),
        "6\nerror\n"
    );
}

#[test]
fn a_name_that_is_only_partly_understood_gets_a_note() {
    for (table, note) in [
        ("from,to,Size (MB)/h8,g7,100", "guessed that \"Size (MB)\" is the size of the board"),
        ("from,to,size %/h8,g7,100", "guessed that \"size %\" is the size of the board"),
        ("from (old),to/h8,g7", "understood only a part of \"from (old)\""),
    ] {
        noted(run("", table), note);
    }
}

#[test]
fn a_column_that_could_have_had_a_role_gets_a_note() {
    for (table, note) in [
        ("size,start,end,final_square/8,a1,h8,b3", "ignored \"end\", which could be meant instead"),
        ("size,n,from,to/8,9,a1,b3", "ignored \"n\""),
        ("from,to,x1,y1/a1,b3,0,0", "ignored \"x1\" and \"y1\""),
    ] {
        assert_eq!(noted(run("", table), note), "1\n");
    }
    assert_eq!(run("", "row,from,to/1,a1,b3").ok(), "1\n");
}

#[test]
fn a_header_may_have_two_rows() {
    for header in ["size,start,start,target,target/,x,y,x,y", "Size,From,,To,/,x,y,x,y"] {
        let output = run("", &format!("{header}/4,0,0,0,3"));
        assert_eq!(noted(output, "line 2: guessed that the header begins on line 1"), "5\n");
    }
    assert_eq!(noted(run("", "size,squares,/,from,to/4,a4,a1"), "begins on line 1"), "5\n");
    let reversed = run("--size 8 --route", "to,to,from,from/x,y,x,y/0,0,1,2");
    assert_eq!(noted(reversed, "begins on line 1"), "1 1,2 0,0\n");
    let unclear = run("", "size,size,start,start,target,target/w,h,x,y,x,y/4,4,0,0,0,3");
    assert_eq!(unclear.fails(1, "line 1: the header names the size twice"), "");
}

#[test]
fn digits_that_may_have_been_rounded_away_are_told_once() {
    let table = "x1,y1,x2,y2/0,0,1e+00,2.0e+00/0,0,1.23457e+08,0/0,0,1.23457E+08,1";
    let output =
        noted(run("--size 200000000", table), "line 3: a number is in scientific notation");
    assert_eq!(output.lines().count(), 3);
    run("--size 200000000", "x1,y1,x2,y2/0,0,1.23456789e+08,0").ok();
}

#[test]
fn quotes_come_before_counts_and_comments() {
    assert_eq!(run("", "address,from,to/\"1/High St\",a1,h8/x,a1,b3").ok(), "6\n1\n");
    assert_eq!(run("", "ticket,note,from,to/#12,\"two/lines\",a1,h8").ok(), "6\n");
    assert_eq!(run("", "\"1/st\",from,to/x,a1,h8/y,a1,b3").ok(), "6\n1\n");
}

#[test]
fn markdowns_short_rule_is_skipped() {
    for rule in ["|-|-|", "| - | - |", "|:-|-|"] {
        assert_eq!(run("", &format!("|from|to|/{rule}/|a1|h8|")).ok(), "6\n");
    }
    let missing_values = run("", "|from|to|/|-|-|/|-|-|/|a1|h8|");
    assert_eq!(missing_values.fails(1, "line 3, case 1"), "error\n6\n");
    assert_eq!(noted(run("", "from|to/-|-/a1|h8"), "line 2: skipped the rule"), "6\n");
    assert_eq!(noted(run("", "from,to/--,--/==,==/a1,h8"), "line 3: skipped the rule"), "6\n");
}

#[test]
fn a_comment_that_puts_the_columns_of_pairs_in_another_order_gets_a_note() {
    let swapped = run("--format pairs", "# ziel_x,ziel_y,start_y,start_x/0,0,7,0");
    assert_eq!(noted(swapped, "line 1: skipped a comment that names columns"), "5\n");
    assert_eq!(run("--format pairs", "# start_x,start_y,ziel_x,ziel_y/0,0,7,0").ok(), "5\n");
}

#[test]
fn a_title_gets_its_note_even_if_no_case_follows() {
    assert_eq!(noted(run("", "p q r s t u/0 # 17 3 1 1"), "line 1: skipped the title"), "");
}

#[test]
fn a_first_line_of_dashes_is_not_dropped_in_silence() {
    assert_eq!(
        noted(run("--format pairs", "- -/a1 h8"), "line 1: skipped the rule \"- -\""),
        "6\n"
    );
}
