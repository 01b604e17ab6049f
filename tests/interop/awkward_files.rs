//! Today's reader beside that of each release, on seeded files as people save and type them.
//!
//! Each file is made from known cases, so the tests know whether a client reads it correctly.

mod corpus;

use std::{
    fs,
    process::{Command, Output},
};

use knight_tests::{RELEASES, binary, command, oracle, released};
use serde_json::Value;
use tempfile::NamedTempFile;

use self::corpus::{AwkwardFile, Case};

const FILES: u64 = 1500;

/// These releases have neither `--columns` nor `--append`.
const BEFORE_COLUMNS_AND_APPEND: [&str; 2] = ["2b7fc1e", "ce454df"];

#[test]
fn what_a_release_reads_correctly_is_read_the_same_and_nothing_wrongly_in_silence() {
    compare_with(&RELEASES, |file, release| compare_answers(file, release, &[]));
}

#[test]
fn so_it_is_with_columns() {
    compare_with(&releases_with_columns_and_append(), |file, releases| {
        let Some(columns) = &file.columns_flag else { return Ok(Vec::new()) };
        compare_answers(file, releases, &["--columns", columns])
    });
}

#[test]
fn what_a_release_reads_correctly_is_appended_to_the_same() {
    compare_with(&releases_with_columns_and_append(), |file, releases| {
        let mut compared = Vec::new();
        for &release in releases {
            let run = |flag| run(released(release, "knight-client"), file, &[flag]);
            let before = run("--append");
            if before.status.success() && is_correct(file, &run("--json")) {
                let today = self::run(todays_client(), file, &["--append"]);
                if !today.status.success() || !is_same_table(file, &before.stdout, &today.stdout) {
                    return Err(format!("{release} wrote {}", before.stdout.escape_ascii()));
                }
                compared.push(release);
            }
        }
        Ok(compared)
    });
}

/// The releases with which a file was compared, or the difference that was found.
type Comparison = Result<Vec<&'static str>, String>;

fn compare_with(
    releases: &[&'static str],
    compare: impl Fn(&AwkwardFile, &[&'static str]) -> Comparison,
) {
    let (mut faults, mut compared) = (Vec::new(), Vec::new());
    for seed in 0..FILES {
        let file = AwkwardFile::new(seed);
        match compare(&file, releases) {
            Ok(releases) => compared.extend(releases),
            Err(fault) => {
                let text = file.bytes.escape_ascii();
                faults.push(format!("seed {seed}, {:?}: {text}\n    {fault}", file.args));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(!releases.is_empty());
    for release in releases {
        let files = compared.iter().filter(|&other| other == release).count() as u64;
        assert!(files > FILES / 5, "only {files} files were compared with {release}");
    }
}

fn compare_answers(file: &AwkwardFile, releases: &[&'static str], args: &[&str]) -> Comparison {
    let args = [args, &["--json"]].concat();
    let today = run(todays_client(), file, &args);
    if !is_correct(file, &today) && today.stderr.is_empty() {
        return Err(format!("with {args:?}, it is misread in silence"));
    }
    let mut compared = Vec::new();
    for &release in releases {
        let before = run(released(release, "knight-client"), file, &args);
        if is_correct(file, &before) {
            if (today.status, &today.stdout) != (before.status, &before.stdout) {
                let message = today.stderr.escape_ascii();
                return Err(format!(
                    "with {args:?}, {release} reads it correctly; today: {message}"
                ));
            }
            compared.push(release);
        }
    }
    Ok(compared)
}

fn releases_with_columns_and_append() -> Vec<&'static str> {
    RELEASES.into_iter().filter(|release| !BEFORE_COLUMNS_AND_APPEND.contains(release)).collect()
}

fn todays_client() -> Command {
    command(binary("knight-client"))
}

fn run(mut client: Command, file: &AwkwardFile, args: &[&str]) -> Output {
    let input = NamedTempFile::new().unwrap();
    fs::write(&input, &file.bytes).unwrap();
    client.args(&file.args).args(args).args(["--timeout", "60s"]);
    client.stdin(input.reopen().unwrap()).output().unwrap()
}

/// Whether a run with `--json` gave each of the file's cases, with its answer.
fn is_correct(file: &AwkwardFile, run: &Output) -> bool {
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

/// Whether two outputs of `--append` have the same lines, except where a release gave a row no new
/// cells: 4cf96ee left the rows that it skipped short, which other programs could not read.
fn is_same_table(file: &AwkwardFile, before: &[u8], today: &[u8]) -> bool {
    let lines = |text: &[u8]| -> Vec<Vec<u8>> {
        text.split(|byte| matches!(byte, b'\n' | b'\r')).map(Vec::from).collect()
    };
    let [input, before, today] = [&file.bytes[..], before, today].map(lines);
    let is_filled_up = |before: &Vec<u8>, today: &[u8]| {
        let digits = |text: &[u8]| text.iter().filter(|byte| byte.is_ascii_digit()).count();
        input.contains(before) && today.len() > before.len() && digits(before) == digits(today)
    };
    before.len() == today.len()
        && before
            .iter()
            .zip(&today)
            .all(|(before, today)| before == today || is_filled_up(before, today))
}
