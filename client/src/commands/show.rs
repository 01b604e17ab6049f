//! `show`: a shortest route, drawn on its board.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use clap::ValueHint;
use knight_client_core::batch::Rules;
use knight_input::{
    board::BoardFile,
    notation::{WrittenCase, WrittenSquare},
};

use super::{
    error::{CommandError, Result, refuse_if},
    explain,
    files::{Files, has_extension},
    flags::{BoardFlags, ConnectionFlags, EndpointFlags, square_arguments},
    session::Session,
};
use crate::draw::{self, Screen, svg};

#[derive(clap::Args)]
#[command(mut_arg("from", |flag| flag.help("The start, in place of FROM")))]
#[command(mut_arg("to", |flag| flag.help("The target, in place of TO")))]
pub struct Args {
    /// FROM and TO, each as 3,4 or 3 4 or e2; or a whole case of judge input, as 8 0 0 7 0
    /// [default: the K or S and the H or T of --board]
    #[arg(value_name = "SQUARE")]
    squares: Vec<String>,

    #[command(flatten)]
    endpoints: EndpointFlags,

    #[command(flatten)]
    board: BoardFlags,

    /// Draw the route in an SVG file instead
    #[arg(long, env = "KNIGHT_IMAGE", value_name = "FILE.svg", value_hint = ValueHint::FilePath)]
    image: Option<PathBuf>,
}

impl Args {
    pub fn files(&self) -> Files {
        Files::default().reading(self.board.board_file()).writing("--image", self.image.as_deref())
    }

    /// The start and the target. `words` gives whichever of them `--from` and `--to` do not.
    fn endpoints(&self, words: &[String]) -> Result<[Option<WrittenSquare>; 2]> {
        let EndpointFlags { from, to } = self.endpoints;
        let [start, target] = match square_arguments(["FROM", "TO"], words) {
            Ok([_, None]) | Err(_) if from.is_some() => [None, square_arguments(["TO"], words)?[0]],
            endpoints => endpoints?,
        };
        refuse_if(start.and(from).is_some(), "--from cannot apply: FROM is given too")?;
        refuse_if(target.and(to).is_some(), "--to cannot apply: TO is given too")?;
        Ok([start.or(from), target.or(to)])
    }
}

pub fn run(args: &Args, connection: &ConnectionFlags) -> Result<()> {
    let (flags, words) = match &args.squares[..] {
        [side, squares @ ..] if squares.len() == 4 => (args.board.with_side(side)?, squares),
        words => (args.board.clone(), words),
    };
    let [from, to] = args.endpoints(words)?;
    let is_other_image = args.image.as_ref().is_some_and(|path| !has_extension(path, "svg"));
    refuse_if(is_other_image, "show draws only SVG, so the file of --image must end in .svg")?;
    let BoardFile { board, start, target, .. } = flags.load_board()?;
    let (start, notation) = flags.square("FROM", from, start, &board)?;
    let (target, target_notation) = flags.square("TO", to, target, &board)?;
    let case = WrittenCase { start, target, notation, ..WrittenCase::default() };
    let rules = Rules { board: Some(board.clone()), leaper: flags.leaper(), with_route: true };

    let outcomes = Session::open(connection)?.solve(rules, &[case])?;
    if let Some((_, bad)) = outcomes.bad_cases.first() {
        let notation = if explain::is_about_target(bad) { target_notation } else { notation };
        let case = WrittenCase { notation, ..case };
        return Err(CommandError::Input(explain::alone(
            &case,
            &board,
            flags.board_flag().is_some(),
            bad,
        )));
    }
    let (moves, route) = (outcomes.moves[0], &outcomes.routes[0]);
    let Some(path) = &args.image else {
        let picture = draw::route(&board, &case, route, Screen::of_stdout());
        return Ok(write!(io::stdout(), "{moves}\n{picture}")?);
    };
    svg::route(&board, flags.leaper(), &case, route)
        .and_then(|figure| fs::write(path, figure))
        .map_err(CommandError::unwritable(path))?;
    Ok(writeln!(io::stdout(), "{moves}")?)
}
