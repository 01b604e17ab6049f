//! The questions that games ask, by direct calls, beside the `pathfinding` crate.

use std::{collections::HashSet, time::Duration};

use fastrand::Rng;
use knight_solver::{Leaper, Solver, Square};
use knight_tests::{
    api::Case,
    layouts,
    oracle::{Board, KNIGHT, Xy, moves},
};
use pathfinding::prelude::{astar, bfs, bfs_bidirectional, bfs_reach, dijkstra_reach};

use crate::{
    cliffs::near,
    measure::{median, race, speed_row, timed},
    search::{on_open_plane, solver_board},
};

const ROUNDS: usize = 9;

pub fn beside_pathfinding() {
    let mut rng = Rng::with_seed(1);
    let board = layouts::rooms(1024, &mut rng);
    let mut solver = Solver::new(&solver_board(&board), Leaper::KNIGHT);
    let starts = [(); 500].map(|()| board.random_open_square(&mut rng));
    within_three_moves(&board, &solver, &starts);
    nearest_of_many(&board, &solver, &starts, &mut rng);
    after_a_change(&board, &mut solver, &mut rng);
}

fn successors(board: &Board, (x, y): Xy) -> impl Iterator<Item = Xy> {
    let landings = moves(KNIGHT).into_iter().map(move |(dx, dy)| (x + dx, y + dy));
    landings.filter(|&to| board.is_open(to))
}

/// The median time of a question, and all the answers.
fn ask_each<Q: Copy, A>(questions: &[Q], mut ask: impl FnMut(Q) -> A) -> (Duration, Vec<A>) {
    let (times, answers) = questions.iter().map(|&question| timed(|| ask(question))).unzip();
    (median(times), answers)
}

fn best_row<const N: usize>(work: &str, ours: Duration, names: [&str; N], peers: [Duration; N]) {
    let (time, name) = peers.into_iter().zip(names).min().unwrap();
    speed_row(work, ours, name, time);
}

fn within_three_moves(board: &Board, solver: &Solver, starts: &[Xy]) {
    let sorted = |(time, mut answers): (Duration, Vec<Vec<(Xy, u32)>>)| {
        for squares in &mut answers {
            squares.sort_unstable();
        }
        (time, answers)
    };
    let mut ours = || {
        let (time, answers) = ask_each(starts, |start| solver.reachable_within(start, 3).unwrap());
        let plain = |(Square { x, y }, moves)| ((x, y), moves);
        sorted((time, answers.into_iter().map(|it| it.into_iter().map(plain).collect()).collect()))
    };
    let mut by_dijkstra = || {
        sorted(ask_each(starts, |start| {
            let reached = dijkstra_reach(&start, |&at| successors(board, at).map(|to| (to, 1)));
            reached.map(|it| (it.node, it.total_cost)).take_while(|it| it.1 <= 3).collect()
        }))
    };
    // `bfs_reach` gives no depths, so a node is a square with its depth. A square comes first at its
    // least.
    let mut by_bfs = || {
        let (time, mut answers) = ask_each(starts, |start| {
            let next = |&(at, depth): &(Xy, u32)| {
                successors(board, at)
                    .take(if depth < 3 { 8 } else { 0 })
                    .map(move |to| (to, depth + 1))
            };
            bfs_reach((start, 0), next).collect::<Vec<_>>()
        });
        for squares in &mut answers {
            let mut seen = HashSet::new();
            squares.retain(|&(square, _)| seen.insert(square));
        }
        sorted((time, answers))
    };
    let [ours, peers @ ..] = race(ROUNDS, [&mut ours, &mut by_dijkstra, &mut by_bfs]);
    let work = "all squares within 3 moves; 1024x1024 rooms";
    best_row(work, ours, ["`dijkstra_reach`", "`bfs_reach`"], peers);
}

fn nearest_of_many(board: &Board, solver: &Solver, starts: &[Xy], rng: &mut Rng) {
    let targets = [(); 200].map(|()| board.random_open_square(rng));
    // The peers get their table of targets for nothing.
    let mut is_target = vec![false; board.blocked.len()];
    for &target in &targets {
        is_target[board.index(target)] = true;
    }
    let is_target = |&at: &Xy| is_target[board.index(at)];
    let mut ours =
        || ask_each(starts, |start| solver.nearest(start, targets).unwrap().map(|it| it.1.len()));
    let mut by_bfs = || {
        ask_each(starts, |start| {
            bfs(&start, |&at| successors(board, at), is_target).map(|it| it.len())
        })
    };
    let mut by_astar = || {
        ask_each(starts, |start| {
            let next = |&at: &Xy| successors(board, at).map(|to| (to, 1));
            let least = |&at: &Xy| targets.iter().map(|&to| on_open_plane(at, to)).min().unwrap();
            astar(&start, next, least, is_target).map(|(route, _)| route.len())
        })
    };
    let [ours, peers @ ..] = race(ROUNDS, [&mut ours, &mut by_bfs, &mut by_astar]);
    best_row("the nearest of 200 targets, with its route", ours, ["`bfs`", "`astar`"], peers);
}

/// Each question blocks a square near its pair, finds the route, and opens the square again.
fn after_a_change(board: &Board, solver: &mut Solver, rng: &mut Rng) {
    let with_change = |(_, start, target): Case| {
        let changed = successors(board, start).find(|&square| square != target)?;
        Some((changed, start, target))
    };
    let cases = near(board, 10, 2000, |_| true, rng);
    let questions: Vec<_> = cases.into_iter().filter_map(with_change).collect();

    let mut ours = || {
        ask_each(&questions, |(changed, start, target)| {
            solver.block(changed).unwrap();
            let route = solver.route(start, target).unwrap();
            solver.unblock(changed).unwrap();
            route.map(|route| route.len())
        })
    };
    let peer = |find: fn(&Board, Xy, Xy) -> Option<Vec<Xy>>| {
        let (mut board, questions) = (board.clone(), &questions);
        move || {
            ask_each(questions, |(changed, start, target)| {
                let index = board.index(changed);
                board.blocked[index] = true;
                let route = find(&board, start, target);
                board.blocked[index] = false;
                route.map(|route| route.len())
            })
        }
    };
    let mut by_bfs = peer(|board, start, target| {
        let next = |&at: &Xy| successors(board, at);
        bfs_bidirectional(&start, &target, next, next)
    });
    let mut by_astar = peer(|board, start, target| {
        let next = |&at: &Xy| successors(board, at).map(|to| (to, 1));
        astar(&start, next, |&at| on_open_plane(at, target), |&at| at == target).map(|it| it.0)
    });
    let [ours, peers @ ..] = race(ROUNDS, [&mut ours, &mut by_bfs, &mut by_astar]);
    let work = "the route of a pair within 10 squares, after one square has changed";
    best_row(work, ours, ["`bfs_bidirectional`", "`astar`"], peers);
}
