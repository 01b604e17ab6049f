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
    time::Instant,
};

use knight_solver::internal::{Interrupted, SearchBuffers, Task};
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::oneshot;

/// Why a job has no results.
#[derive(Debug, PartialEq, Eq)]
pub enum JobError {
    Cancelled,
    Panicked,
}

/// A job's results, by index.
pub struct JobResults<T>(oneshot::Receiver<Result<Vec<T>, JobError>>);

impl<T> Future for JobResults<T> {
    type Output = Result<Vec<T>, JobError>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(cx).map(|sent| sent.unwrap_or(Err(JobError::Cancelled)))
    }
}

/// A job as the workers see it, whatever its results are.
pub trait SearchJob: Send + Sync {
    /// Takes searches off the front of the range, until none is left or the turn is over.
    fn run(
        &self,
        searches: &mut Range<usize>,
        turn_ends: Instant,
        buffers: &mut SearchBuffers,
    ) -> Result<(), JobError>;

    fn mark_panicked(&self);
}

pub fn new<T, F>(
    count: usize,
    search: F,
    stop: Arc<dyn Task>,
    waits: Histogram,
) -> (Arc<dyn SearchJob>, JobResults<T>)
where
    T: Send + Sync + 'static,
    F: Fn(usize, &mut SearchBuffers, &dyn Task) -> Result<T, Interrupted> + Send + Sync + 'static,
{
    let (sender, receiver) = oneshot::channel();
    let job = TypedJob {
        search,
        stop,
        submitted: Instant::now(),
        waits,
        slots: (0..count).map(|_| OnceLock::new()).collect(),
        panicked: AtomicBool::new(false),
        sender: Some(sender),
    };
    (Arc::new(job), JobResults(receiver))
}

struct TypedJob<T, F> {
    search: F,
    stop: Arc<dyn Task>,
    submitted: Instant,
    waits: Histogram,
    slots: Vec<OnceLock<T>>,
    panicked: AtomicBool,
    sender: Option<oneshot::Sender<Result<Vec<T>, JobError>>>,
}

impl<T, F> SearchJob for TypedJob<T, F>
where
    T: Send + Sync,
    F: Fn(usize, &mut SearchBuffers, &dyn Task) -> Result<T, Interrupted> + Send + Sync,
{
    fn run(
        &self,
        searches: &mut Range<usize>,
        turn_ends: Instant,
        buffers: &mut SearchBuffers,
    ) -> Result<(), JobError> {
        if self.stop.is_cancelled() {
            return Err(JobError::Cancelled);
        }
        if self.panicked.load(Ordering::Relaxed) {
            return Err(JobError::Panicked);
        }
        while searches.start < searches.end {
            match (self.search)(searches.start, buffers, &*self.stop) {
                Ok(result) => {
                    _ = self.slots[searches.start].set(result);
                    searches.start += 1;
                }
                Err(Interrupted::Yielded | Interrupted::Parked) => {}
                Err(Interrupted::Cancelled) => return Err(JobError::Cancelled),
            }
            if Instant::now() >= turn_ends {
                break;
            }
        }
        Ok(())
    }

    fn mark_panicked(&self) {
        self.panicked.store(true, Ordering::Relaxed);
    }
}

/// A job is over, however it went, when the queue and the last worker have let go of it.
impl<T, F> Drop for TypedJob<T, F> {
    fn drop(&mut self) {
        self.waits.observe(self.submitted.elapsed().as_secs_f64());
        let error = if *self.panicked.get_mut() { JobError::Panicked } else { JobError::Cancelled };
        let results: Option<Vec<T>> =
            mem::take(&mut self.slots).into_iter().map(OnceLock::into_inner).collect();
        if let Some(sender) = self.sender.take() {
            _ = sender.send(results.ok_or(error));
        }
    }
}
