//! The memory that all calls share for work in flight.
//!
//! A call reserves before it allocates, and is refused rather than kept waiting, so a stalled call
//! never stalls another. It keeps room for its largest messages, as tonic keeps their buffers.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bytesize::ByteSize;
use prometheus_client::metrics::gauge::Gauge;
use tonic::Status;

/// What a call may use for each purpose without asking, so that small calls always get through.
const ALLOWANCE: usize = 32 * 1024;

pub struct Budget {
    total: ByteSize,
    reserved: Gauge,
}

impl Budget {
    pub fn new(total: ByteSize, reserved: Gauge) -> Self {
        Self { total, reserved }
    }

    fn take(&self, bytes: usize) -> bool {
        let within_total = |reserved: i64| {
            let sum = reserved.checked_add(bytes.try_into().ok()?)?;
            (sum.cast_unsigned() <= self.total.as_u64()).then_some(sum)
        };
        self.reserved.inner().fetch_update(Relaxed, Relaxed, within_total).is_ok()
    }

    fn give_back(&self, bytes: usize) {
        self.reserved.dec_by(bytes.try_into().unwrap_or(i64::MAX));
    }
}

/// One call's share of the [`Budget`]. Only that call's task changes it.
pub struct Reservation {
    budget: Arc<Budget>,
    reading: AtomicUsize,
    working: AtomicUsize,
}

impl Reservation {
    pub fn new(budget: Arc<Budget>) -> Self {
        Self { budget, reading: AtomicUsize::new(0), working: AtomicUsize::new(0) }
    }

    /// Makes sure of this much in all for the buffers that requests are read into.
    pub fn cover_reading(&self, bytes: usize) -> Result<(), Status> {
        self.cover(&self.reading, bytes)
    }

    /// Makes sure of this much in all for cases, boards and answers.
    pub fn cover_working(&self, bytes: usize) -> Result<(), Status> {
        self.cover(&self.working, bytes)
    }

    /// Gives back what is reserved for cases, boards and answers beyond this much.
    pub fn trim_working(&self, bytes: usize) {
        let spare = self.working.load(Relaxed).saturating_sub(bytes.saturating_sub(ALLOWANCE));
        if spare > 0 {
            self.working.fetch_sub(spare, Relaxed);
            self.budget.give_back(spare);
        }
    }

    /// Whether a call with this much in flight should take on more. Reading ahead is a luxury,
    /// which stops while half of the budget is still free for other calls' first requests.
    pub fn can_read_ahead(&self, in_flight: usize) -> bool {
        in_flight <= ALLOWANCE
            || self.budget.reserved.get().cast_unsigned() < self.budget.total.as_u64() / 2
    }

    fn cover(&self, part: &AtomicUsize, bytes: usize) -> Result<(), Status> {
        let more = bytes.saturating_sub(ALLOWANCE + part.load(Relaxed));
        if more == 0 {
            return Ok(());
        }
        let (needed, total) =
            (ByteSize(self.held().saturating_add(more) as u64), self.budget.total);
        if needed > total {
            Err(Status::resource_exhausted(format!(
                "the call needs {needed} of memory, and the server allows {total} (--work-budget)"
            )))
        } else if self.budget.take(more) {
            part.fetch_add(more, Relaxed);
            Ok(())
        } else {
            Err(Status::unavailable(format!(
                "the server's {total} for work in flight is in use (--work-budget)"
            )))
        }
    }

    fn held(&self) -> usize {
        self.reading.load(Relaxed) + self.working.load(Relaxed)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.give_back(self.held());
    }
}
