//! A small game: knights race each other for prizes, and each blocks the square that it stands on.
//!
//! Run it with `cargo run --example game -p knight-solver`.

use knight_solver::{Board, Error, Leaper, Solver, Square};

/// `#` is a wall, `K` a knight and `$` a prize.
const MAP: [&str; 8] = [
    "K.....##.......$",
    "......##........",
    "..........####..",
    "......##..####..",
    "##..####........",
    "##..####..$.....",
    ".....$..........",
    "$.......K......K",
];

/// How far a knight may go in one turn.
const MOVES_A_TURN: usize = 2;

fn main() -> Result<(), Error> {
    let (mut knights, mut prizes) = (squares_marked('K'), squares_marked('$'));
    let board = Board::with_blocked(16, 8, squares_marked('#'))?;
    let mut solver = Solver::new(&board, Leaper::KNIGHT);
    for &knight in &knights {
        solver.block(knight)?;
    }

    for turn in 1..=8 {
        println!("Turn {turn}");
        for knight in &mut knights {
            // A search cannot start on a blocked square, so the knight is lifted off the board.
            solver.unblock(*knight)?;
            *knight = play(&solver, *knight, &mut prizes)?;
            solver.block(*knight)?;
        }
    }
    println!("Prizes left: {}", prizes.len());
    Ok(())
}

/// Takes a knight towards the nearest prize, and returns the square where it stops.
fn play(solver: &Solver, knight: Square, prizes: &mut Vec<Square>) -> Result<Square, Error> {
    let Some((prize, route)) = solver.nearest(knight, prizes.iter().copied())? else {
        // With nothing to chase, it goes wherever it will have the most room.
        let choices = solver.reachable_within(knight, 1)?.into_iter().map(|(square, _)| square);
        let stop = choices.max_by_key(|&square| solver.legal_moves(square).count());
        let stop = stop.unwrap_or(knight);
        println!("  {knight} sees no prize, and waits at {stop}");
        return Ok(stop);
    };
    let stop = route.get(MOVES_A_TURN).copied().unwrap_or(prize);
    if stop == prize {
        prizes.retain(|&other| other != prize);
        println!("  {knight} takes the prize at {prize}");
    } else {
        println!("  {knight} heads for {prize}, and gets to {stop}");
    }
    Ok(stop)
}

fn squares_marked(mark: char) -> Vec<Square> {
    let mut squares = Vec::new();
    for (y, row) in (0..).zip(MAP) {
        let columns = (0..).zip(row.chars()).filter(|&(_, found)| found == mark);
        squares.extend(columns.map(|(x, _)| Square { x, y }));
    }
    squares
}
