//! The board in a figure: where each square is, its colour, and the axes around it.

use std::io;

use anstyle::RgbColor;
use knight_client_core::{Board, Square};
use knight_input::notation::Notation;

use super::canvas::{Anchor, Canvas, Font, INK, Paint, Point};
use crate::draw::{
    raster::write_png,
    region::{Region, cells},
};

/// The most pixels for the longer side of a plot, and for the side of one square.
const MAX_PLOT_SIDE: f64 = 768.0;
const MAX_SQUARE_SIDE: f64 = 48.0;

/// The squares of a very thin board are stretched, so that the plot is this thick.
const MIN_PLOT_SIDE: f64 = 48.0;

/// Up to this many squares are drawn as shapes, which stay sharp at any size. More are an image.
const MAX_SHAPES: i64 = 16_384;

/// The longest side of that image. Even if it does not compress at all, it then takes 9.5 MB.
const MAX_IMAGE_SIDE: i32 = 1536;

pub const AXIS_FONT: Font = Font { size: 12.0, colour: RgbColor(80, 80, 80) };

/// The room that one axis takes above or below the plot, or beside its labels on the left.
pub const AXIS_ROOM: f64 = 20.0;
const TICK_LENGTH: f64 = 4.0;

pub struct Plot<'a> {
    board: &'a Board,
    region: Region,
    notation: Notation,
    /// The top left corner of the region's first square.
    pub corner: Point,
    square_width: f64,
    square_height: f64,
}

impl<'a> Plot<'a> {
    /// Lays out the region and its axes, to the right of `at` and below it.
    pub fn new(board: &'a Board, region: Region, notation: Notation, at: Point) -> Self {
        let [columns, rows] = [region.width(), region.height()].map(f64::from);
        let side = (MAX_PLOT_SIDE / columns.max(rows)).min(MAX_SQUARE_SIDE);
        // With whole pixels, all the squares of a small board look the same size.
        let side = if side >= 4.0 { side.floor() } else { side };
        let is_thin = side * columns.min(rows) < MIN_PLOT_SIDE;
        let stretched =
            |squares: f64| if is_thin { side.max(MIN_PLOT_SIDE / squares) } else { side };

        let label_width = |y| AXIS_FONT.width_of(&notation.row(y, board.height()).to_string());
        let left = label_width(region.first.y).max(label_width(region.last.y)) + 2.0 * TICK_LENGTH;
        let corner = match notation {
            Notation::Chess => at.offset(left.ceil(), 0.0),
            _ => at.offset(left.ceil() + AXIS_ROOM, 2.0 * AXIS_ROOM),
        };
        let (square_width, square_height) = (stretched(columns), stretched(rows));
        Self { board, region, notation, corner, square_width, square_height }
    }

    pub fn width(&self) -> f64 {
        self.square_width * f64::from(self.region.width())
    }

    pub fn height(&self) -> f64 {
        self.square_height * f64::from(self.region.height())
    }

    /// The right edge of the plot, or of a label under its last column.
    pub fn right(&self) -> f64 {
        let label = AXIS_FONT.width_of(&self.notation.column(self.region.last.x));
        (self.corner.x + self.width()).max(self.centre(self.region.last).x + label / 2.0)
    }

    /// The bottom edge of the plot, or of the axis below it.
    pub fn bottom(&self) -> f64 {
        let axis = if self.notation == Notation::Chess { AXIS_ROOM } else { 0.0 };
        self.corner.y + self.height() + axis
    }

    /// The shorter side of a square, in pixels.
    pub fn square_side(&self) -> f64 {
        self.square_width.min(self.square_height)
    }

    pub fn centre(&self, square: Square) -> Point {
        self.corner_of(square).offset(self.square_width / 2.0, self.square_height / 2.0)
    }

    fn corner_of(&self, Square { x, y }: Square) -> Point {
        self.corner.offset(
            f64::from(x - self.region.first.x) * self.square_width,
            f64::from(y - self.region.first.y) * self.square_height,
        )
    }

    /// Colours the region. `colour` is asked about one square at a time, or about several if they
    /// must share a pixel.
    pub fn fill(&self, canvas: &mut Canvas, colour: impl Fn(Region) -> RgbColor) -> io::Result<()> {
        let region = self.region;
        if region.area() <= MAX_SHAPES {
            for row in 0..region.height() {
                self.fill_row(canvas, row, &colour);
            }
            return Ok(());
        }
        let longer_side = region.width().max(region.height());
        let scale = cells(longer_side, MAX_IMAGE_SIDE);
        let size = (cells(region.width(), scale), cells(region.height(), scale));
        // Viewers blur an image that they have to enlarge, so it is enlarged here.
        let zoom = (MAX_IMAGE_SIDE / longer_side).max(1);
        let mut png = Vec::new();
        write_png(&mut png, size, zoom, |column, row| colour(region.cell(column, row, scale)))?;
        canvas.image(self.corner, self.width(), self.height(), &png);
        Ok(())
    }

