//! A reader that stops reading after each ration, so that what it has read is dealt with first.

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

const RATION: usize = 32 * 1024;

pub struct Rationed<R> {
    reader: Take<R>,
    meter: Arc<Meter>,
}

/// What a [`Rationed`] reader has read, and may read.
#[derive(Default)]
pub struct Meter {
    read: AtomicUsize,
    left: AtomicUsize,
}

impl Meter {
    pub fn renew_ration(&self) {
        self.left.store(RATION, Relaxed);
    }

    pub fn bytes_read(&self) -> usize {
        self.read.load(Relaxed)
    }
}

impl<R: AsyncRead> Rationed<R> {
    pub fn new(reader: R, meter: Arc<Meter>) -> Self {
        meter.renew_ration();
        Self { reader: reader.take(0), meter }
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Rationed<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (left, before) = (self.meter.left.load(Relaxed), buffer.filled().len());
        if left == 0 {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.reader.set_limit(left as u64);
        ready!(Pin::new(&mut self.reader).poll_read(cx, buffer))?;
        let read = buffer.filled().len() - before;
        self.meter.left.store(left - read, Relaxed);
        self.meter.read.fetch_add(read, Relaxed);
        Poll::Ready(Ok(()))
    }
}
