//! `check`, on solutions with known mistakes and on programs that misbehave.

use std::fs;

use knight_tests::{Client, ClosedPort, Finished, binary, client, command, flags, oracle};
use tempfile::TempDir;

/// So that a slow machine cannot turn another verdict into TLE.
const NO_HURRY: [&str; 2] = ["--time-limit", "1m"];

pub fn solution() -> &'static str {
    binary("solution").to_str().unwrap()
}

/// The verdict on the solution with a mistake, and the sides of the input that shows it.
pub fn judged(mistake: &str, flags: &[&str]) -> (String, Vec<i32>) {
    let folder = TempDir::new().unwrap();
    let saved = folder.path().join("saved.txt");
    let report = client(
        &[&["check", "--save", saved.to_str().unwrap()], flags, &["--", solution(), mistake]]
            .concat(),
        "",
    )
    .fails(1, "");
    let input = fs::read_to_string(saved).unwrap();
    let verdict = report.split(':').next().unwrap().to_owned();

    // A long input is shown by its ends.
    if input.lines().count() <= 30 {
        let shown = format!(":\n{input}\nExpected output:\n{}", oracle::judge(&input));
        assert!(report.contains(&shown), "{report}");
    }
    assert_eq!(report.contains("A shortest route"), verdict == "WA", "{report}");
    if verdict == "WA" {
        let rerun = Client::spawn(std::process::Command::new(solution()).arg(mistake))
            .feed(&input)
            .finish();
        assert_ne!(rerun.ok(), oracle::judge(&input), "the saved input shows the mistake");
    }
    (verdict, input.lines().skip(1).step_by(3).map(|side| side.parse().unwrap()).collect())
}

/// Checks a shell script, which has the right solution as `$0`.
pub fn script(flags: &[&str], text: &str) -> Finished {
    client(&[&["check"], flags, &["--", "sh", "-c", text, solution()]].concat(), "")
}

#[test]
fn a_right_solution_is_accepted_however_it_reads_and_ends_its_lines() {
    for text in [
        "$0",
        "cat /dev/stdin | $0",
        r#"$0 | awk '{ printf "%s  \r\n", $0 }'; echo"#,
        "yes | head -c 3000000 >&2; $0",
    ] {
        let report = script(&NO_HURRY, text).ok();
        assert!(report.starts_with("AC: ") && report.contains("peak memory"), "{report}");
    }
}

#[test]
fn any_move_missing_or_mistyped() {
    for mistake in
        (0..8).flat_map(|index| [format!("missing-move={index}"), format!("mistyped-move={index}")])
    {
        assert_eq!(judged(&mistake, &NO_HURRY), ("WA".into(), vec![4]), "{mistake}");
    }
}

#[test]
fn state_that_is_not_reset_takes_two_cases() {
    for mistake in ["queue-not-reset", "visited-not-reset"] {
        assert_eq!(judged(mistake, &NO_HURRY), ("WA".into(), vec![4, 4]), "{mistake}");
    }
}

#[test]
fn start_equal_to_target_mishandled() {
    assert_eq!(judged("same-square-not-zero", &NO_HURRY), ("WA".into(), vec![4]));
    assert_eq!(judged("stops-at-same-square", &NO_HURRY), ("WA".into(), vec![4, 4]));
}

#[test]
fn an_array_one_short() {
    assert_eq!(judged("array-one-short", &NO_HURRY), ("RE".into(), vec![300]));
}

#[test]
fn an_off_by_one_at_the_edge() {
    for mistake in ["edge-too-far", "edge-too-near"] {
        assert_eq!(judged(mistake, &NO_HURRY), ("WA".into(), vec![4]), "{mistake}");
    }
}

#[test]
fn the_closed_form_without_an_exception() {
    for mistake in ["no-corner-exception", "no-4x4-exception"] {
        assert_eq!(judged(mistake, &NO_HURRY), ("WA".into(), vec![4]), "{mistake}");
    }
}

#[test]
fn the_closed_form_with_an_exception_too_wide() {
    for (mistake, side) in [
        ("corner-exception-on-edges", 4),
        ("4x4-exception-on-any-row", 4),
        ("4x4-exception-on-any-board", 5),
    ] {
        assert_eq!(judged(mistake, &NO_HURRY), ("WA".into(), vec![side]), "{mistake}");
    }
}

#[test]
fn a_fixed_queue_that_is_never_emptied_takes_several_largest_boards() {
    let (verdict, sides) = judged("fixed-queue", &NO_HURRY);
    let squares: i32 = sides.iter().map(|side| side * side).sum();
    assert!(verdict == "RE" && squares > 1_000_000, "{verdict} {sides:?}");
}

