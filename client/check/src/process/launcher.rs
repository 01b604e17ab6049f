//! Starts a solution as the judge would, with a large stack and its runtime's options.
//!
//! A *shim* is a script that has a runtime's name and comes first on the `PATH`. It adds the stack
//! option, so that the runtime gets it even when the solution's own script starts the runtime.

use std::{
    collections::BTreeMap,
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

/// The stack limit is capped, because each new thread sets aside that much address space.
const MAX_STACK: ByteSize = ByteSize::gib(1);

/// The variable in which a shim finds the `PATH` that has no shims on it.
const USERS_PATH: &str = "PATH_BEFORE_CHECK";

pub struct Launcher<'a> {
    program: &'a OsStr,
    arguments: &'a [OsString],
    hidden_variables: &'a str,
    given_memory: Option<ByteSize>,
    /// The name and the stack option of each runtime that needs a shim.
    shimmed: BTreeMap<String, &'static str>,
}

impl<'a> Launcher<'a> {
    /// Raises this process's stack limit, which the solution inherits.
    pub fn new(
        program: &'a OsStr,
        arguments: &'a [OsString],
        hidden_variables: &'a str,
        given_memory: Option<ByteSize>,
    ) -> io::Result<Self> {
        // The language is not known yet, so allow for any. The meter applies the real limit.
        let stack = given_memory.unwrap_or_else(language::largest_memory_limit).min(MAX_STACK);
        let stack = u32::try_from(stack.as_u64()).unwrap_or(u32::MAX);
        let (_, hard) = getrlimit(Resource::RLIMIT_STACK)?;
        setrlimit(Resource::RLIMIT_STACK, hard.min(stack.into()), hard)?;
        let shimmed = env::var_os("PATH").map(|path| runtimes_to_shim(&path)).unwrap_or_default();
        Ok(Self { program, arguments, hidden_variables, given_memory, shimmed })
    }

    /// The command, in a process group of its own, and a folder of shims that must outlive its run.
    pub fn command(&self) -> io::Result<(Command, TempDir)> {
        let mut command = Command::new(self.program);
        // A runtime that is given by its path bypasses its shim, so it gets its option here.
        let path = Path::new(self.program);
        let is_path = path.file_name() != Some(self.program);
        command.args(stack_option(path).filter(|_| is_path)).args(self.arguments).process_group(0);
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(self.hidden_variables.as_bytes()) {
                command.env_remove(name);
            }
        }
        command.envs(language::environment(self.given_memory));
        let shims = TempDir::new()?;
        if let Some(users_path) = env::var_os("PATH") {
            command.env("PATH", self.path_with_shims(&users_path, shims.path())?);
            command.env(USERS_PATH, users_path);
        }
        Ok((command, shims))
    }

    /// Writes the shims in the folder, and returns a `PATH` that starts with that folder.
    fn path_with_shims(&self, users_path: &OsStr, folder: &Path) -> io::Result<OsString> {
        for (runtime, option) in &self.shimmed {
            let shim = folder.join(runtime);
            // A runtime's name has only letters, digits, dots and hyphens, so it needs no quotes.
            let line = format!("PATH=${USERS_PATH}; exec {runtime} {option} \"$@\"");
            fs::write(&shim, format!("#!/bin/sh\n{line}\n"))?;
            fs::set_permissions(shim, Permissions::from_mode(0o700))?;
        }
        let folders = iter::once(folder.into()).chain(env::split_paths(users_path));
        env::join_paths(folders).map_err(io::Error::other)
    }
}

pub fn spawn(command: &mut Command) -> Result<Child, Error> {
    command.spawn().map_err(|error| {
        let program = Path::new(command.get_program());
        Error::Spawn(format!("cannot run {}: {}", program.display(), explain(program, &error)))
    })
}

fn explain(program: &Path, error: &io::Error) -> String {
    if !program.is_file() {
        error.to_string()
    } else if let Some(advice) = language::advice_for_source(program) {
        advice
    } else if error.kind() == io::ErrorKind::NotFound {
        format!("{error}; for a file in this folder, start with ./")
    } else {
        error.to_string()
    }
}

fn stack_option(executable: &Path) -> Option<&'static str> {
    language::of_runtime(executable)?.stack_option
}

/// The runtimes on the `PATH` that need a stack option. Their names may have any version, so the
/// folders are listed.
fn runtimes_to_shim(path: &OsStr) -> BTreeMap<String, &'static str> {
    // An empty entry of the `PATH` means the working folder.
    let folders = env::split_paths(path).flat_map(|folder| Path::new(".").join(folder).read_dir());
    let runtime = |entry: fs::DirEntry| {
        let option = stack_option(&entry.path()).filter(|_| entry.path().is_file())?;
        Some((entry.file_name().into_string().ok()?, option))
    };
    folders.flatten().flatten().filter_map(runtime).collect()
}
