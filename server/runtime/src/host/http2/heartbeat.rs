//! Lets a caller whose upload is slow hear that the server is alive.
//!
//! Its own ping waits behind its data, and h2 says nothing until a third of a window has come, which
//! can take minutes. h2 offers no frame that needs no reply, so one is written between its frames.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A `WINDOW_UPDATE` of one byte for the connection.
const BEAT: &[u8] = &[0, 0, 4, 8, 0, 0, 0, 0, 0, 0, 0, 0, 1];

/// h2 does not know of these bytes, so the connection's window must leave room for them.
pub const MAX_BEATS: u32 = 1 << 24;

const BEAT_AFTER: Duration = Duration::from_millis(500);

/// Less than this may be just the replies to our own frames.
const UPLOAD_BYTES: usize = 256;

pub struct Heartbeat<T> {
    io: T,
    /// When the oldest bytes came that we have said nothing to, and how many have come since.
    unanswered: Option<(Instant, usize)>,
    /// h2 flushes only whole frames.
    is_between_frames: bool,
    /// What is left to write of a beat.
    unwritten: &'static [u8],
    beats: u32,
}

impl<T: AsyncWrite + Unpin> Heartbeat<T> {
    pub fn new(io: T) -> Self {
        Self { io, unanswered: None, is_between_frames: false, unwritten: &[], beats: 0 }
    }

    fn poll_beat(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.unwritten.is_empty() {
            match ready!(Pin::new(&mut self.io).poll_write(cx, self.unwritten))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.unwritten = &self.unwritten[written..],
            }
        }
        Poll::Ready(Ok(()))
    }

    fn before_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        (self.unanswered, self.is_between_frames) = (None, false);
        self.poll_beat(cx)
    }
}

impl<T: AsyncRead + AsyncWrite + Unpin> AsyncRead for Heartbeat<T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.io).poll_read(cx, buffer))?;
        let (since, bytes) = self.unanswered.get_or_insert_with(|| (Instant::now(), 0));
        *bytes = bytes.saturating_add(buffer.filled().len() - before);
        let is_due = *bytes >= UPLOAD_BYTES && since.elapsed() >= BEAT_AFTER;
        if is_due && self.is_between_frames && self.unwritten.is_empty() && self.beats < MAX_BEATS {
            // h2 flushes after every read, which sends it.
            (self.unanswered, self.unwritten, self.beats) = (None, BEAT, self.beats + 1);
        }
        Poll::Ready(Ok(()))
    }
}

impl<T: AsyncWrite + Unpin> AsyncWrite for Heartbeat<T> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        ready!(self.before_write(cx))?;
        Pin::new(&mut self.io).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        ready!(self.before_write(cx))?;
        Pin::new(&mut self.io).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_beat(cx))?;
        self.is_between_frames = true;
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.before_write(cx))?;
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
