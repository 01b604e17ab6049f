//! The solver, by direct calls and through a one-worker server, beside other searches. Each round
//! has a board that the server has not seen, unless the board is open.

use std::{thread, time::Duration};

use fastrand::Rng;
use knight_proto::v1::{MapDistancesRequest, SolveRequest};
use knight_solver::{Leaper, Solver};
use knight_tests::{
    Server,
    api::{self, Case},
    layouts,
    oracle::{Board, KNIGHT, Xy, moves},
};
use pathfinding::prelude::{astar, bfs, bfs_bidirectional};
use tokio::runtime::{Builder, Runtime};

use crate::{
    measure::{race, speed_row, timed},
    sharing::random_pairs,
    singles::random_cases,
};

/// A server with an open connection.
pub struct Remote {
    stub: api::Stub,
    runtime: Runtime,
    _server: Server,
}

impl Remote {
    pub fn start(solver: &str, workers: &str) -> Self {
        let server = Server::start(&["--solver", solver, "--workers", workers]);
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        Self { stub: runtime.block_on(server.connect()), runtime, _server: server }
    }

    /// The time includes sending the board and preparing it.
    pub fn solve(&mut self, request: &SolveRequest) -> (Duration, Vec<i32>) {
        timed(|| self.runtime.block_on(api::solve_batch(&mut self.stub, request.clone())).moves)
    }

    pub fn map(&mut self, request: &MapDistancesRequest) -> (Duration, Vec<i32>) {
        let rows = async {
            let rows = self.stub.map_distances(request.clone()).await.unwrap();
            api::read_to_end(rows.into_inner()).await.0
        };
        let (time, rows) = timed(|| self.runtime.block_on(rows));
        (time, rows.into_iter().flat_map(|row| row.moves).collect())
    }
}

/// Random pairs of open squares on one board.
struct Workload {
    board: Board,
    cases: Vec<Case>,
    request: SolveRequest,
}

impl Workload {
    fn new(board: Board, count: u32, rng: &mut Rng) -> Self {
        let cases = random_pairs(&board, count as usize, rng);
        Self {
            request: api::on(api::with_bitmap(&board), KNIGHT, api::batch(&cases)),
            board,
            cases,
        }
    }

    fn solve(&self, distance: impl Fn(Xy, Xy) -> i32) -> (Duration, Vec<i32>) {
        timed(|| self.cases.iter().map(|&(_, start, target)| distance(start, target)).collect())
    }
}

/// knight's time includes gRPC and preparing the board. The peer is a queue BFS that stops at the
/// target, and is called directly.
pub fn beside_textbook() {
    let (mut auto, mut search) = (Remote::start("auto", "1"), Remote::start("search", "1"));
    for (side, count, rounds) in [(300, 1000, 5), (3000, 50, 3)] {
        let mut rng = Rng::with_seed(1);
        let work = Workload::new(Board::scattered(side, side, 0.2, &mut rng), count, &mut rng);
        let mut textbook =
            || work.solve(|start, target| work.board.distance(KNIGHT, start, target));
        let [auto, search, textbook] = race(
            rounds,
            [
                &mut || auto.solve(&api::cold(&work.request)),
                &mut || search.solve(&api::cold(&work.request)),
                &mut textbook,
            ],
        );
        speed_row(
            &format!("a case on {side}x{side}, a fifth blocked"),
            auto / count,
            "textbook BFS",
            textbook / count,
        );
        speed_row("the same, `--solver search`", search / count, "textbook BFS", textbook / count);
    }
}

