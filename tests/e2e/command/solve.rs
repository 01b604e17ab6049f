//! The client's main job. The parser's own tests cover the grammar.

use std::{fs::File, process::Stdio};

use knight_tests::{
    Client, SAMPLE, SAMPLE_ANSWERS, Server, Terminal, binary, client, command, generated, oracle,
    repository,
};
use serde_json::{Value, json};

fn example(name: &str) -> String {
    repository().join("docs/examples").join(name).to_str().unwrap().to_owned()
}

#[test]
fn the_sample_from_a_server_a_variable_or_in_process() {
    let server = Server::start(&[]);
    assert_eq!(client(&["--addr", &server.address], SAMPLE).ok(), SAMPLE_ANSWERS);
    let by_variable = Client::spawn(
        command(binary("knight-client")).arg("-").env("KNIGHT_ADDR", &server.address),
    );
    assert_eq!(by_variable.feed(SAMPLE).finish().ok(), SAMPLE_ANSWERS);
    assert_eq!(client(&[&example("sample.txt")], "").ok(), SAMPLE_ANSWERS);
    let unset = Client::spawn(command(binary("knight-client")).env("KNIGHT_ADDR", ""));
    assert_eq!(unset.feed(SAMPLE).finish().ok(), SAMPLE_ANSWERS);
    assert_eq!(server.metric("knight_cases_total"), 6);
}

#[test]
fn generated_input_over_one_or_many_streams_matches_the_oracle() {
    let (server, input) =
        (Server::start(&[]), generated(30_000, &["--min-size", "1", "--max-size", "30"]));
    let expected = oracle::judge(&input);
    for streams in ["1", "7"] {
        assert!(
            client(&["--addr", &server.address, "--streams", streams], &input).ok() == expected
        );
    }
    assert_eq!(server.metric("grpc_server_started_total"), 8);
}

#[test]
fn the_same_seed_gives_the_same_bytes() {
    assert_eq!(generated(2, &["--seed", "7"]), "2\n134\n36 53\n88 130\n69\n0 38\n15 41\n");
    assert_ne!(generated(2, &["--seed", "7"]), generated(2, &["--seed", "8"]));
}

#[test]
fn every_kind_of_generated_input_is_valid_and_in_range() {
    for (kind, min, max) in [
        ("random", 5, 6),
        ("edge", 1, 1),
        ("edge", 2, 9),
        ("edge", 4, 300),
        ("worst", 4, 1_000_000_000),
    ] {
        let input = generated(
            200,
            &["--kind", kind, "--min-size", &min.to_string(), "--max-size", &max.to_string()],
        );
        assert!(
            input
                .lines()
                .skip(1)
                .step_by(3)
                .all(|side| (min..=max).contains(&side.parse().unwrap()))
        );
        assert_eq!(client(&[], input).ok().lines().count(), 200);
    }
}

#[test]
fn a_program_on_a_pipe_gets_each_answer_as_its_case_is_complete() {
    let mut client = Client::start(&[]);
    for (text, answer) in
        [("3\n8\n0 0\n7 0\n", "5\n"), ("100 0 0 30 50\r", "28\n"), ("\n10\n1 1 1 1\n", "0\n")]
    {
        client.write(text);
        assert_eq!(client.read_line(), answer);
    }
    assert_eq!(client.feed("").finish().ok(), "");
}

#[test]
fn at_a_terminal_a_line_says_what_to_type_and_the_run_ends_after_the_last_case() {
    let mut terminal = Terminal::new(80, 24);
    let mut client = command(binary("knight-client"))
        .stdin(terminal.stream())
        .stdout(terminal.stream())
        .stderr(terminal.stream())
        .spawn()
        .unwrap();
    let prompt = terminal.wait_for("\n");
    assert!(prompt.contains("type a count, then") && prompt.len() <= 80, "{prompt}");
    terminal.type_in("2\n100\n0 0\n30 50\n");
    terminal.wait_for("28\n");
    terminal.type_in("8 0 0 7 0\n");
    terminal.wait_for("7 0\n5\n");
    assert!(client.wait().unwrap().success());
}

#[test]
fn a_long_run_shows_progress_at_a_terminal() {
    let mut terminal = Terminal::new(80, 24);
    let mut client = command(binary("knight-client"));
    let mut client = client
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(terminal.stream())
        .spawn()
        .unwrap();
    std::io::Write::write_all(client.stdin.as_mut().unwrap(), b"2000\n8 0 0 7 0\n").unwrap();
    terminal.wait_for("1/2,000 cases");
    assert_eq!(client.wait().unwrap().code(), Some(1));
}

#[test]
fn a_bad_case_gets_its_line_and_the_run_goes_on() {
    let finished =
        client(&[], "5\n8\n1 1\n8 7\n8\n0 0\n8 7\n8\n-1 0\n1 1\n0\n0 0\n0 0\n3 0 0 1 1\n");
    let expected = [
        "line 4, case 1: the target 8,7 is off the 8x8 board: expected 0,0 to 7,7; squares count from 0 (if yours count from 1, add --one-based)",
        "line 7, case 2: the target 8,7 is off the 8x8 board: expected 0,0 to 7,7; squares count from 0",
        "line 9, case 3: the start -1,0 is off the 8x8 board: expected 0,0 to 7,7",
        "line 11, case 4: the side is 0: expected 1 to 1000000000",
    ];
    assert!(
        finished.stderr.lines().eq(expected.map(|line| format!("knight-client: {line}"))),
        "{}",
        finished.stderr
    );
    assert_eq!(finished.fails(1, ""), "error\nerror\nerror\nerror\n-1\n");
}

