//! A heat map as coloured text.

use anstyle::{Ansi256Color, RgbColor, Style};
use knight_client_core::Square;
use knight_input::notation::Notation;

use super::{grid::Grid, screen::Screen};
use crate::draw::{
    heat_map::{HeatMap, is_light},
    region::{Region, cells},
};

const BLACK: Ansi256Color = Ansi256Color(16);
const WHITE: Ansi256Color = Ansi256Color(231);

/// The characters that stand for distances when there is no colour, from near to far.
const SHADES: [char; 9] = ['.', ':', '-', '=', '+', '*', 'o', '%', '@'];

/// The most rows of cells in a scaled picture.
const MAX_ROWS: i32 = 160;

/// The lines that the legend under a scaled picture may take, if it wraps.
const LEGEND_LINES: i32 = 4;

/// Draws the map with its numbers if they fit, and otherwise scales it down to colours alone.
pub fn heat_map(map: &HeatMap, notation: Notation, screen: Screen) -> String {
    let region = Region::whole(&map.board);
    let has_negative = region.squares().any(|square| map.distance(square) < 0);
    let grid = Grid {
        region,
        scale: 1,
        cell_width: map.farthest.to_string().len().max(if has_negative { 2 } else { 1 }),
        notation,
        board_height: map.board.height(),
    };
    if grid.scale_for(screen) > 1 {
        return scaled(map, screen);
    }
    grid.draw(screen, |square| {
        let is_blocked = map.board.is_blocked(square);
        let text = if is_blocked { "#".into() } else { map.distance(square).to_string() };
        let background = map.colour(square);
        let foreground = if is_light(background) { BLACK } else { WHITE };
        (text, foreground.on(xterm(background)))
    })
}

/// A character is twice as tall as it is wide, so each shows two cells, one above the other.
fn scaled(map: &HeatMap, screen: Screen) -> String {
    let region = Region::whole(&map.board);
    let most_rows = MAX_ROWS.min((screen.height - LEGEND_LINES).saturating_mul(2));
    let scale = cells(region.width(), screen.width).max(cells(region.height(), most_rows));
    let rows = cells(region.height(), scale);

    let mut picture = String::new();
    for row in (0..rows).step_by(2) {
        for column in 0..cells(region.width(), scale) {
            let square_in = |row| map.nearest_in(region.cell(column, row, scale));
            if screen.has_colour {
                let colour_in = |row| xterm(map.colour(square_in(row))).into();
                let lower = (row + 1 < rows).then(|| colour_in(row + 1));
                let style = Style::new().fg_color(Some(colour_in(row))).bg_color(lower);
                picture += &screen.paint(style, "▀");
            } else {
                picture.push(shade(map, square_in(row)));
            }
        }
        picture.push('\n');
    }
    let (near, far) = if screen.has_colour { ("yellow", "purple") } else { (".", "@") };
    let legend = format!(
        "From {near} (0 moves) to {far} ({}). A character is {scale}x{} squares.",
        map.farthest,
        2 * scale
    );
    picture
        + &screen.wrap(&legend)
        + &screen.wrap("Pipe the output for the numbers, or use --image.")
}

fn shade(map: &HeatMap, square: Square) -> char {
    let Ok(moves) = usize::try_from(map.distance(square)) else { return ' ' };
    SHADES[moves * (SHADES.len() - 1) / map.farthest.unsigned_abs().max(1) as usize]
}

/// The nearest of xterm's 256 colours, which more terminals support than 24-bit colour.
fn xterm(colour: RgbColor) -> Ansi256Color {
    anstyle_lossy::rgb_to_xterm(colour)
}