#[test]
fn marks_that_wrap_round_take_many_cases() {
    let (verdict, sides) = judged("marks-in-a-byte", &NO_HURRY);
    assert!(verdict == "WA" && sides.len() >= 255, "{verdict} {sides:?}");
}

#[test]
fn dev_stdin_may_be_relative_like_the_programs_own_paths() {
    let folder = TempDir::new().unwrap();
    let (here, local_input) = (folder.path().join("here"), folder.path().join("here/dev/stdin"));
    fs::create_dir(&here).unwrap();
    fs::write(here.join("own"), "").unwrap();
    std::os::unix::fs::symlink(solution(), folder.path().join("solution")).unwrap();
    let check = |text: &str| {
        let mut check = command(binary("knight-client"));
        check.arg("check").args(NO_HURRY).args(["--", "sh", "-c", text]).current_dir(&here);
        Client::spawn(&mut check).finish().stdout
    };
    for text in ["cat own ./dev/stdin | ../solution", "test -f own && ../solution < dev/stdin"] {
        assert!(check(text).starts_with("AC: "), "{text}");
    }
    assert!(check("../solution no-corner-exception < dev/stdin").contains(":\n1\n4\n"));
    assert_eq!(fs::read_dir(&here).unwrap().count(), 1, "nothing is left in the user's folder");

    // People keep the sample under that name, to try their program on.
    fs::create_dir(here.join("dev")).unwrap();
    fs::write(&local_input, knight_tests::SAMPLE).unwrap();
    assert!(check("../solution < dev/stdin").starts_with("AC: "));
    assert_eq!(fs::read_to_string(local_input).unwrap(), knight_tests::SAMPLE);
}

#[test]
fn a_failure_that_does_not_repeat_is_no_pass() {
    // The last would also open `dev/stdin`, where there is one.
    for (once, otherwise, verdict) in [
        ("echo 99", "$0", "WA"),
        ("kill -SEGV $$", "$0", "RE"),
        ("echo 99", "{ cat dev/stdin || cat; } | $0", "WA"),
    ] {
        let folder = TempDir::new().unwrap();
        let mark = folder.path().join("mark");
        let text = format!("if mkdir {}; then {once}; else {otherwise}; fi", mark.display());
        let report = script(&NO_HURRY, &text).fails(1, "");
        assert!(report.starts_with(verdict) && report.contains("did not repeat"), "{report}");
    }
}

#[test]
fn a_failure_is_not_excused_just_because_a_run_in_the_symlink_farm_is_right() {
    // The second opens `dev/stdin` where it can, but has shown that it does not need to.
    for (bad_runs, otherwise) in [("1|2", "$0"), ("2|3", "{ cat dev/stdin || cat; } | $0")] {
        let folder = TempDir::new().unwrap();
        let runs = folder.path().join("runs").display().to_string();
        let text = format!(
            "echo >> {runs}; case $(wc -l < {runs}) in {bad_runs}) echo 99;; *) {otherwise};; esac"
        );
        assert!(script(&NO_HURRY, &text).fails(1, "").starts_with("WA"));
    }
}

#[test]
fn the_command_needs_no_dashes_before_it() {
    let args = ["check", "--input", "-", "--time-limit", "1m", "sh", "-c", "$0", solution()];
    assert!(client(&args, "1 8 0 0 7 0").ok().starts_with("AC: 1 case"));
}

#[test]
fn source_code_is_told_from_a_program() {
    let folder = TempDir::new().unwrap();
    for (name, advice) in [
        ("ok.cpp", "compile it first"),
        ("./ok.cpp", "compile it first"),
        ("late.py", "try `check python3 late.py`"),
        ("a.out", "start with ./"),
    ] {
        fs::write(folder.path().join(name), "").unwrap();
        let mut check = command(binary("knight-client"));
        Client::spawn(check.args(["check", "--", name]).current_dir(&folder))
            .finish()
            .fails(2, advice);
    }
}

#[test]
fn the_users_own_input() {
    let check = |input: &str| {
        client(
            &[
                "check",
                "--time-limit",
                "1m",
                "--input",
                "-",
                "--",
                solution(),
                "no-corner-exception",
            ],
            input,
        )
    };
    assert!(check("1\r\n8, 0, 0, 7, 0").ok().starts_with("AC: 1 case"));
    assert!(check("2\n8 0 0 7 0\n200 199 199 198 198\n").fails(1, "").contains(":\n1\n4\n"));
    check("1\n8 0 0 8 0\n").fails(1, "line 2, case 1: the target 8,0 is off");
}

