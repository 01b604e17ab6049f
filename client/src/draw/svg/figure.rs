//! The layout that every figure shares: a title, the plot below it, and a legend below that.

use anstyle::RgbColor;
use knight_client_core::{Board, Leaper, Square};
use knight_input::notation::Notation;

use super::{
    canvas::{Anchor, Canvas, Font, INK, Paint, Point},
    plot::{AXIS_FONT, Plot},
};
use crate::draw::region::Region;

const MARGIN: f64 = 16.0;
const LINE_HEIGHT: f64 = 22.0;
const TITLE_FONT: Font = Font { size: 16.0, colour: INK };
pub const LEGEND_FONT: Font = Font { size: 12.0, colour: INK };

/// The side of the sample that the legend shows before each label.
pub const SYMBOL_SIDE: f64 = 14.0;

pub struct Figure<'a> {
    pub canvas: Canvas,
    pub plot: Plot<'a>,
    title: String,
    /// The right edge of all that has been drawn.
    right: f64,
    /// Where the legend's next entry goes: its left edge, and the middle of its line.
    legend_cursor: Point,
}

impl<'a> Figure<'a> {
    /// Starts a figure with its title, and a line that says which board it shows.
    pub fn new(title: String, board: &'a Board, region: Region, notation: Notation) -> Self {
        let size = format!("{} × {} board", board.width(), board.height());
        let subtitle =
            if region == Region::whole(board) { size } else { format!("Part of the {size}") };

        let mut canvas = Canvas::default();
        let mut right: f64 = 0.0;
        let mut line = Point { x: MARGIN, y: MARGIN + TITLE_FONT.size / 2.0 };
        for (font, text) in [(TITLE_FONT, &title), (AXIS_FONT, &subtitle)] {
            canvas.text(line, Anchor::Start, font, text);
            right = right.max(line.x + font.width_of(text));
            line.y += LINE_HEIGHT;
        }
        let plot = Plot::new(board, region, notation, line);
        let legend_cursor = Point { x: plot.corner.x, y: plot.bottom() + LINE_HEIGHT };
        Self { canvas, title, right: right.max(plot.right()), plot, legend_cursor }
    }

    /// Adds an entry to the legend's current line. `symbol` draws its sample around a point.
    pub fn add_to_legend(&mut self, label: &str, symbol: impl FnOnce(&mut Canvas, Point)) {
        symbol(&mut self.canvas, self.legend_cursor.offset(SYMBOL_SIDE / 2.0, 0.0));
        let at = self.legend_cursor.offset(1.5 * SYMBOL_SIDE, 0.0);
        self.canvas.text(at, Anchor::Start, LEGEND_FONT, label);
        let end = at.offset(LEGEND_FONT.width_of(label), 0.0);
        self.right = self.right.max(end.x);
        self.legend_cursor = end.offset(SYMBOL_SIDE, 0.0);
    }

    pub fn add_colour_to_legend(&mut self, label: &str, colour: RgbColor) {
        self.add_to_legend(label, |canvas, centre| {
            let corner = centre.offset(-SYMBOL_SIDE / 2.0, -SYMBOL_SIDE / 2.0);
            canvas.rectangle(corner, SYMBOL_SIDE, SYMBOL_SIDE, Paint::fill(colour));
        });
    }

    /// Sets aside a block above the legend's entries, and returns the middle of its first line.
    pub fn reserve_legend_lines(&mut self, width: f64, lines: f64) -> Point {
        let at = self.legend_cursor;
        self.right = self.right.max(at.x + width);
        self.legend_cursor.y += lines * LINE_HEIGHT;
        at
    }

    pub fn into_document(self) -> String {
        let bottom = self.legend_cursor.y + SYMBOL_SIDE / 2.0;
        self.canvas.into_document(&self.title, self.right + MARGIN, bottom + MARGIN)
    }
}

pub fn piece_name(leaper: Leaper) -> String {
    match leaper.legs() {
        (1, 2) | (2, 1) => "Knight".into(),
        _ => format!("{leaper} leaper"),
    }
}

/// A square as a sentence names it: e2, or (3,4).
pub fn square_name(square: Square, notation: Notation, board: &Board) -> String {
    let name = notation.name(square, board.height());
    if notation == Notation::Chess { name.to_string() } else { format!("({name})") }
}
