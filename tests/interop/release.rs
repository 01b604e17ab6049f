//! Today's binaries with those of the last release, which `.ci/build-release` builds.

use std::{collections::BTreeSet, process::Command};

use knight_tests::{Client, Server, binary, command, generated, released, repository};

fn todays(program: &str) -> Command {
    command(binary(program))
}

/// Servers are upgraded before their callers.
#[test]
fn either_client_prints_with_todays_server_what_the_release_prints() {
    let (judge, pairs) = (generated(100_000, &[]), "0 0 5 5\n1 1 99 99\n3 2 0 0\n".repeat(200));
    let board = ["--format", "pairs", "--board", "docs/examples/walls.txt"];
    let servers = [released, todays].map(|version| Server::spawn(&mut version("knight-server")));
    let [released_server, todays_server] = &servers;
    // Several shortest routes may be right, so only open-and-shut ones are compared.
    for (args, input) in [
        (&[][..], &*judge),
        (&["--json"], "2\n8 0 0 7 0\n8 0 0 8 0\n"),
        (&["--route"], "2\n8 0 0 2 4\n3 0 0 1 1\n"),
        (&[&board[..], &["--max-batch-cases", "7"]].concat(), &pairs),
        (&[&board[..], &["--leaper", "1,3", "--streams", "2"]].concat(), &pairs),
        (&["map", "--board", "docs/examples/walls.txt"], ""),
        (&["show", "a1", "c5"], ""),
        (&["health"], ""),
    ] {
        let run = |version: fn(&str) -> Command, server: &Server| {
            let mut client = version("knight-client");
            client.args(args).args(["--addr", &server.address]).current_dir(repository());
            Client::spawn(&mut client).feed(input).finish()
        };
        let expected = run(released, released_server);
        assert!(!expected.stdout.is_empty(), "{args:?}: {expected:?}");
        assert!(run(released, todays_server) == expected, "the released client, {args:?}");
        assert!(run(todays, todays_server) == expected, "today's client, {args:?}");
    }

    let [before, now] = servers.map(|server| series(&server.get("/metrics")));
    assert!(before.len() > 50);
    assert_eq!(before.difference(&now).next(), None, "a released series is gone");
}

/// Each as the set of its name and its labels.
fn series(page: &str) -> BTreeSet<BTreeSet<String>> {
    let lines = page.lines().filter(|it| it.starts_with(['g', 'k', 'p']));
    let parts = |line: &str| {
        let parts = line.rsplit_once(' ').unwrap().0.split(['{', ',', '}']);
        parts.filter(|part| !part.starts_with("version=")).map(String::from).collect()
    };
    // Whether a call was cancelled or ended just before its client left is a matter of luck.
    lines.filter(|line| !line.contains("Cancel")).map(parts).collect()
}

/// The flags and variables that a help page defines, and not those that it only mentions.
fn defined_in(help: &str) -> BTreeSet<&str> {
    let flags = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    let flags = flags.flat_map(|line| {
        line.split([' ', ',']).filter(|it| !it.is_empty()).take_while(|it| it.starts_with('-'))
    });
    let variables = help.split("[env:").skip(1).map(str::trim_start);
    flags.chain(variables.filter_map(|rest| rest.split(['=', ']']).next())).collect()
}

#[test]
fn a_flag_that_is_only_mentioned_is_not_defined() {
    let help = "  -k, --key <FILE>  Needs --cert\n          --cacert too [env: KNIGHT_KEY=]\n";
    assert_eq!(defined_in(help), ["-k", "--key", "KNIGHT_KEY"].into());
}

/// The connection flags that `check` takes, and their variables. Only the main help lists them.
fn unlisted_in_check() -> Vec<String> {
    let run = |args: &[&str]| Client::spawn(todays("knight-client").args(args)).finish();
    let is_refused = |flag: &str| run(&["check", flag]).stderr.contains("unexpected argument");
    assert!(is_refused("--no-such-flag"));
    let help = run(&["--help"]).ok();
    let names = defined_in(help.split_once("\nConnection:").unwrap().1);
    names
        .into_iter()
        .filter(|name| !(name.starts_with('-') && is_refused(name)))
        .map(String::from)
        .collect()
}

#[test]
fn every_released_flag_is_still_there() {
    let commands = ["", "show", "map", "gen", "check", "health"].map(|it| ("knight-client", it));
    for (name, subcommand) in [&commands[..], &[("knight-server", "")]].concat() {
        let [released_help, todays_help] = [released, todays].map(|version| {
            let mut asking = version(name);
            Client::spawn(asking.args(subcommand.split_whitespace()).arg("--help")).finish().ok()
        });
        let unlisted = if subcommand == "check" { unlisted_in_check() } else { Vec::new() };
        let (before, mut now) = (defined_in(&released_help), defined_in(&todays_help));
        now.extend(unlisted.iter().map(String::as_str));
        assert!(before.len() > 10, "{before:?}");
        assert_eq!(before.difference(&now).next(), None, "gone from {name} {subcommand}");
    }
}
