//! The distance index: what it costs to build, and what a board gains from it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use fast_paths::InputGraph;
use fastrand::Rng;
use knight_solver::{
    Leaper, Solver,
    pooled::{Memory, Options},
};
use knight_tests::{
    api::{self, Case},
    layouts::{self, Layout, STRUCTURED},
    oracle::{Board, KNIGHT, moves},
};

use crate::{
    measure::{median, race, row, speed_row, timed},
    search::{Remote, solver_board},
    sharing::{QueueInC, random_pairs},
};

/// The size of the library's cache and of the server's, by default.
const DEFAULT_CACHE: usize = 256 << 20;

/// The most cases that the peer is timed on. It takes hundreds of times as long over each.
const PEER_SAMPLE: usize = 5000;

/// A server with one worker gets a million pairs on a board that it has not seen, and then more. No
/// pair is asked twice, so the CPU's cache does not flatter the index.
pub fn beside_a_queue_in_c() {
    let queue = QueueInC::compile();
    for (side, rounds) in [(130, 5), (320, 3)] {
        for (name, layout) in STRUCTURED {
            let (mut remote, mut rng) = (Remote::start("auto", "1"), Rng::with_seed(1));
            let board = layout(side, &mut rng);
            let mut time_each_case = |count: usize| {
                let cases = random_pairs(&board, count, &mut rng);
                let solve = |cases: &[Case]| {
                    remote.solve(&api::on(api::with_bitmap(&board), KNIGHT, api::batch(cases)))
                };
                let (times, answers): (Vec<_>, Vec<_>) = cases.chunks(20_000).map(solve).unzip();
                let step = count / PEER_SAMPLE;
                let sample: Vec<Case> = cases.into_iter().step_by(step).collect();
                let (peer, expected) = queue.solve(&board, &sample);
                assert!(answers.into_iter().flatten().step_by(step).eq(expected));
                (times.iter().sum::<Duration>() / count as u32, peer / PEER_SAMPLE as u32)
            };

            let (ours, peer) = time_each_case(1_000_000);
            let work = format!("a case of the first 1,000,000 on {name}, {side}x{side}");
            speed_row(&work, ours, "a queue BFS in C", peer);
            let (ours, peer) = (0..rounds).map(|_| time_each_case(500_000)).unzip();
            speed_row("a case after those", median(ours), "a queue BFS in C", median(peer));
        }
    }
}

pub fn beside_contraction_hierarchies() {
    const COUNT: u32 = 5000;
    for (name, layout) in STRUCTURED {
        let mut rng = Rng::with_seed(1);
        let board = layout(130, &mut rng);
        let (own_board, graph) = (solver_board(&board), input_graph(&board));
        let (mut solver, mut hierarchy) = (None, None);
        let mut index = || {
            let solver = solver.insert(Solver::new(&own_board, Leaper::KNIGHT));
            timed(|| assert!(solver.build_index()))
        };
        let mut contract = || timed(|| hierarchy = Some(fast_paths::prepare(&graph)));
        let [ours, peer] = race(1, [&mut index, &mut contract]);
        speed_row(&format!("building the index of {name}, 130x130"), ours, "`fast_paths`", peer);

        let (solver, hierarchy) = (solver.unwrap(), hierarchy.unwrap());
        let mut calculator = fast_paths::create_calculator(&hierarchy);
        let round = |_| {
            let cases = random_pairs(&board, COUNT as usize, &mut rng);
            let count = |&(_, start, target): &Case| solver.distance(start, target).unwrap();
            let ours = timed(|| cases.iter().map(count).collect::<Vec<_>>());
            let count = |&(_, start, target): &Case| {
                let path =
                    calculator.calc_path(&hierarchy, board.index(start), board.index(target));
                path.map(|path| path.get_weight() as u32)
            };
            let peer = timed(|| cases.iter().map(count).collect::<Vec<_>>());
            assert!(ours.1 == peer.1, "the answers are wrong");
            (ours.0 / COUNT, peer.0 / COUNT)
        };
        let (ours, peer) = (0..5).map(round).unzip();
        speed_row("a case on it, by a direct call", median(ours), "`fast_paths`", median(peer));
    }
}

/// Every square is a node, numbered as the board numbers it.
fn input_graph(board: &Board) -> InputGraph {
    let mut graph = InputGraph::new();
    for from in board.squares().filter(|&from| board.is_open(from)) {
        let landings = moves(KNIGHT).map(|(dx, dy)| (from.0 + dx, from.1 + dy));
        for to in landings.into_iter().filter(|&to| board.is_open(to)) {
            graph.add_edge(board.index(from), board.index(to), 1);
        }
    }
    // The graph ends at the highest node that has an edge, so one more edge makes it cover the board.
    graph.add_edge(board.blocked.len(), board.blocked.len() + 1, 1);
    graph.freeze();
    graph
}

pub fn sizes() {
    let tunnels = [("tunnels", layouts::tunnels as Layout)];
    let groups = [
        (&STRUCTURED[..], 130, 9),
        (&STRUCTURED, 320, 3),
        (&STRUCTURED, 640, 1),
        (&tunnels, 1024, 3),
    ];
    for (layouts, side, rounds) in groups {
        for (name, layout) in layouts {
            let board = solver_board(&layout(side, &mut Rng::with_seed(1)));
            let (mut size, mut peak) = (0, 0);
            let build = |_| {
                let meter = Meter::default();
                let memory = Some(Box::new(meter.clone()) as _);
                let solver =
                    Solver::with_options(&board, Leaper::KNIGHT, Options::default(), memory);
                let (time, ()) = timed(|| assert!(solver.build_index()));
                (size, peak) = (meter.now.load(Relaxed), meter.peak.load(Relaxed));
                time
            };
            let time = median((0..rounds).map(build).collect());
            let mebibytes = |bytes: usize| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
            row(
                &format!("the index of {name}, {side}x{side}"),
                &format!("{}, in {time:.1?}", mebibytes(size)),
                "its peak while it is built",
                &mebibytes(peak),
                if peak <= DEFAULT_CACHE { "fits the default cache" } else { "does not fit" },
            );
        }
    }
}

/// Grants any memory, and counts it.
#[derive(Clone, Default)]
struct Meter {
    now: Arc<AtomicUsize>,
    peak: Arc<AtomicUsize>,
}

struct Lease(Meter, usize);

impl Memory for Meter {
    fn lease(&self, bytes: usize) -> Option<Box<dyn Send + Sync>> {
        self.peak.fetch_max(self.now.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        Some(Box::new(Lease(self.clone(), bytes)))
    }

    fn limit(&self) -> usize {
        usize::MAX
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.now.fetch_sub(self.1, Relaxed);
    }
}
