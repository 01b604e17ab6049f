//! One call of `Solve`: parts go out, and their outcomes come back in the same order.

use std::{
    collections::VecDeque,
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, Waker, ready},
};

use futures_util::{StreamExt, TryFutureExt, stream};
use knight_proto::v1::{SolveRequest, SolveResponse};
use parking_lot::Mutex;
use tonic::{Response, Status};

use super::{Carried, solving::Solving};
use crate::{
    batch::{Batch, Outcomes, Rules, Shape},
    error::Error,
    link::{Link, LinkId},
    transport::Channel,
};

/// Sending a bitmap up to this long again is cheaper than waiting to hear that there is no need.
const SMALL_BITMAP: usize = 256;

/// Makes the call once the link has a part to send, and returns how it ended.
pub async fn run<T: Carried>(link: &Link, solving: &Solving<T>) -> Error {
    let next = poll_fn(|cx| solving.poll_part(link.id, cx)).await;
    let channel = match link.connect().await {
        Ok(channel) => channel,
        Err(error) => return error,
    };
    let ledger = Arc::new(Mutex::new(Ledger::new(solving.clone(), link.id, next)));
    let ended = exchange(link, &channel, solving, &ledger).await;
    // The channel may yet ask for a request, which must not be one of the link's next call.
    ledger.lock().source = None;
    match ended {
        Ok(()) => Error::of_call(&link.replica.name, Status::unavailable("the stream ended early")),
        Err(status) => channel.failure(&link.replica.name, status),
    }
}

/// Sends and receives at the same time, since either alone would fill the windows and stall. Nor
/// does it wait for the response's headers, which many servers send only with their first answer.
async fn exchange<T: Carried>(
    link: &Link,
    channel: &Channel,
    solving: &Solving<T>,
    ledger: &Arc<Mutex<Ledger<T>>>,
) -> Result<(), Status> {
    let has_routes = ledger.lock().next.as_ref().is_some_and(|first| first.rules.with_route);
    let (mut stub, outgoing) = (channel.stub(has_routes), Arc::clone(ledger));
    let requests = stream::poll_fn(move |cx| outgoing.lock().poll_request(cx));
    let mut responses =
        pin!(stub.solve(requests).map_ok(Response::into_inner).try_flatten_stream());
    let mut silence = pin!(channel.silence(|| !ledger.lock().unanswered.is_empty()));
    loop {
        let response = tokio::select! {
            biased;
            response = responses.next() => response,
            status = &mut silence => return Err(status),
        };
        let Some(response) = response.transpose()? else { return Ok(()) };
        let outcomes = ledger.lock().settle(response)?;
        link.note_answer();
        solving.answer(link.id, outcomes).await;
    }
}

/// What a call has sent, and has had back.
struct Ledger<T> {
    /// `None` once the call has ended.
    source: Option<(Solving<T>, LinkId)>,
    /// A part that has been taken, and not yet sent.
    next: Option<Arc<Batch<T>>>,
    unanswered: VecDeque<Shape>,
    requests_sent: u64,
    /// Those of the last request.
    last_rules: Rules,
    /// Whether the server knows `same_board`, once it has answered a request with a board.
    remembers_boards: Option<bool>,
    /// Of the sender, while it waits to hear that.
    waker: Option<Waker>,
}

impl<T: Carried> Ledger<T> {
    fn new(solving: Solving<T>, link: LinkId, next: Option<Arc<Batch<T>>>) -> Self {
        Self {
            source: Some((solving, link)),
            next,
            unanswered: VecDeque::new(),
            requests_sent: 0,
            last_rules: Rules::default(),
            remembers_boards: None,
            waker: None,
        }
    }

    /// The channel asks for a request when it can send one.
    fn poll_request(&mut self, cx: &Context<'_>) -> Poll<Option<SolveRequest>> {
        if let (None, Some((solving, link))) = (&self.next, &self.source) {
            self.next = ready!(solving.poll_part(*link, cx));
        }
        let Some(batch) = self.next.take() else { return Poll::Ready(None) };
        let board = batch.rules.board.as_ref();
        let repeated = board.filter(|_| batch.rules.has_same_board_and_piece(&self.last_rules));
        let same_board = match (repeated, self.remembers_boards) {
            (Some(board), None) if board.bitmap_bytes() > SMALL_BITMAP => {
                (self.next, self.waker) = (Some(batch), Some(cx.waker().clone()));
                return Poll::Pending;
            }
            (repeated, remembers) => repeated.is_some() && remembers == Some(true),
        };
        self.requests_sent += 1;
        self.last_rules = batch.rules.clone();
        self.unanswered.push_back(batch.shape());
        Poll::Ready(Some(batch.request(self.requests_sent, same_board)))
    }

    /// The outcomes of the oldest request.
    fn settle(&mut self, response: SolveResponse) -> Result<Outcomes, Status> {
        let mismatch = || Status::data_loss("a response does not match its request");
        let shape = self.unanswered.pop_front();
        let id = self.requests_sent - self.unanswered.len() as u64;
        let (shape, form) =
            shape.zip(response.form).filter(|_| response.id == id).ok_or_else(mismatch)?;
        if shape.has_board {
            self.remembers_boards = Some(response.board_remembered);
            self.waker.take().into_iter().for_each(Waker::wake);
        }
        Outcomes::of(shape, form).ok_or_else(mismatch)
    }
}
