//! Long work that stops every so often, so that its thread can do something else.
//!
//! The work is written as an `async fn`, only so that the compiler keeps its loops' variables from
//! one step to the next. It never waits for anything, and needs no runtime.

use std::{
    future,
    pin::Pin,
    task::{Context, Poll, Waker},
};

/// A step visits about this many squares, which takes a fraction of a millisecond.
const SQUARES_PER_STEP: usize = 1 << 14;

/// Work in progress, whose result is a `T`.
pub struct Steps<T>(Pin<Box<dyn Future<Output = T> + Send>>);

impl<T> Steps<T> {
    pub fn new(work: impl Future<Output = T> + Send + 'static) -> Self {
        Self(Box::pin(work))
    }

    /// Does the next step. After the last, it gives the result and must not be called again.
    pub fn step(&mut self) -> Poll<T> {
        self.0.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }
}

/// Counts the squares that the current step has visited.
#[derive(Debug, Default)]
pub struct Pace {
    visited: usize,
}

impl Pace {
    /// Ends the step here if these squares have filled it.
    pub fn visited(&mut self, squares: usize) -> impl Future<Output = ()> {
        self.visited += squares;
        future::poll_fn(|_| {
            if self.visited < SQUARES_PER_STEP {
                return Poll::Ready(());
            }
            self.visited = 0;
            Poll::Pending
        })
    }

    /// A `for` loop over squares, in which a step may end.
    pub async fn for_each<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut visit: impl FnMut(T),
    ) {
        let mut items = items.into_iter();
        while items.len() > 0 {
            let chunk = items.len().min(SQUARES_PER_STEP / 4);
            items.by_ref().take(chunk).for_each(&mut visit);
            self.visited(chunk).await;
        }
    }
}