#[test]
fn a_crash_shows_its_standard_error_as_text() {
    let report = script(&NO_HURRY, r"printf 'oh \033[2Jno\n' >&2; exit 7").fails(1, "");
    assert!(
        report.starts_with("RE: ended with exit status: 7") && report.contains(r"oh \u{1b}[2Jno"),
        "{report}"
    );
}

#[test]
fn output_that_ignores_the_input_is_pointed_out() {
    for text in ["true", r"printf '1\n2\n'", "$0 < absent-input.txt; cat absent-input.txt"] {
        assert!(
            script(&NO_HURRY, text).fails(1, "").contains("The output ignores the input"),
            "{text}"
        );
    }
    assert!(
        script(&NO_HURRY, r"printf '5\n28\n0\n'")
            .fails(1, "")
            .contains("The output ignores the input")
    );
}

#[test]
fn the_report_says_whether_the_input_was_shrunk() {
    let report = |mistake: &str, input: &str| {
        let args = [&["check", "--input", "-"], &NO_HURRY[..], &[solution(), mistake]].concat();
        client(&args, input).fails(1, "")
    };
    for (input, title) in [
        ("2 8 0 0 7 0 200 0 0 1 1", "Input (from your input, shrunk from 2 cases to 1):\n1\n4\n"),
        ("1 200 0 0 1 1", "Input (from your input, shrunk to smaller boards):\n1\n4\n"),
        ("1 4 0 0 1 1", "Input (from your input, 1 case):\n1\n4\n"),
    ] {
        let report = report("no-corner-exception", input);
        assert!(report.contains(title), "{report}");
    }
}

#[test]
fn what_the_program_said_comes_first_and_advice_needs_evidence() {
    let syntax_error =
        script(&NO_HURRY, "echo 'SyntaxError: invalid syntax' >&2; exit 1").fails(1, "");
    let lines: Vec<&str> = syntax_error.lines().collect();
    assert_eq!(lines[3..5], ["Standard error:", "SyntaxError: invalid syntax"], "{syntax_error}");

    for (text, is_advised) in [
        ("echo 'SyntaxError: invalid syntax' >&2; exit 1", false),
        ("sh absent.sh", false),
        ("$0 > /dev/null", false),
        ("cat absent.txt", true),
        (r"printf '5\n28\n0\n'", true),
    ] {
        let report = script(&NO_HURRY, text).fails(1, "");
        assert_eq!(report.contains("read standard input"), is_advised, "{text}: {report}");
    }
}

#[test]
fn a_flag_after_the_command_is_said_to_go_to_the_program() {
    let folder = TempDir::new().unwrap();
    let saved = folder.path().join("saved.txt").display().to_string();
    for flag in [&["--save", &saved][..], &[&format!("--save={saved}")]] {
        let command =
            [&["check"], &NO_HURRY[..], &[solution(), "no-corner-exception"], flag].concat();
        client(&command, "").fails(1, "--save came after the command, so it went to the program");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    let own_flag = ["check", "--input", "-", "--time-limit", "1m", solution(), "--saver"];
    assert!(client(&own_flag, "1 8 0 0 7 0").ok().starts_with("AC: "));
}

#[test]
fn connection_flags_are_left_out_of_the_help_and_still_work() {
    let (help, flags) = flags("knight-client", "check");
    assert_eq!(flags, ["input", "columns", "save", "time-limit", "memory-limit"]);
    assert!(help.contains("--addr"), "{help}");
    assert!(help.contains("Examples:") && help.trim_end().ends_with("solution.py"), "{help}");

    let closed = ClosedPort::default();
    let connection = ["--addr", &closed.address, "--reconnect-timeout", "0s"];
    for args in [[&["check"], &connection[..], &["true"]], [&connection, &["check"], &["true"]]] {
        client(&args.concat(), "").fails(3, "cannot reach");
    }
    let mut by_variable = command(binary("knight-client"));
    by_variable.env("KNIGHT_ADDR", &closed.address).args(["check", "true"]);
    Client::spawn(&mut by_variable).finish().fails(3, "cannot reach");
}

#[test]
fn a_flood_of_output_is_stopped() {
    let report = script(&NO_HURRY, "yes").fails(1, "");
    assert!(
        report.starts_with("WA: stopped for writing far too much") && report.len() < 2000,
        "{report}"
    );
}

#[test]
fn a_command_that_cannot_start_is_a_usage_error() {
    assert_eq!(
        client(&["check", "--", "./no-such-program"], "").fails(2, "cannot run ./no-such-program"),
        ""
    );
}
