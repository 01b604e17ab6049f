//! Pictures as PNG: a heat map's own file, and the squares of a large board inside an SVG file.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    iter,
    path::Path,
};

use anstyle::RgbColor;
use knight_client_core::Square;

use super::heat_map::HeatMap;

/// A small board is enlarged to about this many pixels a side. A large board gets a pixel a square.
const PIXELS: i32 = 768;

impl HeatMap {
    pub fn save_png(&self, path: &Path) -> io::Result<()> {
        let size = (self.board.width(), self.board.height());
        let zoom = (PIXELS / size.0.max(size.1)).max(1);
        let mut file = BufWriter::new(File::create(path)?);
        write_png(&mut file, size, zoom, |x, y| self.colour(Square { x, y }))?;
        file.flush()
    }
}

/// Writes a grid of cells, each `zoom` pixels a side. `colour` is given a cell's column and row.
pub fn write_png(
    out: &mut impl Write,
    (columns, rows): (i32, i32),
    zoom: i32,
    colour: impl Fn(i32, i32) -> RgbColor,
) -> io::Result<()> {
    let zoom = zoom.unsigned_abs();
    let mut encoder =
        png::Encoder::new(out, columns.unsigned_abs() * zoom, rows.unsigned_abs() * zoom);
    encoder.set_color(png::ColorType::Rgb);
    let mut image = encoder.write_header()?;
    let mut pixels = image.stream_writer()?;

    let mut line = Vec::new();
    for row in 0..rows {
        line.clear();
        for column in 0..columns {
            let RgbColor(red, green, blue) = colour(column, row);
            line.extend(iter::repeat_n([red, green, blue], zoom as usize).flatten());
        }
        (0..zoom).try_for_each(|_| pixels.write_all(&line))?;
    }
    pixels.finish()?;
    Ok(image.finish()?)
}
