//! Tests the scheduler against replicas that are simulated a millisecond at a time.

use std::{collections::VecDeque, future, sync::Arc, time::Duration};

use knight_proto::v1::BatchAnswer;
use tokio::time::Instant;

use super::{scheduler::Scheduler, wire::Reply};
use crate::{
    balance::{Replica, Subchannel, Target},
    transport::Transport,
    types::{
        Board, Leaper,
        batch::{BareCase, Batch, Rules},
    },
};

const BATCHES: usize = 500;
const BATCH_CASES: usize = 4000;
const NEVER: u64 = 1 << 40;

/// Times are in milliseconds.
#[derive(Clone, Copy)]
struct Speed {
    round_trip: u64,
    /// The service time of a whole batch.
    work: u64,
    /// The most requests that flow control allows in flight.
    ahead: usize,
    /// The replica loses its call after this many answers, and then backs off.
    fails_after: usize,
}

const NEAR: Speed = Speed { round_trip: 0, work: 1, ahead: usize::MAX, fails_after: usize::MAX };
const BACKOFF: u64 = 20;

struct Simulated {
    subchannel: Subchannel,
    speed: Speed,
    joins_at: u64,
    /// The microsecond at which each answer is due, and the answer.
    due: VecDeque<(u64, Vec<i32>)>,
    answers: usize,
    requests: usize,
    cases: usize,
}

impl Simulated {
    fn new((id, &speed): (usize, &Speed)) -> Self {
        let unused = Transport::Custom(Arc::new(|_| Box::pin(future::pending())));
        let replica = Replica::new(id, String::new(), Target::Custom(unused), Arc::default());
        let subchannel = replica.subchannels().next().unwrap();
        Self {
            subchannel,
            speed,
            joins_at: 0,
            due: VecDeque::new(),
            answers: 0,
            requests: 0,
            cases: 0,
        }
    }

    fn answer(&mut self, scheduler: &mut Scheduler<Numbered>, millisecond: u64, now: Instant) {
        if millisecond == self.joins_at {
            scheduler.add(self.subchannel.clone(), now);
        }
        while let Some((_, moves)) = self.due.pop_front_if(|due| due.0 <= millisecond * 1000) {
            scheduler.answer(self.subchannel.id(), counts(moves), now);
            self.answers += 1;
            if self.answers.is_multiple_of(self.speed.fails_after) {
                scheduler.remove(self.subchannel.id());
                (self.due, self.joins_at) = (VecDeque::new(), millisecond + BACKOFF);
            }
        }
    }

    /// Each case is answered with its own number.
    fn take(&mut self, scheduler: &mut Scheduler<Numbered>, millisecond: u64, now: Instant) {
        while self.due.len() < self.speed.ahead
            && let Some(request) = scheduler.take(self.subchannel.id(), now)
        {
            let arrival = (millisecond + self.speed.round_trip) * 1000;
            let start = self.due.back().map_or(0, |last| last.0).max(arrival);
            let work = self.speed.work * (1000 * request.cases.len() / BATCH_CASES) as u64;
            self.due.push_back((start + work, numbers(&request)));
            (self.requests, self.cases) = (self.requests + 1, self.cases + request.cases.len());
        }
    }
}

/// A case that is known by its position in the input.
#[derive(Clone, Copy)]
struct Numbered(i32);

impl From<Numbered> for BareCase {
    fn from(Numbered(number): Numbered) -> Self {
        Self { side: 1000, start: (0, 0).into(), target: (number, 0).into() }
    }
}

fn numbers(batch: &Batch<Numbered>) -> Vec<i32> {
    batch.cases.iter().map(|case| case.0).collect()
}

fn counts(moves: Vec<i32>) -> Reply {
    Reply::Counts(BatchAnswer { moves, ..BatchAnswer::default() })
}

fn batch(number: usize) -> Batch<Numbered> {
    let cases = (0..BATCH_CASES).map(|at| i32::try_from(number * BATCH_CASES + at).unwrap());
    Batch { rules: Rules::default(), cases: cases.map(Numbered).collect() }
}

