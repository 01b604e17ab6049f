//! One call: what it holds, whom it waits for, and how it ends.

mod log;
mod method;
mod peer;
mod refusal;

use std::{
    future,
    pin::pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use http::{Extensions, HeaderMap};
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{self, Instant},
};
use tonic::Status;

use self::log::LogLine;
pub use self::{
    log::excerpt,
    method::{Method, Methods},
    peer::Peer,
    refusal::{Refusal, Refusals},
};
use crate::budget::{Account, Claim, Place, Reservation, Shortage};

/// A caller that has moved a piece of a message this recently is slow or far away, and not stuck.
const STUCK_AFTER: Duration = Duration::from_secs(1);

pub struct Call {
    pub method: Arc<Method>,
    pub peer: Peer,
    pub account: Arc<Account>,
    /// For the buffers that its responses are sent from, which tonic keeps at their largest.
    pub sending: Mutex<Reservation>,
    place: Mutex<Option<Place>>,
    began: Instant,
    timeout: Option<Duration>,
    owes_answers: AtomicBool,
    has_answered: Notify,
    refusals: Arc<Refusals>,
    /// Why it takes no more requests. It ends with that once it owes no answers.
    refusal: OnceLock<Refusal>,
    ending: OnceLock<Status>,
    log: LogLine,
}

impl Call {
    pub fn begin(
        method: &Arc<Method>,
        peer: Peer,
        account: Arc<Account>,
        headers: &HeaderMap,
        timeout: Option<Duration>,
        refusals: &Arc<Refusals>,
    ) -> Arc<Self> {
        method.series.started.inc();
        Arc::new(Self {
            method: Arc::clone(method),
            peer,
            sending: Reservation::empty(&account).into(),
            account,
            place: Mutex::default(),
            began: Instant::now(),
            timeout,
            owes_answers: AtomicBool::new(false),
            has_answered: Notify::new(),
            refusals: Arc::clone(refusals),
            refusal: OnceLock::new(),
            ending: OnceLock::new(),
            log: LogLine::new(headers),
        })
    }

    /// The call that a handler has been given.
    pub fn of(extensions: &Extensions) -> Result<Arc<Self>, Status> {
        extensions.get().cloned().ok_or_else(|| Status::internal("the call was not admitted"))
    }

    /// Ends it, unless it has ended already, and returns the status that it has ended with. That
    /// stops its searches, and is what the log, the metrics and the caller are told.
    pub fn end(&self, status: impl FnOnce() -> Status) -> &Status {
        self.ending.get_or_init(|| {
            let (status, took) = (status(), self.began.elapsed());
            self.method.series.call_ended(status.code(), took);
            let refusal = self.refusal.get().filter(|refusal| refusal.code() == status.code());
            let is_summed_up = refusal.is_some_and(|&refusal| self.refusals.sum_up(refusal));
            self.log.write(self, &status, took, is_summed_up);
            status
        })
    }

    /// Counts a refusal, and returns the status for the call to end with.
    pub fn refuse(&self, refusal: Refusal) -> Status {
        self.refusals.count(refusal);
        _ = self.refusal.set(refusal);
        Status::new(refusal.code(), refusal.to_string())
    }

    pub async fn deadline_passed(&self) {
        match self.timeout.and_then(|timeout| self.began.checked_add(timeout)) {
            // A timer would not say so until its next tick.
            Some(deadline) if deadline <= Instant::now() => {}
            Some(deadline) => time::sleep_until(deadline).await,
            None => future::pending().await,
        }
    }

    /// Gives up the place that it had.
    pub fn move_to(&self, place: Option<Place>) {
        *self.place.lock() = place;
    }

    /// Waits for the caller to send or take a piece of a message. One that takes too long is
    /// stuck, and may be asked to give way.
    pub async fn waiting_for_caller<T>(&self, piece: impl Future<Output = T>) -> T {
        let mut piece = pin!(piece);
        if let Ok(done) = time::timeout(STUCK_AFTER, &mut piece).await {
            return done;
        }
        let for_place = self.place.lock().as_ref().map(|it| it.count_as_stuck(&self.account));
        let _tickets = (for_place, self.account.count_as_stuck());
        piece.await
    }

    pub fn set_owes_answers(&self, owes: bool) {
        if self.owes_answers.swap(owes, Relaxed) && !owes {
            self.has_answered.notify_one();
        }
    }

    /// Completes once no answer is owed.
    pub async fn answered(&self) {
        while self.owes_answers.load(Relaxed) {
            self.has_answered.notified().await;
        }
    }

    pub async fn reserve(&self, bytes: usize) -> Result<Reservation, Status> {
        let mut room = Reservation::empty(&self.account);
        self.resize(&mut room, bytes).await.map(|()| room)
    }

    /// While answers are owed, more memory is only for reading ahead. If there is none to spare,
    /// the call waits for them to go, and is neither refused nor the cause of an eviction.
    pub async fn resize(&self, room: &mut Reservation, bytes: usize) -> Result<(), Status> {
        if room.try_resize(bytes, Claim::Luxury) {
            return Ok(());
        }
        // Boxed, since every request's future would otherwise carry the room for these waits.
        Box::pin(async {
            self.answered().await;
            room.resize(bytes).await.map_err(|shortage| self.refuse(Refusal::Memory(shortage)))
        })
        .await
    }

    /// For what has just been decoded, in place of the bytes that it came from.
    pub fn reserve_at_once(&self, bytes: usize) -> Result<Reservation, Status> {
        let mut room = Reservation::empty(&self.account);
        let shortage: Shortage = match room.resize_at_once(bytes) {
            Ok(()) => return Ok(room),
            // It may fit when it is sent again, without the owed answers beside it.
            Err(_) if self.owes_answers.load(Relaxed) => self.account.budget().in_use(),
            Err(shortage) => shortage,
        };
        Err(self.refuse(Refusal::Memory(shortage)))
    }

    pub fn has_ended(&self) -> bool {
        self.ending.get().is_some()
    }
}
