//! The memory of a call's answers: how much each takes, and when it may be reserved.

use std::{
    future,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::Poll,
};

use knight_server_runtime::{Call, Priority, Reservation};
use knight_solver::pooled::Batch;
use tonic::Status;

use crate::boards::SharedSolver;

// The most bytes that each takes in an encoded message.
const MOVES_BYTES: usize = 4;
const BATCH_ERROR_BYTES: usize = 12;
const ROUTE_SQUARE_BYTES: usize = 14;
const MAP_SQUARE_BYTES: usize = 5;

/// The future and the job that a request becomes.
const REQUEST_OVERHEAD: usize = 1024;

/// A case of a batch during the look-ups: its count, and its error or its place among the searches.
const LOOK_UP_CASE_BYTES: usize = 12;

/// A queued case of a batch: what the solver keeps, and the job's slot for its part.
const QUEUED_CASE_BYTES: usize = Batch::BYTES_PER_CASE + 4;

/// The memory that some stage of a request takes.
#[derive(Clone, Copy)]
pub struct Cost {
    held_bytes: usize,
    /// The longest response that will be sent, encoded. The call's send buffers must fit it.
    message_bytes: usize,
}

impl Cost {
    pub const NOTHING: Self = Self { held_bytes: 0, message_bytes: 0 };

    /// A single case's answer, with a route of this many squares.
    pub fn single(route_squares: usize) -> Self {
        Self::of_answer(route_squares * ROUTE_SQUARE_BYTES, 0)
    }

    pub fn look_ups(cases: usize) -> Self {
        Self { held_bytes: cases * LOOK_UP_CASE_BYTES, message_bytes: 0 }
    }

    /// A batch's answer, with `searches` of its cases queued for the pool.
    pub fn batch(cases: usize, bad_cases: usize, searches: usize) -> Self {
        let message_bytes = cases * MOVES_BYTES + bad_cases * BATCH_ERROR_BYTES;
        Self::of_answer(message_bytes, Self::queued_bytes(searches))
    }

    pub fn queued_bytes(searches: usize) -> usize {
        searches * QUEUED_CASE_BYTES
    }

    pub fn map(squares: usize, squares_per_response: usize) -> Self {
        Self::of_answer(squares_per_response * MAP_SQUARE_BYTES, Self::map_bytes(squares))
    }

    pub fn map_bytes(squares: usize) -> usize {
        squares.saturating_mul(size_of::<i32>())
    }

    fn of_answer(message_bytes: usize, other_bytes: usize) -> Self {
        let held_bytes = other_bytes.saturating_add(REQUEST_OVERHEAD + message_bytes);
        Self { held_bytes, message_bytes }
    }

    fn bytes(self, call: &Call) -> usize {
        self.held_bytes.saturating_add(call.send_buffer_shortfall(self.message_bytes))
    }

    /// Reserves the memory if it is free below the soft limit. Any thread may call this.
    pub fn try_reserve(self, call: &Call) -> Option<Reservation> {
        try_reserve(call, self.bytes(call))
    }
}

/// Reserves memory for the requests of one call.
///
/// A request that a stream has read ahead takes no memory past the soft limit for its search or its
/// answer. It waits until its response is the next to be sent, when the memory of the earlier ones is
/// free again. The request itself and its board cannot wait, since they have arrived already.
pub struct CallMemory {
    pub call: Arc<Call>,
    is_reading_ahead: AtomicBool,
    is_waiting_for_turn: AtomicBool,
}

impl CallMemory {
    pub fn new(call: Arc<Call>) -> Self {
        Self { call, is_reading_ahead: false.into(), is_waiting_for_turn: false.into() }
    }

    /// Reserves a cost, and pays for `solver` if the cache does not. An error is the
    /// status that the call must end with.
    pub async fn reserve(
        &self,
        cost: Cost,
        solver: Option<&SharedSolver>,
    ) -> Result<Reservation, Status> {
        let bytes =
            || cost.bytes(&self.call).saturating_add(solver.map_or(0, SharedSolver::unpaid_bytes));
        let mut reservation = if let Some(reservation) = try_reserve(&self.call, bytes()) {
            reservation
        } else {
            self.wait_for_turn().await;
            let shared_bytes = solver.map_or(0, SharedSolver::cached_bytes);
            // This is boxed, or its state would enlarge the future of every request.
            Box::pin(self.call.reserve(bytes(), shared_bytes)).await?
        };
        if let Some(solver) = solver {
            solver.pay(&mut reservation);
        }
        Ok(reservation)
    }

    /// Moves the memory for a response's send buffers from its reservation to the call, since the
    /// buffers outlive the response.
    pub fn pay_for_send_buffers(
        &self,
        response: &impl prost::Message,
        reservation: &mut Reservation,
    ) {
        self.call.grow_send_buffers(response.encoded_len(), reservation);
    }

    /// Runs `poll` on a request that has earlier responses before it. Returns its result, and whether
    /// the request is waiting for its turn. Nothing wakes such a request: the stream must poll it
    /// again once it is the oldest.
    pub fn read_ahead<T>(&self, poll: impl FnOnce() -> T) -> (T, bool) {
        self.is_reading_ahead.store(true, Relaxed);
        let result = poll();
        self.is_reading_ahead.store(false, Relaxed);
        (result, self.is_waiting_for_turn.swap(false, Relaxed))
    }

    fn wait_for_turn(&self) -> impl Future<Output = ()> {
        future::poll_fn(|_| {
            let must_wait = self.is_reading_ahead.load(Relaxed);
            self.is_waiting_for_turn.store(must_wait, Relaxed);
            if must_wait { Poll::Pending } else { Poll::Ready(()) }
        })
    }
}

fn try_reserve(call: &Call, bytes: usize) -> Option<Reservation> {
    let mut reservation = Reservation::empty(call.account());
    reservation.try_resize(bytes, Priority::BestEffort).then_some(reservation)
}
