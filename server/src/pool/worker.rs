//! A worker thread: takes a part of a job, runs it for a time slice, and hands back what is left.

use std::{
    mem,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;
use knight_solver::pooled::Workspace;
use parking_lot::MutexGuard;

use super::{
    Shared,
    job::Job,
    scheduler::{JobPart, Scheduler},
};

/// A worker that has had no work for this long frees its buffers, which one large board can have
/// grown to tens of megabytes.
const FREE_BUFFERS_AFTER: Duration = Duration::from_secs(3);

/// Reading a thread's CPU time is a system call, which is too costly to make after every tiny job.
const CPU_TIME_INTERVAL: Duration = Duration::from_millis(1);

type Part = JobPart<Arc<dyn Job>>;

struct Worker<'a> {
    pool: &'a Shared,
    workspace: Workspace,
    /// The thread's CPU time that has been added to the metrics.
    reported_cpu_time: Duration,
    next_cpu_report: Instant,
}

/// Runs until the pool is dropped.
pub fn run(pool: &Shared) {
    let mut worker = Worker {
        pool,
        workspace: Workspace::default(),
        reported_cpu_time: Duration::ZERO,
        next_cpu_report: Instant::now(),
    };
    let mut scheduler = pool.scheduler.lock();
    // A job holds the pool's state, so one that was left in the scheduler would never be freed.
    while scheduler.has_ready_work() || !pool.is_stopped.load(Relaxed) {
        let next = scheduler.start();
        pool.publish(&scheduler);
        let Some((slice, part)) = next else {
            worker.wait_for_work(&mut scheduler);
            continue;
        };
        let (elapsed, remainder) = MutexGuard::unlocked(&mut scheduler, || worker.run_slice(part));
        scheduler.finish(&slice, elapsed, remainder);
    }
}

impl Worker<'_> {
    fn wait_for_work(&mut self, scheduler: &mut MutexGuard<Scheduler<Arc<dyn Job>>>) {
        if self.pool.work_arrived.wait_for(scheduler, FREE_BUFFERS_AFTER).timed_out() {
            MutexGuard::unlocked(scheduler, || self.workspace = Workspace::default());
        }
    }

    /// Returns the time that the slice took, and what is left of the part.
    fn run_slice(&mut self, mut part: Part) -> (Duration, Option<Part>) {
        self.pool.metrics.busy_workers.inc();
        let JobPart { job, searches } = &mut part;
        let started = Instant::now();
        let slice_end = started + self.pool.time_slice;
        let run = AssertUnwindSafe(|| job.run(searches, slice_end, &mut self.workspace));
        if panic::catch_unwind(run).is_err() {
            // The panic may have left the buffers half written.
            self.workspace = Workspace::default();
            job.mark_panicked();
            searches.start = searches.end;
        }
        let elapsed = started.elapsed();
        self.record_metrics(started + elapsed);
        (elapsed, Some(part).filter(|part| !part.searches.is_empty()))
    }

    fn record_metrics(&mut self, now: Instant) {
        let metrics = &self.pool.metrics;
        // Elapsed time would also count the time in which the thread was waiting for a core.
        if now >= self.next_cpu_report
            && let Ok(cpu_time) = ThreadTime::try_now().map(|time| time.as_duration())
        {
            self.next_cpu_report = now + CPU_TIME_INTERVAL;
            let previous = mem::replace(&mut self.reported_cpu_time, cpu_time);
            metrics.busy_seconds.inc_by(cpu_time.saturating_sub(previous).as_secs_f64());
        }
        metrics.searches.inc_by(mem::take(&mut self.workspace.cases));
        metrics.cache_hits.inc_by(mem::take(&mut self.workspace.cache_hits));
        metrics.maps_built.inc_by(mem::take(&mut self.workspace.items_built));
        metrics.busy_workers.dec();
    }
}