/// Returns the milliseconds that the stream takes, and the replicas. Every case must get its own answer.
fn simulate(batches: usize, speeds: &[Speed]) -> (u64, Vec<Simulated>) {
    let mut replicas: Vec<Simulated> = speeds.iter().enumerate().map(Simulated::new).collect();
    let (mut scheduler, began) = (Scheduler::new(usize::MAX), Instant::now());
    let (mut pushed, mut delivered) = (0, 0);
    for millisecond in 0..1_000_000 {
        let now = began + Duration::from_millis(millisecond);
        for replica in &mut replicas {
            replica.answer(&mut scheduler, millisecond, now);
        }
        while let Some((batch, reply)) = scheduler.buffer.pop() {
            assert_eq!(usize::try_from(batch.cases[0].0), Ok(delivered));
            assert!(numbers(&batch) == reply.into_outcomes().moves);
            delivered += batch.cases.len();
        }
        if delivered == batches * BATCH_CASES {
            assert_eq!(scheduler.buffer.totals().bytes, 0);
            return (millisecond, replicas);
        }
        while pushed < batches && scheduler.can_push() {
            scheduler.buffer.push(batch(pushed));
            pushed += 1;
        }
        scheduler.hedge(now);
        while scheduler.assign_next(now).is_some() {}
        for replica in &mut replicas {
            replica.take(&mut scheduler, millisecond, now);
        }
    }
    panic!("the stream never ended");
}

fn time(speeds: &[Speed]) -> u64 {
    simulate(BATCHES, speeds).0
}

#[test]
fn equal_replicas_share_the_work_and_get_hardly_any_twice() {
    for (round_trip, work) in [(0, 1), (200, 0), (0, 300)] {
        let (_, replicas) = simulate(BATCHES, &[Speed { round_trip, work, ..NEAR }; 3]);
        let sent: Vec<usize> = replicas.iter().map(|it| it.cases / BATCH_CASES).collect();
        // A replica that runs out of work at the end may have a go at the last batches.
        assert!(sent.iter().sum::<usize>() <= BATCHES + 2, "{sent:?}");
        assert!(sent.iter().all(|&batches| batches > BATCHES / 4), "{sent:?}");
    }
}

#[test]
fn a_few_heavy_batches_keep_many_replicas_busy() {
    for (batches, replicas) in [(1, 3), (2, 3), (5, 4), (2, 40)] {
        let (time, _) = simulate(batches, &vec![Speed { work: 6000, ..NEAR }; replicas]);
        let ideal = (6000 * batches / replicas) as u64;
        assert!(time <= ideal * 3 / 2, "{time} ms for {batches} batches on {replicas}");
    }
}

#[test]
fn quick_work_is_not_cut_up_for_many_subchannels() {
    let (_, replicas) = simulate(BATCHES, &[NEAR; 256]);
    let requests: usize = replicas.iter().map(|replica| replica.requests).sum();
    assert!(requests < 3 * BATCHES, "{requests}");
}

#[test]
fn a_frozen_slow_or_distant_replica_costs_little() {
    let alone = time(&[NEAR]);
    for (round_trip, work) in [(0, NEVER), (0, 20), (0, 90), (0, 3000), (80, 1), (500, 1)] {
        let time = time(&[Speed { round_trip, work, ..NEAR }, NEAR]);
        assert!(time < alone + 250, "{time} ms beside {round_trip} and {work}, {alone} ms alone");
    }
}

#[test]
fn two_frozen_replicas_do_not_pass_a_batch_between_them() {
    let frozen = Speed { work: NEVER, ..NEAR };
    assert!(time(&[frozen, frozen, NEAR]) < time(&[NEAR]) + 700);
}

