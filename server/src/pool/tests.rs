//! The pool with real threads. Its fairness is tested in the simulation.

use std::sync::{Barrier, atomic::Ordering::SeqCst, mpsc};

use futures_util::FutureExt;
use knight_server_runtime::Metrics;

use super::{job::JobResults, *};

const TIMEOUT: Duration = Duration::from_mins(1);

async fn results_of<T>(job: JobResults<T>) -> Result<Vec<T>, JobError> {
    tokio::time::timeout(TIMEOUT, job).await.expect("the job never ended")
}

/// Every time slice is one search.
fn pool(workers: usize) -> Pool {
    let metrics = PoolMetrics::register(&Metrics::new("test", "0"));
    Pool::start(workers.try_into().unwrap(), Duration::ZERO, metrics).unwrap()
}

/// Keeps a pool's only worker busy until the returned sender is dropped.
fn occupy(call: &CallQueue) -> mpsc::Sender<()> {
    let (started, has_started) = mpsc::channel();
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    drop(call.submit(1, move |_, _| {
        started.send(()).unwrap();
        released.lock().recv()
    }));
    has_started.recv_timeout(TIMEOUT).unwrap();
    release
}

#[tokio::test]
async fn one_job_uses_every_worker_and_keeps_its_order() {
    let pool = pool(4);
    let (call, all_four) = (pool.queue(0), Barrier::new(4));
    let job = call.submit(40, move |index, _| {
        all_four.wait();
        index
    });
    assert_eq!(results_of(job).await, Ok((0..40).collect()));
}

#[tokio::test]
async fn a_detached_job_lets_others_in_and_outlives_its_call() {
    let pool = pool(1);
    let (first, other) = (pool.queue(0), pool.queue(0));
    let (may_end, (ended, has_ended)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let flag = Arc::clone(&may_end);
    let spawning = first.submit(1, move |_, job| {
        let (may_end, ended) = (Arc::clone(&flag), ended.clone());
        job.call.spawn_detached(move || !may_end.load(SeqCst) || ended.send(()).is_err());
    });
    results_of(spawning).await.unwrap();
    drop(first);
    assert_eq!(results_of(other.submit(100, |_, _| ())).await.unwrap().len(), 100);
    may_end.store(true, SeqCst);
    has_ended.recv_timeout(TIMEOUT).unwrap();
}

#[tokio::test]
async fn dropping_a_call_discards_its_queued_work_with_no_search() {
    let pool = pool(1);
    let (first, second) = (pool.queue(0), pool.queue(0));
    let _release = occupy(&first);
    let queued = second.submit(10, |_, _| ());
    assert_eq!(pool.shared.metrics.queue_depth.get(), 10);

    drop(second);
    assert_eq!(results_of(queued).await, Err(JobError::Cancelled));
    assert_eq!(pool.shared.metrics.queue_depth.get(), 0);
}

#[tokio::test]
async fn a_running_search_sees_that_its_call_has_been_dropped() {
    let pool = pool(1);
    let (call, (started, has_started)) = (pool.queue(0), mpsc::channel());
    let endless = call.submit(1, move |_, job| {
        started.send(()).unwrap();
        while !job.call.cancel_flag().load(SeqCst) {}
    });
    has_started.recv_timeout(TIMEOUT).unwrap();
    drop(call);
    assert_eq!(results_of(endless).await, Ok(vec![()]));
}

#[tokio::test]
async fn no_further_search_begins_for_a_call_that_has_been_dropped() {
    let pool = pool(1);
    let call = pool.queue(0);
    let in_first_search = Arc::new(Barrier::new(2));
    let barrier = Arc::clone(&in_first_search);
    let job = call.submit(10, move |index, job| {
        job.workspace.cases += 1;
        (index == 0).then(|| [barrier.wait(), barrier.wait()]).is_some()
    });
    in_first_search.wait();
    drop(call);
    in_first_search.wait();
    assert_eq!(results_of(job).await, Err(JobError::Cancelled));
    assert_eq!(pool.shared.metrics.searches.get(), 1);
}

#[tokio::test]
async fn a_job_lets_go_of_what_it_holds_before_its_results_are_sent() {
    /// Dropping this tells the test, and then waits for it to have looked.
    struct Held(mpsc::Sender<()>, Mutex<mpsc::Receiver<()>>);
    impl Drop for Held {
        fn drop(&mut self) {
            _ = self.0.send(());
            _ = self.1.lock().recv_timeout(TIMEOUT);
        }
    }

    let pool = pool(1);
    let (dropping, is_dropping) = mpsc::channel();
    let (looked, has_looked) = mpsc::channel();
    let (call, held) = (pool.queue(0), Held(dropping, has_looked.into()));
    let mut job = call.submit(1, move |_, _| {
        let _held = &held;
    });
    is_dropping.recv_timeout(TIMEOUT).unwrap();
    assert_eq!((&mut job).now_or_never(), None);
    drop(looked);
    assert_eq!(results_of(job).await, Ok(vec![()]));
}

#[tokio::test]
async fn a_panic_fails_its_job_and_every_worker_survives() {
    let pool = pool(2);
    let (call, both) = (pool.queue(0), Arc::new(Barrier::new(2)));
    let meet = move || both.wait().is_leader();
    let meet_again = meet.clone();
    let panicked = call.submit::<(), _>(2, move |_, _| panic!("on purpose: {}", meet()));
    assert_eq!(results_of(panicked).await, Err(JobError::Panicked));
    let next = call.submit(2, move |_, _| meet_again());
    assert_eq!(results_of(next).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_worker_that_is_blocked_is_not_counted_as_busy() {
    let pool = pool(1);
    let call = pool.queue(0);
    let job = call.submit(1, |_, _| {
        thread::sleep(Duration::from_millis(300));
    });
    results_of(job).await.unwrap();
    assert!(pool.shared.metrics.busy_seconds.get() < 0.1);
}
