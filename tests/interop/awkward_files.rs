//! The reader on seeded files as people save and type them. Each file is made from known cases, so
//! the tests know the right answers.

mod corpus;

use std::{fs, process::Output};

use knight_tests::{binary, command, oracle};
use serde_json::Value;
use tempfile::NamedTempFile;

use self::corpus::{AwkwardFile, Case};

const FILES: u64 = 1500;

#[test]
fn no_file_is_misread_in_silence() {
    for file in (0..FILES).map(AwkwardFile::new) {
        let run = run(&file, &[]);
        assert!(is_right(&file, &run) || !run.stderr.is_empty(), "{}", file.bytes.escape_ascii());
        if let Some(columns) = &file.columns_flag {
            let run = self::run(&file, &["--columns", columns]);
            assert!(is_right(&file, &run) || !run.stderr.is_empty(), "{columns}");
        }
    }
}

fn run(file: &AwkwardFile, args: &[&str]) -> Output {
    let input = NamedTempFile::new().unwrap();
    fs::write(&input, &file.bytes).unwrap();
    let mut client = command(binary("knight-client"));
    client.args(&file.args).args(args).args(["--json", "--timeout", "60s"]);
    client.stdin(input.reopen().unwrap()).output().unwrap()
}

/// Whether a run gave each of the file's cases, with its answer.
fn is_right(file: &AwkwardFile, run: &Output) -> bool {
    let answer = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        let fields = ["/start/x", "/start/y", "/target/x", "/target/y", "/moves"];
        fields.map(|field| line.pointer(field).map_or(String::new(), Value::to_string))
    };
    let expected = |&[side, a, b, c, d]: &Case| {
        let moves = oracle::judge(&format!("1 {side} {a} {b} {c} {d}"));
        [a.to_string(), b.to_string(), c.to_string(), d.to_string(), moves.trim().into()]
    };
    let answers = str::from_utf8(&run.stdout).unwrap().lines().map(answer);
    run.status.success() && answers.eq(file.cases.iter().map(expected))
}
