//! Searches that several workers share, and whose results come back together, in order.

use std::{
    mem,
    ops::Range,
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll},
};

use tokio::sync::oneshot;

use crate::solver::{Buffers, Cancel, Cancelled};

/// Why a job has no results.
#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    Cancelled,
    Panicked,
}

/// A job's results, by index.
pub struct Results<T>(oneshot::Receiver<Result<Vec<T>, Failure>>);

impl<T> Future for Results<T> {
    type Output = Result<Vec<T>, Failure>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(cx).map(|sent| sent.unwrap_or(Err(Failure::Cancelled)))
    }
}

/// A job as the workers see it, whatever its results are.
pub trait Job: Send + Sync {
    fn run(&self, searches: Range<usize>, buffers: &mut Buffers) -> Result<(), Cancelled>;
    fn mark_panicked(&self);
}

pub fn new<T, F>(count: usize, search: F, cancel: Arc<Cancel>) -> (Arc<dyn Job>, Results<T>)
where
    T: Send + Sync + 'static,
    F: Fn(usize, &mut Buffers, &Cancel) -> Result<T, Cancelled> + Send + Sync + 'static,
{
    let (sender, receiver) = oneshot::channel();
    let job = Searches {
        search,
        cancel,
        slots: (0..count).map(|_| OnceLock::new()).collect(),
        panicked: AtomicBool::new(false),
        sender: Some(sender),
    };
    (Arc::new(job), Results(receiver))
}

struct Searches<T, F> {
    search: F,
    cancel: Arc<Cancel>,
    slots: Vec<OnceLock<T>>,
    panicked: AtomicBool,
    sender: Option<oneshot::Sender<Result<Vec<T>, Failure>>>,
}

impl<T, F> Job for Searches<T, F>
where
    T: Send + Sync,
    F: Fn(usize, &mut Buffers, &Cancel) -> Result<T, Cancelled> + Send + Sync,
{
    fn run(&self, searches: Range<usize>, buffers: &mut Buffers) -> Result<(), Cancelled> {
        self.cancel.check()?;
        if !self.panicked.load(Ordering::Relaxed) {
            for index in searches {
                _ = self.slots[index].set((self.search)(index, buffers, &self.cancel)?);
            }
        }
        Ok(())
    }

    fn mark_panicked(&self) {
        self.panicked.store(true, Ordering::Relaxed);
    }
}

/// A job is over, however it went, when the queue and the last worker have let go of it.
impl<T, F> Drop for Searches<T, F> {
    fn drop(&mut self) {
        let failure = if *self.panicked.get_mut() { Failure::Panicked } else { Failure::Cancelled };
        let results: Option<Vec<T>> =
            mem::take(&mut self.slots).into_iter().map(OnceLock::into_inner).collect();
        if let Some(sender) = self.sender.take() {
            _ = sender.send(results.ok_or(failure));
        }
    }
}
