//! Keeps a caller's keepalive from timing out during a slow upload.
//!
//! The caller's ping is queued behind its own data, and h2 sends nothing until a third of the window
//! has arrived, which can take minutes. h2 has no way to send a frame that needs no reply, so this
//! wrapper writes one to the socket between h2's own frames.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// A `WINDOW_UPDATE` of one byte for the connection.
const HEARTBEAT: &[u8] = &[0, 0, 4, 8, 0, 0, 0, 0, 0, 0, 0, 0, 1];

/// Each heartbeat widens the connection window by a byte without h2's knowledge, so that window must
/// start this far below its maximum.
pub const MAX_HEARTBEATS: u32 = 1 << 24;

const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);

/// Fewer bytes than this may be only the peer's acknowledgements, and no upload.
const MIN_UPLOAD_BYTES: usize = 256;

pub struct Heartbeat<T> {
    io: T,
    /// When the first bytes arrived after our last write, and how many have arrived since.
    unanswered: Option<(Instant, usize)>,
    /// True from a flush to the next write, since h2 flushes only whole frames.
    is_between_frames: bool,
    /// What is left to write of a heartbeat.
    unwritten: &'static [u8],
    sent: u32,
}

impl<T: AsyncWrite + Unpin> Heartbeat<T> {
    pub fn new(io: T) -> Self {
        Self { io, unanswered: None, is_between_frames: false, unwritten: &[], sent: 0 }
    }

    fn poll_write_heartbeat(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.unwritten.is_empty() {
            match ready!(Pin::new(&mut self.io).poll_write(cx, self.unwritten))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.unwritten = &self.unwritten[written..],
            }
        }
        Poll::Ready(Ok(()))
    }

    fn before_write(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.unanswered = None;
        self.is_between_frames = false;
        self.poll_write_heartbeat(cx)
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
        let is_due = *bytes >= MIN_UPLOAD_BYTES && since.elapsed() >= HEARTBEAT_INTERVAL;
        if is_due
            && self.is_between_frames
            && self.unwritten.is_empty()
            && self.sent < MAX_HEARTBEATS
        {
            // h2 flushes after every read, and that flush sends the heartbeat.
            self.unwritten = HEARTBEAT;
            self.unanswered = None;
            self.sent += 1;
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
        ready!(self.poll_write_heartbeat(cx))?;
        self.is_between_frames = true;
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.before_write(cx))?;
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}
