//! What a caller has sent on one stream and the server has not yet read.
//!
//! h2 keeps some 250 bytes for each unread frame, however small it is. Here the frames are run
//! together as they arrive, so that a stream holds what flow control allows and no more.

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

use super::window::{Round, StreamWindow};
use crate::budget::{Account, Claim, Reservation};

/// The reader copies what it takes, so it gets little at a time.
const MAX_PIECE: usize = 32 * 1024;

/// A request's body.
pub struct Inbox {
    unread: Arc<Mutex<Unread>>,
    window: Arc<StreamWindow>,
    flow: FlowControl,
    round: Round,
}

struct Unread {
    /// All but the last are full, and each is freed as it is read.
    pieces: VecDeque<BytesMut>,
    bytes: usize,
    /// What needs no reservation: the first window.
    free_bytes: usize,
    room: Reservation,
    /// Set once no more is taken in.
    end: Option<Result<(), Status>>,
    reader: Option<Waker>,
}

/// A cancel or a disconnect must reach a reader in a task of its own, so dropping this tells it.
struct Filler(Arc<Mutex<Unread>>);

impl Inbox {
    /// An inbox that starts with `arrived`, and the future that fills it until the request ends.
    /// What comes when the inbox has been dropped is thrown away.
    pub fn open(
        arrived: &[u8],
        mut frames: RecvStream,
        window: Arc<StreamWindow>,
        account: &Arc<Account>,
    ) -> (Self, impl Future<Output = ()> + use<>) {
        window.note_stream_opened();
        let mut unread = Unread {
            pieces: VecDeque::new(),
            bytes: 0,
            free_bytes: window.first,
            room: Reservation::empty(account),
            end: None,
            reader: None,
        };
        unread.push(arrived);
        let (unread, flow) = (Arc::new(Mutex::new(unread)), frames.flow_control().clone());
        let (filler, shortage) = (Filler(Arc::clone(&unread)), account.budget().in_use());
        let fill = async move {
            while let Some(frame) = frames.data().await {
                let Ok(frame) = frame else { return };
                let mut unread = filler.0.lock();
                if unread.end.is_none() && unread.pay_for(frame.len()) {
                    unread.push(&frame);
                } else {
                    unread.close(|| Err(Status::from_error(shortage.into())));
                    _ = frames.flow_control().release_capacity(frame.len());
                }
            }
            filler.0.lock().close(|| Ok(()));
        };
        (Self { unread, window, flow, round: Round::default() }, fill)
    }
}

impl Unread {
    /// A piece that has grown a little at a time may have twice the room that it uses.
    fn pay_for(&mut self, more: usize) -> bool {
        let cost = 2 * (self.bytes + more).saturating_sub(self.free_bytes);
        self.room.try_resize(cost, Claim::UnreadBytes)
    }

    fn push(&mut self, mut bytes: &[u8]) {
        self.bytes += bytes.len();
        while !bytes.is_empty() {
            if self.pieces.back().is_none_or(|last| last.len() == MAX_PIECE) {
                self.pieces.push_back(BytesMut::new());
            }
            let Some(last) = self.pieces.back_mut() else { return };
            let (fitting, rest) = bytes.split_at(bytes.len().min(MAX_PIECE - last.len()));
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

impl http_body::Body for Inbox {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let Self { unread, window, flow, round } = self.get_mut();
        let mut unread = unread.lock();
        let Some(piece) = unread.pieces.pop_front() else {
            unread.reader = Some(cx.waker().clone());
            return unread.end.clone().map_or(Poll::Pending, |end| Poll::Ready(end.err().map(Err)));
        };
        unread.bytes -= piece.len();
        unread.pay_for(0);
        drop(unread);
        window.note_read(round, piece.len(), Instant::now());
        // Only now may the caller send that much more. This fails only on a stream that is over.
        _ = flow.release_capacity(piece.len());
        Poll::Ready(Some(Ok(Frame::data(piece.freeze()))))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.window.note_stream_closed();
        let mut unread = self.unread.lock();
        (unread.pieces, unread.end) = (VecDeque::new(), Some(Ok(())));
        unread.room.shrink_to(0);
        _ = self.flow.release_capacity(mem::take(&mut unread.bytes));
    }
}

impl Drop for Filler {
    fn drop(&mut self) {
        self.0.lock().close(|| Err(Status::aborted("the caller has gone")));
    }
}
