//! Tables that are read by their header or by `--columns`, and flags that stand for a column. The
//! parser's own tests cover the spellings.

use knight_tests::{
    Client, Finished, SAMPLE, binary, client, command, generated, oracle, repository,
};

fn run(args: &str, input: &str) -> Finished {
    let mut client = command(binary("knight-client"));
    client.args(args.split_whitespace()).current_dir(repository());
    Client::spawn(&mut client).feed(input).finish()
}

/// The output of a run that went well, and had this one thing to say.
#[track_caller]
fn noted(run: Finished, note: &str) -> String {
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    run.fails(0, note)
}

#[test]
fn the_header_decides_what_each_column_means() {
    for (table, answers) in [
        ("start_x,target_x,start_y,target_y,size\n0,1,0,2,8\n0,7,0,7,8\n", "1\n6\n"),
        ("size,start_x,start_y,target_x,target_y\n8,0,0,7,0\n", "5\n"),
        (",size,start_x,start_y,target_x,target_y\n0,8,0.0,0.0,7.0,0.0\n", "5\n"),
        ("id,from,to,note\n17,a1,h8,\"corner, to corner\"\n", "6\n"),
    ] {
        for args in ["", "--format pairs"] {
            assert_eq!(run(args, table).ok(), answers, "{args} {table:?}");
        }
    }
}

#[test]
fn a_long_table_with_shuffled_columns_matches_the_oracle() {
    let input = generated(5_000, &["--max-size", "20"]);
    let numbers: Vec<&str> = input.split_whitespace().skip(1).collect();
    let row = |case: &[&str]| {
        format!("{};\"a\r\nb\";{}\r\n", case[4], [case[1], case[0], case[3], case[2]].join(";"))
    };
    let rows: String = numbers.chunks(5).map(row).collect();
    let table = format!("To Row;Note;From Column;Board size;To Column;From Row\r\n{rows}");
    assert!(client(&[], table).ok() == oracle::judge(&input));
}

#[test]
fn a_table_without_sizes_is_on_the_board_of_the_flags() {
    assert_eq!(run("--size 5 --leaper 1,4", "to,from\ne5,a1\n").ok(), "8\n");
    assert_eq!(run("--board docs/examples/board.txt", "from,to\na5,h1\n").ok(), "5\n");
    assert_eq!(run("--size 8 --one-based --route", "x1,y1,x2,y2\n1,1,2,3\n").ok(), "1 1,1 2,3\n");
    run("--size 9", "size,from,to\n8,a1,h8\n").fails(2, "--size cannot apply");
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let dates = "start,end,size,pick_x,pick_y,drop_x,drop_y\n2024-01-01,2024-01-02,M,0,0,7,0\n";
    for (columns, table) in [
        ("start_x=pick_x,start_y=pick_y,target_x=drop_x,target_y=drop_y", dates),
        ("start_x=4,start_y=5,target_x=6,target_y=DROP-Y", dates),
        ("size=크기,start=출발,target=도착", "도착;크기;출발\nh8;8;a8\n"),
        ("start=a,target=A", "A,a\n\"7,0\",\"0,0\"\n"),
    ] {
        assert_eq!(run(&format!("--columns {columns}"), table).ok(), "5\n", "{columns}");
    }
    assert_eq!(run("--columns target=b --from a1", "a,b\nb3,h8\n").ok(), "6\n");
    let titled = run("--columns start=a,target=b", "Moves from a to c\na,b\na1,h8\n");
    assert_eq!(noted(titled, "line 1: skipped the title"), "6\n");
    let bad_first_row = run("--columns start=1,target=2", "a1,\na1,h8\n");
    assert_eq!(bad_first_row.fails(1, "line 1, case 1: column 2"), "error\n6\n");
}

#[test]
fn with_columns_by_number_the_cells_show_whether_there_is_a_header() {
    let coordinates = "--columns start_x=2,start_y=3,target_x=4,target_y=5";
    let output = run(coordinates, "end,p,q,r,s\n1 May,0,0,7,0\n");
    assert_eq!(noted(output, "line 1: skipped the header"), "5\n");
    assert_eq!(run(coordinates, "1 0 0 7 0\n").ok(), "5\n");
    for first_row in ["1,#N/A,#REF!", "1,NA,NA", "1,,", "1,a1,hh", "1,--,--"] {
        let output = run("--columns start=2,target=3", &format!("{first_row}\n2,a8,h8\n"));
        assert_eq!(output.fails(1, "line 1, case 1: column"), "error\n5\n");
    }
}

