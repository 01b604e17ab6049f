//! A heat map as a PNG file.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    iter,
    path::Path,
};

use anstyle::RgbColor;
use knight_client_core::Square;

use super::heat::HeatMap;

/// A small board is enlarged to about this many pixels. A large one gets a pixel a square.
const PIXELS: i32 = 768;

impl HeatMap {
    pub fn save_png(&self, path: &Path) -> io::Result<()> {
        let (width, height) = (self.board.width(), self.board.height());
        let zoom = (PIXELS / width.max(height)).max(1).unsigned_abs();
        let mut file = BufWriter::new(File::create(path)?);
        let mut encoder =
            png::Encoder::new(&mut file, width.unsigned_abs() * zoom, height.unsigned_abs() * zoom);
        encoder.set_color(png::ColorType::Rgb);
        let mut image = encoder.write_header()?;
        let mut pixels = image.stream_writer()?;

        let mut line = Vec::new();
        for y in 0..height {
            line.clear();
            for x in 0..width {
                let RgbColor(red, green, blue) = self.colour(Square { x, y });
                line.extend(iter::repeat_n([red, green, blue], zoom as usize).flatten());
            }
            (0..zoom).try_for_each(|_| pixels.write_all(&line))?;
        }
        pixels.finish()?;
        image.finish()?;
        file.flush()
    }
}
