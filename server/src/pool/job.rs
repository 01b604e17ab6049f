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

use knight_solver::pooled::Workspace;
use prometheus_client::metrics::histogram::Histogram;
use tokio::sync::oneshot;

use super::call_queue::CallState;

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

/// What a search is given on its worker.
pub struct JobContext<'a> {
    pub workspace: &'a mut Workspace,
    pub call: &'a CallState,
}

/// A job as the workers see it, whatever the type of its results.
pub trait Job: Send + Sync {
    /// Runs searches from the front of the range until the slice ends, and leaves in the range those
    /// that have yet to run.
    fn run(&self, searches: &mut Range<usize>, slice_end: Instant, workspace: &mut Workspace);

    fn mark_panicked(&self) {}
}

/// A job that belongs to no call and has no result. Its one search is `step`, for as long as that
/// returns true.
pub fn detached(step: impl Fn() -> bool + Send + Sync + 'static) -> Arc<dyn Job> {
    Arc::new(DetachedJob(step))
}

struct DetachedJob<F>(F);

impl<F: Fn() -> bool + Send + Sync> Job for DetachedJob<F> {
    fn run(&self, searches: &mut Range<usize>, slice_end: Instant, _: &mut Workspace) {
        while (self.0)() {
            if Instant::now() >= slice_end {
                return;
            }
        }
        searches.start = searches.end;
    }
}

pub fn new<T, F>(count: usize, search: F, call: Arc<CallState>) -> (Arc<dyn Job>, JobResults<T>)
where
    T: Send + Sync + 'static,
    F: Fn(usize, &mut JobContext) -> T + Send + Sync + 'static,
{
    let (sender, receiver) = oneshot::channel();
    let outcome = Outcome {
        submitted: Instant::now(),
        wait_seconds: call.metrics().wait_seconds.clone(),
        results: (0..count).map(|_| OnceLock::new()).collect(),
        has_panicked: AtomicBool::new(false),
        sender: Some(sender),
    };
    (Arc::new(TypedJob { search, call, outcome }), JobResults(receiver))
}

struct TypedJob<T, F> {
    search: F,
    call: Arc<CallState>,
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
    F: Fn(usize, &mut JobContext) -> T + Send + Sync,
{
    fn run(&self, searches: &mut Range<usize>, slice_end: Instant, workspace: &mut Workspace) {
        let mut context = JobContext { workspace, call: &self.call };
        while let Some(index) = searches.next() {
            if self.call.cancel_flag().load(Relaxed) || self.outcome.has_panicked.load(Relaxed) {
                searches.start = searches.end;
                return;
            }
            _ = self.outcome.results[index].set((self.search)(index, &mut context));
            if searches.start < searches.end && Instant::now() >= slice_end {
                return;
            }
        }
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
