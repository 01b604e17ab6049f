//! Many boards share one engine and one memory limit. A seeded scheduler stands in for the threads,
//! and runs a parked search only once its task is woken, so a lost wake-up fails as a deadlock.

use std::ops::Range;

use fastrand::Rng;

use super::*;
use crate::{
    bfs::frontier::Graph,
    cache::{
        Lookup,
        distance_map::MapBuilder,
        lru::{Cached, Lru},
    },
    memory::Reservation,
};

const SIDE: i32 = 400;

/// One batch with a cache of its own, split into runs as a pool splits it between workers.
struct Call {
    cache: BoardCache,
    batch: Arc<Batch>,
    expected: Vec<Moves>,
    task: Arc<Woken>,
    ready: Vec<Range<usize>>,
    parked: Vec<Range<usize>>,
}

struct Server {
    board: Board,
    /// Its engine, memory and buffers serve every call.
    shared: Fixture,
    rng: Rng,
    parks: usize,
}

impl Server {
    /// A server with the memory for this many builds at once. A finished map takes about half as
    /// much as its build.
    fn new(builds: f64, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let board = Board::scattered(SIDE, SIDE, 0.4, &mut rng);
        let graph = Graph::new(BoardSize::new(SIDE, SIDE).unwrap(), None, Leaper::KNIGHT);
        let build = u32::try_from(MapBuilder::new(square((0, 0))).bytes_needed(graph)).unwrap();
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss)]
        let limit = (builds * f64::from(build)) as usize;
        Self { shared: Fixture::with_memory(&board, KNIGHT, limit), board, rng, parks: 0 }
    }

    /// A shuffled table of some starts, each with 300 targets.
    fn call(&mut self, starts: usize) -> Call {
        let mut answered = Vec::new();
        while answered.len() < 300 * starts {
            let start = self.board.random_open_square(&mut self.rng);
            let distances = self.board.distances(KNIGHT, start);
            // A start that is walled in needs no map.
            if distances.iter().any(|&moves| moves > 100) {
                let targets = [(); 300].map(|()| self.board.random_open_square(&mut self.rng));
                answered.extend(targets.map(|target| {
                    let moves = distances[self.board.index(target)].try_into().ok();
                    (self.shared.case(start, target), moves)
                }));
            }
        }
        self.rng.shuffle(&mut answered);
        let (cases, expected): (Vec<_>, Vec<_>) = answered.into_iter().unzip();
        Call {
            cache: BoardCache::new(self.shared.cache.rules().clone(), &self.shared.memory),
            ready: vec![0..100, 100..cases.len()],
            parked: Vec::new(),
            batch: Batch::new(cases),
            expected,
            task: Arc::default(),
        }
    }

    /// Asks one case of a call, and returns false if it has none that can run.
    fn step(&mut self, call: &mut Call) -> bool {
        if call.task.0.swap(false, Relaxed) {
            call.ready.append(&mut call.parked);
        }
        if call.ready.is_empty() {
            return false;
        }
        let mut run = call.ready.swap_remove(self.rng.usize(..call.ready.len()));
        let (Fixture { engine, buffers, .. }, query) =
            (&mut self.shared, call.batch.query(run.start));
        match engine.solve(&call.cache, query, buffers, &call.task) {
            Ok(outcome) => assert_eq!(outcome.unwrap().moves, call.expected[run.next().unwrap()]),
            Err(Interrupted::Parked) => {
                self.parks += 1;
                call.parked.push(run);
                return true;
            }
            Err(other) => assert_eq!(other, Interrupted::Yielded),
        }
        call.ready.extend((!run.is_empty()).then_some(run));
        true
    }

    /// Runs calls to their ends, and leaves their caches open, as idle streams do.
    fn finish(&mut self, calls: &mut [Call]) {
        while calls.iter_mut().filter_map(|call| self.step(call).then_some(())).count() > 0 {
            self.rng.shuffle(calls);
        }
        assert!(calls.iter().all(|call| call.parked.is_empty()), "deadlock");
    }

    fn step_until_parked(&mut self, call: &mut Call) {
        while self.step(call) {}
        assert!(!call.parked.is_empty());
    }

    /// Takes a call to the middle of its first build.
    fn step_until_building(&mut self, call: &mut Call) {
        let reserved = self.shared.memory.reserved();
        while self.shared.memory.reserved() < reserved + 500_000 {
            assert!(self.step(call));
        }
    }

    fn maps_built(&self) -> u64 {
        self.shared.buffers.stats.maps_built
    }

    fn searches(&self, cases: u64) -> u64 {
        cases - self.shared.buffers.stats.hits
    }
}

#[test]
fn batches_that_come_at_once_wait_their_turns_and_build_one_map_each() {
    for (seed, builds) in [(1, 1.1), (2, 1.7), (3, 3.2)] {
        let mut server = Server::new(builds, seed);
        let mut calls: Vec<_> = (0..24).map(|_| server.call(1)).collect();
        server.finish(&mut calls);
        assert_eq!(server.maps_built(), 24);
        assert!(server.parks > 24 && server.searches(24 * 300) < 24 * 8);
        drop(calls);
        assert_eq!(server.shared.memory.reserved(), 0);
    }
}

