//! Limits how much h2 reads from the socket in one poll.
//!
//! h2 reads for as long as the socket has data, and queues every frame. Pausing it lets the
//! connection move those frames into receive buffers before any more are read.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf, Take};

const BYTES_PER_POLL: usize = 32 * 1024;

/// A reader that yields when its [`ReadBudget`] is spent.
pub struct BudgetedReader<R> {
    reader: Take<R>,
    budget: Arc<ReadBudget>,
}

/// The connection's handle on its reader, which h2 owns.
#[derive(Default)]
pub struct ReadBudget {
    remaining: AtomicUsize,
    total_read: AtomicUsize,
}

impl ReadBudget {
    pub fn refill(&self) {
        self.remaining.store(BYTES_PER_POLL, Relaxed);
    }

    pub fn total_read(&self) -> usize {
        self.total_read.load(Relaxed)
    }
}

impl<R: AsyncRead> BudgetedReader<R> {
    pub fn new(reader: R, budget: Arc<ReadBudget>) -> Self {
        budget.refill();
        Self { reader: reader.take(0), budget }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for BudgetedReader<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let remaining = self.budget.remaining.load(Relaxed);
        if remaining == 0 {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        let filled_before = buffer.filled().len();
        self.reader.set_limit(remaining as u64);
        ready!(Pin::new(&mut self.reader).poll_read(cx, buffer))?;
        let read = buffer.filled().len() - filled_before;
        self.budget.remaining.store(remaining - read, Relaxed);
        self.budget.total_read.fetch_add(read, Relaxed);
        Poll::Ready(Ok(()))
    }
}
