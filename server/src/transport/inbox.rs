//! What a caller has sent on one stream and the server has not yet read.
//!
//! h2 keeps some 250 bytes for each unread frame, however small it is. Here the frames are run
//! together as they arrive, so that a stream holds what flow control allows and no more.

use std::{
    sync::Arc,
    task::{Context, Poll, Waker},
};

use bytes::{Bytes, BytesMut};
use futures_util::{
    FutureExt,
    future::{self, AbortHandle},
};
use h2::{FlowControl, RecvStream};
use parking_lot::Mutex;

/// The reader copies what it takes, so it gets little at a time.
const MAX_PIECE: usize = 32 * 1024;

pub struct Inbox {
    unread: Arc<Mutex<Unread>>,
    flow: FlowControl,
    filling: AbortHandle,
}

#[derive(Default)]
struct Unread {
    bytes: BytesMut,
    has_ended: bool,
    reader: Option<Waker>,
}

impl Inbox {
    /// An inbox, and the future that fills it until the request ends or the inbox is dropped.
    pub(super) fn open(mut frames: RecvStream) -> (Self, impl Future<Output = ()>) {
        let (unread, flow) = (Arc::<Mutex<Unread>>::default(), frames.flow_control().clone());
        let shared = Arc::clone(&unread);
        let (fill, filling) = future::abortable(async move {
            // An error needs no passing on: it ends the whole call, through the sending side.
            while let Ok(frame) = frames.data().await.transpose() {
                let mut unread = shared.lock();
                unread.has_ended = frame.is_none();
                unread.bytes.extend_from_slice(&frame.unwrap_or_default());
                if let Some(reader) = unread.reader.take() {
                    reader.wake();
                }
                if unread.has_ended {
                    break;
                }
            }
        });
        (Self { unread, flow, filling }, fill.map(drop))
    }

    /// The next bytes, or `None` at the end of the request.
    pub fn poll_piece(&mut self, cx: &Context<'_>) -> Poll<Option<Bytes>> {
        let mut unread = self.unread.lock();
        let piece = match unread.bytes.len() {
            0 if unread.has_ended => return Poll::Ready(None),
            0 => {
                unread.reader = Some(cx.waker().clone());
                return Poll::Pending;
            }
            length => unread.bytes.split_to(length.min(MAX_PIECE)).freeze(),
        };
        drop(unread);
        // Only now may the caller send that much more. This fails only on a stream that is over.
        _ = self.flow.release_capacity(piece.len());
        Poll::Ready(Some(piece))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.filling.abort();
    }
}
