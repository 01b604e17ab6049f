//! A solution's standard input, output and error.
//!
//! They are unnamed files. Unlike pipes, those can be opened again as `/dev/stdin`, and cannot block
//! either side.

use std::{
    fs::File,
    io::{self, Read, Seek},
    os::unix::fs::FileExt,
    process::Command,
};

/// Standard output may be this much longer than the input. It is also the most of standard error
/// that is kept.
const SPARE_BYTES: u64 = 1024 * 1024;

pub struct StandardStreams {
    stdin: File,
    stdout: File,
    stderr: File,
    output_limit: u64,
}

impl StandardStreams {
    pub fn attach(command: &mut Command, input: &[u8]) -> io::Result<Self> {
        let stdin = tempfile::tempfile()?;
        stdin.write_all_at(input, 0)?;
        // In append mode, a file can be truncated while the solution writes to it.
        let output = || tempfile::Builder::new().append(true).tempfile();
        let (stdout, stderr) = (output()?.into_file(), output()?.into_file());
        command.stdin(stdin.try_clone()?).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        Ok(Self { stdin, stdout, stderr, output_limit: input.len() as u64 + SPARE_BYTES })
    }

    pub fn is_over_output_limit(&self) -> bool {
        self.stdout.metadata().is_ok_and(|file| file.len() > self.output_limit)
    }

    /// The solution shares this file's offset, unless it opens `/dev/stdin` anew.
    pub fn has_read_stdin(&self) -> io::Result<bool> {
        Ok((&self.stdin).stream_position()? > 0)
    }

    /// Empties standard error when it grows too long, since its end says the most.
    pub fn trim_stderr(&self) {
        if self.stderr.metadata().is_ok_and(|file| file.len() > SPARE_BYTES) {
            _ = self.stderr.set_len(0);
        }
    }

    pub fn stdout(&self) -> io::Result<String> {
        text_of(&self.stdout, self.output_limit)
    }

    pub fn stderr(&self) -> io::Result<String> {
        text_of(&self.stderr, SPARE_BYTES)
    }
}

fn text_of(mut file: &File, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