/// `astar` is guided by the distance on the open plane. Direct calls have a new `Solver` each
/// round, so they pay for its bitboard and maps.
pub fn beside_pathfinding() {
    const COUNT: u32 = 200;
    let (mut remote, mut rng) = (Remote::start("auto", "1"), Rng::with_seed(1));
    for (name, board) in [
        ("open (by look-up)", Board::open(300, 300)),
        ("a twentieth blocked", Board::scattered(300, 300, 0.05, &mut rng)),
        ("half blocked", Board::scattered(300, 300, 0.5, &mut rng)),
        ("maze", layouts::maze(300, 4, &mut rng)),
    ] {
        let work = Workload::new(board, COUNT, &mut rng);
        let board = &work.board;
        let next = |&(x, y): &Xy| {
            moves(KNIGHT)
                .into_iter()
                .map(move |(dx, dy)| (x + dx, y + dy))
                .filter(|&to| board.is_open(to))
        };
        let length = |route: Option<Vec<Xy>>| route.map_or(-1, |route| route.len() as i32 - 1);
        let guided = |start: Xy, target: Xy| {
            let found = astar(
                &start,
                |at| next(at).map(|to| (to, 1)),
                |&at| on_open_plane(at, target),
                |&at| at == target,
            );
            length(found.map(|(route, _)| route))
        };
        let own_board = solver_board(board);
        // Each round has a new solver, so it pays for its own bitboard and maps.
        let mut directly = || {
            timed(|| {
                let pairs = work.cases.iter().map(|&(_, start, target)| (start, target));
                let counts = Solver::new(&own_board, Leaper::KNIGHT).distances(pairs);
                counts
                    .into_iter()
                    .map(|count| count.unwrap().map_or(-1, u32::cast_signed))
                    .collect()
            })
        };
        let [direct, ours, peers @ ..] = race(
            5,
            [
                &mut directly,
                &mut || remote.solve(&api::cold(&work.request)),
                &mut || work.solve(|start, target| length(bfs(&start, next, |&at| at == target))),
                &mut || {
                    work.solve(|start, target| {
                        length(bfs_bidirectional(&start, &target, next, next))
                    })
                },
                &mut || work.solve(guided),
            ],
        );
        for (peer, time) in ["`bfs`", "`bfs_bidirectional`", "`astar`"].into_iter().zip(peers) {
            speed_row(&format!("a case on 300x300, {name}"), ours / COUNT, peer, time / COUNT);
        }
        let best = peers.into_iter().min().unwrap();
        speed_row("the same, by direct calls", direct / COUNT, "the best of those", best / COUNT);
    }
}

/// Two servers that share nothing show what a second core can give.
pub fn two_workers() {
    let cases = random_cases(20_000);
    let (whole, [first, second]) =
        (api::batch(&cases), [&cases[..10_000], &cases[10_000..]].map(api::batch));
    let [mut two, mut one, mut left, mut right] =
        ["2", "1", "1", "1"].map(|workers| Remote::start("search", workers));
    // Two processes that share nothing show how much a second core gives on this machine.
    let mut apart = || {
        timed(|| {
            thread::scope(|scope| {
                let other = scope.spawn(|| right.solve(&second).1);
                [left.solve(&first).1, other.join().unwrap()].concat()
            })
        })
    };
    let [two, one, apart] =
        race(21, [&mut || two.solve(&whole), &mut || one.solve(&whole), &mut apart]);
    speed_row("20,000 cases, `--solver search`, two workers", two, "one worker", one);
    speed_row("the same", two, "two one-worker servers, half each", apart);
}

pub fn solver_board(board: &Board) -> knight_solver::Board {
    let is_blocked = |at: knight_solver::Square| !board.is_open((at.x, at.y));
    knight_solver::Board::from_fn(board.width, board.height, is_blocked).unwrap()
}

pub fn on_open_plane(from: Xy, to: Xy) -> u32 {
    let (dx, dy) = (from.0.abs_diff(to.0), from.1.abs_diff(to.1));
    match (dx.max(dy), dx.min(dy)) {
        (1, 0) => 3,
        (2, 2) => 4,
        (far, near) => {
            let least = far.div_ceil(2).max((far + near).div_ceil(3));
            least + (least + far + near) % 2
        }
    }
}
