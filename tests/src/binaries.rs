//! The real binaries, freshly built: cargo builds no other package's binaries for a test.

use std::{
    collections::HashMap,
    env,
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use escargot::{CargoBuild, format::Message};

/// Benchmarks run only one of the examples, and only they are optimised throughout.
const PROFILE: &[&str] = if cfg!(debug_assertions) {
    &["--profile=test", "--examples"]
} else {
    &["--release", "--example=minimal"]
};

static BINARIES: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    // The whole workspace, so that the dependencies have the features that they already have.
    let mut build = CargoBuild::new()
        .manifest_path(repository().join("Cargo.toml"))
        .args(["--workspace", "--bins"])
        .args(PROFILE);
    // Build scripts watch the variables that cargo set for this test, and would run again.
    for name in variables(&["CARGO_PKG_", "CARGO_MANIFEST_"]) {
        build = build.env_remove(name);
    }
    let executable = |message: escargot::Message| match message.decode().unwrap() {
        Message::CompilerArtifact(artifact) => {
            Some((artifact.target.name.into_owned(), artifact.executable?.into_owned()))
        }
        _ => None,
    };
    build.exec().unwrap().filter_map(|message| executable(message.unwrap())).collect()
});

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub fn binary(name: &str) -> &'static Path {
    &BINARIES[name]
}

/// A program of the last release, which `.ci/build-release` has built.
pub fn released(program: &str) -> Command {
    command(repository().join("target/released").join(program))
}

/// A program that sees none of the developer's own settings.
pub fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    for name in variables(&["KNIGHT_", "NO_COLOR", "CLICOLOR", "COLUMNS"]) {
        command.env_remove(name);
    }
    command.env("TERM", "xterm-256color");
    command
}

fn variables(prefixes: &[&str]) -> impl Iterator<Item = OsString> {
    let names = env::vars_os().map(|(name, _)| name);
    names.filter(|name| prefixes.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)))
}
