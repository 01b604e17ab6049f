//! Lets a job reserve memory from a worker, at the moment when it needs it.
//!
//! A queued job holds only its request. Its bitboard is reserved when its search starts, and its
//! route when that has been found and its length is known.

use std::{sync::Arc, task::Waker};

use knight_server_runtime::{Call, Priority, Reservation};
use knight_solver::internal::{Interrupted, Task};
use parking_lot::Mutex;
use tonic::Status;

pub struct JobMemory {
    call: Arc<Call>,
    state: Mutex<State>,
}

enum State {
    /// Earlier responses of the stream are still pending, so the job is only reading ahead. The
    /// waker is there if the job has been parked for lack of memory.
    ReadingAhead(Option<Waker>),
    /// The job's response is the next to be sent.
    Awaited,
    Rejected(Status),
}

impl JobMemory {
    pub fn new(call: &Arc<Call>) -> Arc<Self> {
        Arc::new(Self { call: Arc::clone(call), state: State::ReadingAhead(None).into() })
    }

    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Reserves memory without blocking the worker.
    ///
    /// A job that is reading ahead takes nothing past the soft limit. It is parked until its response
    /// is awaited, when the memory of the responses before it has been released. A job that is
    /// awaited and cannot have the memory is cancelled, and leaves its [`Self::rejection`].
    pub fn reserve(&self, bytes: usize, task: &dyn Task) -> Result<Reservation, Interrupted> {
        let mut reservation = Reservation::empty(self.call.account());
        if reservation.try_resize(bytes, Priority::BestEffort) {
            return Ok(reservation);
        }
        let state = &mut *self.state.lock();
        match state {
            State::ReadingAhead(waker) => {
                *waker = Some(task.waker());
                Err(Interrupted::Parked)
            }
            State::Awaited => self.call.reserve_for_next_response(bytes).map_err(|status| {
                *state = State::Rejected(status);
                Interrupted::Cancelled
            }),
            State::Rejected(_) => Err(Interrupted::Cancelled),
        }
    }

    /// Keeps a job parked until its response is awaited. Waking a call runs all its parked jobs, and
    /// one that had no memory for its route would otherwise search for it again each time.
    pub fn check_not_parked(&self) -> Result<(), Interrupted> {
        let is_parked = matches!(*self.state.lock(), State::ReadingAhead(Some(_)));
        if is_parked { Err(Interrupted::Parked) } else { Ok(()) }
    }

    /// Says that the job's response is now the next to be sent.
    pub fn mark_awaited(&self) {
        let previous = std::mem::replace(&mut *self.state.lock(), State::Awaited);
        if let State::ReadingAhead(Some(waker)) = previous {
            waker.wake();
        }
    }

    /// The status for the call to end with, if the job was cancelled for lack of memory.
    pub fn rejection(&self) -> Option<Status> {
        let State::Rejected(status) = &*self.state.lock() else { return None };
        Some(status.clone())
    }
}
