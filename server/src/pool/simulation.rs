//! The scheduler under seeded loads, with simulated workers and no clock.

use std::{collections::BTreeMap, num::NonZeroUsize, time::Duration};

use fastrand::Rng;

use super::scheduler::{BACKGROUND, CallId, JobPart, Scheduler, Slice};

const TIME_SLICE: Duration = Duration::from_micros(500);

/// A connection that keeps some calls open, and starts a new one soon after each has ended.
#[derive(Clone, Copy, Debug)]
struct Caller {
    calls: usize,
    searches_per_call: usize,
    /// The usual length of a search. Each takes from a half to one and a half times this.
    search: Duration,
    /// The time from the end of one call to the start of the next.
    pause: Duration,
}

enum Event {
    CallStarts { connection: usize },
    SliceEnds { slice: Slice, elapsed: Duration, finished: usize, rest: JobPart<usize> },
}

struct CallRecord {
    connection: usize,
    started: Duration,
    searches_left: usize,
}

struct Simulation {
    callers: Vec<Caller>,
    /// The caller whose jobs are those of the background, if any.
    background: Option<usize>,
    rng: Rng,
    /// A job is the index of its call in `calls`.
    scheduler: Scheduler<usize>,
    calls: Vec<CallRecord>,
    /// By time, and then in the order in which they were added.
    events: BTreeMap<(Duration, u64), Event>,
    events_added: u64,
    now: Duration,
    free_workers: usize,
    /// For each connection, the worker time that it has had and how long each of its calls took.
    time_used: Vec<Duration>,
    latencies: Vec<Vec<Duration>>,
}

impl Simulation {
    fn new(workers: usize, rng: Rng) -> Self {
        Self {
            callers: Vec::new(),
            background: None,
            rng,
            scheduler: Scheduler::new(NonZeroUsize::new(workers).unwrap()),
            calls: Vec::new(),
            events: BTreeMap::new(),
            events_added: 0,
            now: Duration::ZERO,
            free_workers: workers,
            time_used: Vec::new(),
            latencies: Vec::new(),
        }
    }

    fn connect(&mut self, caller: Caller) -> usize {
        let connection = self.callers.len();
        self.callers.push(caller);
        self.time_used.push(Duration::ZERO);
        self.latencies.push(Vec::new());
        (0..caller.calls).for_each(|_| self.add(Duration::ZERO, Event::CallStarts { connection }));
        connection
    }

    /// Returns the worker time that each connection had meanwhile.
    fn run_for(&mut self, duration: Duration) -> Vec<Duration> {
        let end = self.now + duration;
        self.time_used.fill(Duration::ZERO);
        while let Some(next) = self.events.first_entry().filter(|next| next.key().0 <= end) {
            self.now = next.key().0;
            let event = next.remove();
            self.handle(event);
            while self.free_workers > 0
                && let Some((slice, part)) = self.scheduler.start()
            {
                self.start_slice(slice, part);
            }
        }
        self.now = end;
        self.time_used.clone()
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::CallStarts { connection } => {
                let (job, searches) =
                    (self.calls.len(), self.callers[connection].searches_per_call);
                self.calls.push(CallRecord {
                    connection,
                    started: self.now,
                    searches_left: searches,
                });
                self.scheduler.push(self.id_of(job), JobPart { job, searches: 0..searches });
            }
            Event::SliceEnds { slice, elapsed, finished, rest } => {
                let job = rest.job;
                self.scheduler.finish(
                    &slice,
                    elapsed,
                    Some(rest).filter(|it| !it.searches.is_empty()),
                );
                self.free_workers += 1;
                let call = &mut self.calls[job];
                let connection = call.connection;
                self.time_used[connection] += elapsed;
                call.searches_left -= finished;
                if call.searches_left == 0 {
                    self.latencies[connection].push(self.now.saturating_sub(call.started));
                    self.scheduler.remove(self.id_of(job));
                    self.add(self.callers[connection].pause, Event::CallStarts { connection });
                }
            }
        }
    }

    fn start_slice(&mut self, slice: Slice, mut rest: JobPart<usize>) {
        let search = self.callers[self.calls[rest.job].connection].search;
        let (mut elapsed, mut finished) = (Duration::ZERO, 0);
        while elapsed < TIME_SLICE && rest.searches.next().is_some() {
            elapsed += search.mul_f64(0.5 + self.rng.f64());
            finished += 1;
        }
        self.free_workers -= 1;
        self.add(elapsed, Event::SliceEnds { slice, elapsed, finished, rest });
    }

    fn add(&mut self, delay: Duration, event: Event) {
        self.events_added += 1;
        self.events.insert((self.now + delay, self.events_added), event);
    }

    fn id_of(&self, job: usize) -> CallId {
        let caller = self.calls[job].connection;
        let connection = if self.background == Some(caller) { BACKGROUND } else { caller as u64 };
        CallId { connection, call: job as u64 }
    }
}

