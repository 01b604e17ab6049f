use std::io::{self, Read};

use super::{JUDGE, PAIRS, parse, parse_source, source, utf16};

const TABLE: &str = "size,start_x,start_y,target_x,target_y\n8,0,1,7,2\n100,3,4,30,50\n";
const CASES: [[i32; 5]; 2] = [[8, 0, 1, 7, 2], [100, 3, 4, 30, 50]];

#[test]
fn a_table_reads_the_same_however_it_is_saved() {
    let quoted = |line: &str| format!("\"{}\"\n", line.replace(',', "\",\""));
    let mut variants: Vec<Vec<u8>> = [
        TABLE.into(),
        TABLE.to_uppercase(),
        TABLE.trim_end().into(),
        format!("\u{feff}{TABLE}\u{1a}"),
        TABLE.replace('\n', "\r\n"),
        TABLE.replace('\n', "\r"),
        TABLE.replace('\n', ",,\n"),
        TABLE.replace('\n', "\n\n") + ",,,,\n,,,,",
        TABLE.replace('_', " "),
        TABLE.replace(',', ";").replace("30", "30,0"),
        TABLE.replace("30", "3.000000000000000000e+01").replace("100", "1E+02"),
        TABLE.replace(',', "\t"),
        TABLE.replace(',', "   "),
        TABLE.replace(',', " , "),
        TABLE.replace(',', ",\u{a0}"),
        TABLE.lines().map(quoted).collect(),
        "| size | from | to |\n|---|---|---|\n| 8 | 0,1 | 7,2 |\n| 100 | (3, 4) | (30, 50) |\n"
            .into(),
        "ToRow,SIZE,note,toCol,from.row,FROM COLUMN\n2,8,\"a,\n\"\"b\",7,1,0\n50,100,#2,30,4,3\n"
            .into(),
        "x0,x1,y0,y1,Chessboard size\n0,7,1,2,8\n3,30,4,50,100\n".into(),
        "# size x1 y1 x2 y2\n8 0 1 7 2 # far\n# a remark\n100 3 4 30 50\n".into(),
        "# size,x1,y1,x2,y2\n8,0,1,7,2\n100,3,4,30,50\n".into(),
        " size | from | to\n------+------+----\n    8 | 0,1 | 7,2\n  100 | 3,4 | 30,50\n(2 rows)\n"
            .into(),
        "Size,From,,To,\n,x,y,x,y\n8,0,1,7,2\n100,3,4,30,50\n".into(),
        "size,start,start,target,target\n,x,y,x,y\n8,0,1,7,2\n100,3,4,30,50\n".into(),
        "size, note, from, to\n8, \"a, b\", \"0,1\", \"7,2\"\n100, , 3 4, 30 50\n".into(),
        "size from to note\n8 0,1 7,2 \"\"\n100 3,4 30,50 \"a b\"\n".into(),
        "   size  x1  y1  x2  y2\n0     8   0   1   7   2\n1   100   3   4  30  50\n".into(),
        "#,size,from,to\n#1,8,0 1,7 2\n#2,100,3 4,30 50\n".into(),
    ]
    .map(String::into_bytes)
    .into();
    let marked = format!("\u{feff}{}", TABLE.replace('\n', "\r\n").replace(',', "\t"));
    variants.extend([utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)]);
    variants.push(b"size,from,to,caf\xe9\n8,0 1,7 2,\xe9\n100,3 4,30 50,\xff\n".into());

    for variant in variants {
        let outcome = parse(&variant, &crate::Options::default());
        let found = (outcome.numbers(), &*outcome.error, outcome.notes.len());
        assert_eq!(found, (CASES.to_vec(), "", 0), "{}", variant.escape_ascii());
    }
}

#[test]
fn a_title_above_the_header_is_skipped_with_a_note() {
    for title in
        ["Knight moves", "From start to target,,,,", "2024 survey", "Q3 report", "2024,,,,", "2"]
    {
        let outcome = parse(format!("{title}\nExported on 3 May\n\n{TABLE}"), JUDGE);
        assert_eq!((outcome.numbers(), &*outcome.error), (CASES.to_vec(), ""), "{title}");
        assert_eq!(outcome.notes.len(), 2, "{title}");
    }
}

#[test]
fn twenty_titles_may_stand_above_a_header() {
    let outcome = parse(format!("{}{TABLE}", "title\n".repeat(20)), JUDGE);
    assert_eq!((outcome.numbers(), outcome.notes.len()), (CASES.to_vec(), 20));
}

#[test]
fn a_case_above_the_header_is_no_title() {
    let error = parse("1,a1,h8\nid,from,to\n2,a1,b3\n", JUDGE).error;
    assert!(error.starts_with("line 1: found a case above the header on line 2"), "{error}");
}

