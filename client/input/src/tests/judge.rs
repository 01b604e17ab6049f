use super::{JUDGE, parse, utf16};

const SAMPLE: &str = "3\n8\n0 0\n7 0\n100\n0 0\n30 50\n10\n1 1\n1 1\n";
const SAMPLE_CASES: [[i32; 5]; 3] = [[8, 0, 0, 7, 0], [100, 0, 0, 30, 50], [10, 1, 1, 1, 1]];

#[test]
fn the_sample_reads_the_same_however_it_is_saved() {
    let mut variants: Vec<Vec<u8>> = [
        SAMPLE.into(),
        SAMPLE.replace('\n', "\r\n"),
        SAMPLE.replace('\n', "\r"),
        SAMPLE.replace('\n', "\r\r\n"),
        format!("\u{feff}{SAMPLE}"),
        SAMPLE.trim_end().into(),
        format!("{SAMPLE}\u{1a}"),
        format!("{}\u{1a}", SAMPLE.trim_end()),
        SAMPLE.replace('\n', "\n\n \n"),
        SAMPLE.replace(' ', "\t"),
        SAMPLE.replace(' ', "  ").replace('\n', "  \n "),
        SAMPLE.replace(' ', "\u{a0}"),
        SAMPLE.replace(' ', "\u{3000}"),
        SAMPLE.replace(' ', " \u{200b}").replace('\n', "\u{200b}\n"),
        SAMPLE.replace(' ', ","),
        SAMPLE.replace(' ', "，").replace('0', "０"),
        SAMPLE.replace(' ', ";").replace('\n', ";;\n"),
        SAMPLE.replace('\n', " # 1 2 three\n# 4\n"),
        SAMPLE.replace('\n', "# 1 2\n#\n"),
        format!("```\n{SAMPLE}```\n"),
        SAMPLE.replace('\n', " "),
        SAMPLE.replace(['\n', ' '], ","),
        SAMPLE.replace(' ', "\n"),
        "3\n8\n(0, 0)\n(7, 0)\n100\n[0,0]\n[30,50]\n10\n\"1,1\"\n\"1,1\"\n".into(),
        "3\n8 0 0 7 0\n100\n0 0 30 50\n10 1 1\n1 1\n".into(),
        "3 8 0 0 7 0\n100\n0 0\n30 50\n+10\n01 1\n1 1\n".into(),
    ]
    .map(String::into_bytes)
    .into();
    let marked = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    variants.extend([utf16(&marked, u16::to_le_bytes), utf16(&marked, u16::to_be_bytes)]);

    for variant in variants {
        let outcome = parse(&variant, JUDGE);
        let expected = (SAMPLE_CASES.to_vec(), "", 0);
        assert_eq!(
            (outcome.numbers(), &*outcome.error, outcome.notes.len()),
            expected,
            "{}",
            variant.escape_ascii()
        );
    }
}

#[test]
fn a_title_in_any_encoding_is_skipped_with_a_note() {
    let korean = format!("예제 입력 1 복사\n{SAMPLE}");
    for titled in [
        format!("Sample Input 1\n\n{SAMPLE}").into_bytes(),
        format!("[Input1]\n{SAMPLE}").into_bytes(),
        korean.clone().into_bytes(),
        encoding_rs::EUC_KR.encode(&korean).0.into_owned(),
        encoding_rs::SHIFT_JIS.encode(&format!("入力例 1\n{SAMPLE}")).0.into_owned(),
        utf16(&format!("\u{feff}{korean}"), u16::to_le_bytes),
    ] {
        let outcome = parse(&titled, JUDGE);
        assert_eq!((outcome.numbers(), &*outcome.error), (SAMPLE_CASES.to_vec(), ""));
        assert!(
            matches!(&outcome.notes[..], [note] if note.starts_with("line 1: skipped the title"))
        );
    }
}

#[test]
fn a_line_that_could_head_rows_of_five_numbers_is_no_title() {
    assert!(parse("y1,n,x1,foo,bar\n1\n4,8,1,4,3\n", JUDGE).error.contains("--columns"));
    for input in ["1\n# size x1 x2 y1 y2\n8 0 1 0 2\n", "# size x1 x2 y1 y2\n1\n8 0 1 0 2\n"] {
        assert!(parse(input, JUDGE).error.contains("--columns"));
    }
    assert_eq!(parse("# what these five numbers mean\n1\n8 0 0 7 0\n", JUDGE).cases.len(), 1);
}

#[test]
fn malformed_judge_input_is_reported_where_it_is() {
    for (input, answered, message) in [
        ("", 0, "line 1: the input is empty"),
        (" \n# nothing\n", 0, "the input is empty"),
        ("-1\n", 0, "line 1: found the negative number \"-1\", expected the count"),
        ("1,000\n8\n0 0\n7 0\n", 0, "line 1: the count seems to have a thousands separator"),
        ("2,500,000\n8\n0 0\n7 0\n", 0, "line 1: the count seems to have a thousands separator"),
        ("99999999999999999999\n", 0, "line 1: the number \"99999999999999999999\" is too large"),
        (
            "2\n8\n0 0\n7 0\n8\n0 x\n",
            1,
            "line 6, case 2: found the word \"x\", expected the start's y",
        ),
        ("1\n8.0\n", 0, "line 2, case 1: found the decimal \"8.0\", expected the side"),
        ("1\n8\n0 0\n7 3000000000\n", 0, "line 4, case 1: the number \"3000000000\" is too large"),
        ("2\n8\n0\n7 0\n8\n0 0\n7 0\n", 0, "line 3, case 1: found 1 number, expected the start (2"),
        ("2\n8\n0 0\n7\n8\n0 0\n7 0\n", 0, "line 4, case 1: found 1 number, expected the target"),
        (
            "2\n8\n0 0\n7 0 1\n8\n0 0\n7 0\n",
            0,
            "line 4, case 1: found 3 numbers, expected the target",
        ),
        ("2\n8 8\n0 0\n7 0\n", 0, "line 2, case 1: found 2 numbers, expected the side"),
        ("2\n8 0 0 7 0\n8 0 0 7\n", 1, "line 3, case 2: found 4 numbers"),
        ("2\n8 0 0 7 0 8 0 0 7 0\n", 0, "line 2, case 1: found 10 numbers"),
        ("2 8 0 0 7 0 8 0 0 7\n", 1, "line 1, case 2: found 4 numbers at the end of the line"),
        (
            "1\n8\n0 0\n",
            0,
            "line 3, case 1: the input ends inside the case, expected the target's x",
        ),
        (
            "9000000000000000000\n8 0 0 7 0\n",
            1,
            "line 2, case 2: the input ends after 1 case, expected the 9",
        ),
        ("1\n8 0 0 7 0\n\n5\n", 1, "line 4: found \"5\" left over after the 1 case"),
        (
            &("title\n".repeat(30) + "1\n"),
            0,
            "line 1: found the word \"title\", expected the count",
        ),
        ("1\n8 0 0 7 0 #far\n", 0, "a comment starts with # and a space"),
        ("1\0\n\08\0", 0, "UTF-16 with a byte order mark"),
        ("1\0\0\0\n\0\0\0", 0, "found NUL bytes"),
    ] {
        let outcome = parse(input, JUDGE);
        assert!(outcome.error.contains(message), "{input:?} gave {:?}", outcome.error);
        assert_eq!(outcome.cases.len(), answered, "{input:?}");
    }
}
