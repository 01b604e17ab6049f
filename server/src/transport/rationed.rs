//! A reader that stops after each ration, so that what it has read is dealt with before any more.

use std::{
    io,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
};

use tokio::io::{AsyncRead, AsyncReadExt, ReadBuf, Take};

pub const RATION: usize = 32 * 1024;

pub struct Rationed<R> {
    reader: Take<R>,
    is_renewed: Arc<AtomicBool>,
}

/// Lets a [`Rationed`] reader have its next ration.
pub struct Renewal(Arc<AtomicBool>);

impl<R: AsyncRead> Rationed<R> {
    pub fn new(reader: R) -> (Self, Renewal) {
        let is_renewed = Arc::new(AtomicBool::new(true));
        (Self { reader: reader.take(0), is_renewed: Arc::clone(&is_renewed) }, Renewal(is_renewed))
    }
}

impl Renewal {
    pub fn grant(&self) {
        self.0.store(true, Relaxed);
    }
}

impl<R: AsyncRead + Unpin> AsyncRead for Rationed<R> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.is_renewed.swap(false, Relaxed) {
            self.reader.set_limit(RATION as u64);
        }
        if self.reader.limit() == 0 {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        Pin::new(&mut self.reader).poll_read(cx, buffer)
    }
}
