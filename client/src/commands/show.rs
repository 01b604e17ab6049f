//! `show`: a shortest route, drawn on its board.

use std::io::{self, Write};

use knight_client_core::batch::Rules;
use knight_input::{
    board_file::BoardFile,
    notation::{WrittenCase, WrittenSquare},
};

use super::{
    error::{CommandError, Result},
    explain,
    flags::{BoardFlags, ConnectionFlags, EndFlags, setting, square_arguments},
    session::Session,
};
use crate::draw::{self, Screen};

#[derive(clap::Args)]
#[command(mut_arg("from", |flag| flag.help("The start, in place of FROM")))]
#[command(mut_arg("to", |flag| flag.help("The target, in place of TO")))]
pub struct Args {
    /// FROM and TO, each as 3,4 or 3 4 or e2; or a whole case of judge input, as 8 0 0 7 0
    /// [default: the K or S and the H or T of --board]
    #[arg(value_name = "SQUARE")]
    squares: Vec<String>,

    #[command(flatten)]
    ends: EndFlags,

    #[command(flatten)]
    board: BoardFlags,
}

impl Args {
    /// The start and the target. The words are the ends that the flags leave open.
    fn ends(&self, words: &[String]) -> Result<[Option<WrittenSquare>; 2]> {
        let (from, to) = (self.ends.from.as_ref(), self.ends.to.as_ref());
        let is_start_fixed = setting::is_flag(from) || (from.is_some() && to.is_none());
        let [start, target] = match square_arguments(["FROM", "TO"], words) {
            Ok([_, None]) | Err(_) if is_start_fixed => [None, square_arguments(["TO"], words)?[0]],
            ends => ends?,
        };
        if start.is_some() {
            setting::refuse_flag(from, "--from cannot apply: FROM is given too")?;
        }
        if target.is_some() {
            setting::refuse_flag(to, "--to cannot apply: TO is given too")?;
        }
        Ok([start.or(from.map(|from| from.value)), target.or(to.map(|to| to.value))])
    }
}

pub fn run(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let (flags, words) = match &args.squares[..] {
        [side, squares @ ..] if squares.len() == 4 => (args.board.with_side(side)?, squares),
        words => (args.board.clone(), words),
    };
    let [from, to] = args.ends(words)?;
    let BoardFile { board, start, target } = flags.load_board()?;
    let (start, notation) = flags.square("FROM", from, start, &board)?;
    let (target, target_notation) = flags.square("TO", to, target, &board)?;
    let case = WrittenCase { start, target, notation, ..WrittenCase::default() };
    let rules = Rules { board: Some(board.clone()), leaper: flags.leaper(), with_route: true };

    let outcomes = Session::open(connection)?.solve(rules, &[case])?;
    if let Some((_, bad)) = outcomes.bad_cases.first() {
        let notation = if explain::is_about_target(bad) { target_notation } else { notation };
        let case = WrittenCase { notation, ..case };
        return Err(CommandError::Input(explain::alone(&case, &board, flags.given(), bad)));
    }
    let picture = draw::route(&board, &case, &outcomes.routes[0], Screen::of_stdout());
    Ok(write!(io::stdout(), "{}\n{picture}", outcomes.moves[0])?)
}
