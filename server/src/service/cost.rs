//! What an answer takes in memory, from its request until it has been sent.

use std::sync::Arc;

use knight_server_runtime::{Call, Reservation};
use prost::Message;
use tonic::Status;

/// How many times over a response may exist on its way to a slow reader, beside its answer.
const RESPONSE_COPIES: usize = 3;

// In bytes on the wire, at their longest.
const ANSWER: usize = 4;
const ERROR: usize = 12;
const ROUTE_SQUARE: usize = 14;
const MAP_COLUMN: usize = 5;

// In bytes of memory.
const REQUEST: usize = 512;
const SEARCH: usize = 64;
const MAP_SQUARE: usize = 4;
/// For each case of a batch, room for its count and for its index.
pub const FIRST_PASS: usize = 8;

pub struct Cost {
    /// Of one response, at its longest.
    length: usize,
    /// What finding it takes besides.
    work: usize,
}

/// The room for one answer.
pub struct AnswerRoom {
    call: Arc<Call>,
    /// Its searches hold this too, since they may outlast a call that is cancelled.
    pub work: Arc<Reservation>,
    /// What sending it may take beyond the buffers that the call has.
    sending: Reservation,
}

impl Cost {
    pub fn single(route_squares: usize) -> Self {
        Self { length: route_squares * ROUTE_SQUARE, work: 0 }
    }

    /// A search may find that its case is bad.
    pub fn batch(cases: usize, bad_cases: usize, searches: usize) -> Self {
        Self { length: cases * ANSWER + (bad_cases + searches) * ERROR, work: searches * SEARCH }
    }

    /// `columns` is the most that one response has.
    pub fn map(squares: usize, columns: usize) -> Self {
        Self { length: columns * MAP_COLUMN, work: squares.saturating_mul(MAP_SQUARE) }
    }

    pub async fn reserve(self, call: &Arc<Call>) -> Result<AnswerRoom, Status> {
        let sending = more_to_send(&call.send_buffers().lock(), self.length);
        let mut room =
            call.reserve(self.work.saturating_add(REQUEST + self.length + sending)).await?;
        Ok(AnswerRoom { call: Arc::clone(call), sending: room.split(sending), work: room.into() })
    }
}

impl AnswerRoom {
    /// Gives a response to be sent, and leaves the call the room that that takes.
    pub fn deliver<T: Message>(&mut self, response: T) -> T {
        let kept = &mut *self.call.send_buffers().lock();
        kept.merge(self.sending.split(more_to_send(kept, response.encoded_len())));
        response
    }
}

fn more_to_send(kept: &Reservation, length: usize) -> usize {
    (length * RESPONSE_COPIES).saturating_sub(kept.bytes())
}