#[test]
fn a_first_row_with_only_its_id_is_a_bad_case_and_a_number_above_the_header_is_a_title() {
    for args in ["", "--columns start=from,target=to", "--columns start=2,target=3"] {
        let output = run(args, "id,from,to\n1,,\n2,a1,h8\n").fails(1, "line 2, case 1: column 2");
        assert_eq!(output, "error\n6\n", "{args}");
        let titled = run(args, "2024,,\nid,from,to\n1,a1,h8\n");
        assert_eq!(titled.fails(0, "line 1: skipped the title \"2024\""), "6\n", "{args}");
    }
}

#[test]
fn columns_that_do_not_fit_are_a_usage_error_that_lists_those_there_are() {
    let table = "Report\nid,here,there,note,note\n1,a1,h8,,\n";
    let listed = r#"the columns are 1 "id", 2 "here", 3 "there", 4 "note", 5 "note""#;
    for (columns, message) in [
        (
            "start=here,target=thar",
            &*format!("line 2: --columns finds no column \"thar\"; {listed}"),
        ),
        ("start=2,target=6", "no column \"6\""),
        ("start=here,target=note", "more than one column \"note\""),
        ("start=here,target=2", "two roles for the column"),
        ("start=here", "names no target"),
        ("start_x=here,target=there", "names only half of the start"),
        ("begin=here", "the roles are size, start"),
        ("start=0,target=1", "a column's number from 1"),
    ] {
        assert_eq!(run(&format!("--columns {columns}"), table).fails(2, message), "");
    }
    run("--columns start=a,target=b", SAMPLE).fails(2, "--columns");
}

#[test]
fn every_message_about_a_header_points_to_the_flag() {
    for table in [
        "start_x,start_y,target_x,b\n0,0,7,0\n",
        "출발,도착\na1,h8\n",
        "p,q,r,s,t\n8,0,0,7,0\n",
        "start,end,from_square,to_square\n1 May,2 May,a1,h8\n",
        "size,from,to\nM,a1,h8\n",
    ] {
        run("", table).fails(1, "--columns");
    }
    run("--format pairs", "a,b\na1,h8\n").fails(1, "--columns");
}

