//! A worker thread: takes a part of a job, runs it for a time slice, and hands back what is left.

use std::{
    mem,
    panic::{self, AssertUnwindSafe},
    sync::{Arc, atomic::Ordering::Relaxed},
    time::{Duration, Instant},
};

use cpu_time::ThreadTime;
use knight_solver::internal::{CacheStats, Interrupted, SearchBuffers, Task};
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
    buffers: SearchBuffers,
    /// The thread's CPU time that has been added to the metrics.
    reported_cpu_time: Duration,
    next_cpu_report: Instant,
}

/// What is left of a part after a time slice.
enum Remainder {
    None,
    Ready(Part),
    /// With the call's wake count from before the slice.
    Parked(Part, u64),
}

/// Runs until the pool is dropped.
pub fn run(pool: &Shared) {
    let mut worker = Worker {
        pool,
        buffers: SearchBuffers::default(),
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
        let (elapsed, remainder) = MutexGuard::unlocked(&mut scheduler, || {
            part.job.task().report_queued_jobs(slice.queued_jobs);
            worker.run_slice(part)
        });
        match remainder {
            Remainder::None => scheduler.finish(&slice, elapsed, None),
            Remainder::Parked(part, wake_count) if may_park(&part, wake_count) => {
                scheduler.finish(&slice, elapsed, None);
                scheduler.park(part.job.task().id(), part);
            }
            Remainder::Ready(part) | Remainder::Parked(part, _) => {
                scheduler.finish(&slice, elapsed, Some(part));
            }
        }
    }
}

/// A part would stay parked for ever if its call had been woken or cancelled during the slice.
fn may_park(part: &Part, wake_count: u64) -> bool {
    let task = part.job.task();
    task.wake_count() == wake_count && !task.is_cancelled()
}

impl Worker<'_> {
    fn wait_for_work(&mut self, scheduler: &mut MutexGuard<Scheduler<Arc<dyn Job>>>) {
        if self.pool.work_arrived.wait_for(scheduler, FREE_BUFFERS_AFTER).timed_out() {
            MutexGuard::unlocked(scheduler, || self.buffers = SearchBuffers::default());
        }
    }

    fn run_slice(&mut self, mut part: Part) -> (Duration, Remainder) {
        self.pool.metrics.busy_workers.inc();
        let JobPart { job, searches } = &mut part;
        let first_search = searches.start;
        let wake_count = job.task().wake_count();
        let started = Instant::now();
        let slice_end = started + self.pool.time_slice;
        let run = AssertUnwindSafe(|| job.run(searches, slice_end, &mut self.buffers));
        let outcome = panic::catch_unwind(run).unwrap_or_else(|_| {
            // The panic may have left the buffers half written.
            self.buffers = SearchBuffers::default();
            // The job's parked parts are woken, to find that it has failed.
            job.mark_panicked();
            job.task().waker().wake();
            Err(Interrupted::Cancelled)
        });
        let elapsed = started.elapsed();
        self.record_metrics(searches.start - first_search, started + elapsed);
        let remainder = match outcome {
            Ok(()) | Err(Interrupted::Cancelled) => Remainder::None,
            Err(Interrupted::Yielded) => Remainder::Ready(part),
            Err(Interrupted::Parked) => Remainder::Parked(part, wake_count),
        };
        (elapsed, remainder)
    }

    fn record_metrics(&mut self, searches: usize, now: Instant) {
        let metrics = &self.pool.metrics;
        // Elapsed time would also count the time in which the thread was waiting for a core.
        if now >= self.next_cpu_report
            && let Ok(cpu_time) = ThreadTime::try_now().map(|time| time.as_duration())
        {
            self.next_cpu_report = now + CPU_TIME_INTERVAL;
            let previous = mem::replace(&mut self.reported_cpu_time, cpu_time);
            metrics.busy_seconds.inc_by(cpu_time.saturating_sub(previous).as_secs_f64());
        }
        let CacheStats { maps_built, hits } = mem::take(&mut self.buffers.stats);
        metrics.searches.inc_by(searches as u64);
        metrics.maps_built.inc_by(maps_built);
        metrics.cache_hits.inc_by(hits);
        metrics.busy_workers.dec();
    }
}