#[test]
fn a_first_row_with_names_in_it_is_still_a_row() {
    let outcome = parse("from,to,first,last\na1,h8,start,end\n", JUDGE);
    assert_eq!((outcome.cases.len(), outcome.notes.len()), (1, 0));
}

#[test]
fn a_row_of_totals_is_skipped_only_if_it_cannot_be_a_case() {
    let outcome = parse("id,x1,y1,x2,y2\na,0,1,2,3\nall,2,3,4,5\nTotal,2,4,6,8\n", PAIRS);
    assert_eq!((outcome.cases.len(), outcome.bad_rows.len()), (2, 0));
    assert_eq!(outcome.notes, ["line 4: skipped the totals \"Total,2,4,6,8\""]);

    assert_eq!(parse("id,x1,y1,x2,y2\na,1,1,2,2\nall,1,1,2,2\n", PAIRS).bad_rows.len(), 1);

    let outcome = parse("id,from,to,kg\nTotal,a1,h8,2\nTotal,a1,,2\nTotal,,,4\n", PAIRS);
    assert_eq!((outcome.cases.len(), outcome.bad_rows.len(), outcome.notes.len()), (1, 1, 1));
}

#[test]
fn a_title_with_names_in_it_is_no_header() {
    for title in ["Moves from start to target", "size start target", "start -> end", "Start"] {
        let outcome = parse(format!("{title}\n1\n8\n0 1\n7 2\n"), JUDGE);
        assert_eq!((outcome.numbers(), &*outcome.error), (vec![CASES[0]], ""), "{title}");
    }
    for title in ["Moves from start to target", "Routes from depot to customer", "start -> end"] {
        for pair in ["a7 h6", "a7-h6", "0 1 7 2"] {
            let outcome = parse(format!("{title}\n{pair}\n"), PAIRS);
            let found = (outcome.numbers(), &*outcome.error);
            assert_eq!(found, (vec![[0, 0, 1, 7, 2]], ""), "{title} {pair}");
        }
    }
}

#[test]
fn a_header_that_is_half_understood_is_refused() {
    for (header, fault) in [
        ("target_x,target_y,a,b", "cannot tell which columns"),
        ("start_y,a,target_x,target_y", "cannot tell which columns"),
        ("start_x target_x a b", "cannot tell which columns"),
        ("from (old),to,a,b", "cannot tell which columns"),
        ("from,to,start,note", "the header names the start twice"),
        ("from,to,x2,y2", "the header names the target twice"),
        ("size,from,to,Size", "the header names the size twice"),
    ] {
        let row = if header.contains(',') { "0,0,7,0" } else { "0 0 7 0" };
        for options in [JUDGE, PAIRS] {
            let error = parse(format!("{header}\n{row}\n"), options).error;
            let is_clear = error.contains(fault) && error.contains("--columns start=COLUMN");
            assert!(error.starts_with("line 1: ") && is_clear, "{header} gave {error:?}");
        }
    }
}

#[test]
fn a_table_that_is_not_text_in_cells_gets_advice() {
    for (input, advice) in [
        ("nom,ici,la\nun,deux,trois\n", "--columns"),
        ("PK\x03\x04\x14\0\x06\0\x08\0\0\0", "save it as CSV"),
        (
            "┌──┬──┐\n│ from │ to │\n│ varchar │ varchar │\n├──┼──┤\n│ a1 │ h8 │\n",
            "export it as CSV",
        ),
        ("┌──┐\n│ x1 │ y1 │ x2 │ y2 │\n├──┤\n│ 0 │ 0 │ 7 │ 0 │\n", "export it as CSV"),
    ] {
        let error = parse(input, JUDGE).error;
        assert!(error.contains(advice), "{input} gave {error:?}");
    }
}

#[test]
fn a_faulty_row_is_a_bad_case_and_is_never_shifted() {
    for (row, message) in [
        ("b,0,,7,0,9", "column 3 (\"y1\"): found an empty cell"),
        ("b,0,0,7.5,0,9", "column 4 (\"x2\"): found \"7.5\""),
        ("b,#N/A,0,7,0,9", "column 2 (\"x1\"): found \"#N/A\""),
        ("b,1.000,0,7,0,9", "thousands separator"),
        ("b,1.23457e+08,0,7,0,9", "may have been rounded"),
        ("b,0,0,7,99999999999,9", "a smaller number"),
        ("b,,,,,", "column 2 (\"x1\"): found an empty cell"),
        ("b,0,7", "column 4 (\"x2\"): found an empty cell"),
        ("b,1,0,0,7,0,9", "found 7 cells, expected 6"),
        ("--,--,--,--,--,--", "column 2 (\"x1\"): found \"--\""),
        ("# b,0,0,7,0,9", "found a comment"),
        ("Total,1,1,1,1,9", "may be a summary"),
        ("Mean,1,1,1,1,9", "may be a summary"),
    ] {
        let table = format!("id,x1,y1,x2,y2,score\n\"a\n\",0,0,7,0,9\n{row}\nc,0,0,1,2");
        let outcome = parse(table, PAIRS);
        let is_told = matches!(&outcome.bad_rows[..], [(4, 2, it)] if it.contains(message));
        assert!(is_told && outcome.cases.len() == 2, "{row} gave {outcome:?}");
    }
}

