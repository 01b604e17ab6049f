//! A route as numbered steps on its board.

use std::collections::HashMap;

use anstyle::{AnsiColor, Style};
use knight_client_core::{Board, Square};
use knight_input::{notation::WrittenCase, wording::count};

use super::{grid::Grid, screen::Screen};
use crate::draw::region::{Region, cells};

/// The lines that a scaled picture needs besides its rows: the count, the labels and the captions.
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
        region: Region::whole(board),
        scale: 1,
        cell_width: route.len().saturating_sub(1).to_string().len(),
        notation: case.notation,
        board_height: board.height(),
    };
    let mut grid = whole;
    if whole.scale_for(screen) > 1 {
        grid.region = whole.region.around(marks.iter().map(|mark| mark.0));
    }
    grid.scale = grid.scale_for(screen);
    // Scaling hides the blocked squares, so a picture that is merely too tall scrolls instead.
    if grid.scale > 1 {
        grid.scale = grid.scale.max(cells(grid.region.height(), screen.height - OTHER_LINES));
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

    if grid.region != whole.region {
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
        let list_fits = screen.fits_below_the_count(&format!("{picture}{list}"));
        picture += &if list_fits { list } else { screen.wrap("Pipe the output for the squares.") };
    }
    // A tall picture scrolls the count out of view, so the count is repeated below it.
    if !screen.fits_below_the_count(&picture) {
        let moves = route.len().checked_sub(1).map(|moves| count(moves as u64, "move"));
        picture += &screen.wrap(&format!("{}.", moves.as_deref().unwrap_or("No route")));
    }
    picture
}
