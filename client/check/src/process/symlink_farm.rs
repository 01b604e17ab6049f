//! A working folder in which `dev/stdin` is standard input, as it is at the judge.
//!
//! Some solutions open the relative path `dev/stdin`, with no leading slash, because that works at the
//! judge. We must not create that file in the user's folder. So the solution runs in a symlink farm: a
//! temporary copy of the working folder and its ancestors, in which each entry is a symbolic link to
//! the original. Any other relative path still leads to the same file.

use std::{
    env,
    fs::{self, OpenOptions},
    io,
    os::unix::fs::{OpenOptionsExt, symlink},
    path::{Path, PathBuf},
};

use nix::{libc::O_NONBLOCK, sys::stat::Mode, unistd::mkfifo};
use tempfile::TempDir;

/// At the judge, this relative path leads to standard input, as `/dev/stdin` does.
pub const RELATIVE_STDIN: &str = "dev/stdin";

pub struct SymlinkFarm {
    pub working_folder: PathBuf,
    /// Whether the solution has opened `dev/stdin`. Until it does, that is a named pipe, because
    /// opening a pipe can be detected.
    pub was_stdin_opened: bool,
    _root: TempDir,
}

impl SymlinkFarm {
    pub fn of_working_folder() -> io::Result<Self> {
        let (root, here) = (TempDir::new()?, env::current_dir()?);
        let image_of = |path: &Path| root.path().join(path.strip_prefix("/").unwrap_or(path));
        let stdin = here.join(RELATIVE_STDIN);
        fs::create_dir_all(image_of(&here.join("dev")))?;
        mkfifo(&image_of(&stdin), Mode::S_IRWXU)?;

        // A folder that cannot be listed stays empty.
        for folder in stdin.ancestors().skip(1).flat_map(fs::read_dir) {
            for entry in folder {
                let path = entry?.path();
                if !stdin.starts_with(&path) {
                    symlink(&path, image_of(&path))?;
                }
            }
        }
        Ok(Self { working_folder: image_of(&here), was_stdin_opened: false, _root: root })
    }

    /// If the program is opening the pipe, makes `dev/stdin` standard input from now on.
    pub fn watch_stdin(&mut self) -> io::Result<()> {
        let stdin = self.working_folder.join(RELATIVE_STDIN);
        // With this flag, a pipe opens only if it has a reader.
        let open = || OpenOptions::new().write(true).custom_flags(O_NONBLOCK).open(&stdin);
        if !self.was_stdin_opened
            && let Ok(_end) = open()
        {
            fs::remove_file(&stdin)?;
            symlink("/dev/stdin", &stdin)?;
            self.was_stdin_opened = true;
        }
        Ok(())
    }
}