const fn one_search_at_a_time(search: Duration) -> Caller {
    Caller { calls: 1, searches_per_call: 1, search, pause: Duration::from_micros(200) }
}

const HEAVY_SEARCH: Duration = Duration::from_millis(50);

const LIGHT_BATCHES: Caller = Caller {
    calls: 2,
    searches_per_call: 10_000,
    search: Duration::from_micros(20),
    pause: Duration::ZERO,
};

/// Each is within a tenth of the mean.
#[track_caller]
fn assert_equal_shares(times: &[Duration], context: &str) {
    let mean = times.iter().sum::<Duration>() / times.len().try_into().unwrap();
    let shares: Vec<f64> = times.iter().map(|time| time.div_duration_f64(mean)).collect();
    assert!(shares.iter().all(|share| (0.9..1.1).contains(share)), "{shares:.2?} for {context}");
}

#[test]
fn each_connection_gets_its_share_of_time_whatever_its_searches_cost() {
    for seed in 0..40 {
        let mut rng = Rng::with_seed(seed);
        let workers = rng.usize(1..=4);
        let mut simulation = Simulation::new(workers, rng.fork());
        for _ in 0..rng.usize(2..=8) {
            simulation.connect(Caller {
                // With a call for each worker and one to spare, a connection can use any share.
                calls: workers + rng.choice([1, 4, 40]).unwrap(),
                searches_per_call: rng.choice([1, 30, 5000]).unwrap(),
                search: Duration::from_micros(rng.choice([100, 700, 9000, 50_000]).unwrap()),
                pause: Duration::ZERO,
            });
        }
        let times = simulation.run_for(Duration::from_secs(10));
        assert_equal_shares(&times, &format!("seed {seed}: {:?}", simulation.callers));
    }
}

#[test]
fn the_background_gets_three_quarters_of_the_time_however_many_connections_are_busy() {
    for connections in [1, 4, 16] {
        let mut simulation = Simulation::new(2, Rng::with_seed(1));
        (0..connections).for_each(|_| _ = simulation.connect(LIGHT_BATCHES));
        simulation.background = Some(simulation.connect(LIGHT_BATCHES));
        let times = simulation.run_for(Duration::from_secs(5));
        let (background, others) = times.split_last().unwrap();
        assert_equal_shares(&[*background / 3, others.iter().sum()], &connections.to_string());
    }
}

#[test]
fn ending_a_call_does_not_clear_its_connections_debt() {
    let mut simulation = Simulation::new(1, Rng::with_seed(1));
    simulation.connect(one_search_at_a_time(HEAVY_SEARCH));
    simulation.connect(LIGHT_BATCHES);
    assert_equal_shares(&simulation.run_for(Duration::from_secs(10)), "unary calls and batches");
}