#[test]
fn every_case_before_a_malformed_line_is_answered() {
    let input = generated(20_000, &[]);
    let broken = input.replacen("20000", "20001", 1) + "8\n0 0\n7\n";
    assert!(
        client(&[], broken).fails(1, "line 60004, case 20001: found 1 number")
            == client(&[], input).ok()
    );
}

#[test]
fn one_based_squares_shift_input_output_and_messages() {
    let output = client(&["--one-based", "--route"], "2\n8 8 8 7 6\n8 0 1 2 2\n");
    assert_eq!(
        output.fails(1, "the start 0,1 is off the 8x8 board: expected 1,1 to 8,8"),
        "1 8,8 7,6\nerror\n"
    );
}

#[test]
fn the_users_text_cannot_drive_the_terminal() {
    let finished = client(&[], "Title\u{1b}[2J\n1\n\u{1b}c\u{202e}\n");
    assert!(
        finished.stderr.contains("skipped the title")
            && finished.stderr.is_ascii()
            && !finished.stderr.contains('\u{1b}')
    );
    finished.fails(1, r#""\u{1b}c\u{202e}""#);
}

#[test]
fn pairs_on_the_default_board_a_size_or_a_file() {
    assert_eq!(
        client(&["--format", "pairs"], "e2 e4\nA1 B2\na1 h8\n0 0 7 0\n").ok(),
        "2\n4\n6\n5\n"
    );
    assert_eq!(
        client(&["--format", "pairs", "--size", "9x2", "--route"], "a1 e1\n0 0 2 1\na1 b1\n").ok(),
        "2 a1 c2 e1\n1 0,0 2,1\n-1\n"
    );
    assert_eq!(
        client(&["--format", "pairs", "--size", "5", "--leaper", "1,4"], "a1 e5").ok(),
        "8\n"
    );
    let on_board =
        client(&["--format", "pairs", "--board", &example("board.txt")], "a5 b3\na5 b5\n");
    assert!(on_board.fails(1, "line 1, case 1: the target b3 is blocked").starts_with("error\n"));
    client(&["--format", "pairs", "--size", "5000", "--leaper", "1,3"], "a1 b2")
        .fails(1, "limited to 16777216 squares");
}

#[test]
fn json_lines() {
    let output =
        client(&["--format", "pairs", "--json", "--route"], "a1 b3\n0 0 8 0\n").fails(1, "case 2");
    let lines: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (a1, b3) = (json!({"x": 0, "y": 7, "name": "a1"}), json!({"x": 1, "y": 5, "name": "b3"}));
    assert_eq!(
        lines[0],
        json!({"case": 1, "start": a1, "target": b3, "moves": 1, "route": [a1, b3]})
    );
    assert_eq!(
        (&lines[1]["moves"], &lines[1]["error"]["code"]),
        (&json!(-2), &json!("ERROR_CODE_TARGET_OFF_BOARD"))
    );
}

#[test]
fn a_closed_pipe_is_a_quiet_success() {
    for (args, input) in
        [(&[][..], generated(300_000, &[])), (&["gen", "--cases", "1000000000000"], String::new())]
    {
        let mut client = Client::start(args).feed(input);
        client.read_line();
        client.close_stdout();
        assert_eq!(client.finish().ok(), "");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let (sample, folder) = (example("sample.txt"), tempfile::TempDir::new().unwrap());
    let image = folder.path().join("map.png");
    std::os::unix::fs::symlink("/dev/full", &image).unwrap();
    for args in [
        &[&*sample][..],
        &["gen"],
        &["map", "a1"],
        &["show", "a1", "h8"],
        &["map", "a1", "--image", image.to_str().unwrap()],
    ] {
        let output = command(binary("knight-client"))
            .args(args)
            .stdout(File::create("/dev/full").unwrap())
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{args:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"), "{output:?}");
    }
}

#[test]
fn a_flag_that_cannot_apply_is_a_usage_error() {
    for (args, message) in [
        ("--size 8", "--size needs --format pairs"),
        ("--board b.txt", "--board needs --format pairs"),
        ("--cacert ca.pem", "--cacert cannot apply without --addr"),
        ("--addr http://localhost:1 --tls-name localhost", "http://"),
        ("--addr localhost:1 --cert me.pem", "--cert and --key"),
        ("--addr localhost", "expected HOST:PORT"),
        ("--leaper 0,0", "cannot move"),
        ("--json gen", "--json cannot come before `gen`"),
        ("gen --addr localhost:1", "--addr cannot apply to `gen`"),
        ("gen --min-size 9 --max-size 8", "is more than"),
        ("gen --kind edge --seed 1", "--seed cannot apply"),
        ("check --save failing.txt", "<CMD>"),
        ("show a1", "TO is missing"),
        ("map 1,2,3", "FROM is \"1,2,3\""),
    ] {
        client(&args.split(' ').collect::<Vec<_>>(), SAMPLE).fails(2, message);
    }
}
