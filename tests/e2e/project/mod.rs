//! The project is as its manual says.

mod docs;
mod layout;
