//! What a batch gains from being solved as one: through gRPC, to a server with one worker. Each
//! round has a board that the server has not seen, unless the board is open.

use std::{fmt::Write, fs, path::PathBuf, time::Duration};

use fastrand::Rng;
use knight_proto::v1::{MapDistancesRequest, SolveRequest};
use knight_tests::{
    Server,
    api::{self, Case},
    layouts::{self, Layout, STRUCTURED},
    oracle::{Board, KNIGHT, Xy},
};
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{
    judge::{compile, run},
    measure::{race, speed_row, time_row, timed},
    search::Remote,
};

fn request(board: &Board, piece: Xy, cases: &[Case]) -> SolveRequest {
    api::on(api::with_bitmap(board), piece, api::batch(cases))
}

pub fn random_pairs(board: &Board, count: usize, rng: &mut Rng) -> Vec<Case> {
    (0..count).map(|_| (0, board.random_open_square(rng), board.random_open_square(rng))).collect()
}

/// A contestant whose answers are compared with the textbook's, rather than with its rivals'.
pub fn checked<T: PartialEq>((time, answers): (Duration, T), expected: &T) -> (Duration, ()) {
    assert!(answers == *expected, "the answers are wrong");
    (time, ())
}

/// The peer is `MapDistances` of the same board, read to its end. Answers are checked against the
/// textbook BFS.
pub fn beside_one_map() {
    let mut rng = Rng::with_seed(1);
    let board = Board::scattered(1000, 1000, 0.5, &mut rng);
    let [starts, targets] = [20, 10_000]
        .map(|count| (0..count).map(|_| board.random_open_square(&mut rng)).collect::<Vec<_>>());
    let table = |starts: &[Xy], targets: &[Xy]| {
        let row = |&start: &Xy| {
            let distances = board.distances(KNIGHT, start);
            let cell = |&target: &Xy| ((0, start, target), distances[board.index(target)]);
            targets.iter().map(cell).collect::<Vec<_>>()
        };
        starts.iter().flat_map(row).collect::<Vec<_>>()
    };
    let compare = |work: &str, board: &Board, answered: &[(Case, i32)]| {
        in_maps(work, board, starts[0], answered);
    };

    let mut row = table(&starts[..1], &targets);
    compare("10,000 cases that share a start; 1000x1000, half blocked", &board, &row);
    for (case, _) in &mut row {
        *case = (0, case.2, case.1);
    }
    compare("10,000 that share a target", &board, &row);
    let mut table = table(&starts, &targets[..2000]);
    compare("a table of 20 starts by 2,000 targets", &board, &table);
    rng.shuffle(&mut table);
    compare("the same, shuffled", &board, &table);

    let mut walled = board.clone();
    layouts::paint(&mut walled, (499, 0), (2, 1000), true);
    let pairs = random_pairs(&walled, 10_000, &mut rng).into_iter();
    let across = pairs.filter(|(_, start, target)| (start.0 < 500) != (target.0 < 500));
    let across: Vec<_> = across.map(|case| (case, -1)).take(4000).collect();
    compare("4,000 pairs on either side of a wall", &walled, &across);
}

fn in_maps(work: &str, board: &Board, start: Xy, answered: &[(Case, i32)]) {
    let (cases, expected): (Vec<Case>, Vec<i32>) = answered.iter().copied().unzip();
    let (batch, distances) = (request(board, KNIGHT, &cases), board.distances(KNIGHT, start));
    let map = MapDistancesRequest {
        board: batch.board.clone(),
        start: Some(api::square(start)),
        ..Default::default()
    };
    let [mut solving, mut mapping] = [(); 2].map(|()| Remote::start("auto", "1"));
    let [ours, map] = race(
        11,
        [&mut || checked(solving.solve(&api::cold(&batch)), &expected), &mut || {
            checked(mapping.map(&map), &distances)
        }],
    );
    time_row(work, ours, "one map of that board", map);
}

/// The tuned BFS of `peers/queue.c`.
pub struct QueueInC {
    folder: TempDir,
    program: PathBuf,
}

impl QueueInC {
    pub fn compile() -> Self {
        let folder = TempDir::new().unwrap();
        Self { program: compile("queue", folder.path()), folder }
    }

