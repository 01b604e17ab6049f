//! `map`: the distance from one square to every square.

use std::{
    fs,
    io::{self, BufWriter, IsTerminal, Write},
    path::PathBuf,
    pin::pin,
};

use futures_util::{FutureExt, StreamExt};
use knight_client_core::Error;
use knight_input::{board::BoardFile, notation::WrittenCase};

use super::{
    error::{CommandError, Result, refuse_if},
    explain,
    files::{Files, has_extension},
    flags::{BoardFlags, ConnectionFlags, square_arguments},
    numbers,
    session::Session,
};
use crate::draw::{self, HeatMap, Screen, svg};

#[derive(clap::Args)]
pub struct Args {
    /// The start, as 3,4 or 3 4 or e2 [default: the K or S of --board]
    from: Vec<String>,

    #[command(flatten)]
    board: BoardFlags,

    /// Write the heat map to a file instead: FILE.svg has axes and a legend, FILE.png only colours
    #[arg(long, env = "KNIGHT_IMAGE", value_name = "FILE")]
    image: Option<PathBuf>,
}

impl Args {
    pub fn files(&self) -> Files {
        Files::default().reading(self.board.board_file()).writing("--image", self.image.as_deref())
    }
}

pub fn run(Args { from, board: flags, image }: &Args, connection: &ConnectionFlags) -> Result<()> {
    let is_drawable = |path: &PathBuf| has_extension(path, "svg") || has_extension(path, "png");
    refuse_if(!image.iter().all(is_drawable), "the file of --image must end in .svg or .png")?;
    let BoardFile { board, start, .. } = flags.load_board()?;
    let [from] = square_arguments(["FROM"], from)?;
    let (start, notation) = flags.square("FROM", from, start, &board)?;
    let case = WrittenCase { start, target: start, notation, ..WrittenCase::default() };
    let session = Session::open(connection)?;
    let mut rows = pin!(session.client.map(&board, start, flags.leaper()));
    let mut next_row = || match session.wait_for(rows.next().map(Ok))? {
        Some(Err(Error::BadMap(bad))) => Err(CommandError::Input(explain::alone(
            &case,
            &board,
            flags.board_flag().is_some(),
            &bad,
        ))),
        row => row.transpose().map_err(CommandError::from),
    };

    if image.is_none() && !io::stdout().is_terminal() {
        let mut out = BufWriter::with_capacity(64 * 1024, io::stdout().lock());
        let mut text = Vec::new();
        while let Some(row) = next_row()? {
            text.clear();
            numbers::write(&mut text, row.as_slice(), b' ');
            text.pop();
            text.push(b'\n');
            out.write_all(&text)?;
        }
        return Ok(out.flush()?);
    }
    let mut distances = Vec::new();
    while let Some(row) = next_row()? {
        distances.extend_from_slice(row.as_slice());
    }
    let map = HeatMap::new(board.clone(), distances);
    match image {
        Some(path) if has_extension(path, "svg") => {
            svg::heat_map(&map, flags.leaper(), start, notation)
                .and_then(|figure| fs::write(path, figure))
                .map_err(CommandError::unwritable(path))
        }
        Some(path) => map.save_png(path).map_err(CommandError::unwritable(path)),
        None => {
            let picture = draw::heat_map(&map, notation, Screen::of_stdout());
            Ok(write!(io::stdout(), "{picture}")?)
        }
    }
}
