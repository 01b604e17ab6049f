use std::sync::{
    Barrier,
    atomic::{AtomicBool, AtomicUsize},
    mpsc,
};

use knight_solver::internal::Uncancellable;

use super::*;

const PATIENCE: Duration = Duration::from_mins(1);

/// A task that is cancelled once its flag is set.
struct Cancellable(AtomicBool);

impl Task for Cancellable {
    fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    fn waker(&self) -> std::task::Waker {
        Uncancellable.waker()
    }
}

async fn soon<T>(results: JobResults<T>) -> Result<Vec<T>, JobError> {
    tokio::time::timeout(PATIENCE, results).await.expect("the job never ended")
}

/// Every turn is one search.
fn pool(workers: usize) -> Pool {
    Pool::start(
        workers.try_into().unwrap(),
        Duration::ZERO,
        PoolMetrics::register(&knight_server_runtime::Metrics::new("test", "0")),
    )
    .unwrap()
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
    has_started.recv_timeout(PATIENCE).unwrap();
    release
}

#[tokio::test]
async fn one_job_uses_every_worker_and_keeps_its_order() {
    let pool = pool(4);
    let (call, all_four) = (pool.queue(0, Arc::new(Uncancellable)), Barrier::new(4));
    let results = call.submit(40, move |index, _, _| {
        all_four.wait();
        Ok(index)
    });
    assert_eq!(soon(results).await, Ok((0..40).collect()));
}

#[tokio::test]
async fn a_newcomer_waits_one_turn_however_many_calls_are_busy() {
    let pool = pool(1);
    let (turn_started, turns) = mpsc::sync_channel(0);
    let started = Arc::new(AtomicUsize::new(0));
    let calls: Vec<_> = (0..50).map(|_| pool.queue(0, Arc::new(Uncancellable))).collect();
    for call in &calls {
        let (turn_started, started) = (turn_started.clone(), Arc::clone(&started));
        drop(call.submit(1000, move |_, _, _| {
            started.fetch_add(1, Ordering::SeqCst);
            Ok(turn_started.send(()))
        }));
    }
    (0..200).for_each(|_| turns.recv_timeout(PATIENCE).unwrap());

    let newcomer = pool.queue(0, Arc::new(Uncancellable));
    let started_before_it = newcomer.submit(1, move |_, _, _| Ok(started.load(Ordering::SeqCst)));
    drop(turns);
    assert!(soon(started_before_it).await.unwrap()[0] <= 201);
}

#[tokio::test]
async fn newcomers_do_not_starve_a_busy_call() {
    let pool = pool(1);
    let calls: Vec<_> = (0..22).map(|_| pool.queue(0, Arc::new(Uncancellable))).collect();
    let release = occupy(&calls[0]);
    let clock = Arc::new(AtomicUsize::new(0));
    let submit = |call: &CallQueue, count| {
        let clock = Arc::clone(&clock);
        call.submit(count, move |_, _, _| Ok(clock.fetch_add(1, Ordering::SeqCst)))
    };
    let busy = submit(&calls[1], 4);
    calls[2..].iter().for_each(|call| drop(submit(call, 1)));
    drop(release);
    assert_eq!(soon(busy).await, Ok(vec![0, 1, 3, 5]));
}

#[tokio::test]
async fn a_small_search_waits_for_no_backlog_on_another_connection() {
    let pool = pool(1);
    let crowd: Vec<_> = (0..=500).map(|_| pool.queue(0, Arc::new(Uncancellable))).collect();
    let release = occupy(&crowd[0]);
    let clock = Arc::new(AtomicUsize::new(0));
    let submit = |call: &CallQueue, count| {
        let clock = Arc::clone(&clock);
        call.submit(count, move |_, _, _| Ok(clock.fetch_add(1, Ordering::SeqCst)))
    };
    crowd[1..].iter().for_each(|call| drop(submit(call, 1)));
    let neighbour = pool.queue(1, Arc::new(Uncancellable));
    let small = submit(&neighbour, 3);
    drop(release);
    assert_eq!(soon(small).await, Ok(vec![2, 4, 6]));
}

#[tokio::test]
async fn a_search_that_pauses_lets_others_in_and_is_asked_again() {
    let pool = pool(1);
    let (flooding, other) =
        (pool.queue(0, Arc::new(Uncancellable)), pool.queue(0, Arc::new(Uncancellable)));
    let release = occupy(&other);
    let clock = Arc::new(AtomicUsize::new(0));
    let tick = move || clock.fetch_add(1, Ordering::SeqCst);
    let tick_again = tick.clone();
    let long = flooding
        .submit(1, move |_, _, _| Some(tick()).filter(|&now| now >= 9).ok_or(Interrupted::Yielded));
    let short = other.submit(1, move |_, _, _| Ok(tick_again()));
    drop(release);
    assert_eq!((soon(short).await, soon(long).await), (Ok(vec![2]), Ok(vec![9])));
    assert_eq!(pool.state.metrics.queue_depth.get(), 0);
}

#[tokio::test]
async fn dropping_a_call_discards_its_queued_work() {
    let pool = pool(1);
    let (first, second) =
        (pool.queue(0, Arc::new(Uncancellable)), pool.queue(0, Arc::new(Uncancellable)));
    let _release = occupy(&first);
    let results = second.submit(10, |_, _, _| Ok(()));
    assert_eq!(pool.state.metrics.queue_depth.get(), 10);

    drop(second);
    assert_eq!(soon(results).await, Err(JobError::Cancelled));
    assert_eq!(pool.state.metrics.queue_depth.get(), 0);
}

#[tokio::test]
async fn a_running_search_hears_that_its_call_has_ended() {
    let (pool, has_ended) = (pool(1), Arc::new(Cancellable(false.into())));
    let (call, (started, has_started)) = (pool.queue(0, has_ended.clone()), mpsc::channel());
    let endless = call.submit::<(), _>(1, move |_, _, stop| {
        started.send(()).unwrap();
        while !stop.is_cancelled() {}
        Err(Interrupted::Cancelled)
    });
    has_started.recv_timeout(PATIENCE).unwrap();
    has_ended.0.store(true, Ordering::Relaxed);
    assert_eq!(soon(endless).await, Err(JobError::Cancelled));
}

#[tokio::test]
async fn no_search_begins_for_a_call_that_has_ended() {
    let pool = pool(1);
    let call = pool.queue(0, Arc::new(Cancellable(true.into())));
    assert_eq!(soon(call.submit(10, |_, _, _| Ok(()))).await, Err(JobError::Cancelled));
    assert_eq!(pool.state.metrics.searches.get(), 0);
}

#[tokio::test]
async fn a_panic_fails_its_job_and_every_worker_survives() {
    let pool = pool(2);
    let (call, both) = (pool.queue(0, Arc::new(Uncancellable)), Arc::new(Barrier::new(2)));
    let meet = move || both.wait().is_leader();
    let meet_again = meet.clone();
    let panicked = call.submit::<(), _>(2, move |_, _, _| panic!("on purpose: {}", meet()));
    assert_eq!(soon(panicked).await, Err(JobError::Panicked));
    assert_eq!(soon(call.submit(2, move |_, _, _| Ok(meet_again()))).await.unwrap().len(), 2);
}
