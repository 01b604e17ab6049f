//! Pictures of routes and of distances.
//!
//! [`route`] and [`heat_map()`] draw text for a terminal, and [`svg`] draws the same two pictures as
//! figures. A [`HeatMap`] can also be saved as PNG.

mod heat_map;
mod raster;
mod region;
pub mod svg;
mod terminal;

pub use self::{
    heat_map::HeatMap,
    terminal::{Screen, heat_map, route},
};
