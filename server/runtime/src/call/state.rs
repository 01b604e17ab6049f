//! The state of one call: its resources, and whom it is waiting for.

use std::{
    future,
    pin::pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use http::HeaderMap;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{self, Instant},
};
use tonic::{Code, Request, Status};

use super::{Peer, Rejection, log::CallLog, method::Method, rejection::RejectionReporter};
use crate::limits::{Account, BudgetError, Permit, Priority, Reservation};

/// A call is *stalled* once its caller has gone this long without sending or taking a chunk of a
/// message that is under way. A caller that is only slow or far away manages a chunk in less.
const STALL_TIMEOUT: Duration = Duration::from_secs(1);

/// How many copies of a response there can be on its way to a slow reader: the one being encoded,
/// the one being sent, and the spare capacity of tonic's buffer.
const RESPONSE_COPIES: usize = 3;

/// One RPC, as the runtime and the service's handler share it.
pub struct Call {
    pub(super) method: Arc<Method>,
    pub(super) peer: Peer,
    account: Arc<Account>,
    /// Pays for the buffers that responses are sent from, which tonic never shrinks.
    send_buffers: Mutex<Reservation>,
    permit: Mutex<Option<Permit>>,
    started: Instant,
    timeout: Option<Duration>,
    pending_responses: AtomicUsize,
    responses_done: Notify,
    rejections: Arc<RejectionReporter>,
    /// The reason and the code of the call's first rejection.
    rejection: OnceLock<(&'static str, Code)>,
    log: CallLog,
}

/// What a handler can do.
impl Call {
    /// The call that a request belongs to.
    ///
    /// # Errors
    ///
    /// If the request did not come through the runtime.
    pub fn from_request<T>(request: &Request<T>) -> Result<Arc<Self>, Status> {
        let call = request.extensions().get().cloned();
        call.ok_or_else(|| Status::internal("the call was not admitted"))
    }

    /// A number that is the same for all the calls of one connection.
    pub fn connection_id(&self) -> u64 {
        self.peer.connection_id()
    }

    /// The account that the call's memory is reserved on.
    pub fn account(&self) -> &Arc<Account> {
        &self.account
    }

    /// How much the call's send buffers must grow to send a response of this encoded length.
    pub fn send_buffer_shortfall(&self, message_length: usize) -> usize {
        (message_length * RESPONSE_COPIES).saturating_sub(self.send_buffer_bytes())
    }

    /// Pays for the send buffers to fit a response of this encoded length, with memory taken from
    /// `reservation`. The call keeps that memory until it ends.
    pub fn grow_send_buffers(&self, message_length: usize, reservation: &mut Reservation) {
        let growth = reservation.split(self.send_buffer_shortfall(message_length));
        self.send_buffers.lock().merge(growth);
    }

    /// Says how many requests a stream has taken and not yet answered. While there are any, it does
    /// not count as idle, and a further request is only being read ahead.
    pub fn set_pending_responses(&self, count: usize) {
        let previous = self.pending_responses.swap(count, Relaxed);
        if previous > 0 && count == 0 {
            self.responses_done.notify_one();
        }
    }

    /// Reserves memory for the response that is next to be sent. If the budget is full, this reclaims
    /// the cache, evicts stalled calls, and waits a moment for their memory. `shared_bytes` is the
    /// part of the cache that the call needs too, which decides only whether it could ever fit.
    ///
    /// # Errors
    ///
    /// If the memory cannot be had. The call should end with this status.
    pub async fn reserve(&self, bytes: usize, shared_bytes: usize) -> Result<Reservation, Status> {
        let mut reservation = Reservation::empty(&self.account);
        let result = match self.account.check_could_fit(bytes, shared_bytes) {
            Ok(()) => reservation.resize(bytes).await,
            too_large => too_large,
        };
        let others = self.pending_responses.load(Relaxed).saturating_sub(1);
        result
            .map(|()| reservation)
            .map_err(|error| self.reject_memory(error, bytes.saturating_add(shared_bytes), others))
    }

    /// Reserves memory without waiting, for a new request that has just been decoded.
    ///
    /// # Errors
    ///
    /// If the memory cannot be had. The call should end with this status.
    pub fn reserve_now(&self, bytes: usize) -> Result<Reservation, Status> {
        let mut reservation = Reservation::empty(&self.account);
        let result = reservation.resize_now(bytes);
        let others = self.pending_responses.load(Relaxed);
        result.map(|()| reservation).map_err(|error| self.reject_memory(error, bytes, others))
    }

