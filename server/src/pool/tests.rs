use std::sync::{Barrier, atomic::AtomicUsize, mpsc};

use super::*;

fn pool(workers: usize) -> Pool {
    Pool::start(workers.try_into().unwrap(), PoolMetrics::default()).unwrap()
}

/// Keeps a pool's only worker busy until the returned sender is dropped.
fn occupy(lane: &Lane) -> mpsc::Sender<()> {
    let (started, has_started) = mpsc::channel();
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    drop(lane.submit(1, 1, move |_, _, _| {
        started.send(()).unwrap();
        Ok(released.lock().recv())
    }));
    has_started.recv().unwrap();
    release
}

#[tokio::test]
async fn one_job_uses_every_worker_and_keeps_its_order() {
    let pool = pool(4);
    let (lane, all_four) = (pool.lane(None), Barrier::new(4));
    let results = lane.submit(40, 1, move |index, _, _| {
        all_four.wait();
        Ok(index)
    });
    assert_eq!(results.await, Ok((0..40).collect()));
}

#[tokio::test]
async fn a_newcomer_waits_one_turn_however_many_lanes_are_busy() {
    let pool = pool(1);
    let (turn_started, turns) = mpsc::sync_channel(0);
    let started = Arc::new(AtomicUsize::new(0));
    let lanes: Vec<_> = (0..50).map(|_| pool.lane(None)).collect();
    for lane in &lanes {
        let (turn_started, started) = (turn_started.clone(), Arc::clone(&started));
        drop(lane.submit(1000, 1, move |_, _, _| {
            started.fetch_add(1, Ordering::SeqCst);
            Ok(turn_started.send(()))
        }));
    }
    assert_eq!(turns.iter().take(200).count(), 200);

    let newcomer = pool.lane(None);
    let started_before_it =
        newcomer.submit(1, 1, move |_, _, _| Ok(started.load(Ordering::SeqCst)));
    drop(turns);
    assert!(started_before_it.await.unwrap()[0] <= 201);
}

#[tokio::test]
async fn newcomers_do_not_starve_a_busy_lane() {
    let pool = pool(1);
    let lanes: Vec<_> = (0..22).map(|_| pool.lane(None)).collect();
    let release = occupy(&lanes[0]);
    let clock = Arc::new(AtomicUsize::new(0));
    let submit = |lane: &Lane, count| {
        let clock = Arc::clone(&clock);
        lane.submit(count, 1, move |_, _, _| Ok(clock.fetch_add(1, Ordering::SeqCst)))
    };
    let busy = submit(&lanes[1], 4);
    lanes[2..].iter().for_each(|lane| drop(submit(lane, 1)));
    drop(release);
    assert_eq!(busy.await, Ok(vec![0, 1, 3, 5]));
}

#[tokio::test]
async fn dropping_a_lane_discards_its_queued_work() {
    let pool = pool(1);
    let (first, second) = (pool.lane(None), pool.lane(None));
    let _release = occupy(&first);
    let results = second.submit(10, 1, |_, _, _| Ok(()));
    assert_eq!(pool.shared.metrics.queue_depth.get(), 10);

    drop(second);
    assert_eq!(results.await, Err(Failure::Cancelled));
    assert_eq!(pool.shared.metrics.queue_depth.get(), 0);
}

#[tokio::test]
async fn a_running_search_hears_of_a_dropped_lane() {
    let pool = pool(1);
    let (lane, (started, has_started)) = (pool.lane(None), mpsc::channel());
    let endless = lane.submit::<(), _>(1, 1, move |_, _, cancel| {
        started.send(()).unwrap();
        loop {
            cancel.check()?;
        }
    });
    has_started.recv().unwrap();
    drop(lane);
    assert_eq!(endless.await, Err(Failure::Cancelled));
}

#[tokio::test]
async fn a_deadline_stops_work_that_nobody_is_waiting_on() {
    let pool = pool(1);
    let lane = pool.lane(Some(Instant::now()));
    assert_eq!(lane.submit(10, 1, |_, _, _| Ok(())).await, Err(Failure::Cancelled));
    assert_eq!(pool.shared.metrics.searches.get(), 0);
}

#[tokio::test]
async fn a_panic_fails_its_job_and_every_worker_survives() {
    let pool = pool(2);
    let (lane, both) = (pool.lane(None), Arc::new(Barrier::new(2)));
    let meet = move || both.wait().is_leader();
    let meet_again = meet.clone();
    let panicked = lane.submit::<(), _>(2, 1, move |_, _, _| panic!("on purpose: {}", meet()));
    assert_eq!(panicked.await, Err(Failure::Panicked));
    assert_eq!(lane.submit(2, 1, move |_, _, _| Ok(meet_again())).await.unwrap().len(), 2);
}
