//! How much memory an answer takes, from its search until it has been sent.

use knight_server_runtime::{Call, Priority, Reservation};
use tonic::Status;

// The most bytes that each takes in an encoded message.
const MOVES_BYTES: usize = 4;
const BATCH_ERROR_BYTES: usize = 12;
const ROUTE_SQUARE_BYTES: usize = 14;
const MAP_SQUARE_BYTES: usize = 5;

/// The futures and the job that a request becomes.
pub const REQUEST_OVERHEAD: usize = 512;

/// A queued case of a batch: the validated case, its index, and the slots for its result.
pub const QUEUED_CASE_BYTES: usize = 64;

/// A case of a batch during the look-ups: its count, and its index in case it is not a look-up.
pub const LOOK_UP_CASE_BYTES: usize = 8;

/// The size of an answer.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The answer in memory.
    answer_bytes: usize,
    /// The longest response that it is sent in, encoded.
    message_bytes: usize,
}

impl Cost {
    /// A single case's answer, with a route of this many squares.
    pub fn single(route_squares: usize) -> Self {
        let message_bytes = route_squares * ROUTE_SQUARE_BYTES;
        Self { answer_bytes: REQUEST_OVERHEAD + message_bytes, message_bytes }
    }

    pub fn batch(cases: usize, bad_cases: usize) -> Self {
        let message_bytes = cases * MOVES_BYTES + bad_cases * BATCH_ERROR_BYTES;
        Self { answer_bytes: REQUEST_OVERHEAD + message_bytes, message_bytes }
    }

    pub fn map(squares: usize, squares_per_response: usize) -> Self {
        let message_bytes = squares_per_response * MAP_SQUARE_BYTES;
        let distances = squares.saturating_mul(size_of::<i32>());
        Self {
            answer_bytes: distances.saturating_add(REQUEST_OVERHEAD + message_bytes),
            message_bytes,
        }
    }

    /// What the call must reserve for the answer, and for the buffers to send it from.
    pub fn bytes(self, call: &Call) -> usize {
        self.answer_bytes.saturating_add(call.send_buffer_shortfall(self.message_bytes))
    }

    /// Reserves the memory if it is free below the soft limit.
    pub fn try_reserve(self, call: &Call) -> Option<Reservation> {
        let mut reservation = Reservation::empty(call.account());
        reservation.try_resize(self.bytes(call), Priority::BestEffort).then_some(reservation)
    }

    pub async fn reserve(self, call: &Call) -> Result<Reservation, Status> {
        call.reserve(self.bytes(call)).await
    }
}

/// Prepares a response to be sent. The send buffers outlive the answer, so their memory moves from
/// the answer's reservation to the call.
pub fn for_sending<T: prost::Message>(
    response: T,
    reservation: &mut Reservation,
    call: &Call,
) -> T {
    call.grow_send_buffers(response.encoded_len(), reservation);
    response
}
