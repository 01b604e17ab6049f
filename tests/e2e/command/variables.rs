//! Environment variables: each means what its flag means, and no secret in one is shown.

use knight_tests::{Client, Finished, SAMPLE, binary, command, repository};

const KEY: &str = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----";

fn run(program: &str, variables: &[(&str, &str)], args: &str, input: &str) -> Finished {
    let mut program = command(binary(program));
    program.args(args.split_whitespace()).envs(variables.iter().copied()).current_dir(repository());
    Client::spawn(&mut program).feed(input).finish()
}

fn client(variables: &[(&str, &str)], args: &str, input: &str) -> Finished {
    run("knight-client", variables, args, input)
}

#[test]
fn a_variable_means_exactly_what_its_flag_means() {
    let sized = "size,from,to\n8,a1,h8\n";
    for (flag, value, args, input, code) in [
        ("size", "3", "", "from,to\na1,b2\n", 0),
        ("from", "a1", "", "h8\n", 0),
        ("columns", "start=here,target=there", "", "here,there\na1,h8\n", 0),
        ("seed", "7", "gen", "", 0),
        ("size", "5", "", SAMPLE, 2),
        ("board", "docs/examples/board.txt", "", sized, 2),
        ("columns", "start=form,target=to", "", sized, 2),
        ("from", "a1", "", sized, 2),
        ("blocked", "0", "", SAMPLE, 2),
        ("append-prefix", "a", "", SAMPLE, 2),
        ("seed", "7", "gen --kind edge", "", 2),
        ("image", "route.png", "show a1 h8", "", 2),
    ] {
        let name = format!("KNIGHT_{}", flag.replace('-', "_").to_uppercase());
        let by_flag = client(&[], &format!("{args} --{flag} {value}"), input);
        let by_variable = client(&[(&name, value)], args, input);
        assert_eq!((by_flag.code, by_variable.code), (Some(code), Some(code)), "{name}");
        assert_eq!(by_variable.stdout, by_flag.stdout, "{name}");
        // A variable is easy to forget, so an error names it.
        let named = format!("; {name} is set, and counts as its flag");
        assert_eq!(by_variable.stderr.contains(&named), code != 0, "{name}");
        assert_eq!(by_variable.stderr.replace(&named, ""), by_flag.stderr);
    }
}

#[test]
fn no_help_or_error_shows_a_secret() {
    let one_line = "c2VjcmV0".repeat(8);
    for secret in [KEY, &one_line] {
        let of_client =
            [("KNIGHT_KEY", secret), ("KNIGHT_CERT", secret), ("KNIGHT_HEADER", secret)];
        let of_server = [("KNIGHT_SERVER_KEY", secret), ("KNIGHT_SERVER_CERT", secret)];
        for run in [
            client(&of_client, "--help", ""),
            client(&of_client, "show --help", ""),
            client(&of_client, "--addr 127.0.0.1:1", SAMPLE),
            client(&[("KNIGHT_ADDR", "https://me:c2VjcmV0@127.0.0.1")], "", SAMPLE),
            run("knight-server", &of_server, "--help", ""),
            run("knight-server", &of_server, "--listen 127.0.0.1:0", ""),
        ] {
            let printed = run.stdout + &run.stderr;
            assert!(!printed.is_empty() && !printed.contains("c2VjcmV0"), "{printed}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_solution_gets_none_of_our_variables() {
    let variables =
        [("KNIGHT_HEADER", "token: c2VjcmV0"), ("KNIGHT_SERVER_KEY", KEY), ("THEIRS", "kept")];
    let solution = "printenv KNIGHT_HEADER KNIGHT_SERVER_KEY THEIRS >&2";
    let mut check = command(binary("knight-client"));
    check.envs(variables).args(["check", "sh", "-c", solution]);
    let report = Client::spawn(&mut check).finish().fails(1, "");
    assert!(report.contains("kept") && !report.contains("c2VjcmV0"), "{report}");
}
