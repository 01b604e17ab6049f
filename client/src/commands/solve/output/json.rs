//! `--json`: a line of JSON for each case. The fields follow the API's.

use std::io;

use knight_client_core::Square;
use knight_input::{BadRow, Row, notation::Notation};
use knight_proto::{BAD_CASE, v1::ErrorCode};
use serde::Serialize;

use super::{
    buffer::Buffer,
    format::{Case, Cases, OutputFormat, Style},
};

pub struct Json {
    /// The number of the first column and row.
    origin: i64,
}

#[derive(Serialize)]
struct JsonLine<'a> {
    case: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<JsonSquare>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<JsonSquare>,
    moves: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<Vec<JsonSquare>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<JsonError<'a>>,
}

#[derive(Serialize)]
struct JsonSquare {
    x: i64,
    y: i64,
    /// Present if the case was written in chess notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

#[derive(Serialize)]
struct JsonError<'a> {
    code: &'a str,
    message: &'a str,
}

impl Json {
    pub fn new(style: Style) -> Self {
        Self { origin: style.numbers.origin().into() }
    }

    fn line<'a>(&self, case: &Case, error: Option<JsonError<'a>>) -> JsonLine<'a> {
        let notation = case.written.notation;
        let square = |&square: &Square| JsonSquare {
            x: i64::from(square.x) + self.origin,
            y: i64::from(square.y) + self.origin,
            name: (notation == Notation::Chess)
                .then(|| notation.name(square, case.height()).to_string()),
        };
        JsonLine {
            case: case.number,
            start: Some(square(&case.written.start)),
            target: Some(square(&case.written.target)),
            moves: case.moves,
            route: case.route.map(|route| route.iter().map(square).collect()),
            error,
        }
    }
}

impl OutputFormat for Json {
    fn answers(&mut self, out: &mut Buffer, mut cases: Cases) -> io::Result<()> {
        cases.try_for_each(|case| write_line(out, &self.line(&case, None)))
    }

    fn bad_case(
        &mut self,
        out: &mut Buffer,
        case: &Case,
        code: ErrorCode,
        problem: &str,
    ) -> io::Result<()> {
        let error = JsonError { code: code.as_str_name(), message: problem };
        write_line(out, &self.line(case, Some(error)))
    }

    /// A row that could not be read has no squares, and none of the API's codes applies to it.
    fn bad_row(&mut self, out: &mut Buffer, _: Row, bad: &BadRow) -> io::Result<()> {
        let error = JsonError { code: ErrorCode::Unspecified.as_str_name(), message: &bad.problem };
        let line = JsonLine {
            case: bad.number,
            start: None,
            target: None,
            moves: BAD_CASE,
            route: None,
            error: Some(error),
        };
        write_line(out, &line)
    }
}

fn write_line(out: &mut Buffer, line: &JsonLine) -> io::Result<()> {
    serde_json::to_writer(&mut out.text, line)?;
    out.text.push(b'\n');
    out.write_if_long()
}
