//! Solves a stream of batches: spreads them over the subchannels, and puts the answers back in order.
//!
//! Two sides share a [`Dispatcher`]. The user's side, in this file, pushes batches into the
//! [`reorder_buffer`] and pops their answers. The [`driver`] is a background task that keeps a [`call`]
//! open on each subchannel, and sends what the [`scheduler`] assigns to it. [`wire`] converts between
//! batches and messages, and [`window`] limits the cases in flight.

mod call;
mod dispatcher;
mod driver;
mod reorder_buffer;
mod scheduler;
#[cfg(test)]
mod tests;
mod window;
mod wire;

use std::{future, pin::Pin, sync::Arc};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, MaybeDone, OptionFuture, maybe_done},
    stream,
};

use self::{dispatcher::Dispatcher, wire::UserCase};
use crate::{
    balance::ReplicaSet,
    error::Error,
    task,
    types::batch::{Answered, Batch},
};

/// The answers to `input`, in order. Nothing is sent until the stream is first polled.
pub fn solve<T, S>(
    replicas: Arc<ReplicaSet>,
    input: S,
) -> impl Stream<Item = Result<Answered<T>, Error>>
where
    T: UserCase,
    S: Stream<Item = Batch<T>>,
{
    let max_cases = replicas.options.max_batch_cases;
    let input = input.flat_map(move |batch| {
        // The API's batches have no routes, so each case with a route is a request of its own.
        let max_cases = if batch.rules.with_route { 1 } else { max_cases };
        stream::iter(batch.split(max_cases))
    });
    let dispatcher = Arc::new(Dispatcher::new(replicas.options.max_pending_bytes));
    let driver = driver::run(Arc::clone(&dispatcher), replicas);
    let driver = maybe_done(async { task::spawn(driver).await }.boxed());
    let answers = Answers { input: Some(Box::pin(input)), dispatcher, driver };
    stream::try_unfold(answers, |mut answers| async {
        Ok(answers.next().await?.map(|next| (next, answers)))
    })
}

struct Answers<T, S> {
    /// `None` once the input has ended.
    input: Option<Pin<Box<S>>>,
    dispatcher: Arc<Dispatcher<T>>,
    /// The driver's result ends the stream, after the answers that are still in the buffer.
    driver: MaybeDone<BoxFuture<'static, Result<(), Error>>>,
}

impl<T: UserCase, S: Stream<Item = Batch<T>>> Answers<T, S> {
    async fn next(&mut self) -> Result<Option<Answered<T>>, Error> {
        loop {
            let ready = self.dispatcher.readiness();
            if !ready.can_pop
                && let Some(result) = Pin::new(&mut self.driver).take_output()
            {
                return result.map(|()| None);
            }
            let batch = self.input.as_mut().filter(|_| ready.can_push).map(StreamExt::next);
            tokio::select! {
                biased;
                Some(batch) = OptionFuture::from(batch) => {
                    self.input.take_if(|_| batch.is_none());
                    self.dispatcher.push(batch);
                }
                () = future::ready(()), if ready.can_pop => return Ok(self.dispatcher.pop()),
                () = &mut self.driver => {}
                () = self.dispatcher.readiness_changed() => {}
            }
        }
    }
}
