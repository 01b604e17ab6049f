//! `show`: a shortest route, drawn on its board.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use clap::{ValueHint, builder::PathBufValueParser};
use knight_client_core::batch::Rules;
use knight_input::{
    board::BoardFile,
    notation::{WrittenCase, WrittenSquare},
};

use super::{
    error::{CommandError, Result},
    explain,
    flags::{
        BoardFlags, ConnectionFlags, EndpointFlags,
        setting::{self, Setting, SettingParser},
        square_arguments,
    },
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
    #[arg(value_parser = SettingParser(PathBufValueParser::new()))]
    image: Option<Setting<PathBuf>>,
}

impl Args {
    /// The SVG file to write. A `KNIGHT_IMAGE` that names a PNG is meant for `map`, and is ignored.
    fn svg_path(&self) -> Result<Option<&Path>> {
        let Some(image) = &self.image else { return Ok(None) };
        if svg::is_svg(&image.value) {
            return Ok(Some(&image.value));
        }
        let instead = image.value.with_extension("svg");
        let problem = format!("show draws only SVG images: use --image {}", instead.display());
        setting::refuse_flag(Some(image), &problem)?;
        Ok(None)
    }

    /// The start and the target. `words` gives whichever of them `--from` and `--to` do not.
    fn endpoints(&self, words: &[String]) -> Result<[Option<WrittenSquare>; 2]> {
        let (from, to) = (self.endpoints.from.as_ref(), self.endpoints.to.as_ref());
        let is_start_fixed = setting::is_flag(from) || (from.is_some() && to.is_none());
        let [start, target] = match square_arguments(["FROM", "TO"], words) {
            Ok([_, None]) | Err(_) if is_start_fixed => [None, square_arguments(["TO"], words)?[0]],
            endpoints => endpoints?,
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
    let [from, to] = args.endpoints(words)?;
    let svg_path = args.svg_path()?;
    let BoardFile { board, start, target, .. } = flags.load_board()?;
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
    let (moves, route) = (outcomes.moves[0], &outcomes.routes[0]);
    let Some(path) = svg_path else {
        let picture = draw::route(&board, &case, route, Screen::of_stdout());
        return Ok(write!(io::stdout(), "{moves}\n{picture}")?);
    };
    svg::route(&board, flags.leaper(), &case, route)
        .and_then(|figure| fs::write(path, figure))
        .map_err(CommandError::unwritable(path))?;
    Ok(writeln!(io::stdout(), "{moves}")?)
}
