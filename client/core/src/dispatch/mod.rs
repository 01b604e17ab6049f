//! A stream of batches, spread over the links and carried across as many calls as it takes.
//!
//! The caller's side, here, puts batches in the [`backlog`] and takes answers out. One task does the
//! rest of the [`solving`]: it makes each link's [`call`], with what the [`schedule`] has for it.

mod backlog;
mod call;
mod schedule;
mod solving;
#[cfg(test)]
mod tests;
mod window;

use std::{future, pin::Pin, sync::Arc};

use futures_util::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, MaybeDone, OptionFuture, maybe_done},
    stream,
};

use self::solving::Solving;
use super::{
    batch::{Answered, BareCase, Batch},
    error::Error,
    links::Links,
    retry,
};

/// A case, with whatever its caller keeps beside it.
pub trait Carried: Copy + Into<BareCase> + Send + Sync + 'static {}

impl<T: Copy + Into<BareCase> + Send + Sync + 'static> Carried for T {}

pub fn answers<T, S>(links: Arc<Links>, input: S) -> impl Stream<Item = Result<Answered<T>, Error>>
where
    T: Carried,
    S: Stream<Item = Batch<T>>,
{
    let most_cases = links.options.max_batch_cases;
    let input = input.flat_map(move |batch| {
        // The API's batches have no routes, so those go singly.
        let most_cases = if batch.rules.with_route { 1 } else { most_cases };
        stream::iter(batch.into_parts(most_cases))
    });
    let solving = Solving::new(links.options.max_pending_bytes);
    let work = solving.clone().run(links);
    let task = maybe_done(async { retry::in_task(work).await }.boxed());
    let answers = Answers { input: Some(Box::pin(input)), solving, task };
    stream::try_unfold(answers, |mut answers| async {
        Ok(answers.next().await?.map(|next| (next, answers)))
    })
}

struct Answers<T, S> {
    /// `None` once it has ended.
    input: Option<Pin<Box<S>>>,
    solving: Solving<T>,
    /// How it ends is how the stream does, after the answers that it left.
    task: MaybeDone<BoxFuture<'static, Result<(), Error>>>,
}

impl<T: Carried, S: Stream<Item = Batch<T>>> Answers<T, S> {
    async fn next(&mut self) -> Result<Option<Answered<T>>, Error> {
        loop {
            let (wants_input, has_answer) = self.solving.outlook();
            if !has_answer && let Some(ending) = Pin::new(&mut self.task).take_output() {
                return ending.map(|()| None);
            }
            let batch = self.input.as_mut().filter(|_| wants_input).map(StreamExt::next);
            tokio::select! {
                biased;
                Some(batch) = OptionFuture::from(batch) => {
                    self.input.take_if(|_| batch.is_none());
                    self.solving.push(batch);
                }
                () = future::ready(()), if has_answer => return Ok(self.solving.pop()),
                () = &mut self.task => {}
                () = self.solving.news() => {}
            }
        }
    }
}
