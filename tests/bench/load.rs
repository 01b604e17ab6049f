//! Load from ghz.

use std::{
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use knight_tests::{Server, repository};
use serde_json::Value;

use crate::{
    echo::Echo,
    measure::{cpu_time, mebibytes, median, row},
};

const ROUNDS: usize = 5;

/// What ghz reported of a run with no error.
struct Report {
    calls: f64,
    calls_a_second: f64,
    p50_ms: f64,
    p99_ms: f64,
}

fn ghz(config: &str, address: &str, flags: &[&str]) -> Report {
    let mut ghz = Command::new("ghz");
    ghz.args([
        "--config",
        &format!("tests/ghz/{config}.toml"),
        "--proto",
        "proto/knight/v1/knight.proto",
        "--format",
        "json",
    ]);
    let output = ghz
        .args(flags)
        .arg(address)
        .current_dir(repository())
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        report["statusCodeDistribution"]["OK"], report["count"],
        "{}",
        report["errorDistribution"]
    );
    let percentile = |wanted: u64| {
        let found = report["latencyDistribution"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["percentage"] == wanted);
        found.unwrap()["latency"].as_f64().unwrap() / 1e6
    };
    let number = |name: &str| report[name].as_f64().unwrap();
    Report {
        calls: number("count"),
        calls_a_second: number("rps"),
        p50_ms: percentile(50),
        p99_ms: percentile(99),
    }
}

/// ghz is the bottleneck here, so the rate says little about the server. It reads no answers.
pub fn beside_echo() {
    if Command::new("ghz").arg("--version").output().is_err() {
        return row("ghz", "not run: ghz is not on PATH", "", "", "");
    }
    let (server, echo) = (Server::start(&[]), Echo::start());
    let run = |address: &str, pid: u32| {
        let before = cpu_time(pid);
        let report = ghz("unary", address, &["--duration", "5s"]);
        [
            report.calls_a_second,
            report.p99_ms,
            cpu_time(pid).abs_diff(before).as_secs_f64() * 1e6 / report.calls,
        ]
    };
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| [run(&server.address, server.pid()), run(&echo.address, echo.process.id())])
        .collect();
    for (index, (name, unit, digits)) in
        [("calls a second", "", 0), ("p99", " ms", 1), ("server CPU a call", " µs", 1)]
            .into_iter()
            .enumerate()
    {
        let [ours, theirs] =
            [0, 1].map(|side| median(rounds.iter().map(|round| round[side][index]).collect()));
        let [ours_shown, theirs_shown] =
            [ours, theirs].map(|figure| format!("{figure:.digits$}{unit}"));
        row(
            &format!("ghz unary: {name}"),
            &ours_shown,
            "tonic echo",
            &theirs_shown,
            &format!("{:.2} of it", ours / theirs),
        );
    }
}

/// Each ready config, with and without the shortcuts.
pub fn configs() {
    println!(
        "| Config | Solver | Cases a second | p50 | p99 | Server's cores |\n|---|---|---|---|---|---|"
    );
    for (config, cases_a_call) in [
        ("unary", 1.0),
        ("board", 1.0),
        ("stream", 1000.0),
        ("batch", 1000.0),
        ("unary-batch", 1000.0),
    ] {
        for solver in ["auto", "search"] {
            let server = Server::start(&["--solver", solver]);
            let Report { calls, calls_a_second, p50_ms, p99_ms } =
                ghz(config, &server.address, &[]);
            let (rate, cores) = (
                calls_a_second * cases_a_call,
                cpu_time(server.pid()).as_secs_f64() * calls_a_second / calls,
            );
            println!(
                "| `{config}.toml` | `{solver}` | {rate:.0} | {p50_ms:.1} ms | {p99_ms:.1} ms | {cores:.2} |"
            );
        }
    }
}

/// 1,000 concurrent streams of ten cases each.
pub fn soak() {
    // With no pause between cases, most of the 1,000 wait inside ghz and are not open at once.
    for (seconds, pause) in [(30, "0s"), (180, "100ms")] {
        let server = Server::start(&[]);
        let flags = format!(
            "--concurrency 1000 --stream-call-count 10 --stream-interval {pause} --duration {seconds}s"
        );
        let flags: Vec<&str> = flags.split(' ').collect();
        let (report, samples) = thread::scope(|scope| {
            let load = scope.spawn(|| ghz("stream", &server.address, &flags));
            let sample = |_| {
                thread::sleep(Duration::from_secs(seconds) / 11);
                let (memory, open) =
                    (mebibytes(server.pid(), "VmRSS"), server.metric("knight_open_streams"));
                format!("{memory:.1} ({open})")
            };
            let samples: Vec<String> = (0..10).map(sample).collect();
            (load.join().unwrap(), samples.join(", "))
        });
        let Report { calls, calls_a_second, p50_ms, p99_ms } = report;
        let peak = mebibytes(server.pid(), "VmHWM");
        println!(
            "{seconds} s, pauses of {pause}: {calls} calls, all OK, {calls_a_second:.0} a second, p50 {p50_ms:.0} ms, p99 {p99_ms:.0} ms"
        );
        println!("server's MiB at the peak: {peak:.1}; along the way (open streams): {samples}");
    }
}
