//! The default format: a line for each case, with its count of moves and perhaps its route.

use std::io;

use knight_input::{BadRow, Row};
use knight_proto::v1::ErrorCode;

use super::{
    buffer::Buffer,
    format::{Case, Cases, OutputFormat, Style},
};
use crate::commands::numbers;

const BAD_CASE_LINE: &[u8] = b"error\n";

pub struct Plain {
    with_route: bool,
}

impl Plain {
    pub fn new(style: Style) -> Self {
        Self { with_route: style.with_route }
    }
}

impl OutputFormat for Plain {
    fn answers(&mut self, out: &mut Buffer, cases: Cases) -> io::Result<()> {
        if !self.with_route {
            numbers::write(&mut out.text, cases.moves(), b'\n');
            return Ok(());
        }
        for case in cases {
            let route = case.route.unwrap_or_default();
            numbers::write(&mut out.text, &[case.moves], b' ');
            numbers::write_squares(&mut out.text, route, case.written.notation, case.height())?;
            // The last space becomes the line end.
            out.text.pop();
            out.text.push(b'\n');
        }
        Ok(())
    }

    fn bad_case(&mut self, out: &mut Buffer, _: &Case, _: ErrorCode, _: &str) -> io::Result<()> {
        out.text.extend_from_slice(BAD_CASE_LINE);
        Ok(())
    }

    fn bad_row(&mut self, out: &mut Buffer, _: Row, _: &BadRow) -> io::Result<()> {
        out.text.extend_from_slice(BAD_CASE_LINE);
        Ok(())
    }
}
