//! `check` is fair to solutions in the languages that people use.

use std::{env, os::unix::fs::symlink};

use knight_tests::{Finished, binary};
use tempfile::TempDir;

use crate::run;

const SAMPLE_ONLY: [&str; 2] = ["--input", "../../docs/examples/sample.txt"];

fn check(flags: &[&str], command: &[&str]) -> Finished {
    let client = binary("knight-client").to_str().unwrap();
    run("tests/solutions", client, &[&["check"], flags, &["--"], command].concat())
}

#[test]
fn a_plain_bfs_passes_the_default_limits_in_four_languages() {
    let folder = TempDir::new().unwrap();
    let compiled = folder.path().join("solution");
    let compiled = compiled.to_str().unwrap();
    let guide =
        std::fs::read_to_string(knight_tests::repository().join("docs/guide/checking.md")).unwrap();
    let (its_flags, _) = guide.split_once("\ng++ ").unwrap().1.split_once(" -o ").unwrap();
    let args: Vec<&str> = its_flags.split(' ').chain(["-o", compiled, "solution.cpp"]).collect();
    run("tests/solutions", "c++", &args).ok();

    for (command, limits) in [
        (&[compiled][..], "Limits 1s (4s for a long input) and 256.0 MiB.\n"),
        (&["java", "Main.java"], "Limits 3s (12s for a long input) and 528.0 MiB, with"),
        (&["node", "solution.js"], "the extra time and memory that the judge allows JavaScript"),
        (&["python", "solution.py"], "Limits 5s (20s for a long input) and 544.0 MiB, with"),
    ] {
        let report = check(&[], command).ok();
        assert!(report.starts_with("AC: ") && report.contains(limits), "{command:?}: {report}");
    }
}

#[test]
fn python_gets_more_time_however_it_is_started_unless_a_limit_is_given() {
    for command in [&["python", "-B", "slow.py"][..], &["sh", "-c", "cat | python -B slow.py"]] {
        let report = check(&SAMPLE_ONLY, command).ok();
        assert!(report.contains("the extra time and memory that the judge allows Python"));
    }
    let exact = [&SAMPLE_ONLY[..], &["--time-limit", "500ms"]].concat();
    let report = check(&exact, &["python", "-B", "slow.py"]).fails(1, "");
    assert!(report.starts_with("TLE") && report.contains("Limits 500ms and"), "{report}");
}

#[test]
fn node_may_read_dev_stdin_by_a_relative_path() {
    for path in ["./dev/stdin", "dev/stdin"] {
        let report = check(&SAMPLE_ONLY, &["node", "../solutions/solution.js", path]).ok();
        assert!(report.starts_with("AC: "), "{path}: {report}");
    }
}

#[test]
fn java_is_judged_by_its_live_data() {
    let folder = TempDir::new().unwrap();
    let classes = folder.path().to_str().unwrap();
    run("tests/solutions", "javac", &["-d", classes, "Main.java", "Hungry.java"]).ok();

    for (memory_limit, live_mebibytes, verdict) in [
        (&[][..], "1", "AC"),
        (&[], "350", "AC"),
        (&[], "600", "MLE"),
        (&["--memory-limit", "128MiB"], "1", "AC"),
        (&["--memory-limit", "128MiB"], "150", "MLE"),
    ] {
        let flags = [&SAMPLE_ONLY, memory_limit, &["--time-limit", "1m"]].concat();
        // As on a large machine.
        let java = ["java", "-XX:MaxRAM=256g", "-cp", classes, "Hungry", live_mebibytes];
        let report = check(&flags, &java).stdout;
        assert!(report.starts_with(verdict), "{memory_limit:?} {live_mebibytes}: {report}");
    }
}

#[test]
fn java_gets_the_judges_properties() {
    let folder = TempDir::new().unwrap();
    let classes = folder.path().to_str().unwrap();
    run("tests/solutions", "javac", &["-d", classes, "Main.java", "LocalFile.java"]).ok();
    let report = check(&SAMPLE_ONLY, &["java", "-cp", classes, "LocalFile"]).stdout;
    assert!(report.starts_with("AC: "), "{report}");
}

#[test]
fn a_syntax_error_in_python_leads_the_report() {
    let report = check(&[], &["python", "-c", "def solve(:"]).fails(1, "");
    let line = report.lines().position(|line| line.starts_with("SyntaxError"));
    assert!(matches!(line, Some(..10)) && !report.contains("input.txt"), "{report}");
}

#[test]
fn java_and_node_get_the_judges_stack_however_they_are_started() {
    let folder = TempDir::new().unwrap();
    let classes = folder.path().to_str().unwrap();
    run("tests/solutions", "javac", &["-d", classes, "Main.java", "Deep.java"]).ok();

    for command in [&["java", "-cp", classes, "Deep"][..], &["node", "deep.js"]] {
        let path = run("tests/solutions", "sh", &["-c", "command -v $0", command[0]]).ok();
        let by_path = [&[path.trim()], &command[1..]].concat();
        for command in [command, &by_path, &["sh", "-c", &command.join(" ")]] {
            let report = check(&SAMPLE_ONLY, command).stdout;
            assert!(report.starts_with("AC: "), "{command:?}: {report}");
        }
    }
    let past_us = ["sh", "-c", "$(PATH=$PATH_BEFORE_CHECK command -v node) deep.js"];
    let report = check(&SAMPLE_ONLY, &past_us).stdout;
    assert!(report.contains("The stack ran out") && !report.contains("input.txt"), "{report}");
}

#[test]
fn a_runtime_with_a_version_in_its_name_gets_the_judges_stack() {
    let folder = TempDir::new().unwrap();
    let node22 = folder.path().join("node22");
    symlink(run("tests/solutions", "sh", &["-c", "command -v node"]).ok().trim(), &node22).unwrap();
    let path = format!("PATH={}:{}", folder.path().display(), env::var("PATH").unwrap());
    let check = [&path, binary("knight-client").to_str().unwrap(), "check"];

    let by_path = [node22.to_str().unwrap(), "deep.js"];
    for command in [&by_path[..], &["node22", "deep.js"], &["sh", "-c", "node22 deep.js"]] {
        let report = run("tests/solutions", "env", &[&check[..], &SAMPLE_ONLY, command].concat());
        assert!(report.stdout.starts_with("AC: "), "{command:?}: {report:?}");
    }
}
