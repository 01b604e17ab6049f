//! Pictures of boards: as text, and as PNG.

#[path = "terminal/grid.rs"]
mod grid;
#[path = "terminal/heat_map.rs"]
mod heat;
#[path = "raster.rs"]
mod image;
#[path = "terminal/route.rs"]
mod route;
#[path = "terminal/screen.rs"]
mod screen;

pub use self::{heat::HeatMap, route::route, screen::Screen};