#[test]
fn a_slow_replica_is_not_sent_the_work_that_a_failing_one_goes_on_to_do() {
    let (slow, failing) =
        (Speed { work: 400, ahead: 3, ..NEAR }, Speed { fails_after: 60, ..NEAR });
    let (time, replicas) = simulate(BATCHES, &[slow, failing]);
    assert!(replicas[0].requests <= replicas[0].answers + 3);
    assert!(time < 2000, "{time} ms");
}

#[test]
fn any_mix_of_replicas_gives_each_case_its_own_answer() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let replicas = rng.usize(1..12);
        let speed = |_| Speed {
            round_trip: rng.u64(0..3).pow(7),
            work: rng.u64(0..5).pow(4),
            ahead: rng.usize(1..9),
            fails_after: rng.usize(1..20),
        };
        simulate(12, &(0..replicas).map(speed).collect::<Vec<_>>());
    }
}

#[test]
fn the_window_grows_to_fit_a_long_link() {
    assert!(time(&[Speed { round_trip: 50, work: 0, ..NEAR }]) <= 4 * 50);
}

/// How many batches a scheduler takes while none is answered.
fn batches_taken(max_bytes: usize, mut next: impl FnMut() -> Batch<Numbered>) -> usize {
    let mut scheduler = Scheduler::new(max_bytes);
    let push = || scheduler.can_push().then(|| scheduler.buffer.push(next()));
    std::iter::from_fn(push).count()
}

#[test]
fn cases_fill_the_window_and_so_do_boards_but_only_once_each() {
    assert_eq!(batches_taken(usize::MAX, || batch(0)), (1_usize << 15).div_ceil(BATCH_CASES));
    assert_eq!(batches_taken(3 * BATCH_CASES * (size_of::<Numbered>() + 12), || batch(0)), 3);

    let large = || Board::with_bitmap(4096, 2048, vec![0; 1 << 20]);
    let on = |board| Batch {
        rules: Rules { board: Some(board), ..Rules::default() },
        cases: vec![Numbered(0)],
    };
    assert_eq!(batches_taken(4 << 20, || on(large())), 4);
    let shared = large();
    assert_eq!(batches_taken(4 << 20, || on(shared.clone())), 256);
}

fn route(rules: Rules, target_x: i32) -> Batch<Numbered> {
    Batch { rules: Rules { with_route: true, ..rules }, cases: vec![Numbered(target_x)] }
}

#[test]
fn a_route_is_reserved_for_at_its_longest() {
    let on = |board| Rules { board: Some(board), ..Rules::default() };
    let camel = Rules { leaper: Leaper::new(1, 3).unwrap(), ..Rules::default() };
    for (rules, target_x, squares) in [
        (Rules::default(), 500, 509),
        (Rules::default(), i32::MIN, 100_001),
        (on(Board::open(1000, 1000)), 500, 509),
        (on(Board::from_fn(20, 30, |_| false)), 1, 601),
        (camel, 1, 100_001),
    ] {
        assert_eq!(Reply::max_bytes(&route(rules, target_x)), squares * 8);
    }
}

#[test]
fn only_the_batch_that_the_output_waits_for_is_sent_over_the_limit() {
    // Each of these routes may take 800 kB.
    for (max_bytes, in_flight) in [(1, 1), (1_000_000, 1), (2_000_000, 2), (8 << 20, 10)] {
        let (mut scheduler, now) = (Scheduler::new(max_bytes), Instant::now());
        let subchannel = Simulated::new((0, &NEAR)).subchannel;
        let id = subchannel.id();
        scheduler.add(subchannel, now);
        let send_all = |scheduler: &mut Scheduler<Numbered>| {
            while scheduler.can_push() {
                scheduler.buffer.push(route(Rules::default(), 1_000_000));
            }
            while scheduler.assign_next(now).is_some() {}
            std::iter::from_fn(|| scheduler.take(id, now)).count()
        };
        assert_eq!(send_all(&mut scheduler), in_flight);
        for _ in 0..20 {
            scheduler.answer(id, counts(vec![0]), now);
            assert!(scheduler.buffer.pop().is_some());
            assert_eq!(send_all(&mut scheduler), 1);
        }
    }
}
