//! An answer as a line of JSON. The fields follow the API's.

use std::io;

use knight_client_core::{Square, batch::Answered};
use knight_input::notation::{Notation, WrittenCase};
use knight_proto::{BAD_CASE, v1::ErrorCode};
use serde::Serialize;

#[derive(Serialize)]
struct JsonLine<'a> {
    case: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<Place>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<Place>,
    moves: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    route: Option<Vec<Place>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Refusal<'a>>,
}

#[derive(Serialize)]
struct Place {
    x: i64,
    y: i64,
    /// For a case that was written in chess notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

#[derive(Serialize)]
struct Refusal<'a> {
    code: &'a str,
    message: &'a str,
}

/// `number` counts the cases of the whole run from 1, and `index` those of the batch from 0.
pub fn write(
    out: &mut Vec<u8>,
    Answered { batch, outcomes }: &Answered<WrittenCase>,
    index: usize,
    number: u64,
    numbers: Notation,
    error: Option<(ErrorCode, &str)>,
) -> io::Result<()> {
    let case = &batch.cases[index];
    let (origin, (_, height)) =
        (i64::from(numbers.origin()), case.board_size(batch.rules.board.as_ref()));
    let place = |&square: &Square| Place {
        x: i64::from(square.x) + origin,
        y: i64::from(square.y) + origin,
        name: (case.notation == Notation::Chess)
            .then(|| case.notation.name(square, height).to_string()),
    };
    let line = JsonLine {
        case: number,
        start: Some(place(&case.start)),
        target: Some(place(&case.target)),
        moves: outcomes.moves[index],
        route: outcomes.routes.get(index).map(|route| route.iter().map(place).collect()),
        error: error.map(|(code, message)| Refusal { code: code.as_str_name(), message }),
    };
    write_line(out, &line)
}

/// For a row that could not be read, and so has no squares and none of the API's codes.
pub fn write_bad_row(out: &mut Vec<u8>, case: u64, message: &str) -> io::Result<()> {
    let error = Some(Refusal { code: ErrorCode::Unspecified.as_str_name(), message });
    write_line(
        out,
        &JsonLine { case, start: None, target: None, moves: BAD_CASE, route: None, error },
    )
}

fn write_line(out: &mut Vec<u8>, line: &JsonLine) -> io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.push(b'\n');
    Ok(())
}
