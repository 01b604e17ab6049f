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
        format!("2\n{TABLE}"),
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
        "x_a,x_b,y_a,y_b,Chessboard size\n0,7,1,2,8\n3,30,4,50,100\n".into(),
        "#,size,from,to\n#1,8,0 1,7 2\n#2,100,3 4,30 50\n".into(),
    ]
    .map(String::into_bytes)
    .into();
    for mark in ["", "\u{feff}"] {
        let text = format!("{mark}{}", TABLE.replace('\n', "\r\n").replace(',', "\t"));
        variants.extend([utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes)]);
    }
    variants.push(b"size,from,to,caf\xe9\n8,0 1,7 2,\xe9\n100,3 4,30\xa050,\xff\n".into());

    for variant in variants {
        let outcome = parse(&variant, &crate::Options::default());
        let found = (outcome.numbers(), &*outcome.error, outcome.notes.len());
        assert_eq!(found, (CASES.to_vec(), "", 0), "{}", variant.escape_ascii());
    }
}

#[test]
fn a_vague_name_yields_to_coordinates_with_a_note() {
    let outcome = parse("source,size,x1,y1,x2,y2\nweb,8,0,1,7,2\nbook,100,3,4,30,50\n", JUDGE);
    assert_eq!((outcome.numbers(), &*outcome.error), (CASES.to_vec(), ""));
    assert!(matches!(&outcome.notes[..], [note] if note.contains("ignored \"source\"")));
}

#[test]
fn a_title_above_the_header_is_skipped_with_a_note() {
    for title in ["Knight moves", "From start to target,,,,", "2024 survey", "Q3 report"] {
        let outcome = parse(format!("{title}\nExported on 3 May\n\n{TABLE}"), JUDGE);
        assert_eq!((outcome.numbers(), &*outcome.error), (CASES.to_vec(), ""), "{title}");
        assert_eq!(outcome.notes.len(), 2, "{title}");
    }
}

#[test]
fn twenty_titles_may_stand_above_a_count_and_a_header() {
    let outcome = parse(format!("{}2\n{TABLE}", "title\n".repeat(20)), JUDGE);
    assert_eq!((outcome.numbers(), outcome.notes.len()), (CASES.to_vec(), 20));
}

#[test]
fn a_first_row_with_names_in_it_is_still_a_row() {
    let outcome = parse("from,to,first,last\na1,h8,start,end\n", JUDGE);
    assert_eq!((outcome.cases.len(), outcome.notes.len()), (1, 0));
}

#[test]
fn a_row_of_totals_is_skipped_with_a_note() {
    let rows = "id,x1,y1,x2,y2\na,0,1,2,3\nTotal,1,1,1,1\nb,1,2,3,4\nTotal,2,4,6,8\n";
    let outcome = parse(rows, PAIRS);
    assert_eq!((outcome.cases.len(), &*outcome.error), (3, ""));
    assert_eq!(outcome.notes[1..], ["line 5: skipped the totals \"Total,2,4,6,8\""]);
}

#[test]
fn a_title_with_names_in_it_is_no_header() {
    for title in
        ["Moves from start to target", "size start target", "start -> end", "from;to;note", "Start"]
    {
        let outcome = parse(format!("{title}\n1\n8\n0 1\n7 2\n"), JUDGE);
        assert_eq!((outcome.numbers(), &*outcome.error), (vec![CASES[0]], ""), "{title}");
    }
    for title in ["Moves from start to target", "Board size", "x,y", "from;to;note", "start -> end"]
    {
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
        ("target_x,target_y,a,b", "names no start"),
        ("start_y,a,target_x,target_y", "names only half of the start, \"start_y\""),
        ("start_x,start_x,target_x,target_y", "names the start twice"),
        ("from,to,start,note", "as \"from\" and \"start\""),
        ("size,from,to,Size", "names the size twice"),
        ("start_x target_x a b", "names only half of the start"),
    ] {
        let row = if header.contains(',') { "0,0,7,0" } else { "0 0 7 0" };
        for options in [JUDGE, PAIRS] {
            let error = parse(format!("{header}\n{row}\n"), options).error;
            let is_clear = error.contains(fault) && error.contains("--columns");
            assert!(error.starts_with("line 1: the header") && is_clear, "{header} gave {error:?}");
        }
    }
}

#[test]
fn a_table_that_is_not_seen_as_one_gets_a_hint() {
    for (input, hint) in [
        (
            "taille,p,q,r,s\n8,0,0,7,0\n",
            "--columns size=taille,start_x=p,start_y=q,target_x=r,target_y=s",
        ),
        ("nom,ici,la\nun,a1,h8\n", "--columns start=ici,target=la"),
        ("nom,ici,la\nun,deux,trois\n", "or else needs --columns"),
        ("PK\x03\x04\x14\0\x06\0\x08\0\0\0", "save it as CSV"),
        (
            "┌──┬──┐\n│ from │ to │\n│ varchar │ varchar │\n├──┼──┤\n│ a1 │ h8 │\n",
            "export it as CSV",
        ),
        ("┌──┐\n│ x1 │ y1 │ x2 │ y2 │\n├──┤\n│ 0 │ 0 │ 7 │ 0 │\n", "export it as CSV"),
    ] {
        let error = parse(input, JUDGE).error;
        assert!(error.contains(hint), "{input} gave {error:?}");
    }
}

#[test]
fn a_faulty_row_is_a_bad_case_and_is_never_shifted() {
    for (row, message) in [
        ("b,0,,7,0,9", "column 3 (\"y1\"): found an empty cell"),
        ("b,0,0,7.5,0,9", "column 4 (\"x2\"): found \"7.5\""),
        ("b,#N/A,0,7,0,9", "column 2 (\"x1\"): found \"#N/A\""),
        ("b,1.000,0,7,0,9", "thousands separator"),
        ("b,0,0,7,99999999999,9", "a smaller number"),
        ("b,,,,,", "column 2 (\"x1\"): found an empty cell"),
        ("b,0,7,0,9", "found 5 cells, expected 6"),
        ("b,1,0,0,7,0,9", "found 7 cells, expected 6"),
    ] {
        let table = format!("id,x1,y1,x2,y2,score\n\"a\n\",0,0,7,0,9\n{row}\nc,0,0,1,2,9");
        let outcome = parse(table, PAIRS);
        let is_told = matches!(&outcome.bad_rows[..], [(4, 2, it)] if it.contains(message));
        assert!(is_told && outcome.cases.len() == 2, "{row} gave {outcome:?}");
    }
}

#[test]
fn a_quote_that_is_not_closed_swallows_no_row() {
    for note in ["\"", "\"open", "5\" tall", "\"a\" b"] {
        let outcome = parse(format!("from,to,note\na1,h8,{note}\na1,b3,\"x\"\na1,c2,\n"), JUDGE);
        assert_eq!((outcome.cases.len(), outcome.bad_rows.len()), (3, 0), "{note}");
    }
}

#[test]
fn an_endless_row_is_refused() {
    for (start, byte) in [("a1,", b'h'), ("a1,\"", b'h')] {
        let table = io::Cursor::new(format!("from,to\na1,h8\n{start}")).chain(io::repeat(byte));
        assert!(parse_source(source(table), PAIRS).error.contains("line 3: the row is over"));
    }
}
