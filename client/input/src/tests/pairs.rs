use super::{JUDGE, PAIRS, parse};

#[test]
fn pairs_read_as_judge_input_name_the_flag() {
    for input in [
        "e2 e4\n",
        "2\nE2 E4\na1 b2\n",
        "0 0 7 0\n",
        "1 1 2 3\n",
        "1 1 2 3\n0 0 7 0\n",
        "1\n0 0 7 0\n",
        "e2e4",
    ] {
        let outcome = parse(input, JUDGE);
        assert!(
            outcome.error.ends_with("--format pairs") && outcome.cases.is_empty(),
            "{input:?} gave {outcome:?}"
        );
    }
}

#[test]
fn pairs_are_chess_squares_or_numbers() {
    for input in [
        "e2 e4\n0 7 1 6",
        "2\r\nE2,E4\r\n(0, 7) (1, 6)\r\n",
        "from to\ne2-e4\na1b2 # corner\n",
        "X1,Y1,X2,Y2\n4,6,4,4\n0,7,1,6\n",
        "Sample Input 1\ne2 e4\na1 b2",
    ] {
        let outcome = parse(input, PAIRS);
        assert_eq!(
            (outcome.numbers(), &*outcome.error),
            (vec![[0, 4, 6, 4, 4], [0, 0, 7, 1, 6]], "")
        );
    }
}

#[test]
fn a_first_case_is_never_taken_for_a_title() {
    let outcome = parse("aa1 ab3\n", PAIRS);
    assert_eq!((outcome.numbers(), outcome.notes.len()), (vec![[0, 26, 7, 27, 5]], 0));

    for slip in [
        "e2->e4",
        "e2:e4",
        "e2\u{2013}e4",
        "'e2' 'e4'",
        "O O 7 7",
        "j10 to k12",
        "#NV",
        "####",
        "--",
    ] {
        let error = parse(format!("{slip}\na1 h8\n"), PAIRS).error;
        assert!(error.starts_with("line 1, case 1: found"), "{slip} gave {error:?}");
    }
}

#[test]
fn malformed_pairs_are_reported_where_they_are() {
    for (input, message) in [
        ("", "the input is empty"),
        ("e2\ne4\n", "line 1, case 1: found \"e2\", expected two squares"),
        ("ee e4\na1 b2\n", "line 1, case 1: found \"ee e4\""),
        ("o 0 7 0\n", "line 1, case 1: found \"o 0 7 0\""),
        ("a1 b2\n0 0\n7 0\n", "line 2, case 2: found \"0 0\""),
        ("0 0 7 0 1\n", "line 1, case 1: found \"0 0 7 0 1\", expected two squares"),
        ("0 0 7 0.5\n", "found \"0 0 7 0.5\""),
        ("0,0,7,0\n#N/A,0,7,0\n", "line 2, case 2: found \"#N/A 0 7 0\""),
        ("#DIV/0!,0,7,0\n0,0,7,0\n", "line 1, case 1: found \"#DIV/0! 0 7 0\""),
        ("0;0;7;7\n#NV;#NV;1;2\n", "line 2, case 2: found \"#NV #NV 1 2\""),
        ("0 0 7 7\n#### 0 1 2\n", "line 2, case 2: found \"#### 0 1 2\""),
        ("id x1 y1 x2 y2\n7 0 1 0\n", "line 1: between spaces, a header must"),
        ("0,1,2,3\n0,0,7,0\n", "line 1: this may be a case, or the numbers that pandas"),
        ("1,000\n", "thousands separator"),
        ("2\na1 b2\n", "the input ends after 1 case"),
        ("1\na1 b2\nc3 d4\n", "line 3: found \"c3\" left over"),
    ] {
        let error = parse(input, PAIRS).error;
        assert!(error.contains(message), "{input:?} gave {error:?}");
    }
}

#[test]
fn a_line_that_could_be_a_header_is_no_title() {
    for input in [
        "von_x,nach_x,von_y,nach_y\n0,1,0,2\n",
        "Von X;Nach X;Von Y;Nach Y\n0;1;0;2\n",
        "# von_x nach_x von_y nach_y\n0 1 0 2\n",
        "# x1,x2,y1,y2\n0 1 0 2\n",
        "x1 x2 y1 y2 note\n0 1 0 2\n",
        "ziel start\n0,1 0,2\n",
        "a,b,c,d\n1\n0,1,0,2\n",
        "x,y,x,y\n0,1,0,2\n",
        "도착,출발\na1,h8\n",
    ] {
        let outcome = parse(input, PAIRS);
        assert!(outcome.error.contains("--columns") && outcome.cases.is_empty(), "{input:?}");
    }
    for input in ["# x1,y1,x2,y2\n0 1 7 2\n", "# knight moves\na7 h6\n", "Trips,,,\n0,1,7,2\n"] {
        assert_eq!(parse(input, PAIRS).numbers(), [[0, 0, 1, 7, 2]], "{input:?}");
    }
}
