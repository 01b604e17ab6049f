//! Why a case is bad, in the user's own notation.

use std::fmt::{self, Display};

use knight_client_core::{BadCase, Board, Square};
use knight_input::notation::{Notation, WrittenCase};
use knight_proto::{MAX_SIDE, v1::ErrorCode};

/// For a message that names a flag of the server. The service may be running in this process.
pub const SERVER_FLAG_ADVICE: &str =
    "to raise it, start knight-server with that flag and give its --addr";

/// The input line that is at fault.
pub fn line(case: &WrittenCase, bad: &BadCase) -> u64 {
    match bad.code() {
        ErrorCode::StartOffBoard | ErrorCode::StartBlocked => case.lines[1],
        _ if is_about_target(bad) => case.lines[2],
        _ => case.lines[0],
    }
}

pub fn is_about_target(bad: &BadCase) -> bool {
    matches!(bad.code(), ErrorCode::TargetOffBoard | ErrorCode::TargetBlocked)
}

/// Explains a bad case that is the only case of its command.
pub fn alone(case: &WrittenCase, board: &Board, is_board_given: bool, bad: &BadCase) -> String {
    format!(
        "{}{}",
        bad_case(case, Some(board), bad, has_zero(case)),
        size_hint(is_board_given, bad)
    )
}

/// The end of a message about a square that is off a shared board, if the user chose no board.
pub fn size_hint(is_board_given: bool, bad: &BadCase) -> &'static str {
    let is_off = matches!(bad.code(), ErrorCode::StartOffBoard | ErrorCode::TargetOffBoard);
    if is_off && !is_board_given { "; --size changes the board" } else { "" }
}

/// Explains a bad case. `board` is `None` for judge input. `saw_zero` says whether this case or
/// an earlier one has a coordinate of 0.
pub fn bad_case(
    case: &WrittenCase,
    board: Option<&Board>,
    bad: &BadCase,
    saw_zero: bool,
) -> impl Display {
    let (width, height) = case.board_size(board);
    let name = move |square: Square| case.notation.name(square, height);
    let (end, square) =
        if is_about_target(bad) { ("target", case.target) } else { ("start", case.start) };
    fmt::from_fn(move |f| match bad.code() {
        ErrorCode::SizeOutOfRange => {
            write!(f, "the side is {}: expected 1 to {MAX_SIDE}", case.side)
        }
        ErrorCode::StartBlocked | ErrorCode::TargetBlocked => {
            write!(f, "the {end} {} is blocked: expected an open square", name(square))
        }
        ErrorCode::StartOffBoard | ErrorCode::TargetOffBoard => {
            let (first, last) = match case.notation {
                Notation::Chess => ((0, height - 1), (width - 1, 0)),
                _ => ((0, 0), (width - 1, height - 1)),
            };
            let one_past = square.x == width || square.y == height;
            let hint = match case.notation {
                Notation::FromZero if one_past && saw_zero => "; squares count from 0",
                Notation::FromZero if one_past => {
                    "; squares count from 0 (if yours count from 1, add --one-based)"
                }
                Notation::FromOne if square.x == -1 || square.y == -1 => {
                    "; with --one-based, squares count from 1"
                }
                _ => "",
            };
            let (found, first, last) = (name(square), name(first.into()), name(last.into()));
            write!(
                f,
                "the {end} {found} is off the {width}x{height} board: expected {first} to {last}{hint}"
            )
        }
        ErrorCode::AreaOverLimit => write!(f, "{bad}; {SERVER_FLAG_ADVICE}"),
        _ => bad.fmt(f),
    })
}

pub fn has_zero(case: &WrittenCase) -> bool {
    case.notation == Notation::FromZero
        && [case.start, case.target].iter().any(|square| square.x == 0 || square.y == 0)
}
