//! The flags that choose the board, the piece and the notation.

use std::path::PathBuf;

use clap::{
    ValueHint,
    builder::{BoolishValueParser, PathBufValueParser},
};
use knight_client_core::{Board, Leaper, Square};
use knight_input::{
    BoardChoice, Source,
    board::{self, BoardFile, Digit},
    notation::{Notation, WrittenSquare},
    wording::quoted,
};
use knight_proto::MAX_SIDE;

use super::{
    setting::{self, Setting, SettingParser},
    squares::not_a_square,
};
use crate::commands::error::{CommandError, Result, warn};

/// The side of the board when nothing gives one.
pub const USUAL_SIDE: i32 = 8;

#[derive(Clone, clap::Args)]
pub struct BoardFlags {
    /// An open board of this size [default: 8]
    #[arg(long, env = "KNIGHT_SIZE", value_name = "N|WxH", value_parser = SettingParser(size))]
    size: Option<Setting<Board>>,

    /// A board in a file: . is open and # is blocked, or a spreadsheet's grid of 0 and 1, or of X
    #[arg(long, env = "KNIGHT_BOARD", value_name = "FILE", value_hint = ValueHint::AnyPath)]
    #[arg(value_parser = SettingParser(PathBufValueParser::new()))]
    board: Option<Setting<PathBuf>>,

    /// The digit of a blocked square, in a --board of 0s and 1s [default: 1]
    #[arg(long, env = "KNIGHT_BLOCKED", value_name = "0|1", value_parser = SettingParser(digit))]
    blocked: Option<Setting<Digit>>,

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

    /// Whether the user chose a board, and whether that choice is meant for this run.
    pub fn given(&self) -> BoardChoice {
        if self.board_flag().is_some() {
            BoardChoice::Required
        } else if self.size.is_some() || self.board.is_some() {
            BoardChoice::Fallback
        } else {
            BoardChoice::Assumed
        }
    }

    /// The flag that chooses a board, if one is on the command line.
    pub fn board_flag(&self) -> Option<&'static str> {
        let size = setting::is_flag(self.size.as_ref()).then_some("--size");
        size.or(setting::is_flag(self.board.as_ref()).then_some("--board"))
    }

    /// These flags with an open board of this side, for a case that is spelled as in judge input.
    pub fn with_side(&self, side: &str) -> Result<Self> {
        if let Some(flag) = self.board_flag() {
            return Err(CommandError::Usage(format!("{flag} cannot apply: the side is given too")));
        }
        let refusal =
            |problem| CommandError::Usage(format!("the side is {}: {problem}", quoted(side)));
        let value = size(side).map_err(refusal)?;
        Ok(Self { size: Some(Setting { value, is_flag: true }), ..self.clone() })
    }

    pub fn is_board_on_stdin(&self) -> bool {
        setting::prefer_flag(self.size.as_ref(), self.board.as_ref()).1.is_some_and(|it| it == "-")
    }

    /// Reads or makes the board, and prints a note if the reading of its file rests on a guess.
    pub fn load_board(&self) -> Result<BoardFile> {
        let file = match setting::prefer_flag(self.size.as_ref(), self.board.as_ref()) {
            (Some(_), Some(_)) => {
                return Err(CommandError::Usage("--size cannot be used with --board".into()));
            }
            (None, Some(path)) => {
                board::read(Source::open(path)?, self.blocked.map(|it| it.value))?
            }
            (Some(board), None) => board.clone().into(),
            (None, None) => Board::open(USUAL_SIDE, USUAL_SIDE).into(),
        };
        if !file.has_digits {
            self.refuse_blocked_flag()?;
        }
        file.note.iter().for_each(warn);
        Ok(file)
    }

    /// Reports `--blocked` as a usage error, for a run that has no board of digits.
    pub fn refuse_blocked_flag(&self) -> Result<()> {
        setting::refuse_flag(self.blocked.as_ref(), "--blocked needs a --board of 0s and 1s")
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
