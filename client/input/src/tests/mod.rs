mod awkward_files;
mod board;
mod corpus;
mod dialects;
mod judge;
mod pairs;
mod table;

use std::io::{self, Read};

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;
use crate::notation::{Shared, WrittenCase, WrittenSquare};

const JUDGE: &Options = &Options {
    format: Format::Judge,
    columns: None,
    has_board: false,
    has_leaper: false,
    keep_text: true,
};
const PAIRS: &Options =
    &Options { format: Format::Pairs, columns: None, has_board: true, ..*JUDGE };

/// Hands out its bytes in reads of the given lengths, over and over.
struct Pieces(io::Cursor<Vec<u8>>, std::iter::Cycle<std::vec::IntoIter<usize>>);

impl Read for Pieces {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.1.next().unwrap().min(buffer.len());
        self.0.read(&mut buffer[..length])
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Outcome {
    cases: Vec<WrittenCase>,
    /// The line, the number and the problem of each bad row.
    bad_rows: Vec<(u64, u64, String)>,
    notes: Vec<String>,
    /// A table's text, and where in it cells would be added.
    text: Vec<u8>,
    slots: Vec<usize>,
    error: String,
}

impl Outcome {
    fn numbers(&self) -> Vec<[i32; 5]> {
        self.cases
            .iter()
            .map(|case| [case.side, case.start.x, case.start.y, case.target.x, case.target.y])
            .collect()
    }
}

fn source(bytes: impl Read + Send + 'static) -> Source {
    Source::from_reader(bytes)
}

/// A source that delivers its bytes in reads of these lengths.
fn cut(bytes: impl AsRef<[u8]>, lengths: Vec<usize>) -> Source {
    source(Pieces(io::Cursor::new(bytes.as_ref().to_vec()), lengths.into_iter().cycle()))
}

/// Reads cases on a board of 8x8, unless the cases have their own. A fixed start is 0,0.
fn parse_source(source: Source, options: &Options) -> Outcome {
    let mut outcome = Outcome::default();
    let ended = Reader::open(source, options).and_then(|reader| {
        let start =
            (options.format == Format::Targets).then_some(WrittenSquare::Numbers { x: 0, y: 0 });
        reader.read(Shared { height: 8, start, ..Shared::default() }, |chunk| {
            outcome.cases.extend(chunk.cases);
            outcome.notes.extend(chunk.notes);
            let rows = chunk.rows.unwrap_or_default();
            for row in (0..).map_while(|index| rows.get(index)) {
                outcome.text.extend(row.before);
                match row.kind {
                    RowKind::Text => {}
                    RowKind::Bad(bad) => {
                        outcome.bad_rows.push((bad.line, bad.number, bad.problem.clone()));
                    }
                    _ => outcome.slots.push(outcome.text.len()),
                }
                outcome.text.extend(row.after);
            }
            true
        })
    });
    outcome.error = ended.err().map(|error| error.to_string()).unwrap_or_default();
    if !outcome.error.is_empty() {
        // Where the copy stops is a matter of whether the LF of a CRLF had come.
        outcome.text.clear();
    }
    outcome
}

/// Parses whole and a byte at a time, which must agree.
fn parse(bytes: impl AsRef<[u8]>, options: &Options) -> Outcome {
    let [whole, slowly] =
        [usize::MAX, 1].map(|length| parse_source(cut(&bytes, vec![length]), options));
    assert_eq!(whole, slowly);
    whole
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn an_endless_word_or_line_is_refused() {
    for (start, byte, options) in
        [("", 0, JUDGE), ("2\n8\n0 0\n7 ", b'0', JUDGE), ("a1 h8\n", b' ', PAIRS)]
    {
        let error =
            parse_source(source(io::Cursor::new(start).chain(io::repeat(byte))), options).error;
        assert!(error.contains("the line is over the limit of 4 MiB"), "{error}");
    }
    let numbers = io::Cursor::new(format!("9\n{}", "1 ".repeat(1000))).chain(io::repeat(b' '));
    assert!(parse_source(source(numbers), JUDGE).error.contains("more than 100 numbers"));
}

/// Judge input that is mostly clean, so that the fast path is entered and left often.
fn nearly_clean() -> impl Strategy<Value = Vec<u8>> {
    let number = || prop_oneof![8 => 0..400_u32, 1 => 0..200_000_000_u32];
    let case = (
        [number(), number(), number(), number(), number()],
        select(vec!["\n", "\r\n", " ", "\r"]),
        select(vec!["\n", " "]),
    );
    let case = case.prop_map(|([side, a, b, c, d], first, second)| {
        format!("{side}{first}{a} {b}{second}{c} {d}{first}\n").replace("\n\n", "\n")
    });
    let damage =
        vec((any::<prop::sample::Index>(), select(b" \n\r#-x,:/0\xa0\xe2".to_vec())), 0..3);
    (0..30_u32, vec(case, 0..30), damage).prop_map(|(count, cases, damage)| {
        let mut bytes = format!("{count}\n{}", cases.concat()).into_bytes();
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        bytes
    })
}

/// Pairs or a table, with a few bytes damaged.
fn nearly_clean_lines() -> impl Strategy<Value = Vec<u8>> {
    let header = select(vec!["", "12\n", "from,to\n", "x1,y1,x2,y2,note\n"]);
    let line =
        select(vec!["0 7 1 6\n", "10,200,3000,4\r\n", "e2 e4\n", "A1,h8\r\n", "1,2,3,4,\"\n\"\n"]);
    let damage = vec((any::<prop::sample::Index>(), select(b" \n\r#\"x,0\0\xa0".to_vec())), 0..3);
    (header, vec((line, 1..12_usize), 1..4), damage).prop_map(|(header, runs, damage)| {
        let lines: String = runs.into_iter().map(|(line, times)| line.repeat(times)).collect();
        let mut bytes = format!("{header}{lines}").into_bytes();
        for (index, byte) in damage {
            *index.get_mut(&mut bytes) = byte;
        }
        bytes
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(7562), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_result_does_not_depend_on_the_reads(
        bytes in prop_oneof![nearly_clean(), nearly_clean_lines(), vec(any::<u8>(), 0..200), vec(select(b"012 \n\re#.,-K".to_vec()), 0..60)],
        lengths in vec(1..150_usize, 1..5),
    ) {
        for options in [JUDGE, PAIRS] {
            let in_pieces = parse_source(cut(&bytes, lengths.clone()), options);
            prop_assert_eq!(parse(&bytes, options), in_pieces);
        }
        let board = |lengths| crate::board::read(cut(&bytes, lengths), None, None).map_err(|error| error.to_string());
        prop_assert_eq!(board(vec![usize::MAX]), board(lengths));
    }
}
