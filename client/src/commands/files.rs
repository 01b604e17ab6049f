//! The one check that no command writes over a file that it reads or runs.

use std::{
    fs,
    path::{Path, PathBuf},
};

use same_file::Handle;

use super::error::{CommandError, Result};

/// The files of one run. Standard output and standard error always count as written.
#[derive(Default)]
pub struct Files {
    /// `-` is standard input.
    read: Vec<PathBuf>,
    /// A flag, and the file that it names.
    written: Option<(&'static str, PathBuf)>,
}

impl Files {
    pub fn reading(mut self, paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.read.extend(paths.into_iter().map(Into::into));
        self
    }

    pub fn writing(self, flag: &'static str, path: Option<&Path>) -> Self {
        Self { written: path.map(|path| (flag, path.into())), ..self }
    }

    /// Compares the files themselves and not their names, so a link is no way round.
    pub fn refuse_overwriting(&self) -> Result<()> {
        let open_input =
            |path: &PathBuf| if path == "-" { Handle::stdin().ok() } else { open(path) };
        let read: Vec<Handle> =
            self.read.iter().filter_map(open_input).filter(is_regular).collect();
        let is_read = |written: Option<Handle>| written.is_some_and(|it| read.contains(&it));
        if is_read(Handle::stderr().ok()) {
            return Err(CommandError::NowhereToReport);
        }
        let writer = match &self.written {
            Some((flag, path)) if is_read(open(path)) => flag,
            _ if is_read(Handle::stdout().ok()) => "the output",
            _ => return Ok(()),
        };
        Err(CommandError::Usage(format!(
            "{writer} would write to a file that this command reads or runs; choose another file"
        )))
    }
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Opens only a regular file, because opening a named pipe a second time would take its text.
fn open(path: &Path) -> Option<Handle> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).and_then(|_| Handle::from_path(path).ok())
}

/// A terminal is both read and written, and nothing is lost by that.
fn is_regular(handle: &Handle) -> bool {
    handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file())
}
