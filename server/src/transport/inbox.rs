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
use tonic::Status;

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
    end: Option<End>,
    reader: Option<Waker>,
}

#[derive(Clone, Copy)]
enum End {
    Whole,
    Cut,
}

impl Inbox {
    /// An inbox, and the future that fills it until the request ends or the inbox is dropped.
    pub(super) fn open(mut frames: RecvStream) -> (Self, impl Future<Output = ()>) {
        let (unread, flow) = (Arc::<Mutex<Unread>>::default(), frames.flow_control().clone());
        let filler = Filler(Arc::clone(&unread));
        let (fill, filling) = future::abortable(async move {
            while let Some(frame) = frames.data().await {
                let Ok(frame) = frame else { return };
                filler.update(|unread| unread.bytes.extend_from_slice(&frame));
            }
            filler.update(|unread| unread.end = Some(End::Whole));
        });
        (Self { unread, flow, filling }, fill.map(drop))
    }

    /// The next bytes, or `None` at the end of the request.
    pub fn poll_piece(&mut self, cx: &Context<'_>) -> Poll<Result<Option<Bytes>, Status>> {
        let mut unread = self.unread.lock();
        let piece = match (unread.bytes.len(), unread.end) {
            (0, Some(End::Whole)) => return Poll::Ready(Ok(None)),
            (0, Some(End::Cut)) => return Poll::Ready(Err(Status::aborted("the caller has gone"))),
            (0, None) => {
                unread.reader = Some(cx.waker().clone());
                return Poll::Pending;
            }
            (length, _) => unread.bytes.split_to(length.min(MAX_PIECE)).freeze(),
        };
        drop(unread);
        // Only now may the caller send that much more. This fails only on a stream that is over.
        _ = self.flow.release_capacity(piece.len());
        Poll::Ready(Ok(Some(piece)))
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.filling.abort();
    }
}

struct Filler(Arc<Mutex<Unread>>);

impl Filler {
    fn update(&self, change: impl FnOnce(&mut Unread)) {
        let mut unread = self.0.lock();
        change(&mut unread);
        if let Some(reader) = unread.reader.take() {
            reader.wake();
        }
    }
}

/// A cancel or a disconnect must reach a reader in a task of its own, as reflection's is.
impl Drop for Filler {
    fn drop(&mut self) {
        self.update(|unread| _ = unread.end.get_or_insert(End::Cut));
    }
}
