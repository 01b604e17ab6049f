//! The `Solve` stream: works on several requests at once, and responds in request order.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::{self, BoxFuture},
};
use knight_proto::v1::{SolveRequest, SolveResponse, solve_response};
use knight_server_runtime::Reservation;
use tonic::{Status, Streaming};

use super::{
    handler::{Handler, LookUp},
    memory::Cost,
    request::{self, Form, RulesFields, StreamRequest},
    rules::{Rules, RulesBoard},
};

/// How far a stream reads ahead of its responses. It may always have a request for each worker.
const MAX_PENDING_REQUESTS: usize = 256;
const MAX_PENDING_BYTES: usize = 8 * 1024 * 1024;

/// A response keeps its memory while it waits for those before it.
type PendingResponse = BoxFuture<'static, Result<(SolveResponse, Reservation), Status>>;

/// Requests are read only while this stream is polled. That is the backpressure: a caller that
/// stops reading responses is soon stopped from sending by HTTP/2 flow control.
pub struct SolveStream {
    /// `None` once the requests have ended, or one of them has failed.
    requests: Option<Streaming<SolveRequest>>,
    handler: Arc<Handler>,
    /// The board and piece of the latest request, which `same_board` refers to.
    rules: Rules,
    /// Each of these is polled once to start its searches, and again only when it is the oldest.
    pending: VecDeque<PendingResponse>,
    /// Whether the latest request is waiting for the memory of those before it.
    is_short_of_memory: bool,
    /// The call's memory when it last had just one pending response. The rest is for reading ahead.
    baseline_bytes: usize,
}

impl SolveStream {
    pub fn new(requests: Streaming<SolveRequest>, handler: Handler) -> Self {
        Self {
            requests: Some(requests),
            handler: Arc::new(handler),
            rules: Rules::PLAIN,
            pending: VecDeque::new(),
            is_short_of_memory: false,
            baseline_bytes: 0,
        }
    }

    fn can_read(&self) -> bool {
        let (pending, account) = (self.pending.len(), self.handler.call().account());
        let has_room = || {
            pending <= self.handler.backend.pool.workers()
                || (pending < MAX_PENDING_REQUESTS
                    && account.reserved() < self.baseline_bytes + MAX_PENDING_BYTES)
        };
        pending == 0 || (!self.is_short_of_memory && has_room())
    }

    /// The fast path, for a request that is a look-up and has no response pending before it.
    #[inline]
    fn respond_immediately(&self, request: &SolveRequest) -> Option<SolveResponse> {
        let is_next = self.pending.is_empty() && !self.rules.has_board();
        let single = request::plain_single(request).filter(|_| is_next)?;
        let LookUp::Answer(answer) = self.handler.look_up(&Rules::PLAIN, single) else {
            return None;
        };
        if !answer.route.is_empty() {
            let mut reservation =
                Cost::single(answer.route.len()).try_reserve(self.handler.call())?;
            self.handler.memory.pay_for_send_buffers(&answer, &mut reservation);
        }
        self.handler.backend.cases.record(&[answer.moves()]);
        let form = Some(solve_response::Form::Single(answer));
        Some(SolveResponse { id: request.id, form, ..SolveResponse::default() })
    }

    /// Validates a request and finds its board, which the next request may refer to.
    fn accept(&mut self, request: SolveRequest) -> Result<PendingResponse, Status> {
        let handler = Arc::clone(&self.handler);
        let max_cases = handler.backend.max_batch_cases;
        let StreamRequest { id, rules, form } =
            request::solve(request, self.rules.has_board(), handler.call(), max_cases)?;
        let board_id = rules.as_ref().map(RulesFields::id_to_return).unwrap_or_default();
        if let Some(fields) = rules {
            // The previous board is let go first, so that the cache may evict it for this one.
            self.rules = Rules::PLAIN;
            self.rules = handler.find_rules(fields)?;
        } else if let RulesBoard::Blocked(solver) = &self.rules.board {
            handler.backend.boards.mark_used(solver);
        }
        let rules = self.rules.clone();
        Ok(Box::pin(async move {
            let (form, reservation) = match form {
                Form::Single(single) => {
                    let (answer, reservation) = handler.single(&rules, single).await?;
                    (solve_response::Form::Single(answer), reservation)
                }
                Form::Batch(columns) => {
                    let (answer, reservation) = handler.batch(&rules, columns).await?;
                    (solve_response::Form::Batch(answer), reservation)
                }
            };
            let board_remembered = rules.has_board();
            Ok((SolveResponse { id, form: Some(form), board_remembered, board_id }, reservation))
        }))
    }

    /// Queues a response. If others are before it, this starts its searches.
    fn push_pending(&mut self, mut response: PendingResponse) {
        if self.pending.len() == 1 {
            self.baseline_bytes = self.handler.call().account().reserved();
        }
        if self.pending.is_empty() {
            self.is_short_of_memory = false;
        } else {
            let (finished, is_waiting) =
                self.handler.memory.read_ahead(|| (&mut response).now_or_never());
            self.is_short_of_memory = is_waiting;
            if let Some(finished) = finished {
                response = future::ready(finished).boxed();
            }
        }
        self.pending.push_back(response);
        self.handler.call().set_pending_responses(self.pending.len());
    }

    /// Removes the oldest pending response, if it is ready.
    fn poll_oldest(&mut self, cx: &mut Context<'_>) -> Option<Result<SolveResponse, Status>> {
        let Poll::Ready(response) = self.pending.front_mut()?.poll_unpin(cx) else { return None };
        self.pending.pop_front();
        self.handler.call().set_pending_responses(self.pending.len());
        Some(response.map(|(response, _)| response))
    }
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
            // Otherwise read the next request.
            let can_read = this.can_read();
            let polled = match &mut this.requests {
                Some(requests) if can_read => requests.poll_next_unpin(cx),
                None if this.pending.is_empty() => return Poll::Ready(None),
                // The oldest response will wake this task.
                _ => return Poll::Pending,
            };
            if let Poll::Ready(Some(Ok(request))) = &polled
                && let Some(response) = this.respond_immediately(request)
            {
                return Poll::Ready(Some(Ok(response)));
            }
            match ready!(polled).map(|request| this.accept(request?)) {
                Some(Ok(response)) => this.push_pending(response),
                // The status ends the call once the responses before it have been sent.
                Some(Err(status)) => {
                    this.requests = None;
                    this.push_pending(future::err(status).boxed());
                }
                None => this.requests = None,
            }
        }
    }
}