#[test]
fn a_light_call_waits_for_one_heavy_search_however_many_connections_loop_on_them() {
    let mut simulation = Simulation::new(1, Rng::with_seed(2));
    (0..16).for_each(|_| _ = simulation.connect(one_search_at_a_time(HEAVY_SEARCH)));
    simulation.run_for(Duration::from_secs(2));
    let light = simulation.connect(one_search_at_a_time(Duration::from_micros(5)));
    simulation.run_for(Duration::from_secs(20));

    let latencies = &simulation.latencies[light];
    assert!(latencies.len() > 300);
    assert!(latencies.iter().max().unwrap() <= &(3 * HEAVY_SEARCH), "{latencies:?}");
    let mean = latencies.iter().sum::<Duration>() / latencies.len().try_into().unwrap();
    assert!(mean <= HEAVY_SEARCH.mul_f64(1.1), "{mean:?}");
}

#[test]
fn a_connection_is_neither_punished_nor_rewarded_for_the_time_when_it_was_alone() {
    let mut simulation = Simulation::new(4, Rng::with_seed(3));
    // The first can use only one worker, so the second has had three.
    simulation.connect(Caller { pause: Duration::ZERO, ..one_search_at_a_time(TIME_SLICE) });
    simulation.connect(LIGHT_BATCHES);
    simulation.run_for(Duration::from_secs(5));
    simulation.connect(LIGHT_BATCHES);
    assert_equal_shares(&simulation.run_for(Duration::from_millis(200))[1..], "old and new");
}

#[test]
fn new_connections_do_not_starve_an_old_one_and_are_forgotten() {
    let mut simulation = Simulation::new(1, Rng::with_seed(4));
    let old = simulation.connect(LIGHT_BATCHES);
    let once = Caller { pause: Duration::from_hours(1), ..one_search_at_a_time(TIME_SLICE * 4) };
    // There is always a new connection waiting, which alone could keep the worker busy.
    let mut old_time = Duration::ZERO;
    for _ in 0..1000 {
        let new = simulation.connect(once);
        while simulation.latencies[new].is_empty() {
            old_time += simulation.run_for(TIME_SLICE / 2)[old];
        }
    }
    assert!(old_time >= simulation.now / 3, "{old_time:?} of {:?}", simulation.now);
    assert!(simulation.scheduler.known_connections() <= 64);
}

/// Runs this many slices of one search each, and returns the job of each.
fn run_in_order(scheduler: &mut Scheduler<u64>, slices: usize) -> Vec<u64> {
    let run_one = |_| {
        let (slice, mut part) = scheduler.start().unwrap();
        let job = part.job;
        part.searches.next();
        scheduler.finish(&slice, TIME_SLICE, Some(part).filter(|it| !it.searches.is_empty()));
        job
    };
    (0..slices).map(run_one).collect()
}

/// The job is named by its call.
fn submit(scheduler: &mut Scheduler<u64>, connection: u64, call: u64, searches: usize) {
    scheduler.push(CallId { connection, call }, JobPart { job: call, searches: 0..searches });
}

#[test]
fn a_new_call_goes_next_however_many_calls_of_its_connection_are_busy() {
    let mut scheduler = Scheduler::new(NonZeroUsize::MIN);
    (0..50).for_each(|call| submit(&mut scheduler, 0, call, 1000));
    run_in_order(&mut scheduler, 210);
    submit(&mut scheduler, 0, 50, 1);
    assert_eq!(run_in_order(&mut scheduler, 1), [50]);
}

#[test]
fn new_calls_do_not_starve_a_busy_call() {
    let mut scheduler = Scheduler::new(NonZeroUsize::MIN);
    submit(&mut scheduler, 0, 0, 1000);
    let mut busy_slices = 0;
    for call in 1..=100 {
        submit(&mut scheduler, 0, call, 1);
        while run_in_order(&mut scheduler, 1) == [0] {
            busy_slices += 1;
        }
    }
    assert!((90..=110).contains(&busy_slices), "{busy_slices}");
}

#[test]
fn a_small_job_waits_for_no_backlog_on_another_connection() {
    let mut scheduler = Scheduler::new(NonZeroUsize::MIN);
    (1..=500).for_each(|call| submit(&mut scheduler, 0, call, 1));
    submit(&mut scheduler, 1, 0, 3);
    assert_eq!(run_in_order(&mut scheduler, 6), [1, 0, 2, 0, 3, 0]);
}
