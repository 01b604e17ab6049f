//! The main job, whole processes, beside local C programs.

use std::{
    fmt::Write,
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use fastrand::Rng;
use knight_tests::{SAMPLE, Server, binary, command, generated, repository};
use tempfile::TempDir;

use crate::measure::{mebibytes, race, row, time_row, timed};

pub fn throughput() {
    let (folder, server) = (TempDir::new().unwrap(), Server::start(&[]));
    let folder = folder.path();
    fs::write(folder.join("input"), generated(2_000_000, &[])).unwrap();
    let [stdio, blocks] = ["stdio", "blocks"].map(|name| compile(name, folder));
    let [ours, stdio, blocks] = race(
        15,
        [
            &mut || run(client().args(["--addr", &server.address]), folder),
            &mut || run(&mut command(&stdio), folder),
            &mut || run(&mut command(&blocks), folder),
        ],
    );
    time_row("2,000,000 judge cases, separate server", ours, "C, scanf and printf", stdio);
    time_row("the same", ours, "C, block reads and digit loops", blocks);
}

/// The same cases in both formats, so that the answers must agree.
pub fn pairs() {
    const CASES: usize = 2_000_000;
    let (folders, server) = ([(); 2].map(|()| TempDir::new().unwrap()), Server::start(&[]));
    let [as_judge, as_pairs] = folders.each_ref().map(TempDir::path);
    let input = generated(CASES, &["--min-size", "300"]);
    let lines: Vec<&str> = input.lines().skip(1).collect();
    let pairs: String = lines.chunks(3).flat_map(|case| [case[1], " ", case[2], "\n"]).collect();
    fs::write(as_judge.join("input"), &input).unwrap();
    fs::write(as_pairs.join("input"), pairs).unwrap();
    let address = ["--addr", &server.address];
    let [pairs, judge] = race(
        15,
        [
            &mut || run(client().args(address).args(["--format=pairs", "--size=300"]), as_pairs),
            &mut || run(client().args(address), as_judge),
        ],
    );
    time_row("2,000,000 lines of pairs, open board", pairs, "2,000,000 judge cases", judge);
}

/// Whole processes, file to file, with the server already running.
pub fn bad_cases() {
    const CASES: usize = 200_000;
    let (folders, server) = ([(); 2].map(|()| TempDir::new().unwrap()), Server::start(&[]));
    let [good, bad] = folders.each_ref().map(TempDir::path);
    let (mut input, mut messages) = (format!("{CASES}\n"), String::new());
    let mut rng = Rng::with_seed(7562);
    for case in 1..=CASES {
        let side = rng.usize(4..=300);
        let (x, y, line, last) = (side + 1, rng.usize(..side), 3 * case + 1, side - 1);
        writeln!(input, "{side}\n{y} {y}\n{x} {y}").unwrap();
        writeln!(
            messages,
            "knight-client: line {line}, case {case}: the target {x},{y} is off the {side}x{side} \
             board: expected 0,0 to {last},{last}"
        )
        .unwrap();
    }
    fs::write(bad.join("input"), input).unwrap();
    fs::write(good.join("input"), generated(2_000_000, &[])).unwrap();
    let (_, answers) = run(&mut command(compile("blocks", good)), good);

    let address = ["--addr", &server.address];
    let mut refuse_all = || {
        let errors = bad.join("errors");
        _ = fs::remove_file(&errors);
        let stderr = File::create(&errors).unwrap();
        let (time, output) = run_to_exit(client().args(address).stderr(stderr), bad, 1);
        assert!(output == b"error\n".repeat(CASES));
        assert!(fs::read_to_string(errors).unwrap() == messages);
        (time, ())
    };
    let mut answer_all = || {
        let (time, output) = run(client().args(address), good);
        assert!(output == answers);
        (time, ())
    };
    let [bad, good] = race(15, [&mut refuse_all, &mut answer_all]);
    time_row("200,000 bad cases", bad, "2,000,000 judge cases", good);
}

/// Whole processes, so this is mostly start-up. The C program only prints the three answers.
pub fn sample() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    fs::write(folder.join("input"), SAMPLE).unwrap();
    let trivial = compile("trivial", folder);
    let [ours, trivial] = race(
        301,
        [&mut || run(&mut client(), folder), &mut || run(&mut command(&trivial), folder)],
    );
    time_row("the sample, in-process, whole process", ours, "a trivial C program", trivial);
}

pub fn memory() {
    let [small, large] = [1_000_000, 10_000_000].map(peaks);
    for (index, name) in ["client", "server"].into_iter().enumerate() {
        let (small, large) = (small[index], large[index]);
        let (work, ratio) = (
            format!("{name}'s peak memory, 10,000,000 cases"),
            format!("{:.2} of it", large / small),
        );
        row(
            &work,
            &format!("{large:.1} MiB"),
            "itself at 1,000,000",
            &format!("{small:.1} MiB"),
            &ratio,
        );
    }
}

/// The peak memory of the client and the server.
fn peaks(cases: usize) -> [f64; 2] {
    let (server, input) = (Server::start(&[]), generated(cases, &[]));
    let mut client = client()
        .args(["--addr", &server.address])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = client.stdin.take().unwrap();
    // Keeping the input open keeps the client there to be measured.
    let feeder = thread::spawn(move || io::copy(&mut input.as_bytes(), &mut stdin).map(|_| stdin));
    assert_eq!(BufReader::new(client.stdout.as_mut().unwrap()).lines().take(cases).count(), cases);
    let peaks = [client.id(), server.pid()].map(|pid| mebibytes(pid, "VmHWM"));
    drop(feeder.join().unwrap().unwrap());
    assert!(client.wait().unwrap().success());
    peaks
}

fn client() -> Command {
    command(binary("knight-client"))
}

pub fn compile(name: &str, folder: &Path) -> PathBuf {
    let (source, program) =
        (repository().join(format!("tests/bench/peers/{name}.c")), folder.join(name));
    assert!(
        Command::new("cc")
            .args(["-O3", "-march=native", "-o"])
            .arg(&program)
            .arg(source)
            .status()
            .unwrap()
            .success()
    );
    program
}

/// Runs `program < input > output`.
pub fn run(program: &mut Command, folder: &Path) -> (Duration, Vec<u8>) {
    run_to_exit(program, folder, 0)
}

fn run_to_exit(program: &mut Command, folder: &Path, code: i32) -> (Duration, Vec<u8>) {
    let output = folder.join("output");
    _ = fs::remove_file(&output);
    program.stdin(File::open(folder.join("input")).unwrap()).stdout(File::create(&output).unwrap());
    // Cargo's search path for libraries would slow the start of every program.
    program.env_clear();
    let (time, status) = timed(|| program.status().unwrap());
    assert_eq!(status.code(), Some(code));
    (time, fs::read(output).unwrap())
}
