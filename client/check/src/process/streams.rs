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

/// Output may be this much longer than the input before it counts as a flood. It is also the most
/// of standard error that is kept.
const SPARE_BYTES: u64 = 1024 * 1024;

pub struct StandardStreams {
    stdout: File,
    stderr: File,
    most_output: u64,
}

impl StandardStreams {
    pub fn attach(command: &mut Command, input: &[u8]) -> io::Result<Self> {
        let stdin = tempfile::tempfile()?;
        stdin.write_all_at(input, 0)?;
        // For appending, so that they can be emptied.
        let output = || tempfile::Builder::new().append(true).tempfile();
        let (stdout, stderr) = (output()?.into_file(), output()?.into_file());
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        Ok(Self { stdout, stderr, most_output: input.len() as u64 + SPARE_BYTES })
    }

    pub fn is_flooded(&self) -> bool {
        self.stdout.metadata().is_ok_and(|file| file.len() > self.most_output)
    }

    pub fn trim_stderr(&self) {
        if self.stderr.metadata().is_ok_and(|file| file.len() > SPARE_BYTES) {
            _ = self.stderr.set_len(0);
        }
    }

    pub fn stdout(&self) -> io::Result<String> {
        text_of(&self.stdout, self.most_output)
    }

    pub fn stderr(&self) -> io::Result<String> {
        text_of(&self.stderr, SPARE_BYTES)
    }
}

fn text_of(mut file: &File, most: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
