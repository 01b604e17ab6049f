//! The flags that choose the board, the piece and the notation.

use std::path::{Path, PathBuf};

use clap::{ValueHint, builder::BoolishValueParser};
use knight_client_core::{Board, Leaper, Square};
use knight_input::{
    Source,
    board::{self, BoardFile, Digit, Size},
    notation::{Notation, WrittenSquare},
    wording::quoted,
};
use knight_proto::MAX_SIDE;

use super::squares::not_a_square;
use crate::commands::error::{CommandError, Result, refuse_if};

/// The side of the board when nothing gives one.
pub const USUAL_SIDE: i32 = 8;

#[derive(Clone, clap::Args)]
pub struct BoardFlags {
    /// An open board of this size, or the size of a --board whose open squares are empty cells
    /// [default: 8]
    #[arg(long, env = "KNIGHT_SIZE", value_name = "N|WxH", value_parser = size)]
    size: Option<Board>,

    /// A board in a file: . is open and # is blocked, or a spreadsheet's grid of 0 and 1, or of X
    #[arg(long, env = "KNIGHT_BOARD", value_name = "FILE", value_hint = ValueHint::AnyPath)]
    board: Option<PathBuf>,

    /// The digit of a blocked square, in a --board of 0s and 1s [default: 1]
    #[arg(long, env = "KNIGHT_BLOCKED", value_name = "0|1", value_parser = digit)]
    blocked: Option<Digit>,

    /// A piece that moves A squares one way and B the other [default: 1,2, the knight]
    #[arg(long, env = "KNIGHT_LEAPER", value_name = "A,B", value_parser = leaper)]
    leaper: Option<Leaper>,

    /// Count numeric squares from 1, in input, output and messages
    #[arg(long, env = "KNIGHT_ONE_BASED", value_parser = BoolishValueParser::new())]
    one_based: bool,
}

impl BoardFlags {
    /// How numeric squares are written.
    pub fn numbers(&self) -> Notation {
        if self.one_based { Notation::FromOne } else { Notation::FromZero }
    }

    pub fn leaper(&self) -> Leaper {
        self.leaper.unwrap_or_default()
    }

    pub fn has_leaper(&self) -> bool {
        self.leaper.is_some()
    }

    /// The flag that chooses a board, if one was given.
    pub fn board_flag(&self) -> Option<&'static str> {
        self.board.as_ref().map(|_| "--board").or(self.size.as_ref().map(|_| "--size"))
    }

    pub fn board_file(&self) -> Option<&Path> {
        self.board.as_deref()
    }

    /// These flags with an open board of this side, for a case that is spelled as in judge input.
    pub fn with_side(&self, side: &str) -> Result<Self> {
        if let Some(flag) = self.board_flag() {
            return Err(CommandError::Usage(format!("{flag} cannot apply: the side is given too")));
        }
        let refusal =
            |problem| CommandError::Usage(format!("the side is {}: {problem}", quoted(side)));
        Ok(Self { size: Some(size(side).map_err(refusal)?), ..self.clone() })
    }

    /// Reads or makes the board.
    pub fn load_board(&self) -> Result<BoardFile> {
        let file = if let Some(path) = &self.board {
            let size = self.size.as_ref().map(|board| {
                let [width, height] = [board.width(), board.height()].map(i32::unsigned_abs);
                Size { width: width as usize, height: height as usize }
            });
            board::read(Source::open(path)?, size, self.blocked)?
        } else {
            self.size.clone().unwrap_or_else(|| Board::open(USUAL_SIDE, USUAL_SIDE)).into()
        };
        if !file.has_digits {
            self.refuse_blocked_flag()?;
        }
        Ok(file)
    }

    /// Reports `--blocked` as a usage error, for a run that has no board of digits.
    pub fn refuse_blocked_flag(&self) -> Result<()> {
        refuse_if(self.blocked.is_some(), "--blocked needs a --board of 0s and 1s")
    }

    /// The square that was given for the argument `name`, or else the one marked on the board.
    pub fn square(
        &self,
        name: &str,
        given: Option<WrittenSquare>,
        marked: Option<Square>,
        board: &Board,
    ) -> Result<(Square, Notation)> {
        let given = given.map(|square| square.locate(self.numbers(), board.height()));
        given
            .or(marked.map(|square| (square, self.numbers())))
            .ok_or_else(|| not_a_square(name, "missing, and no --board marks it"))
    }
}

fn size(text: &str) -> Result<Board, String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    match [width, height].map(|side| side.trim().parse()) {
        [Ok(width @ 1..=MAX_SIDE), Ok(height @ 1..=MAX_SIDE)] => Ok(Board::open(width, height)),
        _ => Err(format!("expected N or WxH, with sides from 1 to {MAX_SIDE}")),
    }
}

fn digit(text: &str) -> Result<Digit, &'static str> {
    match text {
        "0" => Ok(Digit::Zero),
        "1" => Ok(Digit::One),
        _ => Err("expected 0 or 1"),
    }
}

fn leaper(text: &str) -> Result<Leaper, &'static str> {
    let legs = text
        .trim_matches(['(', ')'])
        .split_once(',')
        .map(|(a, b)| (a.trim().parse(), b.trim().parse()));
    match legs {
        Some((Ok(a), Ok(b))) => Leaper::new(a, b).ok_or("a (0,0) leaper cannot move"),
        _ => Err("expected two whole numbers from 0 up, such as 1,2"),
    }
}