#[test]
fn shuffled_tables_do_not_thrash_when_only_one_map_fits() {
    let mut server = Server::new(1.1, 1);
    let mut calls: Vec<_> = (0..3).map(|_| server.call(8)).collect();
    server.finish(&mut calls);
    assert_eq!(server.maps_built(), 3 * 8);
}

#[test]
fn the_maps_of_an_idle_stream_make_way_for_a_batch_and_for_single_cases() {
    for is_batch in [true, false] {
        let mut server = Server::new(3.0, 1);
        let mut idle = [server.call(8)];
        server.finish(&mut idle);
        server.shared.buffers.stats = CacheStats::default();

        let mut active = [server.call(1)];
        if is_batch {
            server.finish(&mut active);
        } else {
            for &case in active[0].batch.cases() {
                server.shared.answer(Query::single(case, false));
            }
        }
        assert!(server.searches(300) < 30, "{}", server.searches(300));
    }
}

#[test]
fn a_map_that_can_never_fit_evicts_nothing_and_parks_nobody() {
    let mut server = Server::new(0.9, 1);
    let small = Board::scattered(100, 100, 0.4, &mut server.rng);
    let mut neighbour = Fixture::new(&small, KNIGHT);
    neighbour.cache = BoardCache::new(neighbour.cache.rules().clone(), &server.shared.memory);
    std::mem::swap(&mut neighbour.engine, &mut server.shared.engine);
    let start = small.random_open_square(&mut server.rng);
    let cases = [(); 200].map(|()| (start, small.random_open_square(&mut server.rng)));
    neighbour.batch(&cases);
    std::mem::swap(&mut neighbour.engine, &mut server.shared.engine);
    let reserved = server.shared.memory.reserved();
    assert!(neighbour.buffers.stats.maps_built > 0);

    let mut calls = [server.call(1), server.call(1)];
    server.finish(&mut calls);
    drop(calls);
    assert_eq!((server.maps_built(), server.parks), (0, 0));
    assert_eq!(server.shared.memory.reserved(), reserved);
}

#[test]
fn turns_go_in_order_of_arrival_and_pass_on_when_a_call_ends() {
    let mut server = Server::new(1.1, 1);
    let [mut building, mut first, mut second, mut third] = [(); 4].map(|()| server.call(1));
    server.step_until_building(&mut building);
    for call in [&mut first, &mut second, &mut third] {
        server.step_until_parked(call);
    }
    let is_woken = |call: &Call| call.task.0.load(Relaxed);

    drop(building);
    assert_eq!([&first, &second, &third].map(is_woken), [true, false, false]);
    let mut latecomer = server.call(1);
    server.step_until_parked(&mut latecomer);
    drop(first);
    assert_eq!([&second, &third, &latecomer].map(is_woken), [true, false, false]);

    // A cache that is cleared loses its turn, and queues again.
    second.cache.clear();
    server.finish(&mut [second, third, latecomer]);
    assert_eq!(server.maps_built(), 3);
}

#[test]
fn a_batch_whose_cache_is_cleared_builds_its_map_again_or_keeps_its_answers() {
    let mut server = Server::new(1.1, 1);
    let mut calls = [server.call(1)];
    server.step_until_building(&mut calls[0]);
    calls[0].cache.clear();
    assert_eq!(server.shared.memory.reserved(), 0);
    while server.maps_built() == 0 {
        assert!(server.step(&mut calls[0]));
    }
    calls[0].cache.clear();
    server.finish(&mut calls);
    assert!(server.maps_built() == 1 && server.searches(300) < 16, "{}", server.searches(300));
}

#[test]
fn a_third_search_from_one_square_parks_until_one_of_the_two_ends() {
    let mut server = Server::new(3.0, 1);
    let (call, lru) = (server.call(1), Arc::<Lru>::default());
    let graph = Graph::new(
        server.shared.size,
        call.cache.bitboard(&Uncancellable).unwrap(),
        Leaper::KNIGHT,
    );
    let look_up = |index| call.cache.look_up(&lru, graph, call.batch.query(index), &call.task);
    let [first, _second] = [0, 1].map(look_up);
    assert!(matches!(look_up(2), Err(Interrupted::Parked)) && !call.task.0.load(Relaxed));
    drop(first);
    assert!(call.task.0.load(Relaxed) && matches!(look_up(2), Ok(Lookup::Miss(..))));
}

#[test]
fn the_least_recently_used_entry_is_evicted_first() {
    let memory: Arc<dyn MemoryPool> = Arc::new(FixedPool::new(3));
    let lru = Arc::<Lru>::default();
    let insert = |idle_since| {
        let mut reservation = Reservation::empty(&memory);
        lru.try_resize(&mut reservation, 1, idle_since).then(|| lru.insert(reservation, 1))
    };
    let entries = [0; 3].map(|idle_since| insert(idle_since).unwrap());
    let before_use = lru.tick();
    entries[1].get();
    entries[0].get();

    let _fourth = insert(before_use).unwrap();
    assert_eq!(entries.each_ref().map(Cached::is_evicted), [false, false, true]);
    assert!(insert(before_use).is_none(), "the others are not idle");
    let _fifth = insert(lru.tick()).unwrap();
    assert_eq!(entries.each_ref().map(Cached::is_evicted), [false, true, true]);
}