    fn reject_memory(&self, error: BudgetError, bytes: usize, other_responses: usize) -> Status {
        // The request may fit when it is sent again, without the other responses beside it.
        let may_fit_alone = other_responses > 0 && self.account.could_ever_fit(bytes);
        let error = if may_fit_alone { self.account.budget().exhausted() } else { error };
        self.reject(Rejection::Memory(error))
    }

    /// Counts a rejection by one of the service's own limits, and returns `status` for the call to
    /// end with. `reason` is its label in the metrics.
    pub fn reject_with(&self, reason: &'static str, status: Status) -> Status {
        self.rejections.count(reason);
        _ = self.rejection.set((reason, status.code()));
        status
    }
}

/// What the runtime does.
impl Call {
    pub(super) fn start(
        method: &Arc<Method>,
        peer: Peer,
        account: Arc<Account>,
        headers: &HeaderMap,
        timeout: Option<Duration>,
        rejections: &Arc<RejectionReporter>,
    ) -> Arc<Self> {
        method.metrics.started.inc();
        Arc::new(Self {
            method: Arc::clone(method),
            peer,
            send_buffers: Reservation::empty(&account).into(),
            account,
            permit: Mutex::default(),
            started: Instant::now(),
            timeout,
            pending_responses: AtomicUsize::new(0),
            responses_done: Notify::new(),
            rejections: Arc::clone(rejections),
            rejection: OnceLock::new(),
            log: CallLog::new(headers),
        })
    }

    /// Reports the call's end in the metrics and the log.
    pub(super) fn record_end(&self, status: &Status) {
        let duration = self.started.elapsed();
        self.method.metrics.record_end(status.code(), duration);
        let rejection = self.rejection.get().filter(|(_, code)| *code == status.code());
        let is_aggregated = rejection.is_some_and(|(reason, _)| self.rejections.aggregate(reason));
        self.log.write(self, status, duration, is_aggregated);
    }

    /// Counts a rejection, and returns the status for the call to end with.
    pub(crate) fn reject(&self, rejection: Rejection) -> Status {
        self.reject_with(rejection.reason(), Status::new(rejection.code(), rejection.to_string()))
    }

    pub(super) async fn deadline_passed(&self) {
        match self.timeout.and_then(|timeout| self.started.checked_add(timeout)) {
            // A timer would not fire until its next tick, and a small call could finish before that.
            Some(deadline) if deadline <= Instant::now() => {}
            Some(deadline) => time::sleep_until(deadline).await,
            None => future::pending().await,
        }
    }

    pub(super) fn send_buffer_bytes(&self) -> usize {
        self.send_buffers.lock().bytes()
    }

    /// Releases the permit that the call had, if any.
    pub(super) fn set_permit(&self, permit: Option<Permit>) {
        *self.permit.lock() = permit;
    }

    /// Waits for the caller to send or take a chunk of a message. If that takes too long, the call
    /// is stalled, and can be evicted until the chunk has passed.
    pub(super) async fn wait_for_caller<T>(&self, chunk: impl Future<Output = T>) -> T {
        let mut chunk = pin!(chunk);
        if let Ok(done) = time::timeout(STALL_TIMEOUT, &mut chunk).await {
            return done;
        }
        let _for_permit = self.permit.lock().as_ref().map(|it| it.mark_stalled(&self.account));
        let _for_memory = self.account.mark_stalled();
        chunk.await
    }

    /// Completes once the stream has no pending responses.
    pub(super) async fn all_answered(&self) {
        while self.pending_responses.load(Relaxed) > 0 {
            self.responses_done.notified().await;
        }
    }

    /// Resizes the reservation of a request that is arriving. A stream that is only reading ahead
    /// takes no memory past the soft limit: it waits for its pending responses to go, and so is
    /// neither rejected nor the cause of an eviction.
    pub(super) async fn resize(
        &self,
        reservation: &mut Reservation,
        bytes: usize,
    ) -> Result<(), Status> {
        if reservation.try_resize(bytes, Priority::BestEffort) {
            return Ok(());
        }
        // The slow path is boxed, or its state would enlarge the future of every request.
        Box::pin(async {
            self.all_answered().await;
            reservation.resize(bytes).await.map_err(|error| self.reject(Rejection::Memory(error)))
        })
        .await
    }
}