    /// Draws one rectangle for each run of squares that have the same colour.
    ///
    /// A viewer leaves a hairline between shapes that only touch. So each rectangle reaches halfway
    /// into the squares to its right and below it, which are drawn later.
    fn fill_row(&self, canvas: &mut Canvas, row: i32, colour: impl Fn(Region) -> RgbColor) {
        let end = self.corner.offset(self.width(), self.height());
        let squares = (0..self.region.width()).map(|column| self.region.cell(column, row, 1));
        let coloured: Vec<_> = squares.map(|cell| (cell.first, colour(cell))).collect();
        for run in coloured.chunk_by(|left, right| left.1 == right.1) {
            let (first, colour) = run[0];
            let corner = self.corner_of(first);
            let squares: f64 = run.iter().map(|_| 1.0).sum();
            let width = ((squares + 0.5) * self.square_width).min(end.x - corner.x);
            let height = (1.5 * self.square_height).min(end.y - corner.y);
            canvas.rectangle(corner, width, height, Paint::fill(colour));
        }
    }

    /// Whether a pixel that several squares share is drawn as blocked: at least half of them are.
    pub fn is_blocked(&self, cell: Region) -> bool {
        let blocked = cell.squares().filter(|&square| self.board.is_blocked(square));
        2 * blocked.map(|_| 1).sum::<i64>() >= cell.area()
    }

    /// Draws the frame and the labels. Each axis starts from the notation's origin: a1 is at the
    /// bottom left, and the numbers count from the top left.
    pub fn draw_axes(&self, canvas: &mut Canvas) {
        canvas.rectangle(self.corner, self.width(), self.height(), Paint::outline(INK, 1.0));
        self.label_columns(canvas);
        self.label_rows(canvas);
        if self.notation != Notation::Chess {
            let above = self.corner.offset(self.width() / 2.0, -1.6 * AXIS_ROOM);
            canvas.text(above, Anchor::Middle, AXIS_FONT, "x");
            let labels = AXIS_FONT.width_of(&self.row_label(self.region.last.y));
            let beside = self.corner.offset(-labels - AXIS_ROOM, self.height() / 2.0);
            canvas.text(beside, Anchor::Middle, AXIS_FONT, "y");
        }
    }

    fn label_columns(&self, canvas: &mut Canvas) {
        let Region { first, last } = self.region;
        let label_width = AXIS_FONT.width_of(&self.notation.column(last.x));
        let step = round_step(self.square_width, label_width + AXIS_FONT.size);
        let (edge, outwards) = match self.notation {
            Notation::Chess => (self.corner.y + self.height(), 1.0),
            _ => (self.corner.y, -1.0),
        };
        let origin = self.notation.origin();
        for x in multiples(step, first.x + origin, last.x + origin).map(|label| label - origin) {
            let on_edge = Point { x: self.centre(Square { x, y: first.y }).x, y: edge };
            if step > 1 {
                tick(canvas, on_edge, on_edge.offset(0.0, outwards * TICK_LENGTH));
            }
            let at = on_edge.offset(0.0, outwards * AXIS_FONT.size);
            canvas.text(at, Anchor::Middle, AXIS_FONT, &self.notation.column(x));
        }
    }

    fn label_rows(&self, canvas: &mut Canvas) {
        let Region { first, last } = self.region;
        let step = round_step(self.square_height, 1.6 * AXIS_FONT.size);
        let (height, origin) = (self.board.height(), self.notation.origin());
        let rows: Vec<i32> = match self.notation {
            Notation::Chess => multiples(step, height - last.y, height - first.y)
                .map(|rank| height - rank)
                .collect(),
            _ => multiples(step, first.y + origin, last.y + origin).map(|it| it - origin).collect(),
        };
        for y in rows {
            let on_edge = Point { x: self.corner.x, y: self.centre(Square { x: first.x, y }).y };
            if step > 1 {
                tick(canvas, on_edge, on_edge.offset(-TICK_LENGTH, 0.0));
            }
            let at = on_edge.offset(-2.0 * TICK_LENGTH, 0.0);
            canvas.text(at, Anchor::End, AXIS_FONT, &self.row_label(y));
        }
    }

    fn row_label(&self, y: i32) -> String {
        self.notation.row(y, self.board.height()).to_string()
    }
}

pub fn tick(canvas: &mut Canvas, from: Point, to: Point) {
    canvas.polyline(&[from, to], Paint::outline(INK, 1.0));
}

/// How many items to count between labels that need `room` pixels each: 1, 2, 5, 10, 20 and so on.
///
/// Once some items go without a label, the labels are spread out, so that an axis is not crowded.
pub fn round_step(item_pixels: f64, room: f64) -> i32 {
    if item_pixels >= room {
        return 1;
    }
    let mut steps = (0..9).flat_map(|power| [2, 5, 10].map(|lead| lead * 10_i32.pow(power)));
    steps.find(|&step| f64::from(step) * item_pixels >= 1.5 * room).unwrap_or(1_000_000_000)
}

/// The multiples of `step` from `least` to `most`, neither of which is negative.
pub fn multiples(step: i32, least: i32, most: i32) -> impl Iterator<Item = i32> {
    (least / step..=most / step).map(move |count| count * step).filter(move |&it| it >= least)
}
