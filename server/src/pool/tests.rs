//! The pool with real threads. Its fairness is tested in the simulation.

use std::sync::{
    Barrier,
    atomic::{AtomicUsize, Ordering::SeqCst},
    mpsc,
};

use futures_util::FutureExt;
use knight_server_runtime::Metrics;
use knight_solver::internal::Interrupted;

use super::{call_queue::LOW_WATER_MARK, job::JobResults, *};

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
    drop(call.submit(1, move |_, _, _| {
        started.send(()).unwrap();
        Ok(released.lock().recv())
    }));
    has_started.recv_timeout(TIMEOUT).unwrap();
    release
}

#[tokio::test]
async fn one_job_uses_every_worker_and_keeps_its_order() {
    let pool = pool(4);
    let (call, all_four) = (pool.queue(0), Barrier::new(4));
    let job = call.submit(40, move |index, _, _| {
        all_four.wait();
        Ok(index)
    });
    assert_eq!(results_of(job).await, Ok((0..40).collect()));
}

#[tokio::test]
async fn a_search_that_yields_lets_others_in_and_is_run_again() {
    let pool = pool(1);
    let (yielding, other) = (pool.queue(0), pool.queue(0));
    let occupant = pool.queue(1);
    let release = occupy(&occupant);
    let clock = Arc::new(AtomicUsize::new(0));
    let tick = move || clock.fetch_add(1, SeqCst);
    let tick_again = tick.clone();
    let long = yielding
        .submit(1, move |_, _, _| Some(tick()).filter(|&now| now >= 9).ok_or(Interrupted::Yielded));
    let short = other.submit(1, move |_, _, _| Ok(tick_again()));
    drop(release);
    assert_eq!((results_of(short).await, results_of(long).await), (Ok(vec![1]), Ok(vec![9])));
    assert_eq!(pool.shared.metrics.queue_depth.get(), 0);
}

#[tokio::test]
async fn a_parked_search_holds_no_worker_and_runs_again_only_when_it_is_woken() {
    let pool = pool(1);
    let (call, other) = (pool.queue(0), pool.queue(1));
    let (wakers, waker) = mpsc::channel();
    let runs = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&runs);
    let parked = call.submit(1, move |_, _, task| match counted.fetch_add(1, SeqCst) {
        0 => wakers.send(task.waker()).map_or(Ok(()), |()| Err(Interrupted::Parked)),
        _ => Ok(()),
    });
    let waker = waker.recv_timeout(TIMEOUT).unwrap();
    assert_eq!(results_of(other.submit(100, |_, _, _| Ok(()))).await.unwrap().len(), 100);
    assert_eq!(runs.load(SeqCst), 1);

    waker.wake();
    assert_eq!(results_of(parked).await, Ok(vec![()]));
}

#[tokio::test]
async fn a_wake_that_comes_before_the_search_has_parked_is_not_lost() {
    let pool = pool(1);
    let (call, runs) = (pool.queue(0), AtomicUsize::new(0));
    let job = call.submit(1, move |_, _, task| {
        task.waker().wake();
        Some(runs.fetch_add(1, SeqCst)).filter(|&runs| runs > 0).ok_or(Interrupted::Parked)
    });
    assert_eq!(results_of(job).await, Ok(vec![1]));
}

#[tokio::test]
async fn dropping_a_call_discards_its_queued_and_parked_work_with_no_search() {
    let pool = pool(1);
    let (first, second) = (pool.queue(0), pool.queue(0));
    let (parking, has_parked) = mpsc::channel();
    let parked = second.submit::<(), _>(1, move |_, _, _| {
        parking.send(()).unwrap();
        Err(Interrupted::Parked)
    });
    has_parked.recv_timeout(TIMEOUT).unwrap();
    let _release = occupy(&first);
    let queued = second.submit(10, |_, _, _| Ok(()));
    assert_eq!(pool.shared.metrics.queue_depth.get(), 11);

    drop(second);
    assert_eq!(results_of(parked).await, Err(JobError::Cancelled));
    assert_eq!(results_of(queued).await, Err(JobError::Cancelled));
    assert_eq!(pool.shared.metrics.queue_depth.get(), 0);
    assert_eq!(pool.shared.metrics.searches.get(), 0);
}

#[tokio::test]
async fn a_running_search_sees_that_its_call_has_been_dropped() {
    let pool = pool(1);
    let (call, (started, has_started)) = (pool.queue(0), mpsc::channel());
    let endless = call.submit::<(), _>(1, move |_, _, task| {
        started.send(()).unwrap();
        while !task.is_cancelled() {}
        Err(Interrupted::Cancelled)
    });
    has_started.recv_timeout(TIMEOUT).unwrap();
    drop(call);
    assert_eq!(results_of(endless).await, Err(JobError::Cancelled));
}

#[tokio::test]
async fn no_further_search_begins_for_a_call_that_has_been_dropped() {
    let pool = pool(1);
    let call = pool.queue(0);
    let in_first_search = Arc::new(Barrier::new(2));
    let barrier = Arc::clone(&in_first_search);
    let job = call.submit(10, move |index, _, _| {
        Ok((index == 0).then(|| [barrier.wait(), barrier.wait()]).is_some())
    });
    in_first_search.wait();
    drop(call);
    in_first_search.wait();
    assert_eq!(results_of(job).await, Err(JobError::Cancelled));
    assert_eq!(pool.shared.metrics.searches.get(), 1);
}

#[tokio::test]
async fn a_call_is_told_when_its_queue_runs_low_even_if_its_jobs_have_only_parked() {
    let pool = pool(1);
    let call = pool.queue(0);
    let release = occupy(&call);
    let park = |_| call.submit::<(), _>(1, |_, _, _| Err(Interrupted::Parked));
    let _unfinished: Vec<_> = (0..LOW_WATER_MARK).map(park).collect();
    assert_eq!(call.running_low().now_or_never(), Some(()));
    let _one_more = park(LOW_WATER_MARK);
    let mut running_low = call.running_low().boxed();
    assert_eq!((&mut running_low).now_or_never(), None);

    drop(release);
    tokio::time::timeout(TIMEOUT, running_low).await.expect("the call was never told");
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
    let mut job = call.submit(1, move |_, _, _| {
        let _held = &held;
        Ok(())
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
    let panicked = call.submit::<(), _>(2, move |_, _, _| panic!("on purpose: {}", meet()));
    assert_eq!(results_of(panicked).await, Err(JobError::Panicked));
    let next = call.submit(2, move |_, _, _| Ok(meet_again()));
    assert_eq!(results_of(next).await.unwrap().len(), 2);
}

#[tokio::test]
async fn a_worker_that_is_blocked_is_not_counted_as_busy() {
    let pool = pool(1);
    let call = pool.queue(0);
    let job = call.submit(1, |_, _, _| {
        thread::sleep(Duration::from_millis(300));
        Ok(())
    });
    results_of(job).await.unwrap();
    assert!(pool.shared.metrics.busy_seconds.get() < 0.1);
}
