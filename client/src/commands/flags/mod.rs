//! The flags that several commands share.

mod board;
mod columns;
mod connection;
mod squares;

pub use self::{
    board::BoardFlags,
    columns::ColumnsFlag,
    connection::ConnectionFlags,
    squares::{EndpointFlags, square_arguments},
};
#[cfg(unix)]
pub use self::{board::USUAL_SIDE, connection::positive_duration};
