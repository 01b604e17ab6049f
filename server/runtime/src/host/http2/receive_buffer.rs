//! Buffers what a caller has sent on one stream and the server has not yet read.
//!
//! h2 keeps some 250 bytes for each unread frame, however small the frame is. Here the frames are
//! concatenated as they arrive, so that a stream holds what flow control allows and no more.

use std::{
    collections::VecDeque,
    mem,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Instant,
};

use bytes::{Bytes, BytesMut};
use h2::{FlowControl, RecvStream};
use http_body::Frame;
use parking_lot::Mutex;
use tonic::Status;

use super::window::{ReadSample, WindowTuner};
use crate::limits::{Account, Priority, Reservation};

/// Chunks are small because the reader copies what it takes, and so holds each chunk twice.
const MAX_CHUNK_BYTES: usize = 32 * 1024;

/// The reading half of the buffer, which is the request's body.
pub struct ReceiveBuffer {
    shared: Arc<Mutex<Shared>>,
    window: Arc<WindowTuner>,
    flow_control: FlowControl,
    sample: ReadSample,
}

/// The writing half. Dropping it closes the buffer, which is how a reader in another task learns of
/// a cancel or a disconnect.
struct Writer(Arc<Mutex<Shared>>);

struct Shared {
    /// All but the last are full, and each is freed as it is read.
    chunks: VecDeque<BytesMut>,
    length: usize,
    /// A stream's initial window needs no reservation.
    exempt_bytes: usize,
    reservation: Reservation,
    /// Set once the buffer takes no more data.
    end: Option<Result<(), Status>>,
    reader: Option<Waker>,
}

impl ReceiveBuffer {
    /// Returns a buffer that starts with `received`, and the future that fills it until the request
    /// ends. Data that arrives after the buffer has been dropped is discarded.
    pub fn new(
        received: &[u8],
        mut frames: RecvStream,
        window: Arc<WindowTuner>,
        account: &Arc<Account>,
    ) -> (Self, impl Future<Output = ()> + use<>) {
        window.record_stream_opened();
        let mut shared = Shared {
            chunks: VecDeque::new(),
            length: 0,
            exempt_bytes: window.initial_size,
            reservation: Reservation::empty(account),
            end: None,
            reader: None,
        };
        shared.push(received);
        let shared = Arc::new(Mutex::new(shared));
        let flow_control = frames.flow_control().clone();
        let writer = Writer(Arc::clone(&shared));
        let out_of_memory = account.budget().exhausted();
        let fill = async move {
            while let Some(frame) = frames.data().await {
                let Ok(frame) = frame else { return };
                let mut shared = writer.0.lock();
                if shared.end.is_none() && shared.resize_reservation(frame.len()) {
                    shared.push(&frame);
                } else {
                    shared.close(|| Err(Status::from_error(out_of_memory.into())));
                    _ = frames.flow_control().release_capacity(frame.len());
                }
            }
            writer.0.lock().close(|| Ok(()));
        };
        (Self { shared, window, flow_control, sample: ReadSample::default() }, fill)
    }
}

impl Shared {
    /// Makes the reservation cover the buffered bytes and `additional` more, if memory allows.
    fn resize_reservation(&mut self, additional: usize) -> bool {
        // A chunk that has grown a little at a time may have twice the capacity that it uses.
        let bytes = 2 * (self.length + additional).saturating_sub(self.exempt_bytes);
        self.reservation.try_resize(bytes, Priority::Elevated)
    }

    fn push(&mut self, mut bytes: &[u8]) {
        self.length += bytes.len();
        while !bytes.is_empty() {
            if self.chunks.back().is_none_or(|last| last.len() == MAX_CHUNK_BYTES) {
                self.chunks.push_back(BytesMut::new());
            }
            let Some(last) = self.chunks.back_mut() else { return };
            let (fitting, rest) = bytes.split_at(bytes.len().min(MAX_CHUNK_BYTES - last.len()));
            last.extend_from_slice(fitting);
            bytes = rest;
        }
        self.wake_reader();
    }

    fn close(&mut self, end: impl FnOnce() -> Result<(), Status>) {
        self.end.get_or_insert_with(end);
        self.wake_reader();
    }

    fn wake_reader(&mut self) {
        if let Some(reader) = self.reader.take() {
            reader.wake();
        }
    }
}

impl http_body::Body for ReceiveBuffer {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { shared, window, flow_control, sample } = self.get_mut();
        let mut shared = shared.lock();
        let Some(chunk) = shared.chunks.pop_front() else {
            shared.reader = Some(cx.waker().clone());
            return shared.end.clone().map_or(Poll::Pending, |end| Poll::Ready(end.err().map(Err)));
        };
        shared.length -= chunk.len();
        shared.resize_reservation(0);
        drop(shared);
        window.record_read(sample, chunk.len(), Instant::now());
        // The caller may send more only now that the chunk has been read, which is the backpressure
        // on requests. Releasing capacity fails only on a stream that has been closed.
        _ = flow_control.release_capacity(chunk.len());
        Poll::Ready(Some(Ok(Frame::data(chunk.freeze()))))
    }
}

impl Drop for ReceiveBuffer {
    fn drop(&mut self) {
        self.window.record_stream_closed();
        let mut shared = self.shared.lock();
        shared.chunks = VecDeque::new();
        shared.end = Some(Ok(()));
        shared.reservation.shrink_to(0);
        _ = self.flow_control.release_capacity(mem::take(&mut shared.length));
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.lock().close(|| Err(Status::aborted("the caller has gone")));
    }
}
