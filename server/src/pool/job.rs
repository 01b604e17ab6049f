//! A job: searches that several workers share, and whose results come back together, in order.

use std::{
    mem,
    ops::Range,
    pin::Pin,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Instant,
};

use knight_solver::internal::{Interrupted, SearchBuffers, Task};
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::oneshot;

use super::call_queue::CallTask;

/// Why a job has no results.
#[derive(Debug, PartialEq, Eq)]
pub enum JobError {
    Cancelled,
    Panicked,
}

/// A future of a job's results, by index.
pub struct JobResults<T>(oneshot::Receiver<Result<Vec<T>, JobError>>);

impl<T> Future for JobResults<T> {
    type Output = Result<Vec<T>, JobError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(cx).map(|sent| sent.unwrap_or(Err(JobError::Cancelled)))
    }
}

/// A job as the workers see it, whatever the type of its results.
pub trait Job: Send + Sync {
    /// The call that the job belongs to.
    fn task(&self) -> &CallTask;

    /// Runs searches from the front of the range, and removes each that finishes. If some are left,
    /// the error says why: [`Interrupted::Yielded`] means that the time slice is over.
    fn run(
        &self,
        searches: &mut Range<usize>,
        slice_end: Instant,
        buffers: &mut SearchBuffers,
    ) -> Result<(), Interrupted>;

    fn mark_panicked(&self);
}

pub fn new<T, F>(
    count: usize,
    search: F,
    task: CallTask,
    wait_seconds: Histogram,
) -> (Arc<dyn Job>, JobResults<T>)
where
    T: Send + Sync + 'static,
    F: Fn(usize, &mut SearchBuffers, &dyn Task) -> Result<T, Interrupted> + Send + Sync + 'static,
{
    let (sender, receiver) = oneshot::channel();
    let outcome = Outcome {
        submitted: Instant::now(),
        wait_seconds,
        results: (0..count).map(|_| OnceLock::new()).collect(),
        has_panicked: AtomicBool::new(false),
        sender: Some(sender),
    };
    (Arc::new(TypedJob { search, task, outcome }), JobResults(receiver))
}

struct TypedJob<T, F> {
    search: F,
    task: CallTask,
    /// This is dropped last, so the memory that `search` holds is free before the caller is answered
    /// and can ask for more.
    outcome: Outcome<T>,
}

/// A job's results so far. Dropping this sends them.
struct Outcome<T> {
    submitted: Instant,
    wait_seconds: Histogram,
    results: Vec<OnceLock<T>>,
    has_panicked: AtomicBool,
    sender: Option<oneshot::Sender<Result<Vec<T>, JobError>>>,
}

impl<T, F> Job for TypedJob<T, F>
where
    T: Send + Sync,
    F: Fn(usize, &mut SearchBuffers, &dyn Task) -> Result<T, Interrupted> + Send + Sync,
{
    fn task(&self) -> &CallTask {
        &self.task
    }

    fn run(
        &self,
        searches: &mut Range<usize>,
        slice_end: Instant,
        buffers: &mut SearchBuffers,
    ) -> Result<(), Interrupted> {
        if self.task.is_cancelled() || self.outcome.has_panicked.load(Relaxed) {
            return Err(Interrupted::Cancelled);
        }
        while searches.start < searches.end {
            match (self.search)(searches.start, buffers, &self.task) {
                Ok(result) => {
                    _ = self.outcome.results[searches.start].set(result);
                    searches.start += 1;
                }
                Err(Interrupted::Yielded) => {}
                Err(interrupted) => return Err(interrupted),
            }
            if searches.start < searches.end && Instant::now() >= slice_end {
                return Err(Interrupted::Yielded);
            }
        }
        Ok(())
    }

    fn mark_panicked(&self) {
        self.outcome.has_panicked.store(true, Relaxed);
    }
}

/// However a job has gone, it is over when the scheduler and the last worker have dropped it.
impl<T> Drop for Outcome<T> {
    fn drop(&mut self) {
        self.wait_seconds.observe(self.submitted.elapsed().as_secs_f64());
        let error =
            if *self.has_panicked.get_mut() { JobError::Panicked } else { JobError::Cancelled };
        let results: Option<Vec<T>> =
            mem::take(&mut self.results).into_iter().map(OnceLock::into_inner).collect();
        if let Some(sender) = self.sender.take() {
            _ = sender.send(results.ok_or(error));
        }
    }
}
