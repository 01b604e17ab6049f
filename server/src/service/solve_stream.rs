//! The responses of one `Solve` call, in request order.

use std::{
    collections::VecDeque,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, future::BoxFuture};
use knight_proto::v1::{SolveRequest, SolveResponse, solve_response};
use tonic::{Status, Streaming};

use super::{
    dispatch::Dispatcher,
    request::{Form, RequestReader, ValidRequest},
};

/// How far a stream reads ahead of its answers. It may always have a request for each worker.
const MAX_OWED_REQUESTS: usize = 256;
const MAX_OWED_BYTES: usize = 8 * 1024 * 1024;

type Owed = BoxFuture<'static, Result<SolveResponse, Status>>;

/// Requests are read only while this is polled, so a caller that stops reading is slowed by flow
/// control.
pub struct ResponseStream {
    /// `None` once the requests have ended, or one has ended the call.
    requests: Option<Streaming<SolveRequest>>,
    reader: RequestReader,
    dispatcher: Arc<Dispatcher>,
    /// A request that is waiting for its memory.
    starting: Option<BoxFuture<'static, Result<Owed, Status>>>,
    owed: VecDeque<Owed>,
    /// What the call held when it last owed just one answer.
    held_for_one: usize,
    /// What the call ends with, after the answers that are owed.
    failure: Option<Status>,
    workers: usize,
}

impl ResponseStream {
    pub fn new(
        requests: Streaming<SolveRequest>,
        reader: RequestReader,
        dispatcher: Dispatcher,
        workers: usize,
    ) -> Self {
        Self {
            requests: Some(requests),
            reader,
            dispatcher: Arc::new(dispatcher),
            starting: None,
            owed: VecDeque::new(),
            held_for_one: 0,
            failure: None,
            workers,
        }
    }

    fn can_read_ahead(&self) -> bool {
        let owed = self.owed.len();
        owed <= self.workers
            || (owed < MAX_OWED_REQUESTS
                && self.dispatcher.call.account.held() < self.held_for_one + MAX_OWED_BYTES)
    }

    /// The response at once, if the request is a look-up and next in line.
    #[inline]
    fn answer_at_once(&self, request: &SolveRequest) -> Option<SolveResponse> {
        let case = self.reader.read_plain(request).filter(|_| self.owed.is_empty())?;
        let form = Some(solve_response::Form::Single(self.dispatcher.look_up_plain(case)?));
        Some(SolveResponse { id: request.id, form, board_remembered: false })
    }

    fn owe(&mut self, answer: Owed) {
        let call = &self.dispatcher.call;
        if self.owed.is_empty() {
            self.held_for_one = call.account.held();
            call.set_owes_answers(true);
        }
        self.owed.push_back(answer);
    }

    fn stop_reading(&mut self, failure: Option<Status>) {
        (self.requests, self.failure) = (None, failure);
    }
}

async fn start(dispatcher: Arc<Dispatcher>, request: ValidRequest) -> Result<Owed, Status> {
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

impl Stream for ResponseStream {
    type Item = Result<SolveResponse, Status>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = &mut *self;
        loop {
            if let Some(Poll::Ready(response)) = this.owed.front_mut().map(|it| it.poll_unpin(cx)) {
                this.owed.pop_front();
                this.dispatcher.call.set_owes_answers(!this.owed.is_empty());
                return Poll::Ready(Some(response));
            }
            if let Some(starting) = &mut this.starting {
                match ready!(starting.poll_unpin(cx)) {
                    Ok(answer) => this.owe(answer),
                    Err(refusal) => this.stop_reading(Some(refusal)),
                }
                this.starting = None;
                continue;
            }
            let can_read = this.can_read_ahead();
            let polled = match &mut this.requests {
                Some(requests) if can_read => requests.poll_next_unpin(cx),
                None if this.owed.is_empty() => return Poll::Ready(this.failure.take().map(Err)),
                // The oldest answer will wake us.
                _ => return Poll::Pending,
            };
            if let Poll::Ready(Some(Ok(request))) = &polled
                && let Some(response) = this.answer_at_once(request)
            {
                return Poll::Ready(Some(Ok(response)));
            }
            match ready!(polled).map(|request| this.reader.read(request?)) {
                Some(Ok(request)) => {
                    this.starting = Some(start(Arc::clone(&this.dispatcher), request).boxed());
                }
                end => this.stop_reading(end.and_then(Result::err)),
            }
        }
    }
}
