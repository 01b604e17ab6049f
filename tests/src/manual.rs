//! Runs the examples of the README and docs/, so that they cannot go stale.
//!
//! In a `console` block, a line after `$ ` is a command, and the lines up to the next command are
//! what it must print. `sh` blocks are not run here. `.ci/run` runs those of the README.

use std::{
    env, fs, iter,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use crate::{Client, Server, binary, command, repository};

/// The address of the server in the examples.
const ADDRESS: &str = "127.0.0.1:50051";

/// The Markdown files in a folder of the repository.
pub fn pages_in(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension() == Some("md".as_ref())).collect()
}

/// The contents of a page's code blocks in one language.
pub fn code_blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let fence = format!("```{language}\n");
    text.split(&fence).skip(1).map(|rest| rest.split_once("\n```").unwrap().0.into()).collect()
}

/// Runs a page's commands in order, in a scratch copy of the repository's root, and returns how many
/// there are. A figure that one of them draws must equal the copy beside the page.
pub fn run_console_examples(page: &Path) -> usize {
    let folder = TempDir::new().unwrap();
    for shared in ["docs", "proto"] {
        symlink(repository().join(shared), folder.path().join(shared)).unwrap();
    }
    let binaries = binary("knight-client").parent().unwrap().to_owned();
    let inherited = env::var_os("PATH").unwrap();
    let path = env::join_paths(iter::once(binaries).chain(env::split_paths(&inherited))).unwrap();
    let server = Server::start(&[]);

    let transcript = format!("\n{}", code_blocks(page, "console").join("\n"));
    let examples: Vec<&str> = transcript.split("\n$ ").skip(1).collect();
    for example in &examples {
        let (line, expected) = example.split_once('\n').unwrap_or((example, ""));
        let script = format!("exec 2>&1; {}", line.replace(ADDRESS, &server.address));
        let mut shell = command("sh");
        shell.args(["-c", &script]).env("PATH", &path).current_dir(&folder);
        let printed = Client::spawn(&mut shell).feed("").finish().stdout;
        assert_eq!(repeatable(&printed), repeatable(expected), "{}: {line}", page.display());
    }
    for drawn in fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
        let shown = page.with_file_name(drawn.file_name().unwrap());
        if drawn.extension() == Some("svg".as_ref()) && shown.exists() {
            assert!(
                fs::read(drawn).unwrap() == fs::read(&shown).unwrap(),
                "{} is stale",
                shown.display()
            );
        }
    }
    examples.len()
}

/// Leaves out the lines in which `check` gives times, since they differ from run to run.
fn repeatable(output: &str) -> Vec<&str> {
    let has_times = |line: &&str| line.starts_with("Time ") || line.starts_with("Start-up ");
    output.trim_end().lines().filter(|line| !has_times(line)).collect()
}
