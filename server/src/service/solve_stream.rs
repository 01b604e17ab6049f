//! The `Solve` stream: works on several requests at once, and responds in request order.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, Waker, ready},
    time::Duration,
};

use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, future::BoxFuture};
use knight_proto::v1::{SolveRequest, SolveResponse, solve_response};
use tokio::time;
use tonic::{Status, Streaming};

use super::{
    dispatch::Dispatcher,
    request::{Form, RequestValidator, ValidRequest},
};

/// How far a stream reads ahead of its responses. It may always have a request for each worker.
const MAX_PENDING_REQUESTS: usize = 256;
const MAX_PENDING_BYTES: usize = 8 * 1024 * 1024;

/// How long a stream with a full backlog lets finished responses collect, so as to send them together.
/// tokio's timers tick once a millisecond, so the real delay is up to two.
const COALESCING_DELAY: Duration = Duration::from_micros(500);

type PendingResponse = BoxFuture<'static, Result<SolveResponse, Status>>;

/// Requests are read only while this stream is polled. That is the backpressure: a caller that
/// stops reading responses is soon stopped from sending by HTTP/2 flow control.
pub struct SolveStream {
    /// `None` once the requests have ended, or one of them has failed.
    requests: Option<Streaming<SolveRequest>>,
    validator: RequestValidator,
    dispatcher: Arc<Dispatcher>,
    /// The latest request, while it waits for memory.
    dispatching: Option<BoxFuture<'static, Result<PendingResponse, Status>>>,
    pending: VecDeque<PendingResponse>,
    /// While this runs, a finished response does not wake the stream.
    coalescing: Option<BoxFuture<'static, ()>>,
    /// The call's memory when it last had just one pending response. The rest is for reading ahead.
    baseline_bytes: usize,
    /// The status that ends the call once the pending responses have been sent.
    failure: Option<Status>,
    workers: usize,
}

impl SolveStream {
    pub fn new(
        requests: Streaming<SolveRequest>,
        validator: RequestValidator,
        dispatcher: Dispatcher,
        workers: usize,
    ) -> Self {
        Self {
            requests: Some(requests),
            validator,
            dispatcher: Arc::new(dispatcher),
            dispatching: None,
            pending: VecDeque::new(),
            coalescing: None,
            baseline_bytes: 0,
            failure: None,
            workers,
        }
    }

    fn can_read_ahead(&self) -> bool {
        let pending = self.pending.len();
        pending <= self.workers
            || (pending < MAX_PENDING_REQUESTS
                && self.dispatcher.call.account().reserved()
                    < self.baseline_bytes + MAX_PENDING_BYTES)
    }

    /// The fast path, for a request that is a look-up and has no response pending before it.
    #[inline]
    fn respond_immediately(&self, request: &SolveRequest) -> Option<SolveResponse> {
        let (case, with_route) =
            self.validator.plain_case(request).filter(|_| self.pending.is_empty())?;
        let respond = |answer| SolveResponse {
            id: request.id,
            form: Some(solve_response::Form::Single(answer)),
            board_remembered: false,
        };
        if with_route {
            self.dispatcher.look_up_plain_route(case).map(respond)
        } else {
            self.dispatcher.look_up_plain(case).map(respond)
        }
    }

    fn push_pending(&mut self, response: PendingResponse) {
        let call = &self.dispatcher.call;
        if self.pending.is_empty() {
            self.baseline_bytes = call.account().reserved();
        }
        self.pending.push_back(response);
        call.set_pending_responses(self.pending.len());
    }

    /// Removes the oldest pending response, if it is ready.
    ///
    /// Waking the stream and writing one response can cost more than a short search. So once the
    /// backlog is full, and every request has a long wait anyway, responses collect until a short delay
    /// has passed or the call's queue of jobs needs refilling.
    fn poll_oldest(&mut self, cx: &mut Context<'_>) -> Option<Result<SolveResponse, Status>> {
        self.coalescing.take_if(|delay| delay.poll_unpin(cx).is_ready());
        let waker = if self.coalescing.is_some() { Waker::noop() } else { cx.waker() };
        let oldest = self.pending.front_mut()?;
        let Poll::Ready(response) = oldest.poll_unpin(&mut Context::from_waker(waker)) else {
            return None;
        };
        if self.coalescing.is_none() && self.pending.len() >= MAX_PENDING_REQUESTS {
            let delay = time::timeout(COALESCING_DELAY, self.dispatcher.queue().running_low());
            self.coalescing = Some(delay.map(drop).boxed());
        }
        self.pending.pop_front();
        self.dispatcher.call.set_pending_responses(self.pending.len());
        Some(response)
    }

    fn stop_reading(&mut self, failure: Option<Status>) {
        self.requests = None;
        self.failure = failure;
    }
}

/// Waits for a request's memory and starts its searches.
async fn dispatch(
    dispatcher: Arc<Dispatcher>,
    request: ValidRequest,
) -> Result<PendingResponse, Status> {
    let ValidRequest { id, has_board, board, form } = request;
    let respond = move |form| SolveResponse { id, form: Some(form), board_remembered: has_board };
    Ok(match form {
        Form::Single(single) => {
            let answer = dispatcher.single(&board, single).await?;
            answer.map_ok(solve_response::Form::Single).map_ok(respond).boxed()
        }
        Form::Batch(batch) => {
            let answer = dispatcher.batch(&board, batch).await?;
            answer.map_ok(solve_response::Form::Batch).map_ok(respond).boxed()
        }
    })
}

impl Stream for SolveStream {
    type Item = Result<SolveResponse, Status>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = &mut *self;
        loop {
            // Send the oldest response, if it is ready.
            if let Some(response) = this.poll_oldest(cx) {
                return Poll::Ready(Some(response));
            }
            // Otherwise finish dispatching the latest request.
            if let Some(dispatching) = &mut this.dispatching {
                match ready!(dispatching.poll_unpin(cx)) {
                    Ok(response) => this.push_pending(response),
                    Err(rejection) => this.stop_reading(Some(rejection)),
                }
                this.dispatching = None;
                continue;
            }
            // Otherwise read the next request.
            let can_read = this.can_read_ahead();
            let polled = match &mut this.requests {
                Some(requests) if can_read => requests.poll_next_unpin(cx),
                None if this.pending.is_empty() => {
                    return Poll::Ready(this.failure.take().map(Err));
                }
                // The oldest response or the coalescing delay will wake this task.
                _ => return Poll::Pending,
            };
            if let Poll::Ready(Some(Ok(request))) = &polled
                && let Some(response) = this.respond_immediately(request)
            {
                return Poll::Ready(Some(Ok(response)));
            }
            match ready!(polled).map(|request| this.validator.solve(request?)) {
                Some(Ok(request)) => {
                    this.dispatching =
                        Some(dispatch(Arc::clone(&this.dispatcher), request).boxed());
                }
                end => this.stop_reading(end.and_then(Result::err)),
            }
        }
    }
}
