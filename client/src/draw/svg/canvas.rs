//! The few SVG elements that the figures are made of.
//!
//! Word processors and PDF converters support only part of SVG, so there are no style sheets,
//! markers or baseline attributes here.

use std::fmt::{self, Display, Write};

use anstyle::RgbColor;
use base64::{display::Base64Display, prelude::BASE64_STANDARD};

pub const WHITE: RgbColor = RgbColor(255, 255, 255);
pub const INK: RgbColor = RgbColor(32, 32, 32);

/// A position in pixels. As on the board, y grows downwards.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub fn offset(self, x: f64, y: f64) -> Self {
        Self { x: self.x + x, y: self.y + y }
    }

    pub fn distance_to(self, other: Self) -> f64 {
        (other.x - self.x).hypot(other.y - self.y)
    }

    /// The point that is `distance` along the straight line to `other`, which must be elsewhere.
    pub fn towards(self, other: Self, distance: f64) -> Self {
        let share = distance / self.distance_to(other);
        self.offset((other.x - self.x) * share, (other.y - self.y) * share)
    }
}

/// The part of a text that is placed at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy)]
pub struct Font {
    pub size: f64,
    pub colour: RgbColor,
}

impl Font {
    /// An estimate that errs on the wide side, since the viewer chooses the typeface.
    pub fn width_of(self, text: &str) -> f64 {
        text.chars().map(|_| 0.6 * self.size).sum()
    }
}

/// The colours of a shape's inside and of its outline.
#[derive(Clone, Copy)]
pub struct Paint {
    pub fill: Option<RgbColor>,
    pub outline: Option<(RgbColor, f64)>,
}

impl Paint {
    pub fn fill(colour: RgbColor) -> Self {
        Self { fill: Some(colour), outline: None }
    }

    pub fn outline(colour: RgbColor, width: f64) -> Self {
        Self { fill: None, outline: Some((colour, width)) }
    }

    pub fn with_outline(self, colour: RgbColor, width: f64) -> Self {
        Self { outline: Some((colour, width)), ..self }
    }
}

impl Display for Paint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fill {
            Some(colour) => write!(f, r#"fill="{}""#, hex(colour))?,
            None => write!(f, r#"fill="none""#)?,
        }
        let Some((colour, width)) = self.outline else { return Ok(()) };
        write!(f, r#" stroke="{}" stroke-width="{}""#, hex(colour), rounded(width))
    }
}

/// SVG elements, from the bottom layer up.
#[derive(Default)]
pub struct Canvas(String);

impl Canvas {
    /// Draws a rectangle from its top left corner.
    pub fn rectangle(&mut self, corner: Point, width: f64, height: f64, paint: Paint) {
        self.line_of_markup(format_args!("<rect {} {paint}/>", frame(corner, width, height)));
    }

    pub fn circle(&mut self, centre: Point, radius: f64, paint: Paint) {
        let [x, y, radius] = [centre.x, centre.y, radius].map(rounded);
        self.line_of_markup(format_args!(r#"<circle cx="{x}" cy="{y}" r="{radius}" {paint}/>"#));
    }

    pub fn polyline(&mut self, points: &[Point], paint: Paint) {
        self.line_of_markup(format_args!(r#"<polyline points="{}" {paint}/>"#, list(points)));
    }

    pub fn polygon(&mut self, points: &[Point], paint: Paint) {
        self.line_of_markup(format_args!(r#"<polygon points="{}" {paint}/>"#, list(points)));
    }

    /// Writes a line of text, centred vertically on `at`. The text is not escaped: every text in
    /// a figure is made of numbers, names of squares and fixed words.
    pub fn text(&mut self, at: Point, anchor: Anchor, font: Font, text: &str) {
        let anchor = match anchor {
            Anchor::Start => "start",
            Anchor::Middle => "middle",
            Anchor::End => "end",
        };
        let baseline = at.y + 0.35 * font.size;
        let [x, y, size] = [at.x, baseline, font.size].map(rounded);
        let paint = Paint::fill(font.colour);
        self.line_of_markup(format_args!(
            r#"<text x="{x}" y="{y}" font-size="{size}" text-anchor="{anchor}" {paint}>{text}</text>"#
        ));
    }

    /// Stretches a PNG image over a rectangle.
    pub fn image(&mut self, corner: Point, width: f64, height: f64, png: &[u8]) {
        self.line_of_markup(format_args!(
            r#"<image {} preserveAspectRatio="none" xlink:href="data:image/png;base64,{}"/>"#,
            frame(corner, width, height),
            Base64Display::new(png, &BASE64_STANDARD),
        ));
    }

    /// The whole file. Its background is white, so that it can be read on a dark page too.
    pub fn into_document(self, title: &str, width: f64, height: f64) -> String {
        let [width, height] = [width, height].map(f64::ceil);
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"
 width="{width}" height="{height}" viewBox="0 0 {width} {height}"
 font-family="Helvetica, Arial, sans-serif" stroke-linejoin="round" role="img">
<title>{title}</title>
<rect width="{width}" height="{height}" {background}/>
{elements}</svg>
"#,
            background = Paint::fill(WHITE),
            elements = self.0,
        )
    }

    fn line_of_markup(&mut self, markup: impl Display) {
        // Writing to a `String` cannot fail.
        _ = writeln!(self.0, "{markup}");
    }
}

fn frame(corner: Point, width: f64, height: f64) -> String {
    let [x, y, width, height] = [corner.x, corner.y, width, height].map(rounded);
    format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
}

fn list(points: &[Point]) -> String {
    let pair = |point: &Point| format!("{},{}", rounded(point.x), rounded(point.y));
    points.iter().map(pair).collect::<Vec<_>>().join(" ")
}

fn hex(RgbColor(red, green, blue): RgbColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn rounded(pixels: f64) -> f64 {
    (pixels * 100.0).round() / 100.0
}
