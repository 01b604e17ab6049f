//! One call of `Solve`: batches go out, and their replies come back in the same order.

use std::{
    collections::VecDeque,
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{StreamExt, stream};
use knight_proto::v1::{SolveRequest, SolveResponse};
use parking_lot::Mutex;
use tonic::Status;

use super::{
    dispatcher::Dispatcher,
    wire::{self, Reply, RequestShape, UserCase},
};
use crate::{
    balance::{Subchannel, SubchannelId},
    error::Error,
    transport::Channel,
    types::batch::{Batch, Rules},
};

/// Makes a call once the subchannel has a batch to send, and returns why the call ended. Even `OK`
/// is an error here, which the dispatcher ignores if no request was in flight.
pub async fn run<T: UserCase>(subchannel: &Subchannel, dispatcher: &Arc<Dispatcher<T>>) -> Error {
    let id = subchannel.id();
    let first = poll_fn(|cx| dispatcher.poll_batch(id, cx)).await;
    let channel = match subchannel.connect().await {
        Ok(channel) => channel,
        Err(error) => return error,
    };
    let state = Arc::new(Mutex::new(CallState::new(Arc::clone(dispatcher), id, first)));
    let result = exchange(&channel, &state, |reply| dispatcher.answer(id, reply)).await;
    // The transport may still poll for a request, and must not take one from the next call.
    state.lock().source = None;
    match result {
        Ok(()) => channel.error(Status::unavailable("the stream ended early")),
        Err(status) => subchannel.fail_call(&channel, status),
    }
}

/// Passes on replies until the call ends. Meanwhile the transport polls `state` for requests.
async fn exchange<T: UserCase>(
    channel: &Channel,
    state: &Arc<Mutex<CallState<T>>>,
    on_reply: impl Fn(Reply),
) -> Result<(), Status> {
    let has_routes = state.lock().unsent.as_ref().is_some_and(|first| first.rules.with_route);
    let sender = Arc::clone(state);
    let requests = stream::poll_fn(move |cx| sender.lock().poll_request(cx));
    let mut responses = pin!(channel.solve(requests, has_routes));
    let mut dead = pin!(channel.until_dead(|| !state.lock().in_flight.is_empty()));
    loop {
        let response = tokio::select! {
            biased;
            response = responses.next() => response,
            status = &mut dead => return Err(status),
        };
        let Some(response) = response.transpose()? else { return Ok(()) };
        let reply = state.lock().validate(response)?;
        on_reply(reply);
    }
}

/// What the sending and receiving halves of a call share.
struct CallState<T> {
    /// Where batches come from. It is `None` once the call has ended.
    source: Option<(Arc<Dispatcher<T>>, SubchannelId)>,
    /// A batch that has been taken from the dispatcher, and not yet sent.
    unsent: Option<Arc<Batch<T>>>,
    in_flight: VecDeque<RequestShape>,
    /// The id of the last request. Ids count from 1.
    last_id: u64,
    last_rules: Rules,
}

impl<T: UserCase> CallState<T> {
    fn new(dispatcher: Arc<Dispatcher<T>>, id: SubchannelId, first: Option<Arc<Batch<T>>>) -> Self {
        Self {
            source: Some((dispatcher, id)),
            unsent: first,
            in_flight: VecDeque::new(),
            last_id: 0,
            last_rules: Rules::default(),
        }
    }

    /// The transport polls this only when flow control lets it send.
    fn poll_request(&mut self, cx: &Context<'_>) -> Poll<Option<SolveRequest>> {
        if let (None, Some((dispatcher, id))) = (&self.unsent, &self.source) {
            self.unsent = ready!(dispatcher.poll_batch(*id, cx));
        }
        let Some(batch) = self.unsent.take() else { return Poll::Ready(None) };
        let same_board =
            batch.rules.board.is_some() && batch.rules.has_same_board_and_piece(&self.last_rules);
        self.last_id += 1;
        self.last_rules = batch.rules.clone();
        self.in_flight.push_back(RequestShape::of(&batch));
        Poll::Ready(Some(wire::request(&batch, self.last_id, same_board)))
    }

    /// Checks a response against the oldest request in flight.
    fn validate(&mut self, response: SolveResponse) -> Result<Reply, Status> {
        let mismatch = || Status::data_loss("a response does not match its request");
        let request = self.in_flight.pop_front().ok_or_else(mismatch)?;
        let id = self.last_id - self.in_flight.len() as u64;
        let form = response.form.filter(|_| response.id == id).ok_or_else(mismatch)?;
        Reply::validate(request, form).ok_or_else(mismatch)
    }
}
