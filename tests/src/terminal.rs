//! A pseudo-terminal, for what the client does only at one.

use std::{
    fs::File,
    io::{Read, Write},
    os::fd::OwnedFd,
    process::Stdio,
};

use nix::pty::{OpenptyResult, Winsize, openpty};

pub struct Terminal {
    user: File,
    program: Option<OwnedFd>,
    seen: Vec<u8>,
}

impl Terminal {
    pub fn new(columns: u16) -> Self {
        let size = Winsize { ws_row: 40, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let OpenptyResult { master, slave } = openpty(&size, None).unwrap();
        // The copies are closed on exec, so other tests' children do not keep the terminal open.
        Self {
            user: master.try_clone().unwrap().into(),
            program: Some(slave.try_clone().unwrap()),
            seen: Vec::new(),
        }
    }

    pub fn stream(&self) -> Stdio {
        self.program.as_ref().unwrap().try_clone().unwrap().into()
    }

    pub fn type_in(&mut self, text: &str) {
        self.user.write_all(text.as_bytes()).unwrap();
    }

    /// Reads until `text` has appeared, and returns everything so far.
    pub fn wait_for(&mut self, text: &str) -> String {
        self.program = None;
        loop {
            let screen = String::from_utf8_lossy(&self.seen).replace("\r\n", "\n");
            if screen.contains(text) {
                return screen;
            }
            let mut buffer = [0; 4096];
            match self.user.read(&mut buffer) {
                Ok(read @ 1..) => self.seen.extend(&buffer[..read]),
                _ => panic!("{text:?} never appeared in {screen:?}"),
            }
        }
    }
}
