//! Routes and heat maps as text, sized to fit a [`Screen`].

mod grid;
mod heat_map;
mod route;
mod screen;

pub use self::{heat_map::heat_map, route::route, screen::Screen};
