//! The life of a call, whatever its method and whichever host serves it.
//!
//! Start at [`CallHandler::serve`] in [`lifecycle`], which runs a call from its admission to its
//! status. It gives the service a [`request_body`] of whole messages, and passes the service's
//! responses to a [`response_sender`]. All three share the call's [`state`], a [`Call`].

mod lifecycle;
mod log;
mod method;
mod peer;
mod rejection;
mod request_body;
mod response_sender;
mod state;

pub use self::{
    lifecycle::{CallHandler, CallOrigin, ResponseFuture, Routes},
    peer::Peer,
    rejection::Rejection,
    response_sender::Responder,
    state::Call,
};