#[test]
fn dashes_are_a_rule_only_under_the_header_of_a_drawn_table() {
    for (table, bad_rows) in [
        ("|from|to|\n|-|-|\n|a1|h8|\n", 0),
        ("from|to\n:---|---:\na1|h8\n", 0),
        ("from  to\n----  --\na1    h8\n", 0),
        ("+----+--+\n|from|to|\n+----+--+\n|a1  |h8|\n+----+--+\n", 0),
        ("|from|to|\n|-|-|\n|-|-|\n|a1|h8|\n", 1),
        ("from,to\n---,---\na1,h8\n", 1),
        ("from|to\n--|--\na1|h8\n", 1),
        ("from to\n-- --\na1 h8\n", 1),
    ] {
        let outcome = parse(table, JUDGE);
        assert_eq!((outcome.cases.len(), outcome.bad_rows.len()), (1, bad_rows), "{table}");
    }
}

#[test]
fn between_spaces_a_row_has_every_cell_and_each_is_under_its_name() {
    let table = "name    x1  y1  x2  y2  note\n\
                 Hall    0   0   7   0   x   \n\
                 Room 1  0   0   7   0       \n\
                 Cellar  0   0   7   0       \n\
                 Attic 0 0 1 2 y\n";
    let outcome = parse(table, PAIRS);
    assert_eq!(outcome.numbers(), [[0, 0, 0, 7, 0], [0, 0, 0, 1, 2]]);
    let [(3, _, misaligned), (4, _, short)] = &outcome.bad_rows[..] else { panic!("{outcome:?}") };
    assert!(misaligned.contains("not under their names") && short.contains("found 5 cells"));
}

#[test]
fn a_quote_swallows_no_row() {
    for note in ["5\" tall", "\"a\" b", "\"two\nlines, or three\""] {
        let outcome = parse(format!("from,to,note\na1,h8,{note}\na1,b3,\"x\"\na1,c2,\n"), JUDGE);
        assert_eq!((outcome.cases.len(), outcome.bad_rows.len()), (3, 0), "{note}");
    }
    for (rows, message) in [
        ("a1,h8,\"\na1,b3,x\na1,c2,\"\n", "lines 2 to 4: a quote makes one row"),
        ("a1,h8,\"open\na1,b3,\"x\"\n", "lines 2 to 3: a quote makes one row"),
        ("a1,h8,\"open\na1,b3,x\n", "line 2: a quote is never closed"),
    ] {
        let error = parse(format!("from,to,note\n{rows}"), JUDGE).error;
        assert!(error.starts_with(message), "{rows} gave {error:?}");
    }
}

#[test]
fn surplus_cells_may_be_the_rest_of_a_note_but_not_another_case() {
    let outcome = parse("from,to,note\na1,h8,far, far away\na1,h8,,e2,e4\n", JUDGE);
    assert_eq!((outcome.cases.len(), outcome.bad_rows.len()), (1, 1));
}

#[test]
fn a_size_in_a_title_or_a_comment_is_not_ignored() {
    for top in ["size,4", "# size: 4\n# made by hand", "Trips on a 4x4 board"] {
        let table = format!("{top}\nfrom,to\na1,d1\n");
        assert!(parse(&table, JUDGE).error.contains("--size"), "{top}");
        assert_eq!(parse(&table, PAIRS).cases.len(), 1, "{top}");
    }
    assert_eq!(parse("Trips on an 8x8 board\nfrom,to\na1,d1\n", JUDGE).cases.len(), 1);
}

#[test]
fn a_header_between_spaces_above_a_wider_row_is_told_why_it_is_none() {
    for table in ["\"from\" \"to\"\n\"1\" \"a1\" \"h8\"\n", "sx sy tx ty\n1 0 0 7 0\n"] {
        assert!(
            parse(table, JUDGE).error.contains("as many cells as the line under it"),
            "{table}"
        );
    }
}

#[test]
fn an_endless_row_is_refused() {
    for (start, byte) in [("a1,", b'h'), ("a1,\"", b'h')] {
        let table = io::Cursor::new(format!("from,to\na1,h8\n{start}")).chain(io::repeat(byte));
        assert!(parse_source(source(table), PAIRS).error.contains("line 3: the row is over"));
    }
}