    /// The time is the program's own, for its searches alone.
    pub fn solve(&self, board: &Board, cases: &[Case]) -> (Duration, Vec<i32>) {
        let Board { width, height, .. } = board;
        let mut input = format!("{width} {height}\n{}{}\n", board.to_text(), cases.len());
        for (_, start, target) in cases {
            writeln!(input, "{} {} {} {}", start.0, start.1, target.0, target.1).unwrap();
        }
        fs::write(self.folder.path().join("input"), input).unwrap();
        let output = run(&mut knight_tests::command(&self.program), self.folder.path()).1;
        let output = String::from_utf8(output).unwrap();
        let mut lines = output.lines();
        let time = Duration::from_nanos(lines.next().unwrap().parse().unwrap());
        (time, lines.map(|line| line.parse().unwrap()).collect())
    }
}

pub fn beside_a_queue_in_c() {
    let (queue, mut remote) = (QueueInC::compile(), Remote::start("auto", "1"));
    let tunnels = [("tunnels", layouts::tunnels as Layout)];
    let groups = [
        (&STRUCTURED[..], 130, 15),
        (&STRUCTURED, 320, 5),
        (&STRUCTURED, 640, 3),
        (&tunnels, 1024, 3),
    ];
    for (layouts, side, rounds) in groups {
        for (name, layout) in layouts {
            let mut rng = Rng::with_seed(1);
            let board = layout(side, &mut rng);
            let cases = random_pairs(&board, 10_000, &mut rng);
            let mut peer = || queue.solve(&board, &cases);
            let batch = request(&board, KNIGHT, &cases);
            let [ours, peer] = race(rounds, [&mut || remote.solve(&api::cold(&batch)), &mut peer]);
            let work = format!("10,000 random pairs on {name}, {side}x{side}");
            speed_row(&work, ours, "a queue BFS in C", peer);
        }
    }
}

/// Each piece gets the same random pairs.
pub fn leapers() {
    let board = Board::open(300, 300);
    let cases = random_pairs(&board, 5000, &mut Rng::with_seed(1));
    let pieces = [(2, 3), (1, 3), (2, 4), (3, 5)];
    let mut contestants = pieces.map(|piece| {
        let expected: Vec<i32> =
            cases.iter().map(|&(_, start, target)| board.distance(piece, start, target)).collect();
        let (mut remote, batch) = (Remote::start("auto", "1"), request(&board, piece, &cases));
        move || checked(remote.solve(&batch), &expected)
    });
    let [a, b, c, d] = &mut contestants;
    let [zebra, others @ ..] = race(7, [a, b, c, d]);
    for ((a, b), time) in pieces[1..].iter().zip(others) {
        let work = format!("5,000 cases of the ({a},{b}) leaper; open 300x300");
        time_row(&work, time, "the (2,3) leaper", zebra);
    }
}

/// Nothing can be shared here, so the cache's bookkeeping must cost next to nothing.
pub fn changing_boards() {
    let mut rng = Rng::with_seed(1);
    let boards = [(); 50].map(|()| layouts::rooms(130, &mut rng));
    let (mut requests, mut expected) = (Vec::new(), Vec::new());
    for board in boards.iter().cycle().take(2000) {
        let case @ (_, start, target) = random_pairs(board, 1, &mut rng)[0];
        requests.push(request(board, KNIGHT, &[case]));
        expected.push(board.distance(KNIGHT, start, target));
    }
    let runtime = Runtime::new().unwrap();
    let [mut auto, mut search] = ["auto", "search"].map(|solver| {
        let server = Server::start(&["--workers", "1", "--solver", solver]);
        let (runtime, requests, expected) = (&runtime, &requests, &expected);
        move || {
            let (mut stub, requests) =
                (runtime.block_on(server.connect()), requests.iter().map(api::cold).collect());
            let (time, responses) = timed(|| runtime.block_on(api::solve(&mut stub, requests)));
            let moves = responses.into_iter().flat_map(|it| api::batch_answer(it).moves);
            checked((time, moves.collect::<Vec<_>>()), expected)
        }
    });
    let [auto, search] = race(11, [&mut auto, &mut search]);
    time_row("2,000 requests that each change the board", auto, "`--solver search`", search);
}
