//! One call of `Solve`: batches go out, and their replies come back in the same order.

use std::{
    collections::VecDeque,
    future::poll_fn,
    pin::pin,
    sync::Arc,
    task::{Context, Poll, ready},
};

use futures_util::{StreamExt, future, stream};
use knight_proto::v1::{SolveRequest, SolveResponse};
use parking_lot::Mutex;
use tonic::{Code, Status};

use super::{
    dispatcher::Dispatcher,
    wire::{self, BoardForm, Reply, RequestShape, UserCase},
};
use crate::{
    balance::{Subchannel, SubchannelId},
    error::Error,
    transport::Channel,
    types::{
        Board,
        batch::{Batch, Rules},
    },
};

/// Why a call ended.
pub enum End {
    /// Even `OK` is an error here, which the dispatcher ignores if no request was in flight.
    Failed(Error),
    /// The server does not have a board that the call named by its id. Nothing is wrong with it.
    BoardNotFound,
    /// The replica's address left DNS before the call had anything to send.
    Removed,
}

/// Makes a call once the subchannel has a batch to send. Until its first response, the call gives
/// boards in `first_form`. So one that begins with [`BoardForm::InFull`] always gets further.
pub async fn run<T: UserCase>(
    subchannel: &Subchannel,
    dispatcher: &Arc<Dispatcher<T>>,
    first_form: BoardForm,
) -> End {
    let id = subchannel.id();
    let first = tokio::select! {
        biased;
        () = subchannel.replica().removed() => return End::Removed,
        first = poll_fn(|cx| dispatcher.poll_batch(id, cx)) => first,
    };
    let channel = match subchannel.connect().await {
        Ok(channel) => channel,
        Err(error) => return End::Failed(error),
    };
    let state = CallState::new(Arc::clone(dispatcher), id, first, first_form);
    let state = Arc::new(Mutex::new(state));
    let mut call = pin!(exchange(&channel, &state, |reply| dispatcher.answer(id, reply)));
    // A stream may last for days, and must not keep its work where it is no longer wanted.
    let removed = pin!(subchannel.replica().removed());
    let going_away = pin!(channel.until_going_away());
    let result = tokio::select! {
        biased;
        result = &mut call => result,
        _ = future::select(removed, going_away) => {
            dispatcher.retire(id);
            call.await
        }
    };
    // The transport may still poll for a request, and must not take one from the next call.
    state.lock().source = None;
    match result {
        Ok(()) => End::Failed(channel.error(Status::unavailable("the stream ended early"))),
        Err(status) if status.code() == Code::NotFound && state.lock().has_named_a_board => {
            if let Some((_, Some(board))) = state.lock().in_flight.front() {
                board.learnt_id().record_miss(id.replica);
            }
            End::BoardNotFound
        }
        Err(status) => End::Failed(subchannel.fail_call(&channel, status)),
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
    /// Each request that is unanswered, with its board.
    in_flight: VecDeque<(RequestShape, Option<Board>)>,
    /// The id of the last request. Ids count from 1.
    last_id: u64,
    last_rules: Rules,
    /// How to give a board that is not the same as the last.
    board_form: BoardForm,
    has_named_a_board: bool,
}

impl<T: UserCase> CallState<T> {
    fn new(
        dispatcher: Arc<Dispatcher<T>>,
        id: SubchannelId,
        first: Option<Arc<Batch<T>>>,
        board_form: BoardForm,
    ) -> Self {
        Self {
            source: Some((dispatcher, id)),
            unsent: first,
            in_flight: VecDeque::new(),
            last_id: 0,
            last_rules: Rules::default(),
            board_form,
            has_named_a_board: false,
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
        self.in_flight.push_back((RequestShape::of(&batch), batch.rules.board.clone()));
        let board_form = if same_board { BoardForm::Same } else { self.board_form };
        let request = wire::request(&batch, self.last_id, board_form);
        self.has_named_a_board |= request.board.as_ref().is_some_and(|board| !board.id.is_empty());
        Poll::Ready(Some(request))
    }

    /// Checks a response against the oldest request in flight.
    fn validate(&mut self, response: SolveResponse) -> Result<Reply, Status> {
        let mismatch = || Status::data_loss("a response does not match its request");
        let (request, board) = self.in_flight.pop_front().ok_or_else(mismatch)?;
        let id = self.last_id - self.in_flight.len() as u64;
        let form = response.form.filter(|_| response.id == id).ok_or_else(mismatch)?;
        if let Some(board) = board {
            board.learnt_id().learn(response.board_id);
        }
        self.board_form = BoardForm::ByIdIfKnown;
        Reply::validate(request, form).ok_or_else(mismatch)
    }
}
