//! Starts a solution as the judge would: with room for its stack, and a JVM with a modest heap.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::{self, Permissions},
    io, iter,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::Path,
    process::{Child, Command},
};

use bytesize::ByteSize;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tempfile::TempDir;

use crate::{error::Error, language};

/// These keep to a stack of their own size, which only an argument can raise. These are the judge's.
const STACK_OPTIONS: [(&str, &str); 3] =
    [("java", "-Xss512m"), ("node", "--stack-size=65536"), ("nodejs", "--stack-size=65536")];

/// Each new thread sets aside as much address space as the stack may take.
const MAX_STACK: ByteSize = ByteSize::gib(1);

const JAVA_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const USERS_PATH: &str = "PATH_BEFORE_CHECK";

const COMPILED: [&str; 9] = ["c", "cc", "cpp", "cxx", "cs", "go", "kt", "rs", "swift"];
const INTERPRETERS: [(&str, &str); 5] =
    [("java", "java"), ("js", "node"), ("py", "python3"), ("rb", "ruby"), ("sh", "sh")];

pub struct Launcher<'a> {
    name: &'a OsStr,
    arguments: &'a [OsString],
    given_memory: Option<ByteSize>,
}

impl<'a> Launcher<'a> {
    pub fn new(
        name: &'a OsStr,
        arguments: &'a [OsString],
        given_memory: Option<ByteSize>,
    ) -> io::Result<Self> {
        // Children inherit this. The language is not known yet, so the meter applies its limit.
        let stack = given_memory.unwrap_or_else(language::most_memory).min(MAX_STACK);
        let stack = u32::try_from(stack.as_u64()).unwrap_or(u32::MAX);
        let (_, hard) = getrlimit(Resource::RLIMIT_STACK)?;
        setrlimit(Resource::RLIMIT_STACK, hard.min(stack.into()), hard)?;
        Ok(Self { name, arguments, given_memory })
    }

    /// In a process group of its own. It needs the folder for as long as it runs.
    pub fn command(&self) -> io::Result<(Command, TempDir)> {
        // A runtime that is given by its path goes past its stand-in.
        let path = Path::new(self.name);
        let option = STACK_OPTIONS.iter().find(|&&(name, _)| path != name && path.ends_with(name));
        let (mut command, stand_ins) = (Command::new(self.name), TempDir::new()?);
        command.args(option.map(|&(_, option)| option)).args(self.arguments).process_group(0);
        command.env(JAVA_OPTIONS, java_options(self.given_memory));
        if let Some(users_path) = env::var_os("PATH") {
            command.env("PATH", with_stand_ins(&users_path, stand_ins.path())?);
            command.env(USERS_PATH, users_path);
        }
        Ok((command, stand_ins))
    }
}

pub fn spawn(command: &mut Command) -> Result<Child, Error> {
    command.spawn().map_err(|error| {
        let name = Path::new(command.get_program());
        Error::Spawn(format!("cannot run {}: {}", name.display(), advice(name, &error)))
    })
}

/// A JVM announces the options that we gave it, which the user never asked for.
pub fn without_java_notice(stderr: &str) -> String {
    let notice = format!("Picked up {JAVA_OPTIONS}:");
    stderr.split_inclusive('\n').filter(|line| !line.starts_with(&notice)).collect()
}

fn advice(name: &Path, error: &io::Error) -> String {
    let extension = name.extension().and_then(OsStr::to_str).unwrap_or_default();
    if !name.is_file() {
        error.to_string()
    } else if COMPILED.contains(&extension) {
        "it is source code; compile it first, and give the program that this makes".into()
    } else if let Some((_, interpreter)) = INTERPRETERS.iter().find(|it| it.0 == extension) {
        format!("it is source code; try `check {interpreter} {}`", name.display())
    } else if error.kind() == io::ErrorKind::NotFound {
        format!("{error}; for a file in this folder, start with ./")
    } else {
        error.to_string()
    }
}

/// Left alone, a JVM sizes its heap and its threads by the machine, and lets garbage pile up far
/// past the limit.
fn java_options(given_memory: Option<ByteSize>) -> OsString {
    let limit = given_memory.unwrap_or(language::JAVA.memory_limit);
    let heap = (limit.as_u64() / bytesize::MIB).clamp(16, 1 << 20);
    // The heap starts small and keeps little room for young objects, so it grows only with live
    // data. With one processor, the collector is the serial one unless another is chosen.
    let mut options =
        OsString::from(format!("-Xms8m -Xmx{heap}m -XX:NewRatio=15 -XX:ActiveProcessorCount=1 "));
    options.extend(env::var_os(JAVA_OPTIONS));
    options
}

/// Puts a script before each runtime on the path, so that it gets its option in a wrapper too.
fn with_stand_ins(users_path: &OsStr, folder: &Path) -> io::Result<OsString> {
    for (runtime, option) in STACK_OPTIONS {
        if env::split_paths(users_path).any(|it| it.join(runtime).is_file()) {
            let script = folder.join(runtime);
            let line = format!("PATH=${USERS_PATH}; exec {runtime} {option} \"$@\"");
            fs::write(&script, format!("#!/bin/sh\n{line}\n"))?;
            fs::set_permissions(script, Permissions::from_mode(0o700))?;
        }
    }
    let folders = iter::once(folder.into()).chain(env::split_paths(users_path));
    env::join_paths(folders).map_err(io::Error::other)
}
