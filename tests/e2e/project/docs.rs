//! The manual is true to the programs. The guide's commands are run by the interop tests.

use std::{fs, path::PathBuf};

use knight_tests::{Client, binary, command, flags, manual, repository};

fn reference_pages() -> Vec<PathBuf> {
    [manual::pages_in("docs"), manual::pages_in(".")].concat()
}

#[test]
fn console_examples_print_what_the_docs_say() {
    let examples: usize =
        reference_pages().iter().map(|page| manual::run_console_examples(page)).sum();
    assert!(examples >= 10, "only {examples} examples were found");
}

#[test]
fn the_guide_quotes_its_python_programs_as_they_are() {
    let read = |name| fs::read_to_string(repository().join("docs/examples").join(name)).unwrap();
    let programs = ["solution.py", "batch.py", "stream.py", "board_id.py"].map(read);
    let pages = manual::pages_in("docs/guide");
    let quotes: Vec<String> =
        pages.iter().flat_map(|page| manual::code_blocks(page, "python")).collect();
    assert_eq!(quotes.len(), programs.len());
    for quote in quotes {
        assert!(programs.iter().any(|program| program.contains(&quote)), "{quote}");
    }
}

#[test]
fn every_link_leads_to_a_file_and_to_a_heading_in_it() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|it: char| !it.is_alphanumeric() && it != '-' && it != '_', "")
    };
    let mut links = 0;
    for page in [reference_pages(), manual::pages_in("docs/guide")].concat() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in targets.filter(|link| !link.starts_with("https://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(file.exists(), "{}: {link}", page.display());
            if !heading.is_empty() {
                let text = fs::read_to_string(file).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|it| anchor(it) == heading), "{}: {link}", page.display());
            }
            links += 1;
        }
    }
    assert!(links > 50, "only {links} links were found");
}

#[test]
fn every_flag_is_documented() {
    for (program, subcommands, pages) in [
        ("knight-server", &[""][..], &["running.md"][..]),
        (
            "knight-client",
            &["", "show", "map", "gen", "requests", "check"],
            &["command-line.md", "check.md"],
        ),
    ] {
        let text: String = pages
            .iter()
            .map(|page| fs::read_to_string(repository().join("docs").join(page)).unwrap())
            .collect();
        for subcommand in subcommands {
            for flag in flags(program, subcommand).1 {
                assert!(text.contains(&format!("`--{flag}")), "{program} --{flag}");
            }
        }
    }
}

#[test]
fn every_help_ends_with_one_or_two_examples() {
    let subcommands = ["", "show", "map", "gen", "requests", "check", "health", "completions"];
    let commands = subcommands.map(|subcommand| ("knight-client", subcommand));
    for (program, subcommand) in commands.into_iter().chain([("knight-server", "")]) {
        let mut asking = command(binary(program));
        asking.args(subcommand.split_whitespace()).arg("--help");
        let help = Client::spawn(&mut asking).finish().ok();
        let examples = help.split_once("\nExamples:\n").map_or("", |(_, examples)| examples);
        assert!(matches!(examples.lines().count(), 1 | 2), "{help}");
        let name = format!("{program} {subcommand}");
        assert!(examples.lines().all(|example| example.contains(&name)), "{help}");
    }
}
