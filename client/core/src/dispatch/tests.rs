//! The schedule, against replicas that are simulated a millisecond at a time.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::time::Instant;

use super::schedule::Schedule;
use crate::{
    batch::{Batch, Outcomes, Rules},
    board::Board,
    link::LinkId,
    pace::Pace,
};

const BATCHES: usize = 500;
const CASES_A_BATCH: usize = 4000;
const NEVER: u64 = 1 << 40;

/// Times are in milliseconds.
#[derive(Clone, Copy)]
struct Speed {
    round_trip: u64,
    /// For a whole batch.
    work: u64,
    /// The requests that flow control lets it be sent ahead.
    ahead: usize,
    /// It loses its call after so many answers, and then pauses.
    fails_after: usize,
}

const NEAR: Speed = Speed { round_trip: 0, work: 1, ahead: usize::MAX, fails_after: usize::MAX };
const PAUSE: u64 = 20;

struct Replica {
    link: LinkId,
    speed: Speed,
    pace: Arc<Mutex<Pace>>,
    joins_at: u64,
    /// The microsecond at which each answer is due, and the answer.
    due: VecDeque<(u64, Vec<i32>)>,
    answers: usize,
    requests: usize,
    cases: usize,
}

impl Replica {
    fn new((replica, &speed): (usize, &Speed)) -> Self {
        let (link, (pace, due)) = (LinkId { replica, stream: 0 }, Default::default());
        Self { link, speed, pace, joins_at: 0, due, answers: 0, requests: 0, cases: 0 }
    }

    fn answer(&mut self, schedule: &mut Schedule<i32>, millisecond: u64, now: Instant) {
        if millisecond == self.joins_at {
            schedule.join(self.link, Arc::clone(&self.pace), now);
        }
        while let Some((_, moves)) = self.due.pop_front_if(|due| due.0 <= millisecond * 1000) {
            schedule.note_answer(self.link, Outcomes { moves, ..Outcomes::default() }, now);
            self.answers += 1;
            if self.answers.is_multiple_of(self.speed.fails_after) {
                schedule.leave(self.link);
                (self.due, self.joins_at) = (VecDeque::new(), millisecond + PAUSE);
            }
        }
    }

    /// Each case is its own answer.
    fn take(&mut self, schedule: &mut Schedule<i32>, millisecond: u64, now: Instant) {
        while self.due.len() < self.speed.ahead
            && let Some(part) = schedule.take(self.link, now)
        {
            let arrival = (millisecond + self.speed.round_trip) * 1000;
            let start = self.due.back().map_or(0, |last| last.0).max(arrival);
            let work = self.speed.work * (1000 * part.cases.len() / CASES_A_BATCH) as u64;
            self.due.push_back((start + work, part.cases.clone()));
            (self.requests, self.cases) = (self.requests + 1, self.cases + part.cases.len());
        }
    }
}

fn batch(number: usize) -> Batch<i32> {
    let cases = (0..CASES_A_BATCH).map(|at| i32::try_from(number * CASES_A_BATCH + at).unwrap());
    Batch { rules: Rules::default(), cases: cases.collect() }
}

/// How long the job takes, and what became of each replica. Every case must get its own answer.
fn simulate(batches: usize, speeds: &[Speed]) -> (u64, Vec<Replica>) {
    let mut replicas: Vec<Replica> = speeds.iter().enumerate().map(Replica::new).collect();
    let (mut schedule, began) = (Schedule::new(usize::MAX), Instant::now());
    let (mut pushed, mut delivered) = (0, 0);
    for millisecond in 0..1_000_000 {
        let now = began + Duration::from_millis(millisecond);
        for replica in &mut replicas {
            replica.answer(&mut schedule, millisecond, now);
        }
        while let Some(answered) = schedule.backlog.pop() {
            assert_eq!(usize::try_from(answered.batch.cases[0]), Ok(delivered));
            assert!(answered.batch.cases == answered.outcomes.moves);
            delivered += answered.batch.cases.len();
        }
        if delivered == batches * CASES_A_BATCH {
            assert_eq!(schedule.backlog.totals().bytes, 0);
            return (millisecond, replicas);
        }
        while pushed < batches && schedule.has_room() {
            schedule.backlog.push(batch(pushed));
            pushed += 1;
        }
        schedule.overtake(now);
        while schedule.promise(now).is_some() {}
        for replica in &mut replicas {
            replica.take(&mut schedule, millisecond, now);
        }
    }
    panic!("the job never ended");
}

fn time(speeds: &[Speed]) -> u64 {
    simulate(BATCHES, speeds).0
}

#[test]
fn equal_replicas_share_the_work_and_get_hardly_any_twice() {
    for (round_trip, work) in [(0, 1), (200, 0), (0, 300)] {
        let (_, replicas) = simulate(BATCHES, &[Speed { round_trip, work, ..NEAR }; 3]);
        let sent: Vec<usize> = replicas.iter().map(|it| it.cases / CASES_A_BATCH).collect();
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
fn quick_work_is_not_cut_up_for_many_links() {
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
fn a_slow_link_is_not_sent_the_work_that_a_failing_one_goes_on_to_do() {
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
        let links = rng.usize(1..12);
        let speed = |_| Speed {
            round_trip: rng.u64(0..3).pow(7),
            work: rng.u64(0..5).pow(4),
            ahead: rng.usize(1..9),
            fails_after: rng.usize(1..20),
        };
        simulate(12, &(0..links).map(speed).collect::<Vec<_>>());
    }
}

#[test]
fn the_window_grows_to_fit_a_long_link() {
    assert!(time(&[Speed { round_trip: 50, work: 0, ..NEAR }]) <= 4 * 50);
}

/// How many batches a schedule takes while none is answered.
fn batches_taken(most_bytes: usize, mut next: impl FnMut() -> Batch<i32>) -> usize {
    let mut schedule = Schedule::new(most_bytes);
    let push = || schedule.has_room().then(|| schedule.backlog.push(next()));
    std::iter::from_fn(push).count()
}

#[test]
fn cases_fill_the_window_and_so_do_boards_but_only_once_each() {
    assert_eq!(batches_taken(usize::MAX, || batch(0)), (1_usize << 15).div_ceil(CASES_A_BATCH));
    assert_eq!(batches_taken(3 * CASES_A_BATCH * size_of::<i32>(), || batch(0)), 3);

    let large = || Board::with_bitmap(4096, 2048, vec![0; 1 << 20]);
    let on =
        |board| Batch { rules: Rules { board: Some(board), ..Rules::default() }, cases: vec![0] };
    assert_eq!(batches_taken(4 << 20, || on(large())), 4);
    let shared = large();
    assert_eq!(batches_taken(4 << 20, || on(shared.clone())), 256);
}

#[test]
fn requests_shrink_after_a_cut_or_a_refusal_and_grow_again() {
    let (mut pace, now, second) = (Pace::default(), Instant::now(), Duration::from_secs(1));
    assert!(!pace.note_cut(4000, second / 100), "it was only turned away");
    assert!(pace.note_cut(4000, second * 16));
    assert_eq!(pace.most_cases(now), 250);
    for _ in 0..10 {
        pace.note_answer(250, second / 100, second / 100);
    }
    assert!(pace.most_cases(now) > 4000);

    assert!(pace.note_refusal(4000, now));
    assert_eq!(pace.most_cases(now), 2000);
    assert!(pace.most_cases(now + second * 61) > 4000);
    assert!(!pace.note_refusal(1, now));
    assert!(pace.most_cases(now) > 4000, "one case that is too large says nothing of the others");
}
