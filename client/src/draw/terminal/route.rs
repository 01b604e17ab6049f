//! A route as numbered steps on its board.

use std::collections::HashMap;

use anstyle::{AnsiColor, Style};
use knight_client_core::{Board, Square};
use knight_input::{notation::WrittenCase, wording::count};

use super::{
    grid::{Grid, cells},
    screen::Screen,
};

/// Squares shown around a route when the whole board does not fit.
const SURROUNDINGS: i32 = 2;

/// Around the rows of a scaled picture: the count, the columns' labels, and the words below.
const OTHER_LINES: i32 = 6;

/// Draws the whole board if it fits, else the part around the route, scaled down if need be.
/// With no route, the start and target are marked `S` and `T`.
pub fn route(board: &Board, case: &WrittenCase, route: &[Square], screen: Screen) -> String {
    let bold = |colour: AnsiColor| colour.on_default().bold();
    let mut marks: Vec<(Square, String, Style)> = if route.is_empty() {
        vec![
            (case.start, "S".into(), bold(AnsiColor::Green)),
            (case.target, "T".into(), bold(AnsiColor::Red)),
        ]
    } else {
        route
            .iter()
            .enumerate()
            .map(|(step, &square)| (square, step.to_string(), bold(AnsiColor::Yellow)))
            .collect()
    };
    // In a cell of several squares the last mark wins, and both ends should show.
    marks.rotate_left(1);
    for (square, _, style) in &mut marks {
        if *square == case.start {
            *style = bold(AnsiColor::Green);
        } else if *square == case.target {
            *style = bold(AnsiColor::Red);
        }
    }

    let whole = Grid {
        first: Square::default(),
        last: Square { x: board.width() - 1, y: board.height() - 1 },
        scale: 1,
        cell_width: route.len().saturating_sub(1).to_string().len(),
        notation: case.notation,
        board_height: board.height(),
    };
    let fits = whole.scale_for(screen) == 1;
    let mut grid = if fits { whole } else { around(&whole, marks.iter().map(|mark| mark.0)) };
    grid.scale = grid.scale_for(screen);
    // Scaling hides the blocked squares, so the screen's height alone is no reason for it.
    if grid.scale > 1 {
        let rows = grid.last.y - grid.first.y + 1;
        grid.scale = grid.scale.max(cells(rows, screen.height - OTHER_LINES));
    }

    let marks: HashMap<Square, (String, Style)> = marks
        .into_iter()
        .map(|(square, text, style)| (grid.cell_of(square), (text, style)))
        .collect();
    let mut picture = grid.draw(screen, |square| match marks.get(&square) {
        Some(mark) => mark.clone(),
        None if grid.scale == 1 && board.is_blocked(square) => ("#".into(), Style::new()),
        None => (".".into(), Style::new().dimmed()),
    });

    if (grid.first, grid.last) != (whole.first, whole.last) {
        picture +=
            &screen.wrap(&format!("Part of the {}x{} board.", board.width(), board.height()));
    }
    if grid.scale > 1 {
        let names: Vec<String> = route
            .iter()
            .map(|&square| case.notation.name(square, board.height()).to_string())
            .collect();
        picture += &screen.wrap(&format!("Each cell is {0}x{0} squares.", grid.scale));
        let list = screen.wrap(&names.join(" "));
        let has_room = screen.holds_below_a_line(&format!("{picture}{list}"));
        picture += &if has_room { list } else { screen.wrap("Pipe the output for the squares.") };
    }
    if !screen.holds_below_a_line(&picture) {
        let moves = route.len().checked_sub(1).map(|moves| count(moves as u64, "move"));
        picture += &screen.wrap(&format!("{}.", moves.as_deref().unwrap_or("No route")));
    }
    picture
}

/// The part of a board that holds these squares.
fn around(whole: &Grid, squares: impl Iterator<Item = Square>) -> Grid {
    let (mut first, mut last) = (whole.last, whole.first);
    for Square { x, y } in squares {
        first = Square {
            x: first.x.min(x - SURROUNDINGS).max(0),
            y: first.y.min(y - SURROUNDINGS).max(0),
        };
        last = Square {
            x: last.x.max(x + SURROUNDINGS).min(whole.last.x),
            y: last.y.max(y + SURROUNDINGS).min(whole.last.y),
        };
    }
    Grid { first, last, ..*whole }
}
