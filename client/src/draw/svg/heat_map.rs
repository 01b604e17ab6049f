//! A heat map with its colour bar, and with the distances in the squares if they fit.

use std::{cell::Cell, io};

use anstyle::RgbColor;
use knight_client_core::{Leaper, Square};
use knight_input::notation::Notation;

use super::{
    canvas::{Anchor, Canvas, Font, INK, Paint, Point, WHITE},
    figure::{Figure, LEGEND_FONT, SYMBOL_SIDE, piece_name, square_name},
    plot::{AXIS_FONT, multiples, round_step, tick},
};
use crate::draw::{
    heat_map::{BLOCKED, HeatMap, UNREACHABLE, is_light},
    region::{Region, cells},
};

/// Red is not among the colours of the distances.
const START: RgbColor = RgbColor(214, 40, 40);

/// Distances are left out if they would be smaller than this, which print cannot show.
const MIN_FONT_SIZE: f64 = 8.0;

/// A distance takes at most this share of its square's width, so that it stands clear of the next.
const LABEL_SHARE: f64 = 0.66;

/// Squares of fewer pixels than this blend with their neighbours, in the eye or in the viewer.
const MIN_DISTINCT_SIDE: f64 = 8.0;

/// A piece whose pattern repeats over more squares than this leaves dots, which do not blend.
const MAX_BLOCK_SIDE: u32 = 8;

/// The colour bar has a band for each distance, up to this many.
const MAX_BANDS: i32 = 128;

/// Draws the map as an SVG document.
pub fn heat_map(
    map: &HeatMap,
    leaper: Leaper,
    start: Square,
    notation: Notation,
) -> io::Result<String> {
    let (board, region) = (&map.board, Region::whole(&map.board));
    let from = square_name(start, notation, board);
    let title = format!("{} from {from}: moves to each square", piece_name(leaper));
    let mut figure = Figure::new(title, board, region, notation);

    let Figure { canvas, plot, .. } = &mut figure;
    let block = if plot.square_side() < MIN_DISTINCT_SIDE { block_side(leaper) } else { 1 };
    let has_grey = Cell::new(false);
    plot.fill(canvas, |cell| {
        if plot.is_blocked(cell) {
            return BLOCKED;
        }
        let moves = map.distance(map.nearest_in(region.blocks_around(cell, block)));
        has_grey.set(has_grey.get() || moves < 0);
        if moves < 0 { UNREACHABLE } else { map.colour_of_distance(moves) }
    })?;
    plot.draw_axes(canvas);
    draw_start(canvas, plot.centre(start), (0.4 * plot.square_side()).max(6.0));
    draw_distances(&mut figure, map);

    draw_colour_bar(&mut figure, map);
    figure.add_to_legend("Start", |canvas, at| draw_start(canvas, at, 0.4 * SYMBOL_SIDE));
    if region.squares().any(|square| board.is_blocked(square)) {
        figure.add_colour_to_legend("Blocked", BLOCKED);
    }
    if has_grey.get() {
        figure.add_colour_to_legend("Unreachable", UNREACHABLE);
    }
    if block > 1 {
        let label = format!("Each {block} × {block} block has the colour of its nearest square");
        figure.add_to_legend(&label, |_, _| {});
    }
    Ok(figure.into_document())
}

/// The side of the smallest block that has a reachable square wherever it lies on an open board. It
/// is 2 for a piece that keeps to one colour, whose map would otherwise be half grey.
fn block_side(leaper: Leaper) -> i32 {
    let (a, b) = leaper.legs();
    let is_lattice_step = |step: &u32| a % step == 0 && b % step == 0;
    let step = (1..=MAX_BLOCK_SIDE).rfind(is_lattice_step).unwrap_or(1);
    let keeps_its_colour = (a / step) % 2 == (b / step) % 2;
    (if keeps_its_colour { 2 * step } else { step }).min(MAX_BLOCK_SIDE).cast_signed()
}

/// Draws a ring, with a white edge that sets it off from any background.
fn draw_start(canvas: &mut Canvas, centre: Point, radius: f64) {
    canvas.circle(centre, radius, Paint::outline(WHITE, 4.0));
    canvas.circle(centre, radius, Paint::outline(START, 2.5));
}

fn draw_distances(Figure { canvas, plot, .. }: &mut Figure<'_>, map: &HeatMap) {
    let widest = Font { size: 1.0, colour: INK }.width_of(&map.farthest.to_string());
    let size = (plot.square_side() * (LABEL_SHARE / widest).min(0.7)).min(18.0);
    if size < MIN_FONT_SIZE {
        return;
    }
    for square in Region::whole(&map.board).squares().filter(|&it| map.distance(it) >= 0) {
        let font = Font { size, colour: if is_light(map.colour(square)) { INK } else { WHITE } };
        canvas.text(plot.centre(square), Anchor::Middle, font, &map.distance(square).to_string());
    }
}

/// Draws the scale from no moves to the most, with both ends and some round numbers labelled.
fn draw_colour_bar(figure: &mut Figure<'_>, map: &HeatMap) {
    const CAPTION: &str = "Moves";
    let distances = map.farthest + 1;
    let width = (32.0 * f64::from(distances)).min(320.0);
    let per_move = width / f64::from(distances);
    let indent = LEGEND_FONT.width_of(CAPTION) + SYMBOL_SIDE / 2.0;
    let room = AXIS_FONT.width_of(&map.farthest.to_string()) + AXIS_FONT.size;
    let line = figure.reserve_legend_lines(indent + width + room / 2.0, 2.0);
    let corner = line.offset(indent, -SYMBOL_SIDE / 2.0);
    let canvas = &mut figure.canvas;

    canvas.text(line, Anchor::Start, LEGEND_FONT, CAPTION);
    for moves in multiples(cells(distances, MAX_BANDS), 0, map.farthest) {
        // Each band reaches the end of the bar, and the next one covers all but its start.
        let left = f64::from(moves) * per_move;
        let paint = Paint::fill(map.colour_of_distance(moves));
        canvas.rectangle(corner.offset(left, 0.0), width - left, SYMBOL_SIDE, paint);
    }

    let round = multiples(round_step(per_move, room), 0, map.farthest);
    let is_clear_of_end = |&moves: &i32| f64::from(map.farthest - moves) * per_move >= room;
    for moves in round.filter(is_clear_of_end).chain([map.farthest]) {
        let on_edge = corner.offset((f64::from(moves) + 0.5) * per_move, SYMBOL_SIDE);
        tick(canvas, on_edge, on_edge.offset(0.0, 3.0));
        let at = on_edge.offset(0.0, AXIS_FONT.size);
        canvas.text(at, Anchor::Middle, AXIS_FONT, &moves.to_string());
    }
}
