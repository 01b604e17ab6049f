//! A route as numbered arrows on its board.

use std::io;

use anstyle::RgbColor;
use knight_client_core::{Board, Leaper, Square};
use knight_input::{notation::WrittenCase, wording::count};

use super::{
    canvas::{Anchor, Canvas, Font, Paint, Point, WHITE},
    figure::{Figure, SYMBOL_SIDE, piece_name, square_name},
    plot::{Plot, round_step},
};
use crate::draw::region::Region;

const LIGHT_SQUARE: RgbColor = RgbColor(250, 248, 243);
const DARK_SQUARE: RgbColor = RgbColor(228, 222, 208);
const BLOCKED: RgbColor = RgbColor(146, 150, 158);
const ROUTE: RgbColor = RgbColor(16, 92, 170);
const START: RgbColor = RgbColor(0, 128, 94);
const TARGET: RgbColor = RgbColor(200, 76, 0);

/// A board with a longer side than this is cropped to the route, which would be lost on it.
const MAX_WHOLE_SIDE: i32 = 96;

/// Squares of fewer pixels than this are not chequered, because the pattern would be noise.
const MIN_CHEQUERED_SIDE: f64 = 12.0;

/// A step with no number gets a dot, unless the moves are shorter than this many pixels.
const MIN_DOTTED_MOVE: f64 = 10.0;

/// Draws the route as an SVG document. An empty route means that the target cannot be reached.
pub fn route(
    board: &Board,
    leaper: Leaper,
    case: &WrittenCase,
    route: &[Square],
) -> io::Result<String> {
    let mut region = Region::whole(board);
    // With no route, the reason may lie anywhere on the board.
    if region.width().max(region.height()) > MAX_WHOLE_SIDE && !route.is_empty() {
        region = region.around(route.iter().copied());
    }
    let [start, target] = [case.start, case.target].map(|it| square_name(it, case.notation, board));
    let moves = route.len().checked_sub(1);
    let outcome = moves.map_or("no route".into(), |moves| count(moves as u64, "move"));
    let title = format!("{} from {start} to {target}: {outcome}", piece_name(leaper));
    let mut figure = Figure::new(title, board, region, case.notation);

    // An open board can be far too large to look at square by square.
    let is_open = *board == Board::open(board.width(), board.height());
    let has_blocked = !is_open && region.squares().any(|square| board.is_blocked(square));
    draw_squares(&mut figure, board, has_blocked)?;
    figure.plot.draw_axes(&mut figure.canvas);
    draw_route(&mut figure.canvas, &figure.plot, case, route);

    for (label, marker) in [("Start", Marker::Start), ("Target", Marker::Target)] {
        figure.add_to_legend(label, |canvas, at| marker.draw(canvas, at, SYMBOL_SIDE / 2.0, ""));
    }
    if moves > Some(1) {
        figure.add_to_legend("Moves so far", |canvas, at| {
            Marker::Step.draw(canvas, at, SYMBOL_SIDE / 2.0, "n");
        });
    }
    if has_blocked {
        figure.add_colour_to_legend("Blocked", BLOCKED);
    }
    Ok(figure.into_document())
}

fn draw_squares(figure: &mut Figure<'_>, board: &Board, has_blocked: bool) -> io::Result<()> {
    let Figure { canvas, plot, .. } = figure;
    let is_chequered = plot.square_side() >= MIN_CHEQUERED_SIDE;
    if !is_chequered && !has_blocked {
        canvas.rectangle(plot.corner, plot.width(), plot.height(), Paint::fill(LIGHT_SQUARE));
        return Ok(());
    }
    plot.fill(canvas, |cell| {
        // As on a chessboard, the bottom left square is dark.
        let is_dark = (cell.first.x + board.height() - cell.first.y) % 2 == 1;
        if plot.is_blocked(cell) {
            BLOCKED
        } else if is_chequered && is_dark {
            DARK_SQUARE
        } else {
            LIGHT_SQUARE
        }
    })
}

