//! `check`, on programs that take time or memory, or leave children behind.

use std::fs;

use knight_tests::{Client, Finished, Terminal, binary, client, command, wait_until};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tempfile::TempDir;

use super::check::{judged, script, solution};

/// Checks a shell script on one case of side 50.
fn on_one_case(time_limit: &str, text: &str) -> Finished {
    let flags = ["check", "--input", "-", "--time-limit", time_limit];
    client(&[&flags[..], &["--", "sh", "-c", text, solution()]].concat(), "1 50 0 0 7 0")
}

#[test]
fn marking_squares_as_they_leave_the_queue() {
    let (verdict, sides) = judged("marks-late", &["--time-limit", "1m", "--memory-limit", "32MiB"]);
    assert!(verdict == "MLE" && matches!(sides[..], [5..100]), "{verdict} {sides:?}");
}

#[test]
fn an_endless_loop_is_shrunk_too() {
    assert_eq!(judged("loops-from-50", &["--time-limit", "100ms"]), ("TLE".into(), vec![50]));
}

#[test]
fn a_hang_is_stopped_by_the_wall_clock() {
    let report = on_one_case("300ms", "$0 hangs-from-50").fails(1, "");
    assert!(
        report.starts_with("TLE: asleep or blocked") && report.contains(":\n1\n50\n"),
        "{report}"
    );
}

#[test]
fn time_spent_waiting_is_not_counted() {
    let report = on_one_case("900ms", "sleep 1; $0").ok();
    assert!(report.starts_with("AC: ") && !report.contains("Start-up"), "{report}");
}

#[test]
fn time_of_children_counts() {
    for text in [
        "cat | $0 loops-from-50",
        "input=$(cat); for run in 1 2 3; do echo $input | $0 slow-cases; done | tail -1",
    ] {
        let report = on_one_case("500ms", text).fails(1, "");
        assert!(report.starts_with("TLE: over the time limit"), "{report}");
        assert!(report.contains("Limits 500ms and 256.0 MiB.\n"), "{report}");
    }
}

#[test]
fn slow_start_up_is_forgiven() {
    let report = on_one_case("200ms", "$0 slow-start").ok();
    assert!(report.starts_with("AC: 1 case in 1 input") && report.contains("Start-up"), "{report}");
}

#[test]
fn start_up_does_not_excuse_a_run_that_was_slow_once() {
    let folder = TempDir::new().unwrap();
    for slow in ["$0 loops-from-50", "$0 hangs-from-50"] {
        let mark = folder.path().join(&slow[3..]);
        let report = on_one_case("300ms", &format!("mkdir {} && exec {slow}; $0", mark.display()));
        let report = report.fails(1, "");
        assert!(report.starts_with("TLE") && report.contains("did not repeat"), "{report}");
    }
}

#[test]
fn the_stack_may_grow_to_the_memory_limit() {
    for (mebibytes, verdict) in [(12, "AC"), (150, "AC"), (400, "MLE")] {
        let report = on_one_case("1m", &format!("$0 stack-of-{mebibytes}")).stdout;
        assert!(report.starts_with(verdict), "{mebibytes} MiB: {report}");
    }
}

#[test]
fn limits_that_are_only_those_of_c_are_said_to_be() {
    let report = |flags: &[&str]| {
        client(&[&["check", "--input", "-"], flags, &[solution()]].concat(), "1 8 0 0 7 0").ok()
    };
    assert!(report(&[]).contains("For time and memory, C's figures were used"));
    assert!(report(&["--time-limit", "1m"]).contains("For memory, C's figures"));
    assert!(!report(&["--time-limit", "1m", "--memory-limit", "1GiB"]).contains("C's"));
}

#[test]
fn a_compiled_program_whose_name_starts_like_a_runtime_gets_the_limits_of_c() {
    // A hard link, unlike a copy, is never open for writing while another test forks.
    let folder = TempDir::new_in(binary("solution").parent().unwrap()).unwrap();
    let program = folder.path().join("node_bfs");
    fs::hard_link(solution(), &program).unwrap();
    // The slow start lets the process be sampled.
    let program = program.to_str().unwrap();
    let args = ["check", "--input", "-", "--time-limit", "1m", program, "slow-start"];
    let report = client(&args, "1 8 0 0 7 0").ok();
    assert!(report.contains("Limits 1m and 256.0 MiB.\n"), "{report}");
}

#[test]
fn a_slow_solution_shows_progress_at_a_terminal() {
    let (folder, mut terminal) = (TempDir::new().unwrap(), Terminal::new(80, 24));
    let mut check = command(binary("knight-client"));
    check.args(["check", "--time-limit", "1m", "sh", "-c", "until test -e go; do sleep 0.1; done"]);
    check.current_dir(&folder).stdout(terminal.stream()).stderr(terminal.stream());
    let mut check = check.spawn().unwrap();
    terminal.wait_for("input 1 of ");
    fs::write(folder.path().join("go"), "").unwrap();
    terminal.wait_for("WA: case 1 is wrong");
    assert_eq!(check.wait().unwrap().code(), Some(1));
}

#[test]
fn memory_of_children_counts() {
    let report = script(
        &["--time-limit", "1m", "--memory-limit", "32MiB"],
        "$0 marks-late <<END &\n1 300 0 0 299 299\nEND\nsleep 600",
    );
    assert!(report.fails(1, "").starts_with("MLE"));
}

#[test]
#[cfg(target_os = "linux")]
fn children_are_stopped_after_a_run_a_loop_or_an_interrupt() {
    for (time_limit, ending, signal) in [
        ("1m", "$0", None),
        ("100ms", "while :; do :; done", None),
        ("1m", "wait", Some(Signal::SIGINT)),
    ] {
        let folder = TempDir::new().unwrap();
        let pids = folder.path().join("pids");
        let text = format!(
            "sleep 600 & first=$!; setsid sleep 600 & echo $$ $first $! >> {}; {ending}",
            pids.display()
        );
        let check = Client::start(&[
            "check",
            "--time-limit",
            time_limit,
            "--",
            "sh",
            "-c",
            &text,
            solution(),
        ]);
        if let Some(signal) = signal {
            wait_until("the program runs", || {
                fs::read_to_string(&pids).is_ok_and(|pids| pids.ends_with('\n'))
            });
            kill(Pid::from_raw(check.process.id() as i32), signal).unwrap();
        }
        assert_eq!(check.finish().code, signal.is_none().then_some(i32::from(ending != "$0")));
        assert!(!fs::read_to_string(&pids).unwrap().split_whitespace().any(is_running));
    }
}

#[cfg(target_os = "linux")]
fn is_running(pid: &str) -> bool {
    kill(Pid::from_raw(pid.parse().unwrap()), None).is_ok()
}
