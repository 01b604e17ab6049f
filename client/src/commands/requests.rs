//! `requests`: random `SolveOne` requests about a board, as the JSON that a load generator reads.

use std::io::{self, BufWriter, Write};

use fastrand::Rng;
use knight_client_core::{Board, Square, batch::Rules};
use knight_input::notation::WrittenCase;
use serde_json::json;

use super::{
    error::{CommandError, Result, refuse_if},
    files::Files,
    flags::{BoardFlags, ConnectionFlags},
    session::Session,
};

/// The endpoints are drawn from a sample of this many open squares, which bounds the memory.
const SAMPLED_SQUARES: usize = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    board: BoardFlags,

    /// How many requests
    #[arg(long, env = "KNIGHT_CASES", value_name = "N", default_value_t = 10_000)]
    cases: usize,

    /// The same seed gives the same requests
    #[arg(long, env = "KNIGHT_SEED", value_name = "S", default_value_t = 0)]
    seed: u64,
}

impl Args {
    pub fn files(&self) -> Files {
        Files::default().reading(self.board.board_file())
    }
}

pub fn run(Args { board: flags, cases, seed }: &Args, connection: &ConnectionFlags) -> Result<()> {
    refuse_if(flags.board_file().is_none(), "requests needs a --board")?;
    refuse_if(connection.addr.is_none(), "requests needs --addr, the server to send the board to")?;
    let (board, leaper) = (flags.load_board()?.board, flags.leaper());
    let mut rng = Rng::with_seed(*seed);
    let open = rng.choose_multiple(open_squares(&board), SAMPLED_SQUARES);
    let Some(&start) = open.first() else {
        return Err(CommandError::Input("the board has no open square".into()));
    };

    // One case gives the server the board, and shows that it is not too large to search.
    let rules = Rules { board: Some(board.clone()), leaper, with_route: false };
    let case = WrittenCase { start, target: start, ..WrittenCase::default() };
    if let Some((_, bad)) = Session::open(connection)?.solve(rules, &[case])?.bad_cases.pop() {
        return Err(CommandError::Input(bad.to_string()));
    }
    // A board with nothing blocked has no id, and needs none.
    let size = json!({"width": board.width(), "height": board.height()});
    let board = board.id().map_or(size, |id| json!({"id": id}));
    let (a, b) = leaper.legs();

    let mut out = BufWriter::new(io::stdout().lock());
    write!(out, "[")?;
    for index in 0..*cases {
        let [start, target] =
            [(); 2].map(|()| open[rng.usize(..open.len())]).map(|at| json!({"x": at.x, "y": at.y}));
        let request =
            json!({"board": board, "leaper": {"a": a, "b": b}, "start": start, "target": target});
        write!(out, "{}\n{request}", if index == 0 { "" } else { "," })?;
    }
    writeln!(out, "\n]")?;
    Ok(out.flush()?)
}

fn open_squares(board: &Board) -> impl Iterator<Item = Square> {
    let squares =
        (0..board.height()).flat_map(|y| (0..board.width()).map(move |x| Square { x, y }));
    squares.filter(|&square| !board.is_blocked(square))
}