#[test]
fn a_row_that_cannot_be_read_is_a_bad_case_and_the_run_goes_on() {
    for (row, message) in [
        ("#SPILL!,0,7,0", "line 3, case 2: column 1 (\"x1\"): found \"#SPILL!\""),
        ("#ЗНАЧ!,0,7,0", "line 3, case 2: column 1"),
        ("0,0,7.5,0", "line 3, case 2: column 3 (\"x2\"): found \"7.5\""),
    ] {
        let table = format!("x1,y1,x2,y2\n0,0,7,0\n{row}\n0,0,1,2\n");
        assert_eq!(run("", &table).fails(1, message), "5\nerror\n1\n");
    }
    let json = run("--json", "from,to\na1,\n").fails(1, "found an empty cell");
    assert!(json.starts_with(r#"{"case":1,"moves":-2,"error":{"code":"ERROR_CODE_UNSPECIFIED""#));
}

#[test]
fn an_empty_cell_early_in_a_long_table_stops_nothing() {
    let table = format!("from,to\n{}a1,\n{}", "a1,h8\n".repeat(5), "a1,b3\n".repeat(199_994));
    let output = run("", &table).fails(1, "line 7, case 6: column 2 (\"to\"): found an empty cell");
    assert!(output == format!("{}error\n{}", "6\n".repeat(5), "1\n".repeat(199_994)));
}

#[test]
fn a_row_that_gives_no_line_is_named() {
    for (row, note) in [
        (",,", "line 3: skipped as empty"),
        (",,\n\"\",,", "lines 3 to 4: skipped as empty"),
        ("id,from,to", "line 3: skipped the repeated header"),
    ] {
        let table = format!("id,from,to\n1,a1,b3\n{row}\n3,a1,h8\n");
        assert_eq!(noted(run("", &table), note), "1\n6\n");
    }
    assert_eq!(run("", "id,from,to\n1,a1,b3\n\n3,a1,h8\n,,\n,,\n").ok(), "1\n6\n");
}

#[test]
fn a_row_of_missing_values_keeps_its_line() {
    assert_eq!(run("", "from,to\n--,--\na1,b3\n").fails(1, "line 2, case 1"), "error\n1\n");
    let failed_formulas = run("--format pairs", "0;0;7;7\n#NV;#NV;1;2\n0;0;1;2\n");
    assert_eq!(failed_formulas.fails(1, "line 2, case 2"), "6\n");
}

#[test]
fn a_line_break_in_quotes_is_a_part_of_its_cell() {
    assert_eq!(run("", "note,from,to\n,a1,b3\n\"\none, two, three\",a1,h8\n").ok(), "1\n6\n");
    assert_eq!(run("", "address,from,to\n\"1\nHigh St\",a1,h8\nx,a1,b3\n").ok(), "6\n1\n");
    assert_eq!(run("", "\"1\nst\",from,to\nx,a1,h8\ny,a1,b3\n").ok(), "6\n1\n");
}

#[test]
fn a_comment_is_never_data_and_has_no_quotes() {
    let pairs = "# from to\na1 h8 # far\na1 b3 # \"\na1 c2 # \"\n";
    assert_eq!(run("--format pairs", pairs).ok(), "6\n1\n1\n");
    assert_eq!(run("", "2\n# size x1 y1 x2 y2\n8 0 0 7 0\n8\n0 0\n7 0\n").ok(), "5\n5\n");
}

#[test]
fn a_table_is_read_as_people_write_it() {
    let long = "x".repeat(1_000_000);
    for table in [
        &*format!("from,to,note\na1,h8,{long}\n"),
        "from, to, note\na1, h8, \"a, b\"\n",
        "| note | from | to |\n|---|---|---|\n| a \\| b | a1 | h8 |\n",
        "\"row\nid\",\"start\nsquare\",\"target\r\nsquare\",\"a\nlong\nnote\"\n1,a1,h8,\n",
    ] {
        assert_eq!(run("", table).ok(), "6\n");
    }
    for cases in ["from,to\na1,h8\n", "1\n8 0 0 7 7\n"] {
        assert_eq!(noted(run("", &format!("Q3\n{cases}")), "skipped the title \"Q3\""), "6\n");
    }
    assert_eq!(noted(run("--format pairs", "Q3\na1 h8\n"), "skipped the title"), "6\n");
}

#[test]
fn each_row_is_answered_as_it_arrives() {
    for (args, first, second) in
        [(&[][..], "from,to\na1,h8\n", "a1,b3\n"), (&["--from", "a1"], "h8\n", "b3\n")]
    {
        let mut client = Client::start(args);
        for (text, answer) in [(first, "6\n"), (second, "1\n")] {
            client.write(text);
            assert_eq!(client.read_line(), answer);
        }
        assert_eq!(client.feed("").finish().ok(), "");
    }
}

#[test]
fn a_flag_fixes_one_end() {
    for input in ["b3\nh8\n", "2\n1 5\n7,0\n", "name,square\nx,b3\ny,h8\n", "y,x\n5,1\n0,7\n"] {
        for args in ["--from a1", "--to a1", "--from 0,7 --format pairs"] {
            assert_eq!(run(&format!("{args} --size 8"), input).ok(), "1\n6\n", "{args} {input:?}");
        }
    }
    assert_eq!(run("--from a1 --route", "b3\n").ok(), "1 a1 b3\n");
    assert_eq!(run("--to a1 --route", "id,start\n9,b3\n").ok(), "1 b3 a1\n");
    run("", "b3\nh8\n").fails(1, "give the other end with --from or --to");
    run("--from a1 --to b3", "").fails(2, "for one case, use `show`");
    for input in [SAMPLE, "a1 b3\n", "from,to\na1,b3\n"] {
        run("--from a1", input).fails(2, "--from cannot apply");
    }
}

#[test]
fn show_takes_either_end_as_a_flag() {
    let expected = run("show a1 c2", "").ok();
    for args in ["show --from a1 --to c2", "show --from a1 c2", "show a1 --to c2"] {
        assert_eq!(run(args, "").ok(), expected, "{args}");
    }
    run("show a1 c2 --to d4", "").fails(2, "--to cannot apply");
}

#[test]
fn a_board_given_as_the_cases_gets_a_hint() {
    for args in ["", "--format pairs"] {
        run(&format!("{args} docs/examples/board.txt"), "").fails(1, "give it with --board");
        for board in ["####\n#..#\n####\n", "3 2\nK..\n..H\n", "3\n...\n.#.\n...\n"] {
            run(args, board).fails(1, "give it with --board");
        }
    }
}

#[test]
fn check_takes_its_input_from_a_table() {
    let folder = tempfile::TempDir::new().unwrap();
    let check = |table: &str| {
        let file = folder.path().join("cases.csv");
        std::fs::write(&file, table).unwrap();
        let input = ["--input", file.to_str().unwrap(), "--columns", "start=a,target=b"];
        client(&[&["check"], &input[..], &["--", "echo", "6"]].concat(), "")
    };
    assert_eq!(check("a,b\na1,h8\n").code, Some(0));
    check("a,b\na1,h8\na1,\n").fails(1, "line 3, case 2: column 2");
}