fn draw_route(canvas: &mut Canvas, plot: &Plot<'_>, case: &WrittenCase, route: &[Square]) {
    let points: Vec<Point> = route.iter().map(|&square| plot.centre(square)).collect();
    let last_number = route.len().saturating_sub(1).to_string();
    let radius = marker_radius(plot, &last_number);

    let numbered = numbered_steps(&points, radius);
    for (&from, &to) in numbered.iter().zip(numbered.iter().skip(1)) {
        draw_arrow(canvas, &points[from..=to], radius);
    }
    for (&from, &to) in points.iter().zip(points.iter().skip(1)) {
        if numbered.len() < points.len() && from.distance_to(to) >= MIN_DOTTED_MOVE {
            canvas.circle(to, 2.0, Paint::fill(ROUTE));
        }
    }
    for &step in numbered.iter().filter(|&&step| step > 0 && step + 1 < route.len()) {
        Marker::Step.draw(canvas, points[step], radius, &step.to_string());
    }
    let [first, last] = if route.is_empty() { ["S", "T"] } else { ["0", &last_number] };
    Marker::Target.draw(canvas, plot.centre(case.target), radius, last);
    Marker::Start.draw(canvas, plot.centre(case.start), radius, first);
}

/// A marker fits in its square if it can, but is always large enough for its number to be read.
fn marker_radius(plot: &Plot<'_>, longest_number: &str) -> f64 {
    let smallest_font = Font { size: 9.0, colour: ROUTE };
    let for_number = smallest_font.width_of(longest_number) / 2.0 + 2.0;
    (0.3 * plot.square_side()).max(for_number).max(7.0)
}

/// The steps that get a marker: both ends, and every step between them if there is room.
/// Otherwise only round numbers do, where they keep clear of the other markers.
fn numbered_steps(points: &[Point], radius: f64) -> Vec<usize> {
    let [first, second, ..] = *points else { return Vec::new() };
    let last = points.len() - 1;
    let every = round_step(first.distance_to(second), 3.3 * radius).unsigned_abs() as usize;
    let clearance = if every == 1 { 2.0 * radius } else { 3.3 * radius };

    let mut steps = vec![0, last];
    for step in (every..last).step_by(every) {
        if steps.iter().all(|&other| points[other].distance_to(points[step]) >= clearance) {
            steps.push(step);
        }
    }
    steps.sort_unstable();
    steps
}

/// Draws a line through the points, with an arrowhead that touches the marker on the last of them.
fn draw_arrow(canvas: &mut Canvas, points: &[Point], radius: f64) {
    let Some(&end) = points.last() else { return };
    let head_length = (0.8 * radius).clamp(7.0, 11.0);
    let line = Paint::outline(ROUTE, head_length / 4.0);
    // The head comes in from the last point that neither it nor the marker covers.
    let is_clear = |point: &Point| point.distance_to(end) > radius + head_length;
    let Some(approach) = points.iter().rposition(is_clear) else {
        return canvas.polyline(points, line);
    };
    let tip = end.towards(points[approach], radius);
    let base = end.towards(points[approach], radius + head_length);
    canvas.polyline(&[&points[..=approach], &[base]].concat(), line);

    let (across_x, across_y) = (0.45 * (tip.y - base.y), 0.45 * (base.x - tip.x));
    let head = [tip, base.offset(across_x, across_y), base.offset(-across_x, -across_y)];
    canvas.polygon(&head, Paint::fill(ROUTE));
}

/// The kinds of marker. They differ in shape as well as colour, for readers of a grey printout.
#[derive(Clone, Copy)]
enum Marker {
    Start,
    Step,
    Target,
}

impl Marker {
    fn draw(self, canvas: &mut Canvas, centre: Point, radius: f64, label: &str) {
        let colour = match self {
            Self::Start => {
                canvas.circle(centre, radius, Paint::fill(START));
                WHITE
            }
            Self::Step => {
                canvas.circle(centre, radius, Paint::fill(WHITE).with_outline(ROUTE, radius / 7.0));
                ROUTE
            }
            Self::Target => {
                let half = 0.9 * radius;
                let corner = centre.offset(-half, -half);
                canvas.rectangle(corner, 2.0 * half, 2.0 * half, Paint::fill(TARGET));
                WHITE
            }
        };
        if !label.is_empty() {
            let widest = Font { size: 1.0, colour }.width_of(label);
            let size = (1.2 * radius).min(1.6 * radius / widest);
            canvas.text(centre, Anchor::Middle, Font { size, colour }, label);
        }
    }
}
