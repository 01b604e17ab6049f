//! Routes and heat maps as SVG figures, ready to go into a report.
//!
//! A `Figure` is a title, a `Plot` of the board with its axes, and a legend. `route` and
//! `heat_map` each draw on a figure, with the shapes of a `Canvas`.

mod canvas;
mod figure;
mod heat_map;
mod plot;
mod route;

pub use self::{heat_map::heat_map, route::route};
